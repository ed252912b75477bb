package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/snapshot"
)

// A plan is a Decision with what it rests on.
type plan struct {
	Decision
	line Input
	// argv is set in the rm guard, and stands for the line's text.
	argv     []string
	user     places.User
	settings config.Settings
	mode
	analysis  intercept.Analysis
	deletions []deletion
	// rerouted are the calls that go to the guard by its path, with no grant, and
	// reroutable those that may.
	rerouted   []int
	reroutable map[int]bool
	// roots are the outermost roots of all the deletions, in order.
	roots []snapshot.Root

	gate          *Gate
	protection    *snapshot.Protection
	resolver      snapshot.Resolver
	expandedMoves int
	correction    correction
}

// A mode says which calls are reviewed.
type mode struct {
	// reviewUnforced is set if plain rm -r is reviewed too.
	reviewUnforced bool
	// final is set if only what could not be undone is.
	final bool
}

// mode returns the loosest mode that the settings may choose.
func (g *Gate) mode() mode { return mode{reviewUnforced: g.Recursive, final: g.Shell} }

// getenv returns the last value that Env has for a variable.
func (line Input) getenv(name string) string {
	for _, entry := range slices.Backward(line.Env) {
		if rest, ok := strings.CutPrefix(entry, name); ok && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}

// plan judges a line, and adds advice to a denial.
func (g *Gate) plan(line Input) *plan {
	p := g.newPlan(line)
	p.judge(g.mode())
	if p.Verdict != Deny {
		return p
	}
	corrected, guessed := g.correctedPlan(p)
	if corrected == nil {
		return p
	}
	// A person who is about to be shown the paths need not type them out first.
	if !guessed && g.asksAtTerminal(p.settings) && g.talksToPerson() {
		return corrected
	}
	p.Denial.Advice = corrected.line.Text
	return p
}

// newPlan returns a plan that allows the line, until it is judged.
func (g *Gate) newPlan(line Input) *plan {
	p := &plan{line: line, gate: g}
	if g.user != nil {
		p.user = *g.user
	} else {
		p.user = places.Own()
	}
	p.settings = p.user.Settings(line.Dir)
	p.Verdict = Allow
	p.Command = line.Text
	p.Run = line.Text
	p.Fault = p.settings.Fault
	return p
}

// judge works out the verdict.
func (p *plan) judge(m mode) {
	line := p.line
	shell := intercept.Shell{Dir: line.Dir, Getenv: line.getenv, Args: line.Args, Options: line.Options, Chdir: p.chdir, Argv: p.argv}
	p.analysis = intercept.Analyze(line.Text, shell, rulesOf(p.settings))
	p.Trace = p.analysis.Trace
	if p.analysis.Exceeded != 0 {
		p.deny(Denial{Limit: p.analysis.Exceeded})
		return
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
	p.reviewUnforced = m.reviewUnforced || p.settings.Guard == config.GuardRecursive
	p.final = m.final && p.settings.Guard == config.GuardFinal && p.settings.Fault == nil
	p.leaveToWatch()
	p.examineCalls()
	p.Fault = p.settings.Fault
	if p.Verdict != Deny && len(p.deletions)+len(p.Reviewed) > 0 {
		p.conclude()
	}
}

// conclude decides whether the line needs a review, and rewrites it.
func (p *plan) conclude() {
	var all []snapshot.Root
	for _, d := range p.deletions {
		all = append(all, d.roots...)
		p.Unforced = p.Unforced || !d.call.Rm.Force
		p.Prose = p.Prose || d.call.Prose
		if d.call.Preceded && d.mayChange {
			p.Late = max(p.Late, p.late(d))
		}
	}
	p.roots = snapshot.Outermost(all)
	p.Roots = snapshot.Paths(p.roots)
	p.Ignored = p.settings.Ignored
	switch {
	case len(p.Reviewed) > 0:
		p.Verdict = Review
	case p.final && p.undoable():
		p.leaveDeletionsToGuard()
	case len(p.roots) == 0 && p.settings.Strict:
		p.Verdict = Review
	case len(p.roots) > 0 && !p.skipsReview():
		p.Verdict = Review
	}
	if len(p.deletions) == 0 || p.argv != nil {
		return
	}
	var replacements []intercept.Replacement
	for _, d := range p.deletions {
		replacements = append(replacements, d.toRoots())
	}
	command, err := p.analysis.Rewrite(replacements)
	if err != nil {
		p.deny(Denial{Call: p.deletions[0].call.Text, Obstacle: intercept.Obstacle{Cause: intercept.Unparsed}})
		return
	}
	p.Command = command
	p.Run = command
}

// skipsReview reports whether every root matches skip_review, and can be kept.
func (p *plan) skipsReview() bool {
	bypassesGuard := slices.ContainsFunc(p.deletions, func(d deletion) bool { return d.call.Bypass != "" })
	if len(p.settings.SkipReview) == 0 || (bypassesGuard && p.settings.Keep > 0) {
		return false
	}
	dir := fsx.Physical(p.line.Dir)
	return !slices.ContainsFunc(p.Roots, func(root string) bool {
		return !config.Covers(p.settings.SkipReview, dir, root)
	})
}

// deny keeps the denial whose reason comes first.
func (p *plan) deny(denial Denial) {
	order := []Reason{ReasonProtected, ReasonRule, ReasonDynamic, ReasonUnsupported, ReasonFilesystem}
	if p.Denial == nil || slices.Index(order, denial.reason()) < slices.Index(order, p.Reason) {
		p.Verdict = Deny
		p.Reason = denial.reason()
		p.Denial = &denial
	}
	p.Roots = nil
	p.Command = ""
	p.Run = ""
}

// protected returns what this line must not delete. It is built on first use,
// so that a harmless line does not pay for it.
func (p *plan) protected() *snapshot.Protection {
	if p.protection == nil {
		p.protection = snapshot.NewProtection()
		_, accountHome := state.Account()
		p.protection.Add(snapshot.RoleHome, p.user.Home, accountHome)
		if !p.Midway { // a script may have made one of its own, as tests do
			p.protection.Add(snapshot.RoleHome, p.line.getenv("HOME"))
		}
		p.protection.Add(snapshot.RoleWorkDir, fsx.Physical(p.line.Dir))
		// Validation itself changes the requests and the log beside bin, so a
		// snapshot of them could never hold.
		p.protection.Add(snapshot.RoleKept, append(state.RequestDirs(p.line.Dir), filepath.Join(p.user.StateDir, "bin"))...)
		p.protection.Add(snapshot.RoleKept, p.gate.Keeper.Areas()...)
		if dir := os.Getenv(ConfineVar); dir != "" {
			p.protection.Confine(dir)
		}
	}
	return p.protection
}

// checkProtected checks a root of a call that runs in dir, also against the project that it lies in.
func (p *plan) checkProtected(root snapshot.Root, dir string) (snapshot.Violation, bool) {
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
	violation, ok := p.protected().Check(root)
	if violation.Role == snapshot.RoleWorkDir && violation.Path != fsx.Physical(dir) {
		violation.Role = snapshot.RoleLineDir
	}
	return violation, ok
}

// rulesOf returns the rules in force: the built-in ones, the packs, and the user's own.
func rulesOf(settings config.Settings) []intercept.Rule {
	rules := intercept.BuiltinRules()
	for _, name := range settings.Packs {
		rules = append(rules, intercept.Pack(name)...)
	}
	for _, r := range settings.Rules {
		rules = append(rules, intercept.Rule{
			ID: r.ID, Command: r.Command, Flags: r.Flags, Operands: r.Operands, Action: intercept.Action(r.Action), Message: r.Message,
		})
	}
	return rules
}

// refuseIfBroken denies a recursive call while the settings are broken, because they
// may protect what it names.
func (p *plan) refuseIfBroken(call string) {
	p.Fault = p.settings.Fault
	if p.Fault != nil {
		p.deny(Denial{Call: call, Err: p.Fault})
	}
}
