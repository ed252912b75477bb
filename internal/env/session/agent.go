package session

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
)

// UnderAgent reports whether this process's own environment shows a coding
// agent. It makes no system call, so every line may ask.
func UnderAgent() bool { return agentVariable(os.Getenv) != "" }

// InsideAgent is UnderAgent for a decision that an agent must not get past, and
// says what shows it. Ancestors count too, so clearing the environment does not
// hide the agent.
func InsideAgent() (evidence string, ok bool) {
	if name := agentVariable(os.Getenv); name != "" {
		return name + " is set", true
	}
	for p := range Ancestors() {
		if name := agentVariable(Lookup(p.Environment())); name != "" {
			return fmt.Sprintf("%s is set in process %d (%s), which started this one", name, p.PID, p.Name), true
		}
	}
	return "", false
}

// AgentProcess returns the agent that this process works for, or a process above it.
// An agent sets its signs for its children, so it is the nearest lasting ancestor that
// lacks them. A sandbox may hide it.
func AgentProcess() (agent Process, found bool) {
	for p := range Ancestors() {
		env := p.Environment()
		if env == nil {
			break
		}
		if agentVariable(Lookup(env)) == "" && !p.transient() {
			return p, true
		}
	}
	return agent, false
}

// agentVariable returns the name of a variable that shows an agent, or "".
func agentVariable(getenv func(string) string) string {
	inherited := ID(getenv(Var))
	for _, a := range agents.All() {
		switch mark := a.Signs.Mark(getenv); {
		case mark != "":
			return mark
		case getenv(a.Signs.Conversation) != "":
			return a.Signs.Conversation
		case inherited != "" && inherited.Under(a.Name):
			return Var
		}
	}
	return ""
}

// Lookup returns the getenv of an environment that is a list of NAME=value.
func Lookup(env []string) func(name string) string {
	return func(name string) string {
		for _, entry := range env {
			if found, value, _ := strings.Cut(entry, "="); found == name && name != "" {
				return value
			}
		}
		return ""
	}
}

// Bypass names the program, if there is one, that was started by the line whose
// origin this process has inherited, and that now runs commands without safesh.
func Bypass() (program string, found bool) {
	origin := state.OriginVar + "=" + os.Getenv(state.OriginVar)
	for p := range Ancestors() {
		if !slices.Contains(p.Environment(), origin) {
			break
		}
		onlyPassesOn := p.IsRelay() || (p.IsShell() && p.runsLine())
		if !onlyPassesOn && !isPrefix(p) {
			return p.Name, true
		}
	}
	return "", false
}

// isPrefix reports whether a process is the program through which a user has an
// agent run each command. The gate has read what that program was given.
func isPrefix(p Process) bool {
	for _, program := range agents.Prefixes(os.Getenv) {
		// A script comes after its interpreter, and that one's option.
		args := p.Arguments()
		isProgram := func(arg string) bool { return filepath.Base(arg) == filepath.Base(program) }
		if slices.ContainsFunc(args[:min(len(args), 3)], isProgram) {
			return true
		}
	}
	return false
}
