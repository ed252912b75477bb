package history

import (
	"errors"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

var errSwitched = errors.New("another branch has been checked out since. Switch back first")

// isSwitch reports whether a change only exchanged one commit's file for another's.
func (h *History) isSwitch(c Change) bool {
	if _, known := h.switched[c.Record.Name]; !known {
		operations, _ := h.Operations([]*store.Record{c.Record})
		h.switched[c.Record.Name] = judgeGit(h.Store, operations).explained
	}
	return h.switched[c.Record.Name][c.Path] && !isInGit(c.Path)
}

// isOnOtherBranch is for a change of which its path shows nothing now. It reports whether that is
// because of a switch of branches, so that the change still stands on the one that was left.
func (p *planner) isOnOtherBranch(c Change, now store.Version) bool {
	if p.Force || c.Before.IsFolder() || c.After.IsFolder() || !isChange(c.Change) {
		return false
	}
	later := p.later()[c.Path]
	if len(later) == 0 || later[0].Record.Name <= c.Record.Name || p.isAsked[later[0].Record.Name] {
		return false
	}
	last := later[0]
	return last.After.Same(now) && !last.Before.Same(c.Before) && !p.wasTakenBack(c) && p.history.isSwitch(last)
}

// lastCommitIn returns the name of the newest record that has made a commit, or "".
func lastCommitIn(batches [][]Change) string {
	for _, ofRecord := range splitByRecord(batches) {
		changesIn := func(folder string) bool {
			isThere := func(c Change) bool { return isInGit(c.Path) && strings.Contains(c.Path, folder) }
			return slices.ContainsFunc(ofRecord, func(batch []Change) bool { return slices.ContainsFunc(batch, isThere) })
		}
		if changesIn("/refs/heads/") && changesIn("/objects/") {
			return ofRecord[0][0].Record.Name
		}
	}
	return ""
}

// wasTakenBack reports whether an undo has changed a path since a change.
func (p *planner) wasTakenBack(c Change) bool {
	for _, later := range p.later()[c.Path] {
		if later.Record.Name > c.Record.Name && later.Record.IsUndo() {
			return later.Record.Kind == store.Undo
		}
	}
	return false
}

// checkLeftBranches refuses to drop the commits of a branch that has been left since, if work from before
// the steps went into them. The switch has taken that out of the files, and nothing would bring it back.
func (w *rewinding) checkLeftBranches() {
	for _, worktree := range w.repo.worktrees {
		head := worktree + "HEAD"
		branch := git.Target(w.steps[0].after.ref(head))
		if _, isRewound := w.refs[branch]; !isRewound || git.Target(w.now.ref(head)) == branch || w.now.ref(branch) == "" {
			continue
		}
		tip := w.now.ref(branch)
		going, err := git.Commits(w.repo.folder, []string{tip}, w.branchTips())
		if (err != nil || len(going) > 0) && w.hasOlderWork(worktree, tip) {
			w.movedOn("another branch", "been checked out")
			w.hasSwitched = true
		}
	}
}

// hasOlderWork reports whether a commit may have a file that the steps found uncommitted.
func (w *rewinding) hasOlderWork(worktree, commit string) bool {
	start := resolve(w.steps[len(w.steps)-1].before.ref, worktree+"HEAD")
	if start == "" {
		return false
	}
	diff := git.DiffCommits(w.repo.folder, start, commit)
	files := newWorktreeFiles(w.store, w.repo.top(worktree), nil)
	for name, blobs := range diff {
		path := fsx.Join(files.top, name)
		if found, isChanged := w.final()[path]; !isChanged || !files.holds(path, found, blobs.Old) {
			return true
		}
	}
	return diff == nil
}
