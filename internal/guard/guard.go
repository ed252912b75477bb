// Package guard is the stand-in for rm. It refuses protected paths, and keeps what
// rm would remove: a whole tree with one rename where it can, and otherwise file
// by file before the real rm runs. Output and status are the real rm's,
// which also reports every failure itself.
package guard

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

// A guard carries out one rm call that the gate has let through.
type guard struct {
	Line places.Line
	// Name is what the real rm calls itself in its messages.
	Name string
	Call intercept.Rm
	Host

	terms terms
	// leftToWatch is set if the watch is to keep all of it.
	leftToWatch bool
	// quiet is set if nobody is to be warned of what is not kept.
	quiet bool
}

// joinStep returns the step that the call is written down in.
func (g guard) joinStep() Step {
	if g.Line.Command == "" {
		g.Line.Command = journal.Presentable(g.text())
	}
	return g.Join(g.Line)
}

// workDir returns the working directory, with links resolved.
func workDir() string {
	if dir, _ := unix.Getwd(); filepath.IsAbs(dir) {
		return dir
	}
	last := state.WorkDir()
	return filepath.Join(fsx.Physical(filepath.Dir(last)), filepath.Base(last))
}

// An Outcome is what a call did.
type Outcome struct {
	// Status is rm's exit status.
	Status int
	// ID is the line's, and Roots what the call kept under it.
	ID    string
	Roots []string
	// Size is the length of their files, and Disk the space that they take.
	Size, Disk int64
	// Keep is how long they stay.
	Keep time.Duration
	// Reviewed is set if a review had promised to keep them, and ForAgent if an agent asked for that.
	Reviewed, ForAgent bool
}

// text is the call as a command, with its first operands.
func (g guard) text() string {
	const shown = 50
	operands := g.Call.Operands[:min(len(g.Call.Operands), shown)]
	command := text.ShowAll(slices.Concat([]string{"rm"}, g.Call.Flags, operands))
	if len(g.Call.Operands) > shown {
		command += " ..."
	}
	return command
}

// log is best effort: a log that cannot be written stops no deletion.
func (g guard) log(entry journal.Entry, roots []string) {
	entry.Session = g.Line.Session
	entry.Command = text.Raw(g.text())
	entry.Dir = text.Raw(cmp.Or(g.Line.Dir, g.Line.Project))
	entry.Roots = text.Raws(roots)
	_ = journal.AppendIn(g.Line.StateDir, entry)
}

// mayRecurse takes an unknown option for the worst that it could be.
func (g guard) mayRecurse() bool { return g.Call.Recursive || g.Call.Unknown }
