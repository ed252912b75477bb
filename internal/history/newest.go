package history

import (
	"bytes"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// How likely an undo of a path is to mean a step, the least likely first.
const (
	isASwitch = iota + 1
	isTakenBack
	isAnUndo
	onlyMadeIt
	tookAVersion
)

// olderSearch is how many records are searched for an older step, which is only worth a hint.
const olderSearch = 500

// NewestAt returns the latest step that changed a path or something below it and has not been
// taken back there, and whether there is an older one. A step that only made a file gives way
// to one that took a version of it, and an undo or a clean switch of branches to any other.
func (h *History) NewestAt(path string) (records []*store.Record, hasOlder bool) {
	bestRank := 0
	// back has the paths at which each record has been taken back, by its name.
	back := map[string]fsx.PathSet{}
	// oldest is the first change of those records.
	var oldest Change
	searched := 0
	goesOn := func() bool {
		if bestRank == tookAVersion {
			searched++
		}
		return searched < olderSearch
	}
	for step := range h.steps(func(r *store.Record) bool { return MayTouch(r, path) }, goesOn) {
		batches, _ := h.Read(step.Records, []string{path})
		changes := slices.Concat(batches...)
		if len(changes) == 0 || h.onlyPlaysLogIn(step, path) || h.onlyMovedWithProject(step, path) {
			continue
		}
		stands := slices.ContainsFunc(changes, func(c Change) bool { return !back[c.Record.Name].Covers(c.Path) })
		rank := tookAVersion
		switch {
		case step.Undone, !stands:
			rank = isTakenBack
		case step.Header().IsUndo():
			rank = isAnUndo
			h.noteTakenBack(back, step, changes)
		case !slices.ContainsFunc(changes, func(c Change) bool { return !h.isSwitch(c) }):
			rank = isASwitch
		case !slices.ContainsFunc(changes, func(c Change) bool { return c.Before.Exists() || c.Path != path }):
			rank = onlyMadeIt
		}
		if bestRank == tookAVersion && rank >= onlyMadeIt && h.isHalfWritten(changes[0], oldest) {
			records = slices.Concat(records, step.Records)
			oldest = changes[len(changes)-1]
			continue
		}
		if bestRank == tookAVersion && rank == tookAVersion {
			return records, true
		}
		// With nothing left to take back, the oldest is the one that the path is as before.
		if rank > bestRank || (rank == isTakenBack && bestRank <= isAnUndo) {
			records = step.Records
			oldest = changes[len(changes)-1]
			bestRank = max(bestRank, rank)
		}
	}
	return records, false
}

// isHalfWritten reports whether a change left its file open, and the next is only the rest of what was written to that.
// A database is whole at any time.
func (h *History) isHalfWritten(c, next Change) bool {
	isUnclaimed := next.Record.Kind == store.Outside || next.Flags.Has(store.Doubtful)
	goesOn := c.Path == next.Path && c.After.IsUntouched(next.Before) && next.After.SameInode(next.Before)
	if !c.Flags.Has(store.StillOpen) || !isUnclaimed || !goesOn || isDatabaseNow(databaseOf(c.Path)) {
		return false
	}
	if next.After.Size > largestMerged {
		return next.After.Size > next.Before.Size
	}
	part, partErr := h.Content(c.Path, next.Before)
	whole, err := h.Content(c.Path, next.After)
	return partErr == nil && err == nil && bytes.HasPrefix(whole, part)
}

// onlyMovedWithProject reports whether a step did no more to a path than rename the project that has it.
func (h *History) onlyMovedWithProject(step Step, path string) bool {
	staysInside := fsx.Within(string(step.Records[0].Top), h.Store.Project) // as most do, which then need no reading
	if staysInside || !fsx.Within(fsx.Parent(path), h.Store.Project) {
		return false
	}
	isOther := func(g Group) bool { return g.Verb != Moved }
	if slices.ContainsFunc(h.Describe(step, path).Groups, isOther) {
		return false
	}
	return slices.ContainsFunc(h.movesIn(step.Records[0]), func(move Group) bool { return fsx.Within(h.Store.Project, move.To) })
}

// noteTakenBack adds an undo's changes at a path to the records that it was of. Its other files
// are added too, as one of them may be the other end of a move.
func (h *History) noteTakenBack(back map[string]fsx.PathSet, undo Step, atPath []Change) {
	all, _ := h.Read(undo.Records, nil)
	files := slices.DeleteFunc(slices.Concat(all...), func(c Change) bool { return c.Before.IsFolder() || c.After.IsFolder() })
	for _, name := range atPath[0].Record.Of {
		for _, c := range slices.Concat(atPath, files) {
			addTo(back, name, c.Path)
		}
	}
}

// WasWrittenThrough reports whether a link's target has been changed since the latest step at the link.
// Work in a folder does not count against a step that turned the link to it.
func (h *History) WasWrittenThrough(link, target string) bool {
	for set := range h.At(link) {
		for changed := range h.At(target) {
			isLater := changed.Records[0].Name > set.Records[0].Name && !changed.Header().IsUndo()
			return isLater && (set.Groups[0].Verb == Created || changed.Groups[0].Path == target)
		}
		break
	}
	return false
}
