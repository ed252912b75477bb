package history

import (
	"maps"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Narrow leaves of some batches what is at or below some paths. It opens the trees that they
// lie in, and keeps both ends of a move.
func Narrow(s *store.Store, batches [][]Change, paths []string) (narrowed [][]Change) {
	records := byRecord(batches)
	paths, origins := followMoves(records, withLogs(s, batches, paths))
	wanted := pathSet(paths)
	for _, r := range records {
		// What has taken the place of a moved tree has to make way for it.
		ends, arrivals := maps.Clone(origins), fsx.PathSet{}
		isChosen := func(path string) bool { return path != "" && (ends[path] || wanted.Covers(path)) }
		for _, m := range r.moves {
			arrivals[m.to] = true
			if isChosen(m.Path) || isChosen(m.to) {
				ends[m.Path] = true
				ends[m.to] = true
				wanted[m.Path] = wanted[m.Path] || !origins[m.Path] // which older steps know it by
			}
		}
		for _, batch := range r.batches {
			var left []Change
			for _, c := range batch {
				switch {
				case isChosen(c.Path):
					left = append(left, c)
				case c.Before.Whole:
					left = append(left, insideTree(s, c, paths)...)
				case c.After.Whole && !arrivals[c.Path] && !isByUndo(c):
					left = append(left, insideMadeTree(c, paths)...)
				}
			}
			if len(left) > 0 {
				narrowed = append(narrowed, left)
			}
		}
	}
	return narrowed
}

// A recordsWork is the batches of one record, and the moves in them. Both come newest first.
type recordsWork struct {
	batches [][]Change
	moves   []move
}

// A move is the change at the path that something left, and where that went.
type move struct {
	Change
	to string
}

func byRecord(batches [][]Change) (records []recordsWork) {
	for len(batches) > 0 {
		end := 1
		for end < len(batches) && batches[end][0].Record == batches[0][0].Record {
			end++
		}
		r := recordsWork{batches: batches[:end]}
		changes := Round(slices.Concat(r.batches...))
		moves := changes.Moves()
		changes.addEditedMoves(moves)
		for _, from := range slices.Sorted(maps.Keys(moves)) {
			r.moves = append(r.moves, move{changes[from], changes[moves[from]].Path})
		}
		records = append(records, r)
		batches = batches[end:]
	}
	return records
}

// followMoves adds to some paths those that their files went to.
// It also returns where the trees were that have moved with any of them inside.
func followMoves(records []recordsWork, paths []string) (all []string, origins fsx.PathSet) {
	all = slices.Clone(paths)
	origins = fsx.PathSet{}
	wanted := pathSet(paths)
	follow := func(path string) {
		all = append(all, path)
		wanted[path] = true
	}
	for _, r := range slices.Backward(records) {
		for _, m := range slices.Backward(r.moves) {
			switch {
			case wanted.Covers(m.Path):
				follow(m.to)
			case m.Before.Whole:
				for _, path := range all {
					if fsx.Within(path, m.Path) {
						follow(fsx.Rebase(path, m.Path, m.to))
						origins[m.Path] = true
					}
				}
			}
		}
	}
	return all, origins
}

// insideTree returns a change for each of some paths that a kept tree has. One that was missed
// cannot be opened, and stands for them all.
func insideTree(s *store.Store, tree Change, paths []string) (inside []Change) {
	for _, path := range paths {
		if !fsx.Within(path, tree.Path) {
			continue
		}
		if tree.Before.Item == "" {
			return []Change{tree}
		}
		if e, found := s.EntryInTree(tree.Before, path[len(tree.Path):]); found {
			inside = append(inside, entryOf(tree, path, e))
		}
	}
	return inside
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
