package history

import (
	"maps"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// otherName returns a name that the wanted file has on the disk, or "": one that has just come
// back, one in the project that never went, or one that an earlier undo has brought back.
func (a *applier) otherName(want store.Version) string {
	// The name that went last was the only one by then.
	first := a.linked[want.Inode]
	if (first.Want.Linked || want.Linked) && first.Want.IsUntouched(want) && hasContent(first.Path, want) {
		return first.Path
	}
	if !want.Linked {
		return ""
	}
	for _, path := range a.inProject()[want.Inode] {
		if e, err := fsx.EntryAt(path); err == nil && isSameFile(store.VersionOf(e), want) && hasContent(path, want) {
			return path
		}
	}
	for _, c := range a.formerNames()[want.Inode] {
		now, _ := fsx.Lstat(c.Path)
		if isSameFile(c.Before, want) && now.Modified == want.Modified && hasContent(c.Path, want) {
			return c.Path
		}
	}
	return ""
}

// isSameFile also tells apart a copy that has the same date, and was given the inode again.
func isSameFile(a, b store.Version) bool { return a.IsUntouched(b) && a.Born == b.Born }

// wasWrittenByLink reports whether a file in a kept tree has had other content under another name, since
// the tree's step began. Its date does not show a write within the step, or one that sets an old date.
func (p *planner) wasWrittenByLink(tree Change, below string, kept store.Version) bool {
	if len(p.linkedFiles()) == 0 || p.final()[tree.Path+below].Exists() { // a checkpoint has seen to it
		return false
	}
	return slices.ContainsFunc(p.linkedFiles()[kept.Inode], func(c Change) bool {
		isSince := c.Record.Name >= tree.Record.Name && !fsx.Within(c.Path, tree.Path)
		isTakenBack := p.isAsked[c.Record.Name] || p.history.IsUndone(c.Record) || c.Record.IsUndo()
		goesBack := isTakenBack && c.After.SameInode(c.Before)
		return isSince && !goesBack && c.Before.SameInode(kept) && !c.Before.SameContent(kept)
	})
}

// byInode lists the changes that pass a test by the inodes that they found, in the order of their paths.
func (later laterChanges) byInode(wanted func(Change) bool) map[uint64][]Change {
	found := map[uint64][]Change{}
	for _, path := range slices.Sorted(maps.Keys(later)) {
		for _, c := range later[path] {
			if wanted(c) {
				found[c.Before.Inode] = append(found[c.Before.Inode], c)
			}
		}
	}
	return found
}

func tookFile(c Change) bool { return c.Before.Mode.IsFile() && !c.After.SameInode(c.Before) }

// filesByInode lists the files of the project's checkpoint.
func filesByInode(s *store.Store) map[uint64][]string {
	files := map[uint64][]string{}
	eachProjectFile(s, func(path string, e store.Entry) { files[e.Inode] = append(files[e.Inode], path) })
	return files
}

func eachProjectFile(s *store.Store, visit func(path string, e store.Entry)) {
	if c, err := s.LockCheckpoint(s.Project, time.Second); err == nil {
		defer c.Close()
		c.EachFile(visit)
	}
}
