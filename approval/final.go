package approval

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"safesh/intercept"
	"safesh/internal/aside"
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
		onPath := p.analysis.Calls[d.call].OnPath
		p.Runtime = p.Runtime || onPath
		return onPath
	})
}

// passes reports whether a call needs no more than the check for protected paths.
func (p *plan) passes(call intercept.Call) bool {
	return p.final && (call.OnPath || p.steers && aside.Of(&call).Steerable)
}

// canSteer reports whether each of the calls that may have lost the guard from its
// PATH can be given the guard's own path.
func (p *plan) canSteer(calls []int) bool {
	astray := slices.DeleteFunc(slices.Clone(calls), func(i int) bool {
		call := &p.analysis.Calls[i]
		return call.OnPath || !aside.Of(call).Steerable
	})
	if len(astray) == 0 {
		return false
	}
	_, err := p.analysis.Rewrite(steer(astray, "/guard"))
	return err == nil
}

// steer returns what makes calls name the rm in a folder.
func steer(calls []int, dir string) (replacements []intercept.Replacement) {
	for _, call := range calls {
		r := intercept.Replacement{Call: call, Name: []string{filepath.Join(dir, "rm")}}
		aside.Of(&r).NameOnly = true
		replacements = append(replacements, r)
	}
	return replacements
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
