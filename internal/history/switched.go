package history

import (
	"slices"
	"strings"

	"safesh/internal/git"
	"safesh/internal/store"
)

// What has been committed to one branch is not taken back in the files of another, though they might merge.

const errSwitched = changedError("another branch has been checked out since")

// isOfOtherBranch reports whether a path is as a later switch of branches has left it.
func (p *planner) isOfOtherBranch(path string, now store.Version) bool {
	return slices.ContainsFunc(p.switched()[path], now.Same)
}

// findSwitched returns the versions that switches have put at each path since the request's last
// record. There are none if the project is on the same branch as then. Nor are there if nothing has
// been committed to that: then the steps only discarded changes, which a switch would have taken along.
func (p *planner) findSwitched() map[string][]store.Version {
	own, common := git.Folders(string(p.Records[0].Project))
	if own == "" {
		return nil
	}
	head := own + "/HEAD"
	var switches []*store.Record
	var then store.Version
	for _, c := range p.later()[head] {
		if c.Record.Name > p.Records[0].Name {
			switches = append(switches, c.Record)
			then = c.Before
		}
	}
	if len(switches) == 0 || then.SameContent(p.view.hashedAt(head)) {
		return nil
	}
	value, _ := p.history.Content(head, then)
	if branch := git.Target(strings.TrimSpace(string(value))); branch != "" && p.later()[common+"/"+branch] == nil {
		return nil
	}
	switched := map[string][]store.Version{}
	for _, r := range slices.Compact(switches) {
		operations, _ := p.history.Operations([]*store.Record{r})
		explained := judgeGit(p.store, operations).explained
		for _, o := range operations {
			if explained[o.Path] && !isInGit(o.Path) {
				switched[o.Path] = append(switched[o.Path], o.After)
			}
		}
	}
	return switched
}
