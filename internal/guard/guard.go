// Package guard is the stand-in for rm. It refuses protected paths, and keeps what
// rm would remove: a whole tree with one rename where it can, and otherwise file
// by file before the real rm runs. Output and status are the real rm's,
// which also reports every failure itself.
package guard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/snapshot"
)

// A Guard carries out one rm call that the gate has let through.
type Guard struct {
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

// lookups are what a call has to look up before it can judge an operand.
type lookups struct {
	step     Step
	store    *store.Store
	dir      string // the working directory, with links resolved
	resolver snapshot.Resolver
}

func (g Guard) lookUp() *lookups {
	if g.Line.Command == "" {
		g.Line.Command = journal.Presentable(g.text())
	}
	step := g.Join(g.Line)
	return &lookups{step: step, store: step.Recorder().Store(), dir: workDir()}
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

// A deletion is the store, and what one call has put in it.
type deletion struct {
	lookups
	recorder *store.Recorder
	flags    store.Flags
	outcome  Outcome
	work     bool
}

func (g Guard) startDeletion() *deletion {
	k := &deletion{lookups: *g.lookUp(), outcome: Outcome{ID: g.Line.ID}}
	k.recorder = k.step.Recorder()
	if g.Line.Began.IsZero() { // no line says what it names
		k.flags |= store.Named
	}
	if g.Call.Recursive {
		k.flags |= store.Recursive
	}
	return k
}

func (k *deletion) count(root string, weight store.Weight) {
	o := &k.outcome
	o.Roots = append(o.Roots, root)
	o.Size += weight.Size
	o.Disk += weight.Disk
	k.work = k.work || !weight.Routine
}

// alias lets the ID of a request stand for the step.
func (k *deletion) alias(request string) {
	if request != "" && request != k.recorder.ID {
		_ = k.recorder.Note(store.Event{Kind: store.Aliased, To: request}) // the step's own ID serves too
	}
}

// endStep ends the call's part in its step.
func (k *deletion) endStep() {
	if k.step.End(false).Recorded {
		k.step.Tidy(true)
	}
}

// finish ends a deletion, and logs it.
func (g Guard) finish(k *deletion, request string) Outcome {
	k.outcome.Keep = g.Line.Settings.Keep
	if !k.work {
		k.outcome.Keep = min(k.outcome.Keep, store.RoutineSpan)
	}
	if len(k.outcome.Roots) > 0 && g.Call.Recursive {
		entry := journal.Entry{Event: journal.Kept, Request: request, Deletion: g.Line.ID, Bytes: k.outcome.Size}
		g.log(entry, k.outcome.Roots)
	}
	k.endStep()
	return k.outcome
}

// text is the call as a command, with its first operands.
func (g Guard) text() string {
	const shown = 50
	operands := g.Call.Operands[:min(len(g.Call.Operands), shown)]
	command := text.ShowAll(slices.Concat([]string{"rm"}, g.Call.Flags, operands))
	if len(g.Call.Operands) > shown {
		command += " ..."
	}
	return command
}

// log is best effort: a log that cannot be written stops no deletion.
func (g Guard) log(entry journal.Entry, roots []string) {
	entry.Session = g.Line.Session
	entry.Command = text.Raw(g.text())
	entry.Dir = text.Raw(cmp.Or(g.Line.Dir, g.Line.Project))
	entry.Roots = text.Raws(roots)
	_ = journal.AppendIn(g.Line.StateDir, entry)
}

// hasOption reports whether a long option was given, in full or by at least its
// first letters, or else its short form.
func (g Guard) hasOption(start string, short byte) bool {
	return slices.ContainsFunc(g.Call.Flags, func(flag string) bool {
		isShort := !strings.HasPrefix(flag, "--")
		return strings.HasPrefix(flag, start) || (isShort && strings.IndexByte(flag, short) > 0)
	})
}

// mayRecurse takes an unknown option for the worst that it could be.
func (g Guard) mayRecurse() bool { return g.Call.Recursive || g.Call.Unknown }
