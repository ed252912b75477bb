package store

import (
	"maps"
	"slices"

	"safesh/internal/fsx"
)

// CopiesOf returns the other paths under which some version of a file is kept: its copies,
// and the names that it had before. It does not look into kept trees.
func (s *Store) CopiesOf(file string) []string {
	contents := map[Hash]bool{}
	s.eachPacked(func(path string, v Version) {
		if path == file {
			contents[v.Hash] = true
		}
	})
	if len(contents) == 0 {
		return nil
	}
	others := fsx.PathSet{}
	s.eachPacked(func(path string, v Version) {
		if contents[v.Hash] && path != file {
			others[path] = true
		}
	})
	return slices.Sorted(maps.Keys(others))
}

// eachPacked visits each version that a record or a checkpoint has in a pack.
func (s *Store) eachPacked(visit func(path string, v Version)) {
	offer := func(path string, v Version) {
		if v.Packed && v.Size > 0 {
			visit(path, v)
		}
	}
	for r := range s.Records() {
		changes, _ := r.ReadChanges() // as far as they can be read
		for _, c := range changes {
			offer(c.Path, c.Before)
			if c.Flags.Has(KeepsAfter) {
				offer(c.Path, c.After)
			}
		}
	}
	for _, file := range checkpointPaths(s.areas()...) {
		c := readCheckpoint(file)
		c.EachFile(func(path string, e Entry) { offer(path, e.Version) })
		c.Close()
	}
}
