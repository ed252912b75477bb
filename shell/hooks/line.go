package hooks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/internal/tty"
	"safesh/shell/internal/judge"
)

// Typed is what a shell says of a line that it is about to run.
type Typed struct {
	Text string
	// kind is "guess" if Text is only the latest line of the shell's history, "part" if there may be
	// more to the line than Text, "private" if the user has kept it out of the history, or else "".
	kind string
	// aliases is, for bash, their definitions, and for zsh, the line with them expanded.
	aliases string
	// variables has the values of those among its words. A function is there as bash exports one.
	variables variables
}

// ReadTyped reads fields that are each ended by NUL: the text, its kind, the aliases,
// and then NAME=value for each value of a variable, or NAME for a function.
func ReadTyped(from io.Reader) (Typed, error) {
	const fixed = 3
	data, err := io.ReadAll(from)
	if err != nil {
		return Typed{}, fmt.Errorf("read the typed line: %w", err)
	}
	fields := strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
	if len(fields) < fixed {
		return Typed{}, errors.New("the hook in this shell is that of another release: start a new shell")
	}
	return Typed{Text: fields[0], kind: fields[1], aliases: fields[2], variables: parseVariables(fields[fixed:])}, nil
}

// title is what the step is listed under.
func (t Typed) title() string {
	switch {
	case t.kind == "private", t.kind == "guess" && t.Text == "":
		return "# a line that is not in the shell's history"
	case t.kind == "guess":
		return "(perhaps) " + t.Text + "  # or a line that is not in the shell's history" // its end may be cut off
	}
	return t.Text
}

// Begin begins the step of a line in the shell with that process ID. It returns the values for
// the shell to export: whether the line names rm, as 0 or 1, and after a space its origin. A
// line that writes nothing has no step, and no origin.
func (s *Shell) Begin(pid int, t Typed) (answer string) {
	if s.cannotCancel {
		signal.Ignore(os.Interrupt)
	}
	dir := state.LiveDir()
	code := s.asBash(t)
	trace := t.variables.trace(code, dir)
	trace.Partial = trace.Partial || t.kind == "guess" || t.kind == "part"
	line := run.Read(code, dir, nil, t.variables.getenv, trace)
	line.RunsIn(pid)
	scope := line.Scope()
	if !scope.MayWrite {
		return "0 "
	}
	origin := places.Begin("", t.title(), dir)
	origin.Owner = pid
	// Bash prompts only after the last of several pasted lines, so they are one step.
	if pasted, isOpen := state.CurrentOrigin(); isOpen && pasted.Owner == pid {
		origin.ID = pasted.ID
		origin.Began = pasted.Began
	}
	_, _ = state.GuardDir() // an upgrade may have left its links dangling; the checkpoints work without it
	hookFor(origin).BeginTyped(scope)
	if t.kind == "guess" || namesRm(code) {
		return "1 " + origin.String()
	}
	return "0 " + origin.String()
}

// End ends the step that Begin has begun, and returns its notice.
func End() (notice string) {
	origin, isOpen := state.CurrentOrigin()
	if !isOpen {
		return ""
	}
	return hookFor(origin).EndTyped()
}

func hookFor(origin state.Origin) run.Hook {
	line := places.Resolve(places.Inherited(), origin, string(session.Current(origin.Dir)))
	return run.Hook{Line: line, Caller: session.Identify(origin.Owner), AtPrompt: true}
}

// Review puts a typed rm, which the guard has stopped, to the person who typed it. It asks
// at the terminal itself, since the line may have redirected rm. A job cannot be asked about.
func Review(gate *approval.Gate, stopped approval.Decision) (approved, asked bool) {
	file := tty.Foreground()
	if file == nil {
		return false, false
	}
	defer file.Close()
	return judge.Ask(gate, stopped, judge.Streams{In: file, Out: file}), true
}

// namesRm goes by the words alone, so that it also holds for a line that cannot be parsed.
func namesRm(code string) bool {
	words := strings.FieldsFunc(code, func(c rune) bool { return strings.ContainsRune(" \t\n;&|(){}`'\"\\=", c) })
	return slices.ContainsFunc(words, func(word string) bool { return filepath.Base(word) == "rm" })
}
