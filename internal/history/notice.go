package history

import (
	"slices"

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
	// Dropped is set if git can no longer reach a stash, a branch or a commit.
	Dropped bool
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
	// How is "deleted", "emptied" or "overwrote".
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

// NoticeOf says what is worth telling of a step's operations. An ordinary edit is not.
func NoticeOf(s *store.Store, operations []Operation) (n Notice) {
	git := judgeGit(s, operations)
	n.Dropped = git.lost
	var taken []Operation
	for _, o := range operations {
		switch {
		case o.Flags.Has(store.Routine | store.Announced), git.explains(o):
		case o.Missed != "":
			n.AddMiss(o.Path, o.Missed)
		case howGone(o) != "":
			taken = append(taken, o)
		}
	}
	for _, g := range Groups(withoutWhatGitHas(s, taken)) {
		if g.Files == 0 {
			continue
		}
		if n.Gone == nil {
			n.Gone = &Gone{text.Raw(g.Path), g.Files, howGone(g.Operation)}
		} else {
			n.More += g.Files
		}
	}
	return n
}

func howGone(o Operation) string {
	switch {
	case o.Before.Mode.IsFile() && o.Before.Size == 0, o.Before.Mode.IsLink():
		return ""
	case o.Verb == Deleted, o.Verb == Replaced && o.Before.Mode.Type() != o.After.Mode.Type(), o.Verb == Replaced && o.Before.Whole:
		return "deleted"
	case o.Verb == Replaced && o.After.Size == 0:
		return "emptied"
	}
	return ""
}

func withoutWhatGitHas(s *store.Store, operations []Operation) []Operation {
	has := newGitContent(s)
	return slices.DeleteFunc(operations, has.all)
}
