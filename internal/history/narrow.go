package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Narrow leaves of some batches what is at or below some paths. It opens the kept trees
// that they lie in, and keeps both ends of a move.
func Narrow(s *store.Store, batches [][]Change, paths []string) (narrowed [][]Change) {
	paths, origins := followMoves(batches, withLogs(s, batches, paths))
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
			// What has taken the place of a moved tree has to make way for it.
			chosen[i] = chosen[i] || origins[c.Path]
			if c.Before.Whole && !chosen[i] {
				inside, isWhole := insideTree(s, c, paths)
				left = append(left, inside...)
				chosen[i] = isWhole
			}
		}
		moves := Round(batch).Moves()
		for from, to := range moves {
			if chosen[from] || chosen[to] {
				chosen[from] = true
				chosen[to] = true
				wanted[batch[from].Path] = wanted[batch[from].Path] || !origins[batch[from].Path]
			}
		}
		for i, c := range batch {
			if chosen[i] {
				left = append(left, c)
			} else if isMadeTree := c.After.Whole && !c.Before.Whole && !isByUndo(c); isMadeTree && len(moves) == 0 {
				left = append(left, insideMadeTree(c, paths)...)
			}
		}
		if len(left) > 0 {
			narrowed = append(narrowed, left)
		}
	}
	return narrowed
}

// followMoves adds to some paths those that their files went to, by moves that kept no copy.
// It also returns where the trees were that have moved with any of them inside.
func followMoves(batches [][]Change, paths []string) (all []string, origins fsx.PathSet) {
	all = slices.Clone(paths)
	origins = fsx.PathSet{}
	wanted := pathSet(paths)
	for _, batch := range slices.Backward(batches) {
		var arrived []string
		for from, to := range Round(batch).Moves() {
			source := batch[from]
			switch {
			case source.Before.IsKept():
			case wanted.Covers(source.Path):
				arrived = append(arrived, batch[to].Path)
			case source.Before.Whole:
				for _, path := range all {
					if fsx.Within(path, source.Path) {
						arrived = append(arrived, fsx.Rebase(path, source.Path, batch[to].Path))
						origins[source.Path] = true
					}
				}
			}
		}
		for _, path := range arrived {
			all = append(all, path)
			wanted[path] = true
		}
	}
	return all, origins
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

// insideMadeTree returns a change for each of some paths at which a tree that was made still has what it had.
func insideMadeTree(tree Change, paths []string) (inside []Change) {
	for _, path := range paths {
		if !fsx.Within(path, tree.Path) {
			continue
		}
		if e, err := fsx.EntryAt(path); err == nil && e.Stat.Born <= tree.ended().UnixNano() && !isNewer(e.Stat, tree) {
			made := store.VersionOf(e)
			made.Whole = made.Mode.IsDir()
			inside = append(inside, Change{Change: store.Change{Path: path, After: made, Flags: tree.Flags}, Record: tree.Record})
		}
	}
	return inside
}
