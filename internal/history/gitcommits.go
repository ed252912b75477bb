package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// A worktree's files and index only have a meaning beside its commit. This file is for one that has come
// to another commit since the steps, and stays there: by a switch, a reset, a pull or a commit.

var errOlderWork = errors.New("a commit that would go has the only copy of older work. Check it out again first")

// A checkout has the commits of such a worktree: before the steps, after them, and now.
type checkout struct {
	worktree        string
	start, end, now string
}

func (w *rewinding) fitLaterCommits() {
	for _, worktree := range w.repo.worktrees {
		head := worktree + "HEAD"
		c := checkout{
			worktree: worktree, now: resolve(w.now.ref, head),
			start: cmp.Or(resolve(w.steps[len(w.steps)-1].before.ref, head), w.repo.format.EmptyTree()), end: resolve(w.steps[0].after.ref, head),
		}
		if c.now == "" || c.now == c.end || c.now != resolve(w.ref, head) || w.steps[0].isForeign(head) {
			continue
		}
		if c.now != c.start && !w.Force {
			committed := git.DiffCommits(w.repo.folder, c.start, c.now)
			w.leaveStaged(worktree+"index", slices.Collect(maps.Keys(committed)))
			w.checkTakenIn(worktree, committed)
		}
		if c.end != "" && c.end != c.start {
			w.returnOlderWork(c)
		}
	}
}

// leaveStaged is for paths that have been committed since. To take them back would be to stage the reverse of that.
func (w *rewinding) leaveStaged(name string, paths []string) {
	if wanted := w.indexes[name]; wanted != nil {
		now, err := w.now.index(name)
		w.repo.fail(name, err)
		wanted.Index = wanted.With(now, paths)
	}
}

// checkTakenIn holds all back if the steps only got a file from another commit, as by a pull, and
// the worktree has come to that file by itself since.
func (w *rewinding) checkTakenIn(worktree string, committed map[string]git.BlobChange) {
	planned, top := setOf(w.Actions(), func(a Action) string { return a.Path }), w.repo.top(worktree)
	for _, step := range w.steps {
		for _, e := range step.logged(worktree + "HEAD") {
			if e.Old == e.New || strings.HasPrefix(e.Message, "commit") {
				continue
			}
			for name, got := range git.DiffCommits(w.repo.folder, e.Old, e.New) {
				if committed[name].New == got.New && planned[fsx.Join(top, name)] {
					w.holdFor(changedError("what was pulled or checked out has come onto this branch since"))
					return
				}
			}
		}
	}
}

// returnOlderWork is for commits that are on no branch once the steps are taken back. The work that those
// found uncommitted went into them, and has left the files with them.
func (w *rewinding) returnOlderWork(c checkout) {
	if going, err := git.Commits(w.repo.folder, []string{c.end}, append(w.branchTips(), c.now)); err == nil && len(going) == 0 {
		return
	}
	files := newWorktreeFiles(w.store, w.repo.top(c.worktree), nil)
	head := c.worktree + "HEAD"
	isWhereItBegan := c.now == c.start || git.Target(w.ref(head)) == git.Target(w.steps[len(w.steps)-1].before.ref(head))
	hasSwitched := git.Target(w.now.ref(head)) != git.Target(w.steps[0].after.ref(head))
	var round Round
	movesHead := map[*store.Record]bool{}
	for name, blobs := range git.DiffCommits(w.repo.folder, c.start, c.end) {
		path := fsx.Join(files.top, name)
		taking, wasTaken := w.takenByGit(path, head, movesHead)
		if !wasTaken {
			continue
		}
		found, isOwn := w.final()[path]
		if !isOwn {
			found = w.later().after(w.Records[0], path)[0].Before
		}
		now := w.view.hashedAt(path)
		if found.Same(now) || (files.holds(path, found, blobs.Old) && !found.SameContent(now)) {
			continue
		}
		isBackAtStart := files.holds(path, taking.After, blobs.Old)
		if !isBackAtStart && !hasSwitched { // it was edited along with a reset
			continue
		}
		isAskedFor := len(w.Paths) == 0 || w.named.Covers(path)
		if !isBackAtStart || !isWhereItBegan || !isAskedFor || (isOwn && w.wasSharedWithOthers(path)) {
			w.holdFor(errOlderWork)
		}
		if isAskedFor {
			round = append(round, Change{Change: store.Change{Path: path, Before: found, After: taking.After}, Record: w.steps[0].record})
		}
	}
	slices.SortFunc(round, func(a, b Change) int { return fsx.ComparePaths(a.Path, b.Path) })
	conflicts, missed := len(w.Conflicts), len(w.Missed)
	w.planRound(round)
	if len(w.Conflicts) > conflicts || len(w.Missed) > missed {
		w.holdFor(errOlderWork)
	}
}

// takenByGit returns the first change to a path since the steps that came with a move of a HEAD, and went to no stash.
// movesHead remembers which records had such a move.
func (w *rewinding) takenByGit(path, head string, movesHead map[*store.Record]bool) (taking Change, isFound bool) {
	for _, c := range w.later().after(w.Records[0], path) {
		if _, isKnown := movesHead[c.Record]; !isKnown {
			movesHead[c.Record] = slices.ContainsFunc(w.history.gitVerdictOf(c.Record).steps, func(step gitStep) bool {
				return step.folder == w.repo.folder && len(step.logged(head)) > 0
			})
		}
		if movesHead[c.Record] && !w.stashedBy(c.Record)[path] {
			return c, true
		}
	}
	return taking, false
}

// wasSharedWithOthers reports whether someone else changed a path before the last of the steps.
func (p *planner) wasSharedWithOthers(path string) bool {
	return slices.ContainsFunc(p.later()[path], func(c Change) bool { return c.Record.Name < p.Records[0].Name && !p.isAsked[c.Record.Name] })
}
