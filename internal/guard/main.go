package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/history"
	_ "safesh/internal/stack" // for a quicker start
	"safesh/internal/store"
	"safesh/internal/tty"
)

// A Host is what the guard needs of the program around it.
type Host struct {
	// Watch is nil in a guard unless it sees what the real rm does.
	Watch Watch
	// Join returns the step of a line.
	Join func(places.Line) Step
	// Unkept is called before something that is not the line's own is deleted
	// for good, with the cause. The cause is nil if the review has given it.
	Unkept func(cause error)
	// Confirm stands in for the questions of rm -i, for a root that was promised
	// undo and so goes whole or not at all.
	Confirm func(root string) bool
}

// A Step is what a call is written down in.
type Step interface {
	Recorder() *store.Recorder
	End(busy bool) history.Notice
	Tidy(waits bool)
}

// An InStoreError refuses a plain rm of one of the store's own files.
type InStoreError struct{ Path string }

func (e *InStoreError) Error() string { return e.Path + " is part of the store" }

// A Watch is the one that this process may be under.
type Watch interface {
	// Line reports whether the watch keeps what this process's children take, and in
	// which line, if it knows.
	Line() (origin state.Origin, watched bool)
	// SawMade reports whether it has seen that line make the file or folder at path.
	SawMade(path string) bool
	// Unlink removes a file as the real rm would, unless the watch cannot keep it.
	Unlink(path string) error
}

// Main stands in for rm. The error is a *Stop or an *InStoreError if the call was not
// carried out, and otherwise says why the real rm could not be run.
func Main(argv []string, host Host) (Outcome, error) {
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	fromWatch, watched := host.Watch.Line()
	if !watched {
		host.Watch = nil
	}
	origin := originOf(fromWatch)
	if len(argv) > 1 && strings.HasPrefix(argv[1], approval.GrantFlag) {
		grant, err := approval.LoadGrant(strings.TrimPrefix(argv[1], approval.GrantFlag))
		if err != nil {
			return Outcome{}, &Stop{Cause: err}
		}
		return guard{Name: "rm", Call: intercept.ParseRm(argv[2:], posix), Host: host}.runApproved(origin, grant)
	}
	g := guard{Name: filepath.Base(argv[0]), Call: intercept.ParseRm(argv[1:], posix), Host: host}
	if g.Call.Inert || len(g.Call.Operands) == 0 {
		return Outcome{}, becomeRm(argv, os.Environ())
	}
	if watched && fromWatch.ID != "" {
		g.Call.Operands = g.unlinkPlainFiles()
		if len(g.Call.Operands) == 0 {
			return Outcome{}, nil
		}
	}
	var inside bool
	if g.Line, inside = lineOf(origin); !inside {
		return Outcome{}, becomeRm(argv, os.Environ())
	}
	if !watched {
		g.Line = inAgentsStep(g.Line)
	}
	return g.runUnapproved()
}

// runUnapproved carries out a call that comes without a grant.
func (g guard) runUnapproved() (Outcome, error) {
	if g.Line.Review {
		g.Call.Operands = withoutOwnTemp(g.Call.Operands)
	}
	kept := g.joinStep().Recorder().Store()
	var inStore string
	g.Call.Operands, inStore = withoutStore(kept, g.Call.Operands)
	if inStore != "" && !g.mayRecurse() {
		return Outcome{}, &InStoreError{inStore}
	}
	if g.mayRecurse() && len(g.Call.Operands) > 0 {
		decision := g.screen(false)
		if isFinal(decision) {
			return g.applyDecision(decision)
		}
		g.terms.keepIsRequired = decision.MustKeep
	}
	// The watch outside a sandbox can write to the store, and knows the line of a stray call.
	g.leftToWatch = g.Watch != nil && (g.Line.Began.IsZero() || !kept.Writable())
	// What a script captures is rm's output and nothing else. The log has the warnings too.
	g.quiet = !tty.Is(os.Stderr)
	outcome, err := g.run()
	if stop, ok := errors.AsType[*Stop](err); ok && stop.Stranded == "" {
		if decision := g.screen(true); isFinal(decision) {
			return g.applyDecision(decision)
		}
		g.terms.keepIsRequired = false // it needs no review
		return g.run()
	}
	return outcome, err
}

// isFinal reports whether the gate has refused a call, or has given it a grant.
func isFinal(decision approval.Decision) bool {
	return decision.Verdict != approval.Allow || len(decision.Grants) > 0
}

func (g guard) applyDecision(decision approval.Decision) (Outcome, error) {
	if decision.Verdict != approval.Allow {
		return Outcome{}, &Stop{Cause: Refusal{decision}}
	}
	return g.runApproved(g.Line.Origin, decision.Grants[0])
}
