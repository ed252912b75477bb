package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Edits returns what a request's records did as a patch tells it, oldest first. A move is one
// only from a path that it left empty to one that was. Git's own files and routine ones are
// left out, unless paths are named. Each tree is opened, as far as its files can be found.
func (h *History) Edits(request Request) (edits []Operation) {
	batches, _ := h.readRequest(request)
	for _, round := range slices.Backward(Net(batches, len(request.Paths) > 0)) {
		moves, isArrival := round.Moves(), map[int]bool{}
		for from, to := range moves {
			isPlain := !round[from].After.Exists() && !round[to].Before.Exists() && round[from].Before.Mode == round[to].After.Mode
			isArrival[to] = isPlain
			if !isPlain {
				delete(moves, from)
			}
		}
		for i, c := range round {
			o := Operation{Change: c, Verb: verbOf(c.Change)}
			if to, isMove := moves[i]; isMove {
				o.Verb = Moved
				o.To = round[to].Path
			}
			if !isArrival[i] && (len(request.Paths) > 0 || !(Group{Operation: o}).IsMinor()) {
				edits = append(edits, h.openTrees(o)...)
			}
		}
	}
	return edits
}

// openTrees returns an operation for each file of the tree that was taken, and of the one that was made.
func (h *History) openTrees(o Operation) []Operation {
	if o.Verb == Moved || !isTree(o.Change) {
		return []Operation{o}
	}
	byPath := map[string]Change{}
	for _, leaf := range h.Leaves([]Operation{o}) {
		leaf.After = store.Version{}
		byPath[leaf.Path] = leaf.Change
	}
	setAfter := func(path string, v store.Version) {
		byPath[path] = Change{store.Change{Path: path, Before: byPath[path].Before, After: v}, o.Record}
	}
	if top, err := fsx.EntryAt(o.Path); !o.After.Whole {
		setAfter(o.Path, o.After)
	} else if err == nil && store.VersionOf(top).SameInode(o.After) {
		for _, e := range walk(top) {
			if !e.Stat.Mode.IsDir() && !isNewer(e.Stat, o.Change) {
				setAfter(e.Path, store.VersionOf(e))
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
