package store

import (
	"errors"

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

// Move renames the files and trees at some paths to items, and puts that on the disk.
func (in Intake) Move(itemsByPath map[string]string) error {
	for path, item := range itemsByPath {
		if err := moveItem(path, in.area.path(itemsDir, item)); err != nil {
			return fsx.PathError("move", path, err)
		}
	}
	return syncFolder(in.area.path(itemsDir))
}

// moveItem can move a read-only folder too. Its record has its mode.
func moveItem(from, to string) error {
	err := unix.Rename(from, to)
	if errors.Is(err, unix.EACCES) && fsx.Chmod(fsx.Cwd, from, 0o700) == nil {
		return unix.Rename(from, to)
	}
	return err
}

// MakeDue has the next tidying count the store anew.
func (s *Store) MakeDue() { s.writeUsage(usage{}) }
