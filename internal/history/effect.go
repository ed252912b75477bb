package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// An undo retraces what was done, so a file may pass several paths on its way back. Its reader
// is told only where each was, and where it is now.

// GroupsOf gathers the actions of an undo for a reader, as the changes that they amount to.
func GroupsOf(actions []Action) []Group {
	actions = netActions(actions)
	// A file that is moved over another is told as a change at each end, unless that one moves too.
	leaving := setOf(actions, func(a Action) string { return a.From })
	isMove := func(a Action) bool { return a.From != "" && (!a.Now.Exists() || (leaving[a.Path] && a.From != a.Path)) }
	sources := fsx.PathSet{}
	for _, a := range actions {
		if isMove(a) {
			sources[a.From] = true
		}
	}
	operations := make([]Operation, 0, len(actions))
	for _, a := range actions {
		c := store.Change{Path: a.Path, Before: a.Now, After: a.Want, Flags: a.Flags}
		switch {
		case isMove(a):
			c.Path = a.From
			c.Before = a.Want
			operations = append(operations, Operation{Change: Change{Change: c}, Verb: Moved, To: a.Path})
		case !sources[a.Path] || a.Want.Exists():
			operations = append(operations, Operation{Change: Change{Change: c}, Verb: verbOf(c)})
		}
	}
	slices.SortStableFunc(operations, func(a, b Operation) int { return fsx.ComparePaths(a.Path, b.Path) })
	return Groups(operations)
}

// MergedBy returns the files that some actions merge, by the paths at which they end up.
func MergedBy(actions []Action) fsx.PathSet {
	merged := fsx.PathSet{}
	for _, a := range netActions(actions) {
		if a.Merged {
			merged[a.Path] = true
		}
	}
	return merged
}

// An effect has one action for each path, from how it was before the first round.
type effect map[string]Action

func netActions(actions []Action) (net []Action) {
	if len(actions) == 0 || actions[0].round == actions[len(actions)-1].round {
		return actions
	}
	e := effect{}
	for len(actions) > 0 {
		end := 1
		for end < len(actions) && actions[end].round == actions[0].round {
			end++
		}
		e.add(actions[:end])
		actions = actions[end:]
	}
	for _, a := range e {
		isWhereItWas := a.From == a.Path && a.Now.Mode == a.Want.Mode
		if !isWhereItWas && !a.leavesTheSame() {
			net = append(net, a)
		}
	}
	return net
}

func (a Action) leavesTheSame() bool {
	isKnown := !a.Now.Whole && (!a.Now.Mode.IsFile() || a.Now.IsHashed())
	return a.From == "" && isKnown && !isChange(store.Change{Before: a.Now, After: a.Want})
}

// add takes the actions of one round, which happen at once.
func (e effect) add(round []Action) {
	var next []Action
	sources := setOf(round, func(a Action) string { return a.From })
	// trees has those that leave their paths, and movedTo where they go, unless that is the store.
	trees, movedTo := fsx.PathSet{}, map[string]string{}
	for _, a := range round {
		if a.Now.Whole || a.Want.Whole {
			trees[a.Path] = true
		}
		if a.From != "" {
			movedTo[a.From] = a.Path
			a.From = e.origin(a.From)
		}
		earlier, again := e[a.Path]
		if again {
			a.Now = earlier.Now
			a.Merged = a.Merged || earlier.Merged
		}
		tree, inTree := e.treeAround(a.Path)
		if inTree && !a.Want.Exists() && (tree.From == "" || sources[a.Path]) {
			a.Now = store.Version{} // it only came with that
		}
		next = append(next, a)
	}
	if len(trees) > 0 {
		next = append(e.takeOut(trees, movedTo), next...)
	}
	for _, a := range next {
		e[a.Path] = a
	}
}

// takeOut removes the actions in some trees, and returns them at their new paths.
func (e effect) takeOut(trees fsx.PathSet, movedTo map[string]string) (moved []Action) {
	for path, a := range e {
		tree, inTree := trees.Covering(fsx.Parent(path))
		if !inTree {
			continue
		}
		delete(e, path)
		if to := movedTo[tree]; to != "" {
			a.Path = fsx.Rebase(path, tree, to)
			moved = append(moved, a)
		}
	}
	return moved
}

// origin returns where what is at a path was before the first round, or "" if it was in the store.
func (e effect) origin(path string) string {
	if earlier, again := e[path]; again {
		isOnlyEdited := earlier.From == "" && earlier.Now.Mode.Type() == earlier.Want.Mode.Type() && !earlier.Want.Whole
		if !isOnlyEdited {
			return earlier.From
		}
	}
	tree, inTree := e.treeAround(path)
	switch {
	case !inTree:
		return path
	case tree.From == "":
		return ""
	}
	return fsx.Rebase(path, tree.Path, tree.From)
}

// treeAround returns the action that has brought a whole folder above a path.
func (e effect) treeAround(path string) (tree Action, found bool) {
	if len(e) == 0 {
		return tree, false
	}
	for dir := range fsx.Upwards(fsx.Parent(path)) {
		if a := e[dir]; a.Want.Whole {
			return a, true
		}
	}
	return tree, false
}
