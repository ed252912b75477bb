package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/state"
	"safesh/snapshot"
)

// A plan is a Decision with what it rests on.
type plan struct {
	Decision
	line     Line
	settings config.Settings
	// recursive is set if plain rm -r is reviewed too.
	recursive bool
	analysis  intercept.Analysis
	deletions []deletion
	// roots are the outermost roots of all the deletions, in order.
	roots []snapshot.Root

	keeper        Keeper
	protection    *snapshot.Protection
	resolver      snapshot.Resolver
	expandedMoves int
	// mended holds, for calls that are denied, operands that would do instead.
	mended map[int][]string
}

// A deletion is a call that is to be rewritten.
type deletion struct {
	call  int
	roots []snapshot.Root
	// relative is set if the call's directory decided what its roots are.
	relative bool
}

func (line Line) getenv(name string) string {
	for _, entry := range slices.Backward(line.Env) {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:]
		}
	}
	return ""
}

func (g *Gate) plan(line Line) *plan {
	p := g.draft(line, g.Recursive)
	if p.Verdict == Deny && len(p.mended) > 0 {
		// Advice that would be denied in its turn is worse than none.
		if line.Text = p.analysis.Respell(p.mended); line.Text != "" && line.Text != p.line.Text && g.draft(line, g.Recursive).Verdict != Deny {
			p.Denial.Advice = line.Text
		}
	}
	return p
}

func (g *Gate) newPlan(line Line) *plan {
	p := &plan{line: line, settings: config.Load(line.Dir), keeper: g.Keeper}
	p.Verdict, p.Command, p.Run, p.Fault = Allow, line.Text, line.Text, p.settings.Fault
	return p
}

func (g *Gate) draft(line Line, recursive bool) *plan {
	p := g.newPlan(line)
	p.analysis = intercept.Analyze(line.Text, intercept.Shell{
		Dir: line.Dir, Getenv: line.getenv, Args: line.Args, Options: line.Options, Chdir: p.chdir,
	}, p.settings.Rules)
	if p.analysis.Exceeded != 0 {
		p.deny(Denial{Limit: p.analysis.Exceeded})
		return p
	}
	p.LoginShell = p.analysis.LoginShell
	for _, match := range p.analysis.Matches {
		if !slices.Contains(p.Rules, match.Rule.ID) {
			p.Rules = append(p.Rules, match.Rule.ID)
		}
		if match.Rule.Action == intercept.ActionDeny {
			p.deny(Denial{Call: match.Text, Rule: &match.Rule})
		} else {
			p.Reviewed = append(p.Reviewed, match)
		}
	}
	for _, call := range p.analysis.Calls {
		p.settings.Tighten(call.Dir)
	}
	p.recursive = recursive || p.settings.Guard == config.GuardRecursive
	p.examineCalls()
	if p.Fault = p.settings.Fault; p.Verdict != Deny && len(p.deletions)+len(p.Reviewed) > 0 {
		p.conclude()
	}
	return p
}

// conclude rewrites the line, and decides whether it needs a review.
func (p *plan) conclude() {
	var all []snapshot.Root
	var replacements []intercept.Replacement
	for _, d := range p.deletions {
		all = append(all, d.roots...)
		p.Unforced = p.Unforced || !p.analysis.Calls[d.call].Rm.Force
		replacements = append(replacements, intercept.Replacement{Call: d.call, Roots: snapshot.Paths(d.roots)})
	}
	p.roots = snapshot.Outermost(all)
	p.Roots, p.Ignored = snapshot.Paths(p.roots), p.settings.Ignored
	if len(replacements) > 0 {
		command, err := p.analysis.Rewrite(replacements)
		if err != nil {
			p.deny(Denial{Call: p.analysis.Calls[p.deletions[0].call].Text, Obstacle: intercept.Obstacle{Cause: intercept.Unparsed}})
			return
		}
		p.Command, p.Run = command, command
	}
	switch {
	case len(p.Reviewed) > 0, len(p.roots) == 0 && p.settings.Strict, len(p.roots) > 0 && !p.skipsReview():
		p.Verdict = Review
	}
}

// skipsReview reports whether every root matches skip_review, and can be kept.
func (p *plan) skipsReview() bool {
	if len(p.settings.SkipReview) == 0 || p.Fault != nil || p.settings.Keep > 0 &&
		slices.ContainsFunc(p.deletions, func(d deletion) bool { return p.analysis.Calls[d.call].Bypass != "" }) {
		return false
	}
	dir := snapshot.Physical(p.line.Dir)
	return !slices.ContainsFunc(p.Roots, func(root string) bool {
		return !slices.ContainsFunc(p.settings.SkipReview, func(pattern string) bool { return skips(pattern, dir, root) })
	})
}

// deny keeps the denial whose reason comes first.
func (p *plan) deny(denial Denial) {
	order := []Reason{ReasonProtected, ReasonRule, ReasonDynamic, ReasonUnsupported, ReasonFilesystem}
	if p.Denial == nil || slices.Index(order, denial.reason()) < slices.Index(order, p.Reason) {
		p.Verdict, p.Reason, p.Denial = Deny, denial.reason(), &denial
	}
	p.Roots, p.Command, p.Run = nil, "", ""
}

// protected returns what this line must not delete. It is built on first use,
// so that a harmless line does not pay for it.
func (p *plan) protected() *snapshot.Protection {
	if p.protection == nil {
		p.protection = snapshot.NewProtection()
		_, accountHome := state.Account()
		p.protection.Add(snapshot.RoleHome, p.line.getenv("HOME"), state.Home(), accountHome)
		p.protection.Add(snapshot.RoleWorkDir, snapshot.Physical(p.line.Dir))
		// Validation itself changes the requests and the log beside bin, so a
		// snapshot of them could never hold.
		p.protection.Add(snapshot.RoleKept, append(state.RequestDirs(p.line.Dir), filepath.Join(state.DataDir(), "bin"))...)
		if p.keeper != nil {
			p.protection.Add(snapshot.RoleKept, p.keeper.Areas()...)
		}
		if dir := os.Getenv(ConfineVar); dir != "" {
			p.protection.Confine(dir)
		}
	}
	return p.protection
}

// violates checks a root, also against the project that it lies in.
func (p *plan) violates(root snapshot.Root) (snapshot.Violation, bool) {
	if root.IsDir {
		p.settings.Tighten(root.Path)
	} else {
		p.settings.Tighten(filepath.Dir(root.Path))
	}
	for _, path := range p.settings.Protect {
		p.protected().Add(snapshot.RoleSetting, path)
		if strings.ContainsAny(path, "*?[") {
			matches, _ := filepath.Glob(path)
			p.protected().Add(snapshot.RoleSetting, matches...)
		}
	}
	p.settings.Protect = nil // they are in the protection now
	return p.protected().Check(root)
}
