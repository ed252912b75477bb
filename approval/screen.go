package approval

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/text"
	"safesh/snapshot"
)

// Screen decides on a recursive call that reaches the rm guard without a grant,
// from a script or from a line whose targets were not known beforehand. It
// denies one that names a protected path, and reviews one that the line gate
// left to it. unkeepable is set once the guard has found that it cannot keep what it must.
func (g *Gate) Screen(rm intercept.Rm, at places.Line, unkeepable bool) Decision {
	g.user = &places.User{Home: at.Home, StateDir: at.StateDir, Config: at.Config, Temp: os.TempDir()}
	if IsTyped(at.Origin) {
		g.Ask = !insideAgent()
	}
	argv := slices.Concat(rm.Flags, []string{"--"}, rm.Operands)
	shown := argv
	if !slices.ContainsFunc(rm.Operands, func(operand string) bool { return len(operand) > 1 && operand[0] == '-' }) {
		shown = slices.Concat(rm.Flags, rm.Operands)
	}
	// The working directory that is protected is the line's, not the script's.
	line := Input{Text: "rm " + text.ShowAll(shown), Dir: at.Dir, Env: os.Environ()}
	p := g.newPlan(line)
	p.Midway = true
	roots := p.screen(rm.Operands)
	p.refuseIfBroken(line.Text)
	// What the line made for itself is new on each retry, so no approval could fit it.
	older := func(root snapshot.Root) bool { return !g.Keeper.MadeSince(at.Began, root.Path) }
	switch {
	case p.Verdict != Allow, !at.Review:
	case p.settings.Guard == config.GuardFinal && !unkeepable:
		p.MustKeep = rm.Force || g.Recursive
	case slices.ContainsFunc(snapshot.Outermost(roots), older):
		line.Dir = state.LiveDir()
		p = g.newPlan(line)
		p.Midway = true
		p.argv = argv
		p.judge(mode{reviewUnforced: g.Recursive})
	}
	return g.carryOut(p)
}

// screen returns the roots that operands name here, and denies the call if one is protected.
func (p *plan) screen(operands []string) (roots []snapshot.Root) {
	dir := state.WorkDir()
	for _, operand := range operands {
		root, err := p.resolver.Resolve(dir, operand)
		if root.Path == "" {
			// .. still works from a folder that has been removed, but not by its path.
			if _, statErr := os.Lstat(operand); statErr == nil {
				root, err = p.resolver.Resolve("/", filepath.Join(dir, operand))
			}
		}
		if root.Path == "" {
			continue // rm will say what is wrong with it
		}
		if errors.Is(err, snapshot.ErrDotName) && !filepath.IsAbs(operand) && len(operands) > 1 {
			continue // an old shell's .* matches . and .., which rm refuses
		}
		if violation, ok := p.checkProtected(root, dir); ok {
			p.deny(Denial{Call: p.line.Text, Operand: text.Show(operand), Violation: violation})
		}
		roots = append(roots, root)
	}
	if p.Verdict != Deny && len(roots) > 1 {
		if violation, ok := p.protected().CheckExpanded(roots); ok {
			p.deny(Denial{Call: p.line.Text, Violation: violation})
		}
	}
	return roots
}
