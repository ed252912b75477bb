package history

import (
	"bytes"
	"maps"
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

// A Newest is the latest step that changed a path or something below it, and has not been taken
// back there. A step that only made a file gives way to one that took a version of it, and an
// undo or a clean switch of branches to any other.
type Newest struct {
	// Records are none if no step has changed the path.
	Records  []*store.Record
	HasOlder bool
	rank     int
	// oldest is the first change of the Records.
	oldest Change
}

// NewestAt finds that of each of some paths, in one pass through the history.
func (h *History) NewestAt(paths []string) map[string]*Newest {
	found := map[string]*Newest{}
	for _, path := range paths {
		found[path] = &Newest{}
	}
	open := slices.Sorted(maps.Keys(found))
	mayTouch := func(r *store.Record) bool {
		return slices.ContainsFunc(open, func(path string) bool { return MayTouch(r, path) })
	}
	searched := 0
	goesOn := func() bool {
		if !slices.ContainsFunc(open, func(path string) bool { return found[path].rank < tookAVersion }) {
			searched++
		}
		return len(open) > 0 && searched < olderSearch
	}
	// back has the paths at which each record has been taken back, by its name.
	back := map[string]fsx.PathSet{}
	for step := range h.steps(mayTouch, goesOn) {
		all, _ := h.Read(step.Records, nil)
		var undone []Change
		eachNarrowed(h.Store, all, open, func(path string, batches [][]Change) {
			if h.onlyPlaysLogIn(step, path) || h.onlyMovedWithProject(step, path) {
				return
			}
			changes := slices.Concat(batches...)
			rank := h.rankOf(step, path, changes, back)
			if rank == isAnUndo {
				undone = append(undone, changes...)
			}
			h.weigh(found[path], step, changes, rank)
		})
		noteTakenBack(back, undone, all)
		open = slices.DeleteFunc(open, func(path string) bool { return found[path].HasOlder })
	}
	return found
}

// rankOf judges a step by its changes at a path.
func (h *History) rankOf(step Step, path string, changes []Change, back map[string]fsx.PathSet) int {
	stands := slices.ContainsFunc(changes, func(c Change) bool { return !back[c.Record.Name].Covers(c.Path) })
	switch {
	case step.Undone, !stands:
		return isTakenBack
	case step.Header().IsUndo():
		return isAnUndo
	case !slices.ContainsFunc(changes, func(c Change) bool { return !h.isSwitch(c) }):
		return isASwitch
	case !slices.ContainsFunc(changes, func(c Change) bool { return c.Before.Exists() || c.Path != path }):
		return onlyMadeIt
	}
	return tookAVersion
}

// weigh compares the step that has been found so far with an older one.
func (h *History) weigh(best *Newest, older Step, changes []Change, rank int) {
	// With nothing left to take back, the oldest is the one that the path is as before.
	isFurtherBack := rank == isTakenBack && best.rank <= isAnUndo
	switch {
	case best.rank == tookAVersion && rank >= onlyMadeIt && h.isHalfWritten(changes[0], best.oldest):
		best.Records = slices.Concat(best.Records, older.Records)
		best.oldest = changes[len(changes)-1]
	case best.rank == tookAVersion && rank == tookAVersion:
		best.HasOlder = true
	case rank > best.rank, isFurtherBack:
		*best = Newest{Records: older.Records, rank: max(best.rank, rank), oldest: changes[len(changes)-1]}
	}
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

// noteTakenBack adds an undo's changes at some paths, if it has any, to the records that it was of.
// All its other files are added too, as one of them may be the other end of a move.
func noteTakenBack(back map[string]fsx.PathSet, atPaths []Change, all [][]Change) {
	if len(atPaths) == 0 {
		return
	}
	files := slices.DeleteFunc(slices.Concat(all...), func(c Change) bool { return c.Before.IsFolder() || c.After.IsFolder() })
	paths := setOf(slices.Concat(atPaths, files), func(c Change) string { return c.Path })
	for _, name := range atPaths[0].Record.Of {
		for path := range paths {
			addTo(back, name, path)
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
