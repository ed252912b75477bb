package history

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// An undo is a step like any other, so a history that has undos in it can always be retraced. They
// are left out only where that makes no difference. All lists here come newest first.

// WithUndos adds the later undos that took back only some of these records.
func (h *History) WithUndos(records []*store.Record) []*store.Record {
	among := namesOf(records)
	all := slices.Clone(records)
	later := slices.Collect(h.Store.RecordsWhere(records[len(records)-1].Name, nil))
	for _, r := range slices.Backward(later) {
		if !among[r.Name] && takesBackOnly(r, among) {
			among[r.Name] = true
			all = append(all, r)
		}
	}
	slices.SortFunc(all, store.NewestFirst)
	return all
}

// Standing returns what is left to take back of some records. An undo cancels out with the
// records that it took back, unless another between them has worked on the same files.
func (h *History) Standing(records []*store.Record) []*store.Record {
	// left comes oldest first. cancelled has the records that each undo has taken with it, by its name,
	// and back each of those by its own.
	var left []*store.Record
	cancelled := map[string][]*store.Record{}
	finished, back := map[string]bool{}, map[string]*store.Record{}
	for _, r := range slices.Backward(h.withoutUndoneElsewhere(records)) {
		if finished[r.ID] { // it was killed just as it ended, and has been folded again
			continue
		}
		finished[r.ID] = r.Finished
		if !r.IsWholeUndo() || r.LeftSome || len(r.Of) == 0 {
			left = append(left, r)
			continue
		}
		first, _ := slices.BinarySearchFunc(left, slices.Min(r.Of), func(r *store.Record, name string) int { return cmp.Compare(r.Name, name) })
		isOf := pathSet(r.Of)
		var taken, between []*store.Record
		for _, older := range left[first:] {
			if isOf[older.Name] {
				taken = append(taken, older)
			} else {
				between = append(between, older)
			}
		}
		if len(taken) == 0 { // it may have been run again, after the changes had come back
			for _, name := range r.Of {
				if back[name] != nil {
					taken = append(taken, back[name])
				}
			}
		}
		redone := cancelled[r.Of[0]]
		isRedo := len(r.Of) == 1 && redone != nil
		switch {
		case !isRedo && !h.areAllThatIsLeft(taken, r.Of), sharePaths(slices.Concat(taken, redone, []*store.Record{r}), between):
			left = append(left, r)
		case isRedo:
			left = append(left, redone...)
			slices.SortFunc(left, func(a, b *store.Record) int { return store.NewestFirst(b, a) })
			left = slices.Compact(left)
		default:
			cancelled[r.Name] = taken
			for _, older := range taken {
				back[older.Name] = older
			}
			left = append(left[:first], between...)
		}
	}
	slices.Reverse(left)
	return left
}

// areAllThatIsLeft reports whether some records are all of those with some names that the store still has.
// To retrace the undo of a step that has been purged, or has expired, would be to do that step again.
func (h *History) areAllThatIsLeft(records []*store.Record, names []string) bool {
	isAmong := namesOf(records)
	return !slices.ContainsFunc(names, func(name string) bool { return !isAmong[name] && h.Store.HasRecord(name) })
}

// withoutUndoneElsewhere leaves out what an undo that is not among some records has taken back.
func (h *History) withoutUndoneElsewhere(records []*store.Record) (left []*store.Record) {
	undoneHere := map[string]bool{}
	for _, r := range records {
		isUndone := h.IsUndone(r)
		if !isUndone || undoneHere[r.Name] {
			left = append(left, r)
		}
		if r.IsWholeUndo() && !isUndone {
			maps.Copy(undoneHere, pathSet(r.Of))
		}
	}
	return left
}

func takesBackOnly(undo *store.Record, names map[string]bool) bool {
	return len(undo.Of) > 0 && !slices.ContainsFunc(undo.Of, func(name string) bool { return !names[name] })
}

// sharePaths reports whether any of some others has a change at, above or below one of some records'.
func sharePaths(records, others []*store.Record) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(other *store.Record) bool {
		return !slices.ContainsFunc(records, func(r *store.Record) bool {
			return r.Top != "" && MayTouch(other, unitOf(string(r.Top)))
		})
	})
	if len(others) == 0 {
		return false
	}
	paths, above := fsx.PathSet{}, fsx.PathSet{}
	for path := range changedPaths(records) {
		paths[path] = true
		above.AddAbove(path)
	}
	for path := range changedPaths(others) {
		if above[path] || paths.Covers(path) {
			return true
		}
	}
	return false
}

// unitOf returns the git folder for a path in one, as its files only have a meaning together.
func unitOf(path string) string {
	if folder, inside := GitFolderOf(path); inside {
		return folder
	}
	return path
}

func changedPaths(records []*store.Record) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, r := range records {
			changes, _ := r.ReadChanges()
			for _, c := range changes {
				if c.Path != "" && !yield(unitOf(c.Path)) {
					return
				}
			}
		}
	}
}

func (p *planner) markRetraced(batches [][]Change) {
	for _, batch := range batches {
		isRetraced := takesBackOnly(batch[0].Record, p.isAsked)
		for i := range batch {
			batch[i].isRetraced = isRetraced
		}
	}
}
