// Package watch keeps each file before a program removes it, replaces it or writes
// over it, whatever that program is.
//
// A seccomp filter stops the system calls that can do so, and tells a listener in
// safesh. The listener finds the file as the caller would, has package keep link or
// copy it, and lets the call continue. It never performs a call, and never changes
// a result, except to refuse harm to the store. It does not learn what became of a
// call either, so it looks at the file again before the next one.
//
// A filtered process fails without a listener. So a guardian holds the listener's
// descriptor, and starts an heir when safesh has gone and a watched process has not.
//
// A process can have one listener only. A safesh that is itself being watched tells
// the Outer one where its lines begin and end.
package watch

import (
	"safesh/internal/env/places"
	"safesh/internal/keep"
)

// HeirFlag is the one argument with which a guardian starts safesh.
const HeirFlag = "--inherit-watch"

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
	Command func(argv []string, getenv func(string) string) (command string, isLine bool)
}

// An Outcome is what there is to say after a line.
type Outcome struct {
	keep.Ending
	// Unprivileged is a program that ran without the privileges that it is meant to have.
	Unprivileged string
	// Losses has the IDs of the latest lines of a Wrapped program that were losses, and LossCount counts all.
	Losses    []string
	LossCount int
}

// An UnavailableError says why there can be no watch here.
type UnavailableError struct{ Reason string }

func (e *UnavailableError) Error() string { return e.Reason }
