package approval

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
	"safesh/snapshot"
)

// Screen decides on a recursive call that reaches the rm guard without a grant,
// from a script or from a line whose targets were not known beforehand. It
// denies one that names a protected path, and reviews one that the line gate
// left to it. env is the caller's environment.
func (g *Gate) Screen(args, env []string) Decision {
	g.user = new(places.Inherited())
	dir := state.WorkDir()
	origin, inside := state.CurrentOrigin()
	if !inside {
		origin.Dir = dir
	}
	// The working directory that is protected is the line's, not the script's.
	line := Line{Text: "rm " + text.ShowAll(args), Dir: origin.Dir, Env: env}
	p := g.newPlan(line)
	p.Midway, p.Fault = true, nil
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	rm := intercept.ParseRm(args, posix)
	var roots []snapshot.Root
	for _, operand := range rm.Operands {
		root, err := p.resolver.Resolve(dir, operand)
		if root.Path == "" {
			// .. still works from a folder that has been removed, but not by its path.
			if _, statErr := os.Lstat(operand); statErr == nil {
				root, err = p.resolver.Resolve("/", filepath.Join(dir, operand))
			}
		}
		if root.Path == "" || errors.Is(err, snapshot.ErrDotName) && !strings.HasPrefix(operand, "/") && len(rm.Operands) > 1 {
			continue // rm will say what is wrong with it; an old shell's .* matches . and ..
		}
		if violation, ok := p.violates(root); ok {
			p.deny(Denial{Call: line.Text, Operand: text.Show(operand), Violation: violation})
		}
		roots = append(roots, root)
	}
	if p.Verdict != Deny && len(roots) > 1 {
		if violation, ok := p.protected().CheckExpanded(roots); ok {
			p.deny(Denial{Call: line.Text, Violation: violation})
		}
	}
	// What the line made for itself is new on each retry, so no approval could fit it.
	older := func(root snapshot.Root) bool { return g.Keeper == nil || !g.Keeper.MadeSince(origin.Began, root.Path) }
	if p.Verdict == Allow && origin.Review && slices.ContainsFunc(snapshot.Outermost(roots), older) {
		line.Dir = state.LiveDir()
		p = g.plan(line)
		p.Midway = true
	}
	return g.admit(p)
}
