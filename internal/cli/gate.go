package cli

import (
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/guard"
	"safesh/internal/tty"
)

// newGate returns the gate for this process's session.
func newGate() *approval.Gate {
	return gateFor(session.Current(state.WorkDir()))
}

func gateFor(id session.ID) *approval.Gate {
	return &approval.Gate{Session: id, Keeper: guard.Keeper{}, Recursive: id.WritesRecursive()}
}

// newShellGate returns the gate for lines that safesh runs itself.
func newShellGate() *approval.Gate {
	gate := newGate()
	gate.Shell = true
	return gate
}

// lineHere returns text as a line for a new bash in this directory.
func lineHere(text string) approval.Input {
	options := strings.Split(os.Getenv("BASHOPTS")+":"+os.Getenv("SHELLOPTS"), ":")
	return approval.Input{Text: text, Dir: state.LiveDir(), Env: os.Environ(), Options: options}
}

func useColour() bool { return tty.Is(os.Stdout) && tty.WantsColour(os.Getenv("TERM")) }
