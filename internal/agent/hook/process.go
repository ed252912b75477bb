package hook

import (
	"cmp"
	"os"
	"os/exec"
	"time"

	"safesh/internal/agent/agents"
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
	if _, inLine := state.CurrentOrigin(); !inLine || e.Agent.Shell.From != agents.FromPath {
		return false
	}
	if bash, err := exec.LookPath("bash"); err != nil || !state.IsSafesh(bash) {
		return false
	}
	_, bypassed := session.Bypass()
	return !bypassed
}

// shellTakesStep reports whether the command will reach safesh as the agent's shell, as far as
// a hook can tell. If it does so unforeseen, that step gets the changes and the hook's stays empty.
func (e *Event) shellTakesStep() bool {
	if key := e.Agent.Shell.Key; len(key) == 2 && key[0] == "env" { // so its hooks have that variable too
		return state.IsSafesh(cmp.Or(os.Getenv(key[1]), os.Getenv("SHELL")))
	}
	return e.ShellDecides()
}
