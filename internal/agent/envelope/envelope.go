// Package envelope knows the text that coding agents put around a model's command, and
// the lines that safesh's hooks put in front of one. To add a wrapper, add a row to shapes.
package envelope

import (
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/internal/agent/agents"
	"safesh/internal/bounded"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/text"
)

// MaxDepth is more envelopes than any agent nests.
const MaxDepth = 5

// An Envelope is the text that a coding agent puts around the model's command.
// It often differs from call to call, so it is told by its structure alone.
type Envelope struct {
	// Command is what the model wrote, even if the text only refers to it.
	Command string
	// Shell is the program that gets Command with -c, as it is written. It is ""
	// if Command runs in the shell that reads the envelope.
	Shell string
	// Setup lists, in order, what may change the meaning of a wildcard.
	Setup []SetupStep

	shape    shape
	launched bool // more than an exec stands between the set-up and Shell
	prefixed bool // Shell is the user's prefix

	src        string // masked
	start, end int    // of Command, with its quotes
	inText     string // what stands there: Command, or firstArgument
	quoted     bool
	statement  int // where the statement that runs a quoted Command starts
}

// A SetupStep reads the file Source, or else turns Option on or off.
type SetupStep struct {
	Source string
	Option string
	On     bool
}

// Peel finds the envelope that src is, for a shell with those positional parameters and
// that environment. It finds none if the set-up visibly changes what an operand would
// name, as cd does. What the envelope's own text deletes is for the caller to check,
// in Wrap("", ":").
func Peel(src string, args []string, getenv func(string) string) (Envelope, bool) {
	e, ok := match(src)
	if !ok || (e.shape.takesArgument && len(args) == 0) {
		return Envelope{}, false
	}
	if e.shape.takesArgument {
		e.Command = args[0]
	}
	e.prefixed = e.Shell != "" && slices.Contains(agents.Prefixes(getenv), e.Shell)
	return e, e.prefixed || !e.shape.needsPrefix
}

// match finds the first of the shapes that src has.
func match(src string) (Envelope, bool) {
	var file *syntax.File
	for _, shape := range shapes {
		if !shape.hint(src) {
			continue
		}
		if file == nil {
			var err error
			src = intercept.Mask(src)
			file, err = bounded.Parse(src)
			if err != nil || len(file.Stmts) == 0 {
				break
			}
		}
		if e, ok := shape.match(file, src); ok {
			e.src = src
			e.shape = shape
			e.inText = e.Command
			return e, e.readSetup(file)
		}
	}
	return Envelope{}, false
}

// Wrap returns the envelope with command in place of the model's. If prelude is
// not empty, and the envelope has set-up that could call for one, it runs after
// that set-up, and command runs only if it succeeds.
func (e Envelope) Wrap(prelude, command string) string {
	if !e.quoted {
		return intercept.Unmask(e.src[:e.start]) + command + intercept.Unmask(e.src[e.end:])
	}
	word := intercept.Unmask(e.src[e.start:e.end])
	if command != e.inText {
		word = text.Quote(command)
	}
	setup := intercept.Unmask(e.src[:e.statement])
	if prelude != "" {
		prelude += " && "
	}
	// Codex's snapshot brings back the variables of the line that took it.
	if prelude != "" && e.Shell != "" {
		for _, name := range []string{state.OriginVar, session.Var} {
			setup = "__" + name + "=${" + name + "-}; " + setup
			prelude += name + "=$__" + name + " && "
		}
	}
	head := setup + prelude + intercept.Unmask(e.src[e.statement:e.start])
	return head + word + intercept.Unmask(e.src[e.end:])
}

// ToSafesh reports whether the command is handed to another safesh.
func (e Envelope) ToSafesh() bool {
	return !e.shape.needsPrefix && filepath.IsAbs(e.Shell) && state.IsSafesh(e.Shell)
}

// ToBash reports whether the command is handed to a new bash in the same place, or to a
// zsh, which a hook takes for a bash too.
// The user's prefix is taken for one. If it is not, a rewritten call does not
// find the rm guard, and deletes nothing.
func (e Envelope) ToBash() bool {
	name := filepath.Base(e.Shell)
	isBash := name == "bash" || name == "zsh"
	return e.prefixed || (isBash && !e.launched)
}

// Command returns the model's command, to show. It is src if that is no envelope.
func Command(src string, args []string, getenv func(string) string) string {
	for range MaxDepth {
		src = asWritten(src)
		e, ok := Peel(src, args, getenv)
		if !ok {
			break
		}
		src = e.Command
		args = nil
	}
	return src
}
