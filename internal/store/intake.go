package store

import (
	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// An Intake takes into one area what an older format has kept on its volume. The area is
// held until Release, so no compaction frees what has come in before its record has.
type Intake struct {
	store *Store
	area  area
}

// IntakeAt makes the area at root, or the state folder's if root is the name of no other.
func (s *Store) IntakeAt(root string) (Intake, error) {
	a, ok := s.areaAt(root)
	if !ok {
		a = s.homeArea()
	}
	return Intake{s, a}, s.use(a)
}

// Pack keeps the content of a regular file.
func (in Intake) Pack(e fsx.Entry) (Version, error) { return in.store.pack(in.area, e) }

// Move renames the files and trees at some paths to items, and puts that on the disk. A read-only
// folder is made writable for that. Its record has its mode.
func (in Intake) Move(itemsByPath map[string]string) error {
	for path, item := range itemsByPath {
		e, _ := fsx.EntryAt(path) // or the rename fails too
		if err := withRightsToMove(e, func() error { return unix.Rename(path, in.area.path(itemsDir, item)) }); err != nil {
			return fsx.PathError("move", path, err)
		}
	}
	return syncFolder(in.area.path(itemsDir))
}

// MakeDue has the next tidying count the store anew.
func (s *Store) MakeDue() { s.writeUsage(usage{}) }
