package history

import (
	"maps"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Narrow leaves of some batches what is at or below some paths. It opens the trees that they lie in.
// It follows their files through moves, and another name counts only while such a file has it.
func Narrow(s *store.Store, batches [][]Change, paths []string) (narrowed [][]Change) {
	records := byRecord(batches)
	paths = withLogs(s, batches, paths)
	asked := pathSet(paths)
	paths, later, origins := followMoves(records, paths)
	slices.SortFunc(paths, fsx.ComparePaths)
	former := fsx.PathSet{}
	for _, r := range records {
		maps.Copy(later, r.left)
		// What has taken the place of a moved tree has to make way for it.
		ends := maps.Clone(origins)
		isChosen := func(path string) bool {
			return path != "" && (ends[path] || asked.Covers(path) || later.Covers(path) || former.Covers(path))
		}
		for _, m := range chainsOf(r.moves, isChosen) {
			ends[m.Path] = true
			ends[m.to] = true
			if !origins[m.Path] {
				former[m.Path] = true
			}
		}
		for _, batch := range r.batches {
			if chosen := r.choose(s, batch, paths, isChosen); len(chosen) > 0 {
				narrowed = append(narrowed, chosen)
			}
		}
		for path := range r.reached {
			delete(later, path)
		}
		for path := range r.madeAmong(former) {
			delete(former, path)
		}
	}
	return narrowed
}

// eachNarrowed visits what Narrow leaves of some batches for each of some paths, unless that is nothing.
// It halves a long list first, so that the work does not grow with its square.
func eachNarrowed(s *store.Store, batches [][]Change, paths []string, visit func(path string, batches [][]Change)) {
	const few = 16
	switch {
	case len(batches) == 0:
	case len(paths) > few:
		for half := range slices.Chunk(paths, (len(paths)+1)/2) {
			eachNarrowed(s, Narrow(s, batches, half), half, visit)
		}
	default:
		for _, path := range paths {
			if narrowed := Narrow(s, batches, []string{path}); len(narrowed) > 0 {
				visit(path, narrowed)
			}
		}
	}
}

// ChangedBy returns those of some paths at or below which some records have changed something.
func (h *History) ChangedBy(records []*store.Record, paths ...string) fsx.PathSet {
	changed := fsx.PathSet{}
	all, _ := h.Read(records, nil)
	eachNarrowed(h.Store, all, paths, func(path string, batches [][]Change) { changed[path] = len(Net(batches, true)) > 0 })
	return changed
}

func (r recordsWork) choose(s *store.Store, batch []Change, paths []string, isChosen func(path string) bool) (chosen []Change) {
	for _, c := range batch {
		switch {
		case isChosen(c.Path):
			chosen = append(chosen, c)
		case c.Before.Whole:
			chosen = append(chosen, insideTree(s, c, paths)...)
		case c.After.Whole && !r.arrivals[c.Path] && !isByUndo(c):
			chosen = append(chosen, insideMadeTree(c, paths)...)
		}
	}
	return chosen
}

// madeAmong returns those of some paths that had nothing before the record.
func (r recordsWork) madeAmong(paths fsx.PathSet) fsx.PathSet {
	made := fsx.PathSet{}
	for _, batch := range r.batches {
		for _, c := range batch {
			if c.Before.Exists() {
				delete(made, c.Path)
			} else if paths[c.Path] {
				made[c.Path] = true
			}
		}
	}
	return made
}

// chainsOf returns the moves that have a chosen end, and each that shares an end with one of those:
// a file cannot go back unless the one that took its place does.
func chainsOf(moves []move, isChosen func(path string) bool) (chosen []move) {
	byEnd := map[string][]move{}
	var ends []string
	for _, m := range moves {
		byEnd[m.Path] = append(byEnd[m.Path], m)
		byEnd[m.to] = append(byEnd[m.to], m)
		if isChosen(m.Path) || isChosen(m.to) {
			ends = append(ends, m.Path)
		}
	}
	for i := 0; i < len(ends); i++ {
		for _, m := range byEnd[ends[i]] {
			chosen = append(chosen, m)
			ends = append(ends, m.Path, m.to)
		}
		delete(byEnd, ends[i])
	}
	return chosen
}

// A recordsWork is the batches of one record, and the moves in them. Both come newest first.
type recordsWork struct {
	batches [][]Change
	moves   []move
	// arrivals are where those went. reached and left have the names that followed files gain and lose by them.
	arrivals, reached, left fsx.PathSet
}

// A move is the change at the path that something left, and where that went.
type move struct {
	Change
	to string
}

func byRecord(batches [][]Change) (records []recordsWork) {
	for _, ofRecord := range splitByRecord(batches) {
		r := recordsWork{batches: ofRecord, arrivals: fsx.PathSet{}, reached: fsx.PathSet{}, left: fsx.PathSet{}}
		changes := Round(slices.Concat(r.batches...))
		moves := changes.allMoves()
		for _, from := range slices.Sorted(maps.Keys(moves)) {
			r.moves = append(r.moves, move{changes[from], changes[moves[from]].Path})
			r.arrivals[changes[moves[from]].Path] = true
		}
		records = append(records, r)
	}
	return records
}

// followMoves adds to some paths all those that their files went to, and returns as last the ones
// that they have in the end. origins are where the trees were that have moved with any of them inside.
func followMoves(records []recordsWork, paths []string) (all []string, last, origins fsx.PathSet) {
	all = slices.Clone(paths)
	asked := pathSet(paths)
	last = fsx.PathSet{}
	origins = fsx.PathSet{}
	for _, r := range slices.Backward(records) {
		follow := func(path string) {
			if !last[path] {
				all = append(all, path)
				last[path] = true
				r.reached[path] = true
			}
		}
		for _, m := range slices.Backward(r.moves) {
			switch {
			case asked.Covers(m.Path), last.Covers(m.Path):
				follow(m.to)
				if last[m.Path] && !r.arrivals[m.Path] {
					delete(last, m.Path)
					r.left[m.Path] = true
				}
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
	return all, last, origins
}

// insideTree returns a change for each of some paths that a kept tree has. One that was missed
// cannot be opened, and stands for them all.
func insideTree(s *store.Store, tree Change, sorted []string) (inside []Change) {
	for _, path := range within(sorted, tree.Path) {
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
func insideMadeTree(tree Change, sorted []string) (inside []Change) {
	for _, path := range within(sorted, tree.Path) {
		if e, err := fsx.EntryAt(path); err == nil && e.Stat.Born <= tree.ended().UnixNano() && !isNewer(e.Stat, tree) {
			made := store.VersionOf(e)
			made.Whole = made.Mode.IsDir()
			inside = append(inside, Change{Change: store.Change{Path: path, After: made, Flags: tree.Flags}, Record: tree.Record})
		}
	}
	return inside
}

// within returns those of some paths that are at or below a folder. They are in the order of fsx.ComparePaths.
func within(sorted []string, dir string) []string {
	start, _ := slices.BinarySearchFunc(sorted, dir, fsx.ComparePaths)
	end := start
	for end < len(sorted) && fsx.Within(sorted[end], dir) {
		end++
	}
	return sorted[start:end]
}
