package approval

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"safesh/intercept"
	"safesh/internal/aside"
	"safesh/internal/fsx"
)

// undoable reports whether nothing says that what a line deletes could not be kept.
// What may not be moved is the guard's to judge: as a rule rm cannot remove it either.
func (p *plan) undoable() bool {
	if len(p.roots) == 0 {
		return true
	}
	err := p.forecast(0)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

// leaveToGuard lets the calls that reach the guard by themselves run as they are.
func (p *plan) leaveToGuard() {
	p.deletions = slices.DeleteFunc(p.deletions, func(d deletion) bool {
		passes := p.passes(p.analysis.Calls[d.call])
		p.Runtime = p.Runtime || passes
		return passes
	})
}

// passes reports whether a call needs no more than the check for protected paths.
func (p *plan) passes(call intercept.Call) bool {
	if !p.final || call.OnPath {
		return p.final
	}
	return aside.Of(&call).GuardListed && !p.hidesGuard(call.Dir)
}

// hidesGuard reports whether a folder that the line puts first on PATH may have an rm
// of its own, for a call in dir.
func (p *plan) hidesGuard(dir string) bool {
	const most = 32
	ahead := aside.Of(&p.analysis).AheadOfGuard
	return len(ahead) > most || slices.ContainsFunc(ahead, func(folder string) bool {
		if filepath.IsAbs(folder) {
			return fsx.Exists(folder + "/rm")
		}
		return dir == "" || fsx.Exists(dir+"/"+folder+"/rm")
	})
}

// leaveToWatch drops the git pack's reviews of what the watch will be able to undo.
func (p *plan) leaveToWatch() {
	if !p.final || p.watched == nil || p.settings.Keep <= 0 || aside.Of(&p.analysis).MatchedOutside ||
		!slices.ContainsFunc(p.Reviewed, isLocalGit) || !p.watched(p.line.Text) {
		return
	}
	p.Reviewed = slices.DeleteFunc(p.Reviewed, isLocalGit)
}

// isLocalGit reports whether a rule is the git pack's, and is about files on this machine.
func isLocalGit(match intercept.Match) bool {
	return match.Rule.Command != "git push" && slices.ContainsFunc(intercept.Pack("git"), func(rule intercept.Rule) bool {
		return rule.ID == match.Rule.ID && rule.Command == match.Rule.Command && rule.Message == match.Rule.Message
	})
}
