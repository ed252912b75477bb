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

// filesTaken lists by inode the changes that took files.
func (later laterChanges) filesTaken() map[uint64][]store.Change {
	taken := map[uint64][]store.Change{}
	for _, path := range slices.Sorted(maps.Keys(later)) {
		for _, c := range later[path] {
			if c.Before.Mode.IsFile() && !c.After.SameInode(c.Before) {
				taken[c.Before.Inode] = append(taken[c.Before.Inode], c.Change)
			}
		}
	}
	return taken
}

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
