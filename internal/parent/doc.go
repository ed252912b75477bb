// Package parent lets safesh stay behind as a program's parent where it would
// otherwise have become that program. To the caller the two are one process: a
// signal reaches the program once, safesh stops when it stops, ends as it ends, and
// takes it along when killed.
package parent

import "syscall"

// A Program is what would have been given to exec.
type Program struct {
	Path      string
	Argv, Env []string
	// Leads is set if, as a child, it is to have a process group of its own.
	Leads bool
}

// A Manner is what a Parent has to know of its child beforehand.
type Manner struct {
	// SignalsAtOnce is set if it is likely to send or expect a signal as it starts.
	SignalsAtOnce bool
	// Leads is as for the Program.
	Leads bool
}

// Exec becomes the program. It returns only on failure.
func (p Program) Exec() error { return syscall.Exec(p.Path, p.Argv, p.Env) }
