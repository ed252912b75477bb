package history

import (
	"maps"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Edits returns what a request's records did as a patch tells it, oldest first. A move is one
// only from a path that it left empty to one that was. Git's own files and routine ones are
// left out, unless paths are named. Each tree that was not moved is opened, as far as its files can be found.
func (h *History) Edits(request Request) (edits []Operation) {
	batches, _ := h.readRequest(request)
	isShown := func(o Operation) bool { return len(request.Paths) > 0 || !(Group{Operation: o}).IsMinor() }
	for _, round := range slices.Backward(Net(batches, len(request.Paths) > 0)) {
		isMovedTree := map[int]bool{}
		for from, to := range plainMoves(round) {
			isMovedTree[from] = round[from].Before.Whole
			isMovedTree[to] = round[from].Before.Whole
		}
		for i, c := range round {
			o := Operation{Change: c, Verb: verbOf(c.Change)}
			if !isTree(c) {
				edits = append(edits, o)
			} else if isShown(o) && !isMovedTree[i] {
				edits = append(edits, h.openTrees(o)...)
			}
		}
	}
	return slices.DeleteFunc(withMoves(h.joinEdits(edits)), func(o Operation) bool { return !isShown(o) })
}

// plainMoves are those that a patch can tell as renames.
func plainMoves(round Round) map[int]int {
	moves := round.Moves()
	maps.DeleteFunc(moves, func(from, to int) bool {
		return round[from].After.Exists() || round[to].Before.Exists() || round[from].Before.Mode != round[to].After.Mode
	})
	return moves
}

// joinEdits makes one of those that follow each other at a path, as git apply wants each path once.
// They were in different rounds if one was part of a tree.
func (h *History) joinEdits(edits []Operation) (joined []Operation) {
	latest := map[string]int{}
	for _, o := range edits {
		i, again := latest[o.Path]
		if again && o.Before.Mode.IsFile() && !o.Before.IsHashed() {
			o.Before = withItemsHash(h.Store, o.Before)
		}
		if !again || o.Path == "" || !joined[i].After.Same(o.Before) {
			latest[o.Path] = len(joined)
			joined = append(joined, o)
			continue
		}
		joined[i].After = o.After
		joined[i].Verb = verbFor(joined[i].Before.Exists(), o.After.Exists())
		if !isChange(joined[i].Change.Change) {
			joined[i].Verb = ""
		}
	}
	return slices.DeleteFunc(joined, func(o Operation) bool { return o.Verb == "" })
}

// withMoves makes one operation of the two ends of each plain move.
func withMoves(edits []Operation) []Operation {
	changes := make(Round, len(edits))
	for i, o := range edits {
		changes[i] = o.Change
	}
	for from, to := range plainMoves(changes) {
		edits[from].Verb = Moved
		edits[from].To = edits[to].Path
		edits[to].Verb = ""
	}
	return slices.DeleteFunc(edits, func(o Operation) bool { return o.Verb == "" })
}

// openTrees returns an operation for each file of the tree that was taken, and of the one that was made.
func (h *History) openTrees(o Operation) []Operation {
	byPath := map[string]Change{}
	for _, leaf := range h.Leaves([]Operation{o}) {
		leaf.After = store.Version{}
		byPath[leaf.Path] = leaf.Change
	}
	setAfter := func(path string, v store.Version) {
		byPath[path] = Change{Change: store.Change{Path: path, Before: byPath[path].Before, After: v}, Record: o.Record}
	}
	if top, err := fsx.EntryAt(o.Path); !o.After.Whole {
		setAfter(o.Path, o.After)
	} else if err == nil && store.VersionOf(top).SameInode(o.After) {
		for _, e := range walk(top) {
			if !e.Stat.Mode.IsDir() && !isNewer(e.Stat, o.Change) {
				setAfter(e.Path, store.VersionOf(e))
			}
		}
	} else { // the step itself may have removed it again
		for below, e := range walkKept(h.Store, o.After) {
			if !e.Stat.Mode.IsDir() {
				setAfter(o.Path+below, store.InTree(o.After, below, e))
			}
		}
	}
	var leaves []Operation
	for _, c := range byPath { // files that were not read may only look alike, so none has only its mode set
		leaves = append(leaves, Operation{Change: c, Verb: verbFor(c.Before.Exists(), c.After.Exists())})
	}
	slices.SortFunc(leaves, func(a, b Operation) int { return fsx.ComparePaths(a.Path, b.Path) })
	return leaves
}
