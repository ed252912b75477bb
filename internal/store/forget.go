package store

import "slices"

// Without returns the changes that a test does not drop, with their batches as they were.
func Without(changes []Change, drop func(Change) bool) (left []Change) {
	startsBatch := false
	for _, c := range changes {
		startsBatch = startsBatch || !c.Flags.Has(WithPrevious)
		if drop(c) {
			continue
		}
		if startsBatch {
			c.Flags &^= WithPrevious
		}
		left = append(left, c)
		startsBatch = false
	}
	return left
}

// afterRelease returns what is left of a record's changes. Beside any that stay, a tree that the
// line deleted by name stays as missed, or an undo would take the rest for all.
func afterRelease(changes []Change, goes func(Change) bool, reason string) []Change {
	if !slices.ContainsFunc(changes, func(c Change) bool { return !goes(c) }) {
		return nil
	}
	isNamedTree := func(c Change) bool { return c.Flags.Has(Named|Recursive) && c.Before.Whole && !c.After.Exists() }
	return forget(changes, goes, isNamedTree, "it has expired ("+reason+")")
}

// forget drops some changes. Those that isNeeded chooses only lose their content. So does the source of a move
// whose other end stays, or an undo would take the file there for a new one, and remove it.
func forget(changes []Change, goes, isNeeded func(Change) bool, reason string) []Change {
	arrived, copied := map[uint64]Version{}, map[Hash]bool{}
	for _, c := range changes {
		if !goes(c) && !c.After.SameInode(c.Before) {
			arrived[c.After.Inode] = c.After
			copied[c.After.Hash] = c.After.IsHashed() && c.After.Size > 0 // as from another mount
		}
	}
	isSource := func(c Change) bool {
		return c.Before.SameInode(arrived[c.Before.Inode]) || (copied[c.Before.Hash] && !c.After.Exists())
	}
	left := Without(changes, func(c Change) bool { return goes(c) && !isNeeded(c) && !isSource(c) })
	for i, c := range left {
		if !goes(c) {
			continue
		}
		left[i].Flags &^= KeepsAfter
		left[i].After.Packed = false
		if c.Before.Item == "" && !c.Before.Packed {
			continue
		}
		left[i].Before.Item = ""
		left[i].Before.Packed = false
		if c.After.Exists() || !c.Before.IsUntouched(arrived[c.Before.Inode]) {
			left[i].Missed = reason
		}
		if isSource(c) {
			left[i].Flags &^= Routine
		}
	}
	return left
}
