// Package session says whose command this is: which terminal or conversation it
// belongs to, whether a coding agent sent it, and which processes started it.
// The agents' signs are in the table of package agents.
package session

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
)

// Var names the session, and carries it to a line's children.
const Var = "SAFESH_SESSION"

// An ID names one conversation or one terminal.
//
// It is a list of parts joined by "+": what was inherited, then one part for
// each agent's conversation. A part is added only once, so a process that
// inherits a session arrives at the same one, whichever ids it still sees.
type ID string

// callerKind is the part that stands for a caller that gives no id.
const callerKind = "caller"

// New returns a session that no other process has.
func New() ID {
	return ID(fmt.Sprintf("shell-%016x", rand.Uint64()))
}

// Current returns the session of this process, which works in dir.
func Current(dir string) ID { return OfHook(dir, "", "") }

// OfHook is Current for a hook, to which the named agent has sent the id of its
// conversation.
func OfHook(dir, agent, conversation string) ID {
	// In a sandbox that hides the caller, the user and the workspace stand for it.
	caller := func() string {
		if id := Caller(); id != "" {
			return id
		}
		return strconv.Itoa(os.Geteuid()) + " " + state.Workspace(dir)
	}
	return ID(os.Getenv(Var)).extend(os.Getenv, caller, agent, conversation)
}

// Within is Current for another process: one that has inherited a session and an
// environment from that parent.
func Within(inherited ID, getenv func(string) string, parent int) ID {
	return inherited.extend(getenv, func() string { return lasting(parent) }, "", "")
}

// extend adds to an inherited session the agents that an environment or a hook's event shows.
// caller identifies the program that sends one command after another.
func (s ID) extend(getenv func(string) string, caller func() string, agent, conversation string) ID {
	session := s
	// A guess at the caller gives way to an agent's word. Codex would bring it
	// back, for some commands only, with its snapshot of the environment.
	if strings.HasPrefix(string(s), callerKind+":") && !s.Under(wrapKind) {
		session = ""
	}
	for _, a := range agents.All() {
		id := getenv(a.Signs.Conversation)
		if a.Name == agent {
			id = cmp.Or(conversation, id)
		}
		if id != "" {
			session = session.with(a.Name, id)
		} else if a.Signs.Mark(getenv) != "" && !session.Under(a.Name) {
			session = session.with(a.Name, caller())
		}
	}
	if session == "" && s == "" {
		return session.with(callerKind, caller())
	}
	return cmp.Or(session, s)
}

// Under reports whether the session is a conversation of the named agent.
func (s ID) Under(agent string) bool {
	return strings.Contains("+"+string(s), "+"+agent+":")
}

// WritesRecursive reports whether the session is of an agent whose models write
// rm -r where others write rm -rf.
func (s ID) WritesRecursive() bool {
	return slices.ContainsFunc(agents.All(), func(a *agents.Profile) bool {
		return a.Shell.RunsRecursive && s.Under(a.Name)
	})
}

// Agent returns the agent whose conversation was added last, or nil.
func (s ID) Agent() *agents.Profile {
	for _, part := range slices.Backward(strings.Split(string(s), "+")) {
		if name, _, isPart := strings.Cut(part, ":"); isPart && name != wrapKind {
			return agents.Named(name)
		}
	}
	return nil
}

// with adds a part. Ids are digested, since they may hold any byte.
func (s ID) with(kind, id string) ID {
	sum := sha256.Sum256([]byte(id))
	part := kind + ":" + hex.EncodeToString(sum[:6])
	switch {
	case s == "":
		return ID(part)
	case strings.Contains("+"+string(s)+"+", "+"+part+"+"):
		return s
	}
	return s + "+" + ID(part)
}

// Caller identifies the nearest process above this one that outlasts a command, or is "".
func Caller() string { return lasting(os.Getppid()) }

// Identify returns what tells a process from all others, or "" if it has gone.
func Identify(pid int) string {
	if p, found := Find(pid); found {
		return p.identity()
	}
	return ""
}

// IsRunning reports whether a process that Identify or Caller has named still runs.
func IsRunning(process string) bool {
	digits, _, _ := strings.Cut(process, " ")
	pid, err := strconv.Atoi(digits)
	return err == nil && Identify(pid) == process
}

// lasting identifies the nearest process, from pid upwards, that outlasts a command.
func lasting(pid int) string {
	for p := range Lineage(pid) {
		if !p.transient() {
			return p.identity()
		}
	}
	return ""
}
