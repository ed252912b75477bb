// Package agents is what safesh knows about coding agents, as plain data: the
// signs that show one, the shell that it runs a command with, its settings
// and hooks, and the folders that it keeps for itself. It costs nothing at start-up.
//
// To add an agent, describe it in a file of its own and list it in the table.
package agents

import (
	"slices"
	"strings"
)

var table = [...]*Profile{&claude, &cline, &codex, &copilot, &cursor, &gemini, &opencode, &pi, &qwen, &vscode}

// A Profile describes one agent.
type Profile struct {
	// Name is the agent on safesh's command line, and in a session.
	Name  string
	Title string
	// Programs are the other file names that start it.
	Programs []string
	Signs    Signs
	// Home holds its settings, and Own are the other places that it writes for itself.
	Home Folder
	Own  []Folder

	Shell    Shell
	Sandbox  Sandbox
	Server   Server
	Settings Settings
	Hook     Hook
}

// Signs are the variables that an agent puts in the environment of its commands.
type Signs struct {
	// Conversation holds an id, if it gives one. Marks only say that it is there.
	Conversation string
	Marks        []string
}

// Mark returns the first of the marks that is set, or "".
func (s Signs) Mark(getenv func(string) string) string {
	for _, name := range s.Marks {
		if getenv(name) != "" {
			return name
		}
	}
	return ""
}

// Command returns the name by which its user starts it in a terminal.
func (a *Profile) Command() string {
	if len(a.Programs) > 0 {
		return a.Programs[0]
	}
	return a.Name
}

// CanSetUp reports whether the agent has settings that set-up can change, or takes a plugin.
func (a *Profile) CanSetUp() bool { return len(a.Settings.Files) > 0 || a.Hook.Plugin != "" }

// CanHook reports whether set-up can give the agent a hook that stops a command.
func (a *Profile) CanHook() bool { return a.CanSetUp() && a.Hook.Plugin == "" }

// CanGate reports whether any set-up can have the agent's commands stopped.
func (a *Profile) CanGate() bool { return a.CanHook() || a.Shell.From != Fixed }

// All returns every agent. The order is part of a session's name.
func All() []*Profile { return table[:] }

// Named returns the agent with that name, or nil.
func Named(name string) *Profile {
	for _, a := range table {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// IsProgram reports whether a file of that name starts an agent.
func IsProgram(name string) bool {
	for _, a := range table {
		if name == a.Name || slices.Contains(a.Programs, name) {
			return true
		}
	}
	return false
}

// Names lists the agents that pass a test, as a usage line would.
func Names(test func(*Profile) bool) string {
	var names []string
	for _, a := range table {
		if test(a) {
			names = append(names, a.Name)
		}
	}
	return strings.Join(names, "|")
}
