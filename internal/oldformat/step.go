package oldformat

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// An oldStep is the rows of all its parts, with the marks applied.
type oldStep struct {
	store.Header
	// operations are those that happened and have not been undone, in their order.
	operations []*row
	// left has the latest note on what the line left at a path, and folders the first on each folder.
	left, folders map[string]*row
	// endOrder is the order of its latest end.
	endOrder int64
	isUndone bool
	// isAwaited is set if it has kept a file for a tool or a job that may yet change it.
	isAwaited bool
}

// newOldStep takes parts that have been read, the one that ended last at the end.
func newOldStep(parts []*part) *oldStep {
	l := &oldStep{Header: parts[0].header, left: map[string]*row{}, folders: map[string]*row{}}
	l.Ended = time.Unix(0, parts[len(parts)-1].last)
	var rows []*row
	for _, p := range parts {
		rows = append(rows, p.rows...)
	}
	byID := map[string]*row{}
	for _, r := range rows {
		switch {
		case r.isOperation():
			// One that was on its way to another area is in both.
			if other := byID[r.id]; other == nil || !other.isFilled() {
				byID[r.id] = r
			}
			l.isUndone = false
		case r.kind == leftNote:
			if other := l.left[r.path]; other == nil || other.order <= r.order {
				l.left[r.path] = r
			}
		case r.kind == folderNote:
			l.folders[r.path] = cmp.Or(l.folders[r.path], r)
		case r.kind == endNote:
			l.endOrder = max(l.endOrder, r.order)
		case r.kind == undoneNote:
			l.isUndone = true
		case r.kind == aliasNote && !slices.Contains(l.Aliases, r.id):
			l.Aliases = append(l.Aliases, r.id)
		}
	}
	fates, waiting := applyMarks(rows, byID)
	operations := slices.DeleteFunc(rows, func(r *row) bool { return byID[r.id] != r })
	slices.SortStableFunc(operations, func(a, b *row) int { return cmp.Compare(a.order, b.order) })
	l.operations = append(l.withoutRefused(withoutUndone(operations, fates)), waiting...)
	l.dropRedundant()
	return l
}

// applyMarks returns the last word on each operation. A moved file that a killed undo has
// left in a slot is waiting: to the history, the line went on to remove it.
func applyMarks(rows []*row, byID map[string]*row) (fates map[*row]byte, waiting []*row) {
	fates = map[*row]byte{}
	isStaged := map[*row]bool{}
	for _, mark := range rows {
		op := byID[mark.id]
		if mark.kind == stagedMark && mark.isFilled() {
			removal := &row{part: mark.part, kind: removed, version: versionAt(mark.slotPath()), slot: mark.slot, path: mark.path}
			if op != nil { // or its part is on a disk that is away
				removal.order = op.order
				removal.path = op.to
			}
			isStaged[op] = true
			waiting = append(waiting, removal)
		}
		if op == nil {
			continue
		}
		switch mark.kind {
		case voidMark, backMark, releasedMark, goingMark, heldMark:
			fates[op] = mark.kind
		case workMark:
			op.flags &^= routine
		case lessMark:
			op.version.Files = max(op.version.Files-mark.version.Files, 0)
			op.version.Size = max(op.version.Size-mark.version.Size, 0)
			op.version.Disk = max(op.version.Disk-mark.version.Disk, 0)
		}
	}
	for op, fate := range fates {
		if isStaged[op] {
			delete(fates, op)
		} else if fate == goingMark && !op.isFilled() {
			fates[op] = backMark
		}
	}
	return fates, waiting
}

// withoutUndone gives what happened in something that has been moved back its old path.
func withoutUndone(operations []*row, fates map[*row]byte) (left []*row) {
	var movedBack []*row
	for _, op := range operations {
		for _, move := range movedBack {
			op.path = fsx.Rebase(op.path, move.to, move.path)
			op.to = fsx.Rebase(op.to, move.to, move.path)
		}
		switch fate := fates[op]; {
		case fate == backMark && op.kind == moved:
			movedBack = append(movedBack, op)
			continue
		case fate == backMark, fate == voidMark:
			continue
		case fate == releasedMark:
			op.missed = "it was kept for a while, and has been released"
		case op.slot == "" || op.isFilled() || op.missed != "":
		case fsx.Exists(op.path):
			continue // its process was killed before it kept anything
		default:
			op.missed = "it was kept, but something has removed it from the store"
		}
		left = append(left, op)
	}
	return left
}

// withoutRefused leaves out each operation whose file was next seen in place and untouched.
// A row is written before its call, which may fail.
func (l *oldStep) withoutRefused(operations []*row) (happened []*row) {
	next := map[string]store.Version{}
	for _, op := range slices.Backward(operations) {
		seen, isSeen := next[op.path]
		note := l.noteAfter(op, op.path)
		// A note proves nothing if a job was about to make the call.
		isUnproven := note != nil && note.has(awaited) && note.version.IsUntouched(op.version)
		onDisk := !isSeen && (isUnproven || op.has(awaited) || op.order > l.endOrder)
		if onDisk {
			seen = versionAt(op.path)
		} else if !isSeen && note != nil {
			seen = note.version
		}
		if isUnproven {
			delete(l.left, op.path)
		}
		// A write may leave the date as it was, and a tree in a slot has gone for certain.
		isCertain := op.kind == placed || (op.kind == written && !onDisk) || (op.version.Whole && op.isFilled())
		if !isCertain && seen.IsUntouched(op.version) {
			l.isAwaited = l.isAwaited || (onDisk && op.has(byHook|awaited))
			continue
		}
		next[op.to] = store.Version{}
		next[op.path] = op.version
		if op.kind == placed {
			next[op.path] = store.Version{}
		}
		happened = append(happened, op)
	}
	slices.Reverse(happened)
	return happened
}

// noteAfter returns the note on what was at a path after an operation, or nil.
func (l *oldStep) noteAfter(op *row, path string) *row {
	if note := l.left[path]; note != nil && note.order >= op.order {
		return note
	}
	return nil
}

// dropRedundant leaves out what a hook kept of a tree that the guard then took, and what git
// made and removed again. With that back, git would take a rebase that is over for one under way.
func (l *oldStep) dropRedundant() {
	taken := fsx.PathSet{}
	for _, op := range l.operations {
		if op.has(byGuard) && op.missed == "" {
			taken[op.path] = true
		}
	}
	l.operations = slices.DeleteFunc(l.operations, func(op *row) bool {
		if op.has(byHook) {
			return taken.Covers(op.path)
		}
		isBookkeeping := op.has(byGit) && !op.has(gitDrop) && !strings.Contains(op.path, "/objects/")
		return isBookkeeping && op.kind == removed && min(op.version.Born, op.version.Modified) > l.Began.UnixNano()
	})
}

func versionOf(e fsx.Entry) store.Version {
	v := store.VersionOf(e)
	v.Whole = v.Mode.IsDir()
	return v
}

func versionAt(path string) store.Version {
	e, err := fsx.EntryAt(path)
	if err != nil {
		return store.Version{}
	}
	return versionOf(e)
}
