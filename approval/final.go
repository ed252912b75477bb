package approval

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// undoable reports whether nothing says that what a line deletes could not be kept.
func (p *plan) undoable() bool {
	return len(p.roots) == 0 || mayBeKept(p.forecast(0))
}

// mayBeKept reads a forecast. What may not be moved is the guard's to judge: as a rule
// rm cannot remove it either.
func mayBeKept(forecast error) bool { return forecast == nil || errors.Is(forecast, fs.ErrPermission) }

// leaveDeletionsToGuard lets the calls that reach the guard by themselves run as they are.
func (p *plan) leaveDeletionsToGuard() {
	p.deletions = slices.DeleteFunc(p.deletions, func(d deletion) bool {
		if d.call.OnPath {
			p.leaveCallToGuard(d.index)
		}
		return d.call.OnPath
	})
}

// leaveCallToGuard has the guard decide on a call when it runs.
func (p *plan) leaveCallToGuard(index int) {
	p.Runtime = true
	if p.reroutable[index] {
		p.rerouted = append(p.rerouted, index)
	}
}

// findReroutable finds the calls that may have lost the guard from their PATH, and
// can be given the guard's own path.
func (p *plan) findReroutable(calls []int) {
	var offPath, sourced []int
	for _, i := range calls {
		switch call := &p.analysis.Calls[i]; {
		case !call.Reroutable:
		case !call.OnPath:
			offPath = append(offPath, i)
		case call.Sourced:
			sourced = append(sourced, i)
		}
	}
	p.reroutable = map[int]bool{}
	for _, group := range [][]int{offPath, sourced} {
		if len(group) == 0 {
			continue
		}
		if _, err := p.analysis.Rewrite(rerouteToGuard(group, filepath.Join(p.user.StateDir, "bin"))); err == nil {
			for _, i := range group {
				p.reroutable[i] = true
			}
		}
	}
}

// rerouteToGuard returns what makes calls name the rm in a folder.
func rerouteToGuard(calls []int, dir string) (replacements []intercept.Replacement) {
	for _, call := range calls {
		r := intercept.Replacement{Call: call, Name: []string{filepath.Join(dir, "rm")}, NameOnly: true}
		replacements = append(replacements, r)
	}
	return replacements
}

// leaveToWatch drops the git pack's reviews of what the watch will be able to undo.
func (p *plan) leaveToWatch() {
	hasLocalGit := p.final && slices.ContainsFunc(p.Reviewed, isLocalGit)
	if hasLocalGit && p.watchesGit() && p.couldKeepProject() {
		p.Reviewed = slices.DeleteFunc(p.Reviewed, isLocalGit)
	}
}

func (p *plan) watchesGit() bool {
	switch {
	case p.settings.Keep <= 0, p.analysis.MatchedOutside:
		return false
	case p.gate.Watched != nil && p.gate.Watched(p.Trace):
		return true
	}
	return !p.analysis.MatchedIndirectly && p.gate.WatchesTool != nil && p.gate.WatchesTool(p.Trace, "git")
}

// couldKeepProject reports whether there is room for the most that git could discard.
// To ask git what that is would run the repository's filters.
func (p *plan) couldKeepProject() bool {
	const plenty = 5 << 30 // with this much free space, only keep_max could prevent it
	top := places.Repository(fsx.Physical(p.line.Dir))
	if space, err := fsx.SpaceAt(cmp.Or(top, p.line.Dir)); err == nil && space.Free > plenty && !p.settings.Capped {
		return true
	}
	if top == "" {
		return false
	}
	names, _ := fsx.List(fsx.Cwd, top)
	var roots []string
	for _, name := range names {
		if name != ".git" {
			roots = append(roots, fsx.Join(top, name))
		}
	}
	return mayBeKept(p.gate.Keeper.Forecast(p.settings, roots, 0))
}

// isLocalGit reports whether a rule is the git pack's, and is about files on this machine.
func isLocalGit(match intercept.Match) bool {
	return match.Rule.Pack == "git" && match.Rule.Command != "git push"
}
