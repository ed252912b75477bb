// Package agent connects coding agents to safesh: it changes their settings,
// answers their hooks, and finds out whether a shell is guarded. It decides
// nothing about a deletion, which is the gate's job, and it never gives an
// agent a permission that the agent would have asked its user for.
package agent

import (
	"slices"
	"sync"

	"safesh/internal/agents"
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

// An Agent is a coding agent that safesh can set up.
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

	profile *agents.Profile
}

var all = sync.OnceValue(func() (list []*Agent) {
	for _, profile := range agents.All() {
		if profile.CanSetUp() {
			list = append(list, newAgent(profile))
		}
	}
	return list
})

func newAgent(p *agents.Profile) *Agent {
	a := &Agent{Name: p.Name, Title: p.Title, Method: ByHook, profile: p}
	a.UsesAccountShell = p.Shell.From == agents.FromAccount
	if p.Shell.From == agents.FromSetting {
		a.Method = ByShell
	}
	if p.Hook != nil {
		a.TrustsHooks, a.TrustsFolders = p.Hook.Trust == agents.TrustHook, p.Hook.Trust == agents.TrustFolder
	}
	return a
}

// All returns every agent.
func All() []*Agent { return all() }

// Named returns the agent with that name, or nil.
func Named(name string) *Agent {
	at := slices.IndexFunc(all(), func(a *Agent) bool { return a.Name == name })
	if at < 0 {
		return nil
	}
	return all()[at]
}

// HasHook reports whether the agent can be guarded ByHook.
func (a *Agent) HasHook() bool { return a.profile != nil && a.profile.CanHook() }
