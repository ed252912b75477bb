package history

import (
	"cmp"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A Notice is what there is to tell of a step when it ends. It is sent between processes as JSON.
type Notice struct {
	ID string
	// Recorded is set if there is a record, and Loss if the step took work.
	Recorded, Loss bool
	// Gone is the first loss that git cannot give back, and More counts the files of the others.
	Gone *Gone
	More int64
	// Dropped names a stash, a branch or the like, whose commits git can no longer reach.
	Dropped text.Raw
	// Missed is the first thing that could not be kept, and MissedMore counts the others.
	Missed     *Miss
	MissedMore int64
	Tight      *store.TightDisk
	// TooSlow is a project in which, from now on, only what lines name is covered.
	TooSlow text.Raw
}

// A Gone is a file or a tree that a step took.
type Gone struct {
	Path  text.Raw
	Files int64
	// How is a verb that the path can follow, such as "deleted".
	How string
}

// A Miss is something that went for good. Its Path is "" if that is not known.
type Miss struct {
	Path   text.Raw
	Reason string
}

// AddMiss notes something that could not be kept.
func (n *Notice) AddMiss(path, reason string) {
	if n.Missed == nil {
		n.Missed = &Miss{text.Raw(path), reason}
	} else {
		n.MissedMore++
	}
}

// Notice says what is worth telling. An ordinary edit is not.
func (j Judgement) Notice() (n Notice) {
	operations, content := j.Operations, j.content
	movedOnto := setOf(operations, func(o Operation) string { return o.To })
	told := fsx.PathSet{}
	renamed, edited := renamedToTrees(operations), movedAndEdited(operations)
	kept := make([]Operation, 0, len(operations))
	for _, o := range operations {
		isRoutine := o.Flags.Has(store.Routine) && !j.notable.Covers(o.Path)
		switch {
		case isRoutine, o.Flags.Has(store.Announced), j.git.explained[o.Path], j.databases.spent[o.Path]:
		case o.Verb == Deleted && renamed.Covers(o.Path):
		case o.Missed != "":
			n.AddMiss(o.Path, o.Missed)
		case !edited[o.Path]:
			kept = append(kept, o)
		}
	}
	checkedOut, ways := content.checkedOut(kept), map[string]string{}
	taken := slices.DeleteFunc(kept, func(o Operation) bool {
		how := howGone(o, movedOnto, checkedOut)
		ways[o.Path] = cmp.Or(how, ways[o.Path])
		return how == ""
	})
	for _, g := range Groups(content.without(taken)) {
		n.addGone(g.Path, g.Files, ways[g.Path])
		told[g.Path] = true
	}
	for _, path := range j.lostStaged() {
		if !told.Covers(path) {
			n.addGone(path, 1, "discarded what was staged for")
		}
	}
	n.Dropped = text.Raw(j.git.dropped(operations))
	return n
}

// renamedToTrees returns the folders that seem deleted, as they now have a name such as
// node_modules, under which no checkpoint looks into them.
func renamedToTrees(operations []Operation) fsx.PathSet {
	trees, renamed := map[uint64]store.Version{}, fsx.PathSet{}
	for _, o := range operations {
		if o.After.Whole {
			trees[o.After.Inode] = o.After
		}
	}
	for _, o := range operations {
		if o.Before.IsFolder() && o.Before.SameInode(trees[o.Before.Inode]) {
			renamed[o.Path] = true
		}
	}
	return renamed
}

// movedAndEdited returns the files that seem deleted, as they have other content under their new names.
func movedAndEdited(operations []Operation) fsx.PathSet {
	if !slices.ContainsFunc(operations, func(o Operation) bool { return o.Verb == Created }) {
		return nil
	}
	var round Round
	for _, o := range operations {
		if o.Verb == Deleted || o.Verb == Created {
			round = append(round, o.Change)
		}
	}
	moves, edited := map[int]int{}, fsx.PathSet{}
	round.addEditedMoves(moves)
	for from, to := range moves {
		edited[round[from].Path] = round[from].Before.Mode.IsFile() && round[to].After.Size > 0
	}
	return edited
}

func (n *Notice) addGone(path string, files int64, how string) {
	if n.Gone == nil && files > 0 {
		n.Gone = &Gone{text.Raw(path), files, how}
	} else {
		n.More += files
	}
}

// howGone returns the verb for an operation that took content away, or "" for an edit.
func howGone(o Operation, movedOnto, checkedOut fsx.PathSet) string {
	switch {
	case !o.Takes(), o.wasMovedAway, o.Before.Mode.IsFile() && o.Before.Size == 0, o.Before.Mode.IsLink():
		return ""
	case o.Verb == Deleted, o.Before.Mode.Type() != o.After.Mode.Type(), o.Before.Whole:
		return "deleted"
	case o.After.Size == 0:
		return "emptied"
	case movedOnto[o.Path]:
		return "overwrote"
	case checkedOut[o.Path]:
		return "discarded the changes to"
	}
	return ""
}
