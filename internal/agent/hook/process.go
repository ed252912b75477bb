package hook

import (
	"os"
	"time"

	"safesh/internal/agent/agents"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
)

// Limit returns how long the hook may take, so that it blocks before the agent
// gives up on it and runs the command. Any agent whose sign is here may be the one.
func Limit(a *agents.Profile) time.Duration {
	patience := a.Hook.Patience
	for _, other := range agents.All() {
		if other.Signs.Mark(os.Getenv) != "" {
			patience = min(patience, other.Hook.Patience)
		}
	}
	return patience * 5 / 6
}

// PlaceRequests has this process store requests where the agent's sandbox will
// let the rm guard read an approval. The hook itself runs outside that sandbox.
func PlaceRequests(a *agents.Profile) {
	if dir := state.DataDir(); a.Sandbox.ForgetsTemp && dir != "" && state.Claim(dir) == nil {
		_ = os.Setenv(state.DirVar, dir)
	}
}

// ShellDecides reports whether the command is sure to reach safesh as the agent's
// shell too, which knows more than a hook. An agent that takes the first bash on
// PATH starts its hooks with it, so this very process is the proof.
func (e *Event) ShellDecides() bool {
	return e.Agent.Shell.From == agents.FromPath && state.LeadsToSafesh("bash") && cameThroughSafesh()
}

// ShellKeeps reports whether a watch or safesh as the agent's shell will make a step of the
// command, as far as a hook can tell. If one does so unforeseen, that step gets the changes.
func (e *Event) ShellKeeps() bool {
	switch shell := e.Agent.Shell; {
	case e.isWatched():
		return true
	case shell.Variable != "":
		return state.IsSafesh(os.Getenv(shell.Variable))
	case shell.From == agents.FromAccount: // with which it starts its hooks too
		return cameThroughSafesh()
	case !e.Agent.CanGate():
		return places.IsHandingOver()
	}
	return e.ShellDecides()
}

// cameThroughSafesh reports whether this process is part of a line that safesh was given.
func cameThroughSafesh() bool {
	if _, inLine := state.CurrentOrigin(); !inLine {
		return false
	}
	_, bypassed := session.Bypass()
	return !bypassed
}
