package guard

import (
	"errors"
	"slices"
	"sync"

	"golang.org/x/term"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/snapshot"
)

// A removal is a call in progress. It takes the operands in order,
// as rm does, because removing one can change what the next one names.
type removal struct {
	guard
	step     Step
	store    *store.Store
	recorder *store.Recorder
	flags    store.Flags
	outcome  Outcome
	resolver snapshot.Resolver
	dir      string   // the working directory
	here     fsx.Stat // and its status
	asks     bool
	status   int
	warned   bool
	// keptEarlier returns the paths at which the step has kept something.
	keptEarlier func() fsx.PathSet
	// keptWork is set once it has kept something that no tool makes again.
	keptWork bool
	// taken is what has been moved away, and gone is set once something may have
	// been removed that cannot be moved back.
	taken []store.Taken
	gone  bool
	// immovable holds the promised roots that have to go file by file. They wait for the
	// other roots, because they cannot be put back in one step.
	immovable      []immovableRoot
	immovablePaths fsx.PathSet
	// unkeepable is why a root that has to be kept could not be.
	unkeepable error
	// waivedRoots are those that go for good, as their review said.
	waivedRoots []string
	waivedBytes int64
	pending
}

func (g guard) startRemoval() *removal {
	r := &removal{guard: g, step: g.joinStep(), dir: workDir(), outcome: Outcome{ID: g.Line.ID}, immovablePaths: fsx.PathSet{}}
	r.here, _ = fsx.Lstat(".")
	r.asks = !g.Call.Force && (term.IsTerminal(0) || g.Call.PresumeTerminal)
	if g.Line.Began.IsZero() { // no line says what it names
		r.flags |= store.Named
	}
	if g.Call.Recursive {
		r.flags |= store.Recursive
	}
	r.recorder = r.step.Recorder()
	r.store = r.recorder.Store()
	r.keptEarlier = sync.OnceValue(r.recorder.KeptLately)
	r.recorder.Doomed = r.doomedFolders()
	// The ID of the request stands for the step, whose own ID serves too.
	if request := g.terms.request; request != "" && request != r.recorder.ID {
		_ = r.recorder.Note(store.Event{Kind: store.Aliased, To: request})
	}
	return r
}

func (r *removal) doomedFolders() fsx.PathSet {
	doomed := fsx.PathSet{}
	if !r.mayRecurse() && !r.Call.EmptyDirs {
		return doomed
	}
	for _, operand := range r.Call.Operands {
		if root, err := r.resolve(operand); root.IsDir && (err == nil || errors.Is(err, snapshot.ErrLinkSlash)) {
			doomed[root.Path] = true
		}
	}
	return doomed
}

func (r *removal) count(root string, weight store.Weight) {
	r.outcome.Roots = append(r.outcome.Roots, root)
	r.outcome.Size += weight.Size
	r.outcome.Disk += weight.Disk
	r.keptWork = r.keptWork || !weight.Routine
}

// finish logs what has been kept, and ends the call's part in its step.
func (r *removal) finish() Outcome {
	r.outcome.Keep = r.Line.Settings.Keep
	if !r.keptWork {
		r.outcome.Keep = min(r.outcome.Keep, store.RoutineSpan)
	}
	if len(r.outcome.Roots) > 0 && r.Call.Recursive {
		entry := journal.Entry{Event: journal.Kept, Request: r.terms.request, Deletion: r.Line.ID, Bytes: r.outcome.Size}
		r.log(entry, r.outcome.Roots)
	}
	r.endStep()
	return r.outcome
}

// rollBack takes back what the call has done, as far as it can.
func (r *removal) rollBack(cause error) *Stop {
	stop := &Stop{Cause: cause, Keeping: !errors.Is(cause, errUnseen)}
	stranded := r.gone
	for _, op := range slices.Backward(r.taken) {
		stranded = r.recorder.PutBack(op) != nil || stranded
	}
	if stranded {
		stop.Stranded = r.Line.ID
	}
	r.endStep()
	return stop
}

func (r *removal) endStep() {
	if r.step.End(false).Recorded {
		r.step.Tidy(true)
	}
}
