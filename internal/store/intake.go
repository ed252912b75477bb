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

// SaveAs records a step of an earlier time under a given name, for good: what it has been
// made from can then be erased. It goes in the area that IntakeAt chooses for root.
func (s *Store) SaveAs(name string, h Header, changes []Change, root string) error {
	in, err := s.IntakeAt(root)
	if err != nil {
		return err
	}
	if err := s.Sync(); err != nil {
		return err
	}
	return s.write(&Record{Header: h, Name: name, copies: s.areasFor(in.area, changes)}, changes, true)
}

// RecordCounts returns how many records each ID has. It reads none of them.
func (s *Store) RecordCounts() map[string]int {
	counts := map[string]int{}
	for _, r := range s.unsaved {
		counts[r.ID]++
	}
	for name := range s.namesAfter("") {
		counts[IDOf(name)]++
	}
	return counts
}
