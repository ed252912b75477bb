package snapshot

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/regen"
)

// sharedBatch is the least number of files to lstat that is worth another worker's time.
const sharedBatch = 250

var errMoved = errors.New("a folder in it was moved meanwhile")

// A worker runs one fsx.Walk at a time, and passes folders on to those that are idle.
// It has its own findings, so that no entry needs a lock.
type worker struct {
	*walker
	findings
}

// A place is a folder in a walk. The place of a root itself has no path.
type place struct {
	parent    *place
	root      int
	path      string
	depth     int
	hash      uint64
	generated bool
	top       *Folder // the one of the walker's tops that it counts toward
}

func (p *place) join(name string) string {
	if p.path == "" {
		return name
	}
	return p.path + "/" + name
}

// walk records top, which is an entry of the folder start, and all that is beneath it.
func (w *worker) walk(start *place, top fsx.Entry) {
	here := start
	handedOff := false // the folder that Visit comes for next
	finished := fsx.Walk(top, fsx.Visitor{
		Enter: func(e fsx.Entry) bool {
			parent := here
			handedOff = parent != start && w.handOff(e.Dir, func(other *worker, dir int) {
				e.Dir = dir
				other.walk(parent, e)
			})
			if !handedOff {
				here = w.enter(parent, e)
			}
			return !handedOff
		},
		Listed: func(dir int, entries []fsx.Dirent) ([]fsx.Dirent, bool) {
			return w.takeFiles(here, dir, entries), w.ctx.Err() == nil
		},
		Visit: func(e fsx.Entry, err error) bool {
			switch {
			case err != nil:
				w.fail(&fs.PathError{Op: "open", Path: e.Path, Err: err})
			case !e.Stat.Mode.IsDir():
				w.recordEntry(here, e)
			case handedOff:
				handedOff = false
			default:
				here = here.parent
			}
			return w.ctx.Err() == nil
		},
	})
	if !finished {
		w.fail(&fs.PathError{Op: "read", Path: top.Path, Err: errMoved}) // unless there is a cause already
	}
}

// enter records a folder, and returns its place.
func (w *worker) enter(parent *place, e fsx.Entry) *place {
	w.recordEntry(parent, e)
	here := &place{
		parent: parent, root: parent.root, path: e.Path, depth: parent.depth + 1, hash: hashEntry(parent.hash, e.Name, Dir),
		generated: parent.generated, top: parent.top,
	}
	if w.options.ExemptGenerated && !here.generated {
		here.generated = regen.IsMarked(e.Dir, e.Name)
	}
	if w.options.Sizes && here.depth == 2 && len(w.roots) == 1 {
		here.top = &Folder{Path: here.path}
		w.mutex.Lock()
		w.tops = append(w.tops, here.top)
		w.mutex.Unlock()
	}
	return here
}

// takeFiles records the entries that are known to be no folders, and returns the others.
func (w *worker) takeFiles(here *place, dir int, entries []fsx.Dirent) (rest []fsx.Dirent) {
	files := entries[:0]
	for _, entry := range entries {
		if entry.Type == unix.DT_UNKNOWN || Kind(entry.Type) == Dir {
			rest = append(rest, entry)
		} else {
			files = append(files, entry)
		}
	}
	record := func(w *worker, dir int) { w.recordFiles(here, dir, files) }
	if !w.options.Sizes || len(files) < sharedBatch || !w.handOff(dir, record) {
		record(w, dir)
	}
	return rest
}

// handOff gives work in the open folder dir to an idle worker, and reports whether there was one.
func (w *worker) handOff(dir int, work func(other *worker, dir int)) bool {
	var other *worker
	select {
	case other = <-w.idle:
	default:
		return false
	}
	// The other worker may need the folder after our walk has closed it.
	own, err := fsx.OpenDir(dir, ".")
	if err != nil {
		w.idle <- other
		return false
	}
	w.running.Go(func() {
		work(other, own)
		unix.Close(own)
		w.idle <- other
	})
	return true
}
