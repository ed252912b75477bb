// Package watch writes down each path before a program makes it, removes it, writes to
// it or changes its mode, and keeps what was there, whatever that program is.
//
// A seccomp filter stops the system calls that can do so, and tells a listener in
// safesh. The listener finds the file as the caller would, has the store keep it,
// and lets the call continue. It never performs a call, and never changes a result,
// except to refuse harm to the store, and io_uring to Node. It does not learn what became of a call either:
// that shows when the step is folded.
//
// A filtered process fails without a listener. So a supervisor holds the listener's
// descriptor, and starts a successor when safesh has gone and a watched process has not.
//
// A process can have one listener only. A safesh that is itself being watched tells
// the Outer one where its lines begin and end.
package watch

import (
	"safesh/internal/env/places"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// SuccessorFlag is the one argument with which a supervisor starts safesh.
const SuccessorFlag = "--inherit-watch"

// A Role says how the work of the watched processes falls into lines.
type Role uint8

// The roles.
const (
	// OneLine is for a process that is a line, or a part of one.
	OneLine Role = iota
	// Shell is for a bash that is given one line after another.
	Shell
	// Wrapped is for a program that starts shells of its own. Each is a line, and
	// what the program does itself falls into lines by its pauses.
	Wrapped
)

// A Config says what to watch.
type Config struct {
	Role Role
	// Line is the one that runs from the start. For a Shell and for Wrapped it has no
	// command, and only says whose the lines are.
	Line places.Line
	// Name is what a Wrapped program's own lines are called.
	Name string
	// Command returns the line that a Wrapped program has given to a shell, if it has.
	// Any watch may come to have such a program below it.
	Command func(argv []string, dir string, getenv func(string) string) (command string, scope Scope, isLine bool)
	Begin   Beginner
	// Scope is that of a OneLine. If its step is being begun already, Step waits for that, and so
	// does each call of the line.
	Scope Scope
	Step  func() Step
}

// A Scope is what a line's text shows of where it will write. It is sent between processes as JSON.
type Scope struct {
	// MayWrite has the step begin at once. Otherwise it begins with the first call that changes anything.
	MayWrite bool
	AtPrompt bool
	// UsesOpenFile is set if it writes through a descriptor from before, which no watch sees.
	UsesOpenFile bool
	// MayDiscard is set if it has git reset, checkout or the like.
	MayDiscard bool
	// HasSudo is set if it names that or the like, and so may change what its user cannot.
	HasSudo bool
	// IsPart is set for what takes no checkpoints of its own: a script's line, one tool of a line, or a job.
	IsPart bool
	// PartOf is the ID of the line that runs the script.
	PartOf string
	// Names are all the paths that it names, and Dirs those that it changes to.
	Names, Dirs []text.Raw
	// Searched are covered too, though it does not say which files in them it means.
	Searched []text.Raw
	// Targets are the names that it empties by a redirection, and JobTargets those that a job does.
	Targets, JobTargets []text.Raw
	Shredded            []text.Raw
}

// A Beginner begins the step of a line, or joins it.
type Beginner func(line places.Line, kind store.Kind, scope Scope) Step

// A Step is what the watch writes a line's calls down in.
type Step interface {
	Recorder() *store.Recorder
	// End is told whether a call that was let through may still be under way.
	End(busy bool) history.Notice
	// Tidy is told whether the caller can spare a moment.
	Tidy(waits bool)
}

// An Outcome is what there is to say after a line.
type Outcome struct {
	history.Notice
	// Unprivileged is a program that ran without the privileges that it is meant to have.
	Unprivileged string
}

// An UnavailableError says why there can be no watch here.
type UnavailableError struct{ Reason string }

func (e *UnavailableError) Error() string { return e.Reason }
