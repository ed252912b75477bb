package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A reconciling finds what a step did before its first event at each path: the difference
// between the checkpoint before it and the view, once that has been rewound.
type reconciling struct {
	*folding
	// settled has the paths that have been compared, and whole those that stand for all below them.
	settled, whole fsx.PathSet
	own            []store.Change
	// linked has the inodes of the files that had several names when the step came to them.
	linked map[uint64]bool
}

// reconcile returns the changes that only the checkpoints know of.
func (f *folding) reconcile() (changes []store.Change) {
	r := reconciling{folding: f, settled: fsx.PathSet{}, whole: fsx.PathSet{}, linked: map[uint64]bool{}}
	for _, event := range f.Events {
		if event.Before.Linked {
			r.linked[event.Before.Inode] = true
		}
	}
	for _, path := range f.view.alteredTops() {
		r.compare(path)
	}
	for _, c := range f.found { // no checkpoint lists what has gone
		if f.view.isAltered(c.Path) && !r.whole.Covers(c.Path) {
			r.compare(c.Path)
		}
	}
	var batch []store.Change
	endBatch := func() {
		slices.SortFunc(batch, func(a, b store.Change) int { return fsx.ComparePaths(a.Path, b.Path) })
		changes = appendBatch(changes, batch)
		batch = batch[:0]
	}
	for i, c := range f.found {
		if !c.Flags.Has(store.WithPrevious) {
			endBatch()
		}
		if !r.settled[c.Path] && !r.whole.Covers(c.Path) {
			f.classify(&c)
			batch = append(slices.Grow(batch, len(f.found)-i), c)
		}
	}
	batch = append(batch, r.own...)
	endBatch()
	f.Outside = appendBatch(nil, f.Outside)
	return changes
}

// before returns what the checkpoint had at a path, as a change with no After.
func (r *reconciling) before(path string) (c store.Change, known bool) {
	if i, found := r.firstFound[path]; found {
		return r.found[i], true
	}
	e, known := r.view.inCheckpoint(path)
	if !known {
		return c, false
	}
	// Nothing is known of what was in a folder that counted as a whole.
	for above := range fsx.Upwards(fsx.Parent(path)) {
		if i, found := r.firstFound[above]; found && r.found[i].Before.Whole {
			return c, false
		}
	}
	return store.Change{Path: path, Before: e.Version}, !r.Foreign[path]
}

func (r *reconciling) compare(path string) {
	if r.settled[path] {
		return
	}
	c, known := r.before(path)
	if !known {
		r.compareRootsIn(path)
		return
	}
	r.settled[path] = true
	c.After = r.view.at(path)
	switch {
	case c.Before.Whole && c.After.Mode.IsDir():
		return // only its being there is known
	case c.Before.IsFolder():
		c.After.Whole = false
	}
	isUnread := c.After.Mode.IsFile() && !c.After.IsHashed()
	if isUnread && c.After.Size == c.Before.Size && r.isInDoubt(c) {
		c.After = r.view.hashedAt(path)
	}
	if isChange(c) {
		r.record(c)
	}
	if c.After.Whole {
		r.whole[path] = true
	} else if c.Before.IsFolder() || c.After.IsFolder() {
		r.compareEntries(path)
	}
}

// isInDoubt reports whether a file of the same size has to be read, to tell if it is the same.
func (r *reconciling) isInDoubt(c store.Change) bool {
	recent := c.Before.Modified > r.Began.Add(-clockLag).UnixNano()
	return c.Before.IsHashed() && (recent || !c.After.IsUntouched(c.Before))
}

// compareEntries goes into a folder, unless the view has the disk's own entries there.
func (r *reconciling) compareEntries(dir string) {
	if !r.view.hasAlteredEntries(dir) {
		return
	}
	names := r.view.names(dir)
	for _, c := range r.Checkpoints {
		for _, e := range c.Entries(dir) {
			names = append(names, e.Name)
		}
	}
	for _, name := range names {
		if !store.IsAreaName(name) {
			r.compare(fsx.Join(dir, name))
		}
	}
}

// compareRootsIn is for a tree that has a checkpoint's root in it.
func (r *reconciling) compareRootsIn(path string) {
	for _, c := range r.Checkpoints {
		for _, root := range c.Entries("") {
			if root.Name != path && fsx.Within(root.Name, path) && r.view.isAltered(root.Name) {
				r.compare(root.Name)
			}
		}
	}
}

// record gives a change to the step, unless each of the step's own would be in an event.
func (r *reconciling) record(c store.Change) {
	if !c.Before.IsKept() && c.After.IsUntouched(c.Before) {
		c.Missed = ""
	}
	if c.After.Exists() { // the step has come to it since
		c.Flags &^= store.Doubtful
	}
	r.classify(&c)
	switch {
	case !r.Exact, r.leftToCheckpoint.Covers(c.Path), c.Before.Linked, r.linked[c.Before.Inode]: // a file changes by any of its names
		r.own = append(r.own, c)
	case !cameAfter(c.Before, c.After, r.Began): // or another line's checkpoint has looked meanwhile
		r.Outside = append(r.Outside, c)
	}
}
