package cli

import (
	"os"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/agents"
	"safesh/internal/aside"
	"safesh/internal/guard"
	"safesh/internal/state"
	"safesh/internal/tty"
)

// newGate returns the gate for this process's session.
func newGate() *approval.Gate {
	session := approval.CurrentSession(state.WorkDir())
	return &approval.Gate{Session: session, Keeper: guard.Keeper{}, Recursive: reviewsRecursive(session)}
}

// reviewsRecursive reports whether the session is of an agent whose models write rm -r.
func reviewsRecursive(session approval.Session) bool {
	return slices.ContainsFunc(agents.All(), func(a *agents.Profile) bool {
		return a.Shell.RunsRecursive && session.Under(a.Name)
	})
}

// newShellGate returns the gate for lines that safesh runs itself.
func newShellGate() *approval.Gate {
	gate := newGate()
	aside.Of(gate).Shell = true
	return gate
}

// lineHere returns text as a line for a new bash in this directory.
func lineHere(text string) approval.Line {
	options := strings.Split(os.Getenv("BASHOPTS")+":"+os.Getenv("SHELLOPTS"), ":")
	return approval.Line{Text: text, Dir: state.LiveDir(), Env: os.Environ(), Options: options}
}

func useColour() bool { return tty.Is(os.Stdout) && tty.WantsColour(os.Getenv("TERM")) }
