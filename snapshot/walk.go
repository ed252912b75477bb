package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/regen"
)

// walkLimit is the number of entries at which every walk stops.
const walkLimit = 5_000_000

const progressEvery = 500 * time.Millisecond

// The errors of a walk that went past WalkOptions.MaxEntries, or walkLimit.
var (
	ErrTooMany   = errors.New("more entries than max_entries")
	ErrWalkLimit = errors.New("more than 5 million entries, the limit of a walk")
)

// WalkOptions say how much a walk finds out. The zero value reads only names
// and types, which is all that a fingerprint needs.
type WalkOptions struct {
	// Sizes calls lstat on each entry, and fills in the whole Tree.
	Sizes bool
	// MaxEntries ends the walk with ErrTooMany. 0 means no limit.
	MaxEntries int64
	// ExemptGenerated keeps folders that a tool regenerates out of MaxEntries.
	ExemptGenerated bool
	// List fills in Tree.Entries, unless there are more than listLimit.
	List bool
	// Progress is told the number of entries so far, during a long walk.
	Progress func(entries int64)
}

// Walk surveys one root.
func Walk(ctx context.Context, root Root, options WalkOptions) (Tree, error) {
	return WalkAll(ctx, []Root{root}, options)
}

// WalkAll surveys roots, none of which lies inside another. Any entry that
// cannot be read is an error. Memory does not grow with the number of files.
func WalkAll(ctx context.Context, roots []Root, options WalkOptions) (Tree, error) {
	w := &walker{options: options, roots: roots, totals: make([]sums, len(roots)), reported: time.Now()}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	defer w.fail(nil)
	workers := make([]*worker, min(runtime.GOMAXPROCS(0), 8)+1)
	w.idle = make(chan *worker, len(workers))
	for i := range workers {
		workers[i] = &worker{walker: w, findings: newFindings()}
		w.idle <- workers[i]
	}
	first := <-w.idle
	known := map[string]bool{}
	for i := 0; i < len(roots) && w.ctx.Err() == nil; i++ {
		top, err := fsx.EntryAt(roots[i].Path)
		if err != nil {
			w.fail(&fs.PathError{Op: "lstat", Path: top.Path, Err: err})
			break
		}
		first.walk(&place{root: i, generated: options.ExemptGenerated && regen.Inside(top.Path, known)}, top)
	}
	w.idle <- first
	w.running.Wait()
	if err := context.Cause(w.ctx); err != nil {
		return Tree{}, err
	}
	return w.tree(workers), nil
}

// A walker is what the workers of one walk share.
type walker struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	options WalkOptions
	roots   []Root
	idle    chan *worker
	running sync.WaitGroup
	seen    atomic.Int64
	counted atomic.Int64 // toward MaxEntries

	mutex    sync.Mutex // guards the rest
	totals   []sums     // of each root
	tops     []*Folder  // the folders right below a single root
	reported time.Time  // when Progress was last told
}

// admit counts entries against the limits.
func (w *walker) admit(here *place, n int64) bool {
	if w.seen.Add(n) > walkLimit {
		w.fail(ErrWalkLimit)
	}
	if !here.generated && w.counted.Add(n) > w.options.MaxEntries && w.options.MaxEntries > 0 {
		w.fail(ErrTooMany)
	}
	return w.ctx.Err() == nil
}
