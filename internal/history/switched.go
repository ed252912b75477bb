package history

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

var (
	errSwitched = errors.New("another branch has been checked out since. Switch back first")
	errStashed  = errors.New("it has been stashed since. Pop or drop that stash first")
)

// gitVerdictOf says what a record did to git.
func (h *History) gitVerdictOf(r *store.Record) gitVerdict {
	if _, known := h.verdicts[r.Name]; !known {
		operations, _ := h.Operations([]*store.Record{r})
		h.verdicts[r.Name] = judgeGit(h.Store, operations)
	}
	return h.verdicts[r.Name]
}

// isSwitch reports whether a change only exchanged one commit's file for another's.
func (h *History) isSwitch(c Change) bool {
	return h.gitVerdictOf(c.Record).explained[c.Path] && !isInGit(c.Path)
}

// putAside is for a change whose path is no longer as it left it. It says if that is because git holds
// the change elsewhere, from where it may come back: on a branch that was left, or in a stash.
func (p *planner) putAside(c Change, now store.Version) error {
	if p.Force || c.Before.IsFolder() || c.After.IsFolder() || !isChange(c.Change) {
		return nil
	}
	later := p.later()[c.Path]
	if len(later) == 0 || later[0].Record.Name <= c.Record.Name || p.isAsked[later[0].Record.Name] {
		return nil
	}
	switch last := later[0]; {
	case !last.After.Same(now), last.Before.Same(c.Before), p.wasTakenBack(c):
	case p.stashedBy(last.Record)[c.Path]:
		return errStashed
	case p.history.isSwitch(last):
		return errSwitched
	}
	return nil
}

// hasChangedOnce reports whether the latest change at a path found there what another had left.
func (p *planner) hasChangedOnce(c Change) bool {
	later := p.later()[c.Path]
	return len(later) > 0 && later[0].Before.Same(c.After)
}

// stashedBy returns the paths in the stash that a record has made, if that is still there.
func (p *planner) stashedBy(r *store.Record) fsx.PathSet {
	if paths, isKnown := p.stashed[r]; isKnown {
		return paths
	}
	paths := fsx.PathSet{}
	p.stashed[r] = paths
	for _, step := range p.history.gitVerdictOf(r).steps {
		made := step.logged(stashRef)
		for _, stash := range git.Missing(made, git.Missing(made, step.stateIn(&p.view).log(stashLog))) {
			tracked := git.DiffCommits(step.folder, stash.New+"^", stash.New)
			for _, name := range slices.AppendSeq(untrackedIn(step.folder, stash), maps.Keys(tracked)) {
				paths[fsx.Join(string(r.Project), name)] = true
			}
		}
	}
	return paths
}

// lastCommitIn returns the name of the newest record that has made a commit, or "".
func lastCommitIn(batches [][]Change) string {
	for _, ofRecord := range splitByRecord(batches) {
		writesTo := func(folder string) bool {
			isThere := func(c Change) bool { return isInGit(c.Path) && strings.Contains(c.Path, folder) }
			return slices.ContainsFunc(ofRecord, func(batch []Change) bool { return slices.ContainsFunc(batch, isThere) })
		}
		if (writesTo("/refs/heads/") || writesTo(git.TableList)) && writesTo("/objects/") {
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
