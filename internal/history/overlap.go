package history

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Records are in the order of their ends. Where steps ran at the same time, that need not be
// the order of their changes.

// overtook reports whether a change came after one that was recorded later.
func overtook(older, newer Change) bool {
	return ranTogether(older, newer) && !follows(newer, older) && follows(older, newer)
}

// interleaves reports whether two steps wrote to one file in turns, so that neither began where the other ended.
func interleaves(older, newer Change) bool {
	file := newer.After
	isInPlace := func(c Change) bool {
		return c.Missed == "" && c.After.SameInode(file) && (!c.Before.Exists() || c.Before.SameInode(file))
	}
	return file.Mode.IsFile() && ranTogether(older, newer) && isInPlace(older) && isInPlace(newer) && !follows(newer, older)
}

// isEarlier compares two versions of a file that is written in place. Its dates may be coarse.
func isEarlier(a, b store.Version) bool {
	return cmp.Or(cmp.Compare(a.Modified, b.Modified), cmp.Compare(a.Size, b.Size)) < 0
}

// cameAfter reports whether a checkpoint's version of a file was written while a step ran, and after the step's own.
func cameAfter(seen, own store.Version, began time.Time) bool {
	return seen.Mode.IsFile() && own.Mode.IsFile() && seen.Modified > max(own.Modified, began.UnixNano())
}

func ranTogether(older, newer Change) bool {
	return older.Record != newer.Record && newer.Record.Began.Before(older.ended())
}

// repeats reports whether a step's change is also on record as made outside safesh. A step
// that removes a tree gives what it finds changed there to nobody.
func repeats(a, b Change) bool {
	isOneOutside := (a.Record.Kind == store.Outside) != (b.Record.Kind == store.Outside)
	return isOneOutside && a.Missed == "" && b.Missed == "" && !isTree(a) && !isTree(b) &&
		a.Before.Same(b.Before) && a.After.Same(b.After)
}

// putBeforeRemovals reorders batches, which come newest first. A change in a tree that another
// step removed meanwhile came before that removal, unless the tree was made again.
func putBeforeRemovals(batches [][]Change) (ordered [][]Change) {
	remade := fsx.PathSet{}
	var record *store.Record
	// These index ordered: the batches of record, and those of the steps that ran beside it.
	var own, beside []int
	for _, batch := range batches {
		if len(batch) > 0 && batch[0].Record != record {
			record = batch[0].Record
			beside = slices.DeleteFunc(append(beside, own...), func(i int) bool {
				return len(ordered[i]) == 0 || !ranTogether(batch[0], ordered[i][0])
			})
			own = own[:0]
		}
		removed := fsx.PathSet{}
		for _, c := range batch {
			switch {
			case c.After.Mode.IsDir():
				remade[c.Path] = true
			case len(beside) > 0 && c.Before.Whole && !remade.Covers(c.Path):
				removed[c.Path] = true
			}
		}
		own = append(own, len(ordered))
		ordered = append(ordered, batch)
		if len(removed) == 0 {
			continue
		}
		isRemoved := func(c Change) bool { return c.Path != "" && removed.Covers(fsx.Parent(c.Path)) }
		for _, i := range beside {
			if slices.ContainsFunc(ordered[i], isRemoved) {
				ordered = append(ordered, slices.DeleteFunc(slices.Clone(ordered[i]), func(c Change) bool { return !isRemoved(c) }))
				ordered[i] = slices.DeleteFunc(slices.Clone(ordered[i]), isRemoved)
			}
		}
	}
	return ordered
}
