package checkpoint

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A comparison gives the checkpoint the listings that a scan has read, and collects the differences.
type comparison struct {
	*scan
	Result
	// listed has the folders that the scan has read and found to differ.
	listed fsx.PathSet
}

func (s *scan) compare() Result {
	c := comparison{scan: s, listed: fsx.PathSet{}}
	for _, f := range s.changed {
		c.listed[f.path] = true
		if f.path != "" && !f.known {
			c.Opened = append(c.Opened, f.path)
		}
	}
	for _, f := range s.changed {
		c.folder(f)
	}
	c.JoinMovedTrees()
	slices.SortFunc(c.Changes, func(a, b store.Change) int { return fsx.ComparePaths(a.Path, b.Path) })
	return c.Result
}

// JoinMovedTrees is for a folder that was not listed, and is found under another name, such as
// node_modules.old. It has moved whole, and what is in it is not new.
func (r *Result) JoinMovedTrees() {
	var folders []*store.Change
	gone := map[uint64]store.Version{}
	for _, changes := range [][]store.Change{r.Changes, r.Replaced} {
		for i, change := range changes {
			if change.Before.Whole {
				gone[change.Before.Inode] = change.Before
			}
			if change.After.Mode.IsDir() && !change.After.SameInode(change.Before) {
				folders = append(folders, &changes[i])
			}
		}
	}
	moved, trees := map[uint64]bool{}, fsx.PathSet{}
	for _, change := range folders {
		if !change.After.SameInode(gone[change.After.Inode]) {
			continue
		}
		moved[change.After.Inode] = true
		if !change.Before.IsFolder() { // the entries of that come back one by one
			change.After.Whole = true
			trees[change.Path] = true
			r.Opened = append(r.Opened, change.Path)
		}
	}
	isMoved := func(change store.Change) bool { return moved[change.Before.Inode] }
	for _, change := range r.Replaced {
		if isMoved(change) {
			r.Changes = append(r.Changes, change)
		}
	}
	r.Replaced = slices.DeleteFunc(r.Replaced, isMoved)
	if len(trees) > 0 {
		r.Changes = slices.DeleteFunc(r.Changes, func(change store.Change) bool { return trees.Covers(fsx.Parent(change.Path)) })
	}
}

func (c *comparison) folder(f *folder) {
	if f.path != "" { // a root that is missing keeps its place
		f.entries = slices.DeleteFunc(f.entries, func(e store.Entry) bool { return !e.Exists() })
	}
	for i, e := range f.entries {
		isUnconfirmed := (e.Packed || e.Item != "") && e.Left != notLeft // it has the content of its last version
		if isUnconfirmed || (e.Mode.IsDir() && c.unread[store.EntryPath(f.path, e.Name)]) {
			f.entries[i].Changed = 0 // so that the next scan reads it
		}
	}
	hasNewLink := false
	for _, old := range f.old {
		now, _ := store.FindEntry(f.entries, old.Name)
		c.entry(store.EntryPath(f.path, old.Name), old, now)
		hasNewLink = hasNewLink || (now.Linked && !old.Linked)
	}
	if hasNewLink {
		c.LinkedIn = append(c.LinkedIn, f.path)
	}
	for _, now := range f.entries {
		if _, found := store.FindEntry(f.old, now.Name); !found && f.known {
			c.entry(store.EntryPath(f.path, now.Name), store.Entry{}, now)
		}
	}
	listing := store.NewListing(f.entries)
	if old, wasListed := c.checkpoint.Listing(f.path); !wasListed || old != listing {
		count(&c.checkpoint.Totals, f.old, -1)
		count(&c.checkpoint.Totals, f.entries, 1)
		c.checkpoint.Set(f.path, listing)
	}
}

func (c *comparison) entry(path string, old, now store.Entry) {
	if old == now {
		return
	}
	wasListed := c.checkpoint.IsListed(path)
	old.Whole = old.Mode.IsDir() && !wasListed
	now.Whole = now.Mode.IsDir() && !wasListed && !c.listed[path]
	if wasListed && (!now.Mode.IsDir() || now.Left != notLeft) {
		defer c.forget(path, !now.Mode.IsDir()) // so that the changes come in order
	}
	if old.Left == leftMount || now.Left == leftMount {
		if old.Mode.IsDir() || old.Left != now.Left {
			return // what a mount hides or shows has not changed
		}
	}
	// Of a tool's folder, only its being there counts.
	countsAsSame := !old.Whole || old.Left == leftRoutine || old.SameInode(now.Version)
	if old.Mode.IsDir() && now.Mode.IsDir() && countsAsSame {
		if !old.SameInode(now.Version) {
			now.Whole = old.Whole
			c.Replaced = append(c.Replaced, store.Change{Path: path, Before: old.Version, After: now.Version, Flags: store.WithPrevious | store.Routine})
		}
		old.Whole = false
		now.Whole = false
	}
	sameObject := old.Item != "" && old.Item == now.Item && old.Mode == now.Mode
	if old.SameOwner(now.Version) && (sameObject || old.Same(now.Version)) {
		return
	}
	change := store.Change{Path: path, Before: old.Version, After: now.Version, Flags: store.WithPrevious}
	if old.Exists() && !old.IsKept() {
		change.Missed = reasons[min(int(old.Left), len(reasons)-1)]
	}
	if old.Left == leftSkipped && now.Exists() { // an edit is expected there
		change.Flags |= store.Announced
	}
	if old.Left == leftRoutine || (!old.Exists() && now.Left == leftRoutine) {
		change.Flags |= store.Routine
	}
	if len(c.Changes) == cap(c.Changes) { // append would copy a long list five times over
		c.Changes = slices.Grow(c.Changes, len(c.Changes))
	}
	c.Changes = append(c.Changes, change)
}

// forget drops the listings of a folder and all below it. gone is set if their entries have gone too.
func (c *comparison) forget(dir string, gone bool) {
	listing, _ := c.checkpoint.Listing(dir)
	entries := listing.AppendTo(nil)
	for _, old := range entries {
		path := fsx.Join(dir, old.Name)
		if c.checkpoint.IsListed(path) && !gone {
			c.forget(path, false)
		} else if gone {
			c.entry(path, old, store.Entry{})
		}
	}
	count(&c.checkpoint.Totals, entries, -1)
	c.checkpoint.Drop(dir)
}
