package history

import (
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Narrow leaves of some batches what is at or below some paths. It opens the kept trees
// that they lie in, and keeps both ends of a move.
func Narrow(s *store.Store, batches [][]Change, paths []string) (narrowed [][]Change) {
	paths = withLogs(s, batches, paths)
	wanted := pathSet(paths)
	ends := endsOfMoves(batches, wanted)
	for _, batch := range batches {
		chosen := make([]bool, len(batch))
		var left []Change
		for i, c := range batch {
			chosen[i] = c.Path != "" && wanted.Covers(c.Path)
			if ends[c.Record][c.Path] {
				chosen[i] = true
				wanted[c.Path] = wanted[c.Path] || !c.After.Exists()
			}
			if c.Before.Whole && !chosen[i] {
				inside, isMoved := insideTree(s, c, paths)
				left = append(left, inside...)
				chosen[i] = isMoved
			}
		}
		for from, to := range Round(batch).Moves() {
			if chosen[from] || chosen[to] {
				chosen[from] = true
				chosen[to] = true
				wanted[batch[from].Path] = true
			}
		}
		for i, c := range batch {
			if chosen[i] {
				left = append(left, c)
			}
		}
		if len(left) > 0 {
			narrowed = append(narrowed, left)
		}
	}
	return narrowed
}

// endsOfMoves returns both paths of each record's moves from or to some. Those of a move over
// another file lie in two batches.
func endsOfMoves(batches [][]Change, paths fsx.PathSet) map[*store.Record]fsx.PathSet {
	inodes := map[uint64]bool{}
	for _, batch := range batches {
		for _, c := range batch {
			if c.Path != "" && paths.Covers(c.Path) {
				inodes[c.Before.Inode] = true
				inodes[c.After.Inode] = true
			}
		}
	}
	delete(inodes, 0)
	related := map[*store.Record]Round{}
	for _, batch := range batches {
		for _, c := range batch {
			if inodes[c.Before.Inode] || inodes[c.After.Inode] {
				related[c.Record] = append(related[c.Record], c)
			}
		}
	}
	ends := map[*store.Record]fsx.PathSet{}
	for record, changes := range related {
		for from, to := range changes.Moves() {
			if paths.Covers(changes[from].Path) || paths.Covers(changes[to].Path) {
				addTo(ends, record, changes[from].Path)
				addTo(ends, record, changes[to].Path)
			}
		}
	}
	return ends
}

// insideTree returns a change for each of some paths that a kept tree has. If the tree was
// moved or missed, it reports whether any lies in it.
func insideTree(s *store.Store, tree Change, paths []string) (inside []Change, wholeTree bool) {
	for _, path := range paths {
		if !fsx.Within(path, tree.Path) {
			continue
		}
		if tree.Before.Item == "" {
			return nil, true
		}
		if e, found := s.EntryInTree(tree.Before, path[len(tree.Path):]); found {
			inside = append(inside, entryOf(tree, path, e))
		}
	}
	return inside, false
}
