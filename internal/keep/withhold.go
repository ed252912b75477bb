package keep

import (
	"slices"
	"strings"
)

// An agenda sorts the planned steps by what becomes of them.
type agenda struct {
	taken []*step
	// conflicts has those that count. skipped counts the routine files that have one.
	conflicts []*step
	skipped   int
	// held is set if a conflict holds back the whole line, and gitHeld if only git's folder.
	held, gitHeld bool
	// gitLeft is set if git has gone on since, and gets back only what was dropped.
	gitLeft bool
}

// withhold decides which steps wait because others cannot be taken. Old and new files
// may not fit together, so a line that replaced or moved anything comes back whole or not
// at all, unless paths are named. So does git's own folder, always, but by itself.
func (l *Line) withhold(steps []*step, named, git bool) (a agenda) {
	if l.dropped && !named && !git {
		steps, a.gitLeft = withoutOvertaken(steps)
	}
	// A cache that has changed since does not stand in the way of work.
	hasWork := slices.ContainsFunc(steps, func(st *step) bool { return !l.isRoutine(st.Change) })
	counts := func(st *step) bool {
		return !hasWork || named || !st.Routine || st.ByGit || st.op.flags.Has(Recursive) || st.kind == takeAway
	}
	entangled, hindered := false, false
	for _, st := range steps {
		switch {
		case st.conflict == nil:
		case counts(st):
			a.conflicts = append(a.conflicts, st)
			a.gitHeld, hindered = a.gitHeld || st.ByGit, hindered || !st.ByGit
		default:
			a.skipped++
		}
		entangled = entangled || counts(st) && (st.Verb != Deleted || st.ByGit)
	}
	if hindered && entangled && !named {
		return agenda{conflicts: a.conflicts, held: true}
	}
	for _, st := range steps {
		if st.conflict == nil && (!st.ByGit || !a.gitHeld) {
			a.taken = append(a.taken, st)
		}
	}
	return a
}

// withoutOvertaken leaves out all of git's folder but what was dropped, if any of that
// rest has changed since. A branch or a stash needs neither the old index nor the old config.
func withoutOvertaken(steps []*step) (rest []*step, overtaken bool) {
	dispensable := func(st *step) bool { return st.ByGit && !isDropped(st.Change) }
	if !slices.ContainsFunc(steps, func(st *step) bool { return st.conflict != nil && dispensable(st) }) {
		return steps, false
	}
	return slices.DeleteFunc(slices.Clone(steps), dispensable), true
}

// isDropped reports whether a change holds a dropped stash, branch or worktree itself.
func isDropped(c *Change) bool {
	if strings.HasSuffix(c.Path, "/packed-refs") {
		return true // git writes it before anything shows that it drops a branch
	}
	isStored := strings.Contains(c.Path+"/", "/worktrees/") || strings.Contains(c.Path, "/objects/")
	return belongsToDrop(c) && (strings.Contains(c.Path, "/refs/") || isStored && c.Verb == Deleted)
}
