package checkpoint

import (
	"slices"

	"safesh/internal/store"
)

// followMovedFolders spares the files of a renamed folder another reading. Their status is
// as it was, so the entries under the old name still hold.
func (s *scan) followMovedFolders() {
	left := s.foldersLeft()
	if len(left) == 0 {
		return
	}
	formerPaths := map[string]string{}
	for _, f := range s.changed {
		former, isMoved := formerPaths[f.path]
		for _, e := range f.entries {
			switch {
			case !e.Mode.IsDir():
			case left[e.Inode] != "":
				formerPaths[store.EntryPath(f.path, e.Name)] = left[e.Inode]
			case isMoved:
				formerPaths[store.EntryPath(f.path, e.Name)] = store.EntryPath(former, e.Name)
			}
		}
		if isMoved {
			listing, _ := s.checkpoint.Listing(former)
			f.takeOver(listing.AppendTo(nil))
		}
	}
}

// foldersLeft returns the paths that folders no longer have, by their inodes.
func (s *scan) foldersLeft() map[uint64]string {
	left := map[uint64]string{}
	for _, f := range s.changed {
		for _, old := range f.old {
			if !old.Mode.IsDir() {
				continue
			}
			if now, _ := store.FindEntry(f.entries, old.Name); !now.SameInode(old.Version) {
				left[old.Inode] = store.EntryPath(f.path, old.Name)
			}
		}
	}
	return left
}

// takeOver uses the entries that the folder had elsewhere, for the files that are sure to be the same.
func (f *folder) takeOver(former []store.Entry) {
	f.wanted = slices.DeleteFunc(f.wanted, func(c *candidate) bool {
		was, _ := store.FindEntry(former, c.entry().Name)
		isKept := was.Packed && was.Left == notLeft && was.Matches(c.file.Stat)
		if isKept {
			*c.entry() = was
		}
		return isKept
	})
}
