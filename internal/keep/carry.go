package keep

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A line may be undone a few paths at a time. What has come back must stay where it
// is when a later undo swaps or moves a folder around it, so it is carried across.

// noteReturned adds to the line's record what an undo of part of it has put back.
func (r *restorer) noteReturned(steps []*step) {
	for _, st := range steps {
		if r.failed[st] == nil && !st.merges && st.kind != remake && st.kind != takeAway {
			note := &Op{kind: noteReturned, order: fsx.Uptime(), path: st.Path}
			r.marks[st.op.part] = note.appendTo(r.marks[st.op.part])
		}
	}
}

// leadsToReturned reports whether an earlier undo has put something back below a folder.
func (p *planner) leadsToReturned(folder string) bool {
	if p.aboveReturned == nil {
		p.aboveReturned = fsx.PathSet{}
		for path := range p.line.returned {
			for dir := range fsx.Upwards(fsx.Parent(path)) {
				p.aboveReturned[dir] = true
			}
		}
	}
	return p.aboveReturned[folder]
}

// walkOthers visits what is in a tree, besides the store, what has come back and the
// folders that lead there. It reports whether all of that passes.
func (p *planner) walkOthers(path string, stat fsx.Stat, passes func(fsx.Entry) bool) bool {
	ours := func(e fsx.Entry) bool {
		return e.Path != path && (p.line.returned[e.Path] || p.store.isGitArea(e.Path))
	}
	return fsx.Walk(fsx.Entry{Dir: fsx.Cwd, Name: path, Path: path, Stat: stat}, fsx.Visitor{
		Enter: func(e fsx.Entry) bool { return !ours(e) },
		Visit: func(e fsx.Entry, _ error) bool {
			return ours(e) || e.Stat.Mode.IsDir() && p.leadsToReturned(e.Path) || passes(e)
		},
	})
}

// holdsOnlyReturned reports whether a folder is there just for what has come back.
func (p *planner) holdsOnlyReturned(path string, stat fsx.Stat) bool {
	return p.walkOthers(path, stat, func(fsx.Entry) bool { return false })
}

// pickUp keeps what has come back, and is in a folder that some step takes away.
func (r *restorer) pickUp(steps []*step) (carried []*Op) {
	if len(r.line.returned) == 0 {
		return nil
	}
	going := fsx.PathSet{}
	for _, st := range steps {
		switch {
		case st.needless:
		case st.kind == moveBack && !st.stored:
			going[st.source] = true
			fallthrough
		case st.occupied && st.kind < rewrite:
			going[st.Path] = going[st.Path] || !st.merges
		}
	}
	for _, path := range slices.SortedFunc(maps.Keys(r.line.returned), fsx.ComparePaths) {
		if !going.Covers(fsx.Parent(path)) {
			continue
		}
		if e, err := r.entryAt(&r.from, path); err == nil {
			recorder := r.record(r.line)
			// If this fails it goes with its folder, and is kept with that.
			if op, err := recorder.Take(e, recorder.Weigh(e), 0); err == nil {
				carried = append(carried, op)
			}
		}
	}
	r.from.Close()
	return carried
}

// putDown returns what pickUp has kept. What finds no place stays kept.
func (r *restorer) putDown(carried []*Op) {
	for _, op := range carried {
		st := &step{Change: newChange(op, op.path, Deleted)}
		err := r.makeParents(st)
		if occupant, missing := r.entryAt(&r.to, op.path); err == nil && !errors.Is(missing, unix.ENOENT) {
			err = r.keepAside(occupant, st)
		}
		dir, name, openErr := r.to.At(op.path)
		if err = errors.Join(err, openErr); err == nil {
			err = fsx.RenameNew(fsx.Cwd, op.slotPath(), dir, name)
		}
		if err != nil {
			r.Left = append(r.Left, st.obstacle(err))
		} else {
			r.recorder.Void(op)
		}
	}
}
