// Package envelope finds the model's command in what an agent gave its shell.
// Package intercept tells the shapes by their text; this adds what takes the
// shell's arguments and environment.
package envelope

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/agent/agents"
	"safesh/internal/env/state"
)

// MaxDepth is more envelopes than any agent nests.
const MaxDepth = 5

// An Envelope is the text around a command.
type Envelope struct {
	intercept.Envelope
	// Command is what the model wrote, even if the text only refers to it.
	Command string

	prefixed bool // Shell is the user's prefix
}

// Peel finds the envelope that text is, for a shell with those positional
// parameters and that environment.
func Peel(text string, args []string, getenv func(string) string) (Envelope, bool) {
	const evalArgument = `eval "$1"`
	if len(args) > 0 && strings.Count(text, evalArgument) == 1 && !strings.Contains(text, agents.ArgumentMark) {
		inner, ok := intercept.Peel(strings.Replace(text, evalArgument, "eval "+agents.ArgumentMark, 1))
		if ok && inner.Wrapper == agents.Argument && args[0] != agents.ArgumentMark {
			return Envelope{Envelope: inner, Command: args[0]}, true
		}
	}
	inner, ok := intercept.Peel(text)
	if !ok {
		return Envelope{}, false
	}
	e := Envelope{Envelope: inner, Command: inner.Command}
	e.prefixed = e.Shell != "" && slices.Contains(agents.Prefixes(getenv), e.Shell)
	return e, e.prefixed || inner.Wrapper != agents.Prefixed
}

// ToSafesh reports whether the command is handed to another safesh.
func (e Envelope) ToSafesh() bool {
	return e.Wrapper == agents.Forwarded && filepath.IsAbs(e.Shell) && state.IsSafesh(e.Shell)
}

// ToBash reports whether the command is handed to a new bash in the same place.
// The user's prefix is taken for one. If it is not, a rewritten call does not
// find the rm guard, and deletes nothing.
func (e Envelope) ToBash() bool {
	return e.prefixed || !e.Launched && filepath.Base(e.Shell) == "bash"
}

// Command returns the model's command, to show. It is text if that is no envelope.
func Command(text string, args []string, getenv func(string) string) string {
	for range MaxDepth {
		text = asWritten(text)
		e, ok := Peel(text, args, getenv)
		if !ok {
			break
		}
		text, args = e.Command, nil
	}
	return text
}
