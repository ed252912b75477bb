package history

import (
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A Group is an operation, with those below it if it deleted, made or moved a whole folder.
type Group struct {
	Operation
	// Files counts all that is no folder, and Disk is the bytes of those that are kept.
	Files, Disk int64
	// NotKept is set if some of it was missed.
	NotKept bool
}

// IsDir reports whether it is about a folder.
func (g Group) IsDir() bool {
	if g.Before.Exists() {
		return g.Before.Mode.IsDir()
	}
	return g.After.Mode.IsDir()
}

// IsMinor reports whether it is routine, or git's bookkeeping.
func (g Group) IsMinor() bool { return isInGit(g.Path) || g.Flags.Has(store.Routine) }

// Groups gathers operations for a reader.
func Groups(operations []Operation) (groups []Group) {
	newFolders := fsx.PathSet{}
	for _, o := range operations {
		if o.Verb == Created && o.After.IsFolder() {
			newFolders[o.Path] = true
		}
	}
	for _, o := range operations {
		last := len(groups) - 1
		if last < 0 || !groups[last].takesIn(o, newFolders) {
			groups = append(groups, Group{Operation: o})
			last++
		}
		groups[last].add(o)
	}
	return joinMovedFolders(groups)
}

func (g *Group) takesIn(o Operation, newFolders fsx.PathSet) bool {
	if !g.IsDir() || o.Path == "" || !fsx.Within(o.Path, g.Path) {
		return false
	}
	if o.Verb == Moved && g.Verb == Deleted { // the folder's files went to another of their own
		to := o.To[:max(len(o.To)-len(o.Path[len(g.Path):]), 0)]
		keepsName := to+o.Path[len(g.Path):] == o.To
		fitsGroup := g.To == to || g.Files == 0
		if keepsName && newFolders[to] && fitsGroup {
			g.To = to
			return true
		}
	}
	return g.Verb == o.Verb && g.Verb != ModeSet && (g.To == "" || o.Before.IsFolder())
}

func (g *Group) add(o Operation) {
	version := o.Before
	if !version.Exists() {
		version = o.After
	}
	if version.Whole {
		g.Files += version.Files
	} else if !version.Mode.IsDir() {
		g.Files++
	}
	if o.Takes() {
		_, disk := o.Before.Weight()
		g.Disk += disk
	}
	g.NotKept = g.NotKept || o.Missed != ""
	if !o.Flags.Has(store.Routine) && !o.Before.IsFolder() {
		g.Flags &^= store.Routine
	}
}

// joinMovedFolders makes one move of a folder that went, and one that came with its files. One
// with no files is known by its inode and its birth.
func joinMovedFolders(groups []Group) (joined []Group) {
	emptyArrivals := map[uint64]Group{}
	for _, g := range groups {
		if g.Verb == Created && g.After.IsFolder() && g.Files == 0 && g.After.Born != 0 {
			emptyArrivals[g.After.Inode] = g
		}
	}
	arrived := fsx.PathSet{}
	for i := range groups {
		g := &groups[i]
		if g.Verb != Deleted {
			continue
		}
		if arrival := emptyArrivals[g.Before.Inode]; g.Files == 0 && g.Before.SameInode(arrival.After) {
			g.To = arrival.Path
		}
		if g.To != "" {
			g.Verb = Moved
			arrived[g.To] = true
		}
	}
	for _, g := range groups {
		if g.Verb != Created || g.Files > 0 || !arrived[g.Path] {
			joined = append(joined, g)
		}
	}
	return joined
}

// Operations returns what some records did, at or below some paths if any are given.
func (h *History) Operations(records []*store.Record, paths ...string) ([]Operation, error) {
	return h.Changes(Request{Records: records, Paths: paths})
}
