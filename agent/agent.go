// Package agent connects coding agents to safesh: it changes their settings,
// answers their hooks, and finds out whether a shell is guarded. It decides
// nothing about a deletion, which is the gate's job, and it never gives an
// agent a permission that the agent would have asked its user for.
//
// To add an agent, describe it in a file of its own and list it in the table.
package agent

import (
	"errors"
	"os"
	"path/filepath"

	"safesh/internal/state"
)

// A Method is a way to put safesh between an agent and its commands.
type Method string

// The methods.
const (
	// ByShell makes safesh the agent's shell, with the rm guard under it.
	ByShell Method = "shell"
	// ByHook has the agent show each command to safesh before it runs it.
	ByHook Method = "hook"
)

// An Agent is a row in the table of what safesh knows about coding agents.
type Agent struct {
	// Name is the agent on safesh's command line, and in a session.
	Name  string
	Title string
	// Method is the smallest change that guards it.
	Method Method
	// TrustsHooks is set if it skips a hook until its user has trusted it.
	TrustsHooks bool
	// TrustsFolders is set if it runs hooks only in a folder that its user trusts.
	TrustsFolders bool
	// UsesAccountShell is set if it prefers the account's shell to PATH's bash.
	UsesAccountShell bool

	folder folder
	// files are the settings files that it reads in folder, the one that wins
	// first. The last is created if there is none.
	files []string
	// comments is set if it reads JSON with comments.
	comments bool
	// shellKey is the setting that picks its shell, if there is one.
	shellKey key
	// wantsBash is set if it only takes a shell that is named bash.
	wantsBash bool
	hook      *hookProtocol
}

// A folder says where an agent's settings are.
type folder struct {
	variable, underVariable string
	underHome               string
}

var agents = [...]*Agent{&pi, &opencode, &gemini, &claude, &codex}

// All returns every agent.
func All() []*Agent { return agents[:] }

// Named returns the agent with that name, or nil.
func Named(name string) *Agent {
	for _, a := range agents {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// HasHook reports whether the agent can be guarded ByHook.
func (a *Agent) HasHook() bool { return a.hook != nil }

func (f folder) path() (string, error) {
	if dir := os.Getenv(f.variable); dir != "" {
		return filepath.Abs(filepath.Join(dir, f.underVariable))
	}
	if home := state.Home(); home != "" {
		return filepath.Join(home, f.underHome), nil
	}
	return "", errors.New("the home folder is unknown: set HOME")
}
