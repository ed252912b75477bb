package history

import (
	"errors"
	"slices"
	"strings"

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
