package approval

import (
	"errors"
	"slices"
	"time"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/snapshot"
)

// A Keeper holds deleted roots for undo. The gate asks it what to promise.
type Keeper interface {
	// Areas lists the folders that hold kept files. They are never deleted.
	Areas() []string
	// Forecast says whether roots, which hold so many bytes, could be kept now.
	// It returns nil if so, and otherwise the cause.
	Forecast(settings config.Settings, roots []string, bytes int64) error
	// Routine returns those of some roots that it would hold for a shorter time.
	Routine(settings config.Settings, roots []string) []string
	// MadeSince reports whether all of a root is the work of a line that began then.
	MadeSince(began time.Time, root string) bool
}

// forecast returns why the roots of a plan would not be kept, or nil.
func (p *plan) forecast(bytes int64) error {
	for _, d := range p.deletions {
		if d.call.Bypass != "" && len(d.roots) > 0 {
			return errors.New("rm runs through " + d.call.Bypass)
		}
	}
	err := p.gate.Keeper.Forecast(p.settings, p.Roots, bytes)
	if mayBeKept(err) && opensItsTarget(p.analysis.Trace) {
		return nil // if that fails, the guard stops
	}
	return err
}

// opensItsTarget reports whether a line gives chmod a word that it then gives rm. trace may be nil.
func opensItsTarget(trace *intercept.Trace) bool {
	if trace == nil {
		return false
	}
	opened := map[string]bool{}
	return slices.ContainsFunc(trace.Commands, func(c intercept.Command) bool {
		last := c.Words[len(c.Words)-1]
		opened[last] = opened[last] || c.Name() == "chmod"
		return c.Name() == "rm" && last != "" && opened[last]
	})
}

// routineRoots returns those that hold only what a tool makes again.
func (p *plan) routineRoots(tree snapshot.Tree) (routine []string) {
	var others []string
	for _, part := range tree.Parts {
		if part.Weight.Routine && part.Weight.Files > 0 {
			routine = append(routine, part.Root.Path)
		} else if part.Entries > part.Dirs {
			others = append(others, part.Root.Path)
		}
	}
	return append(routine, p.gate.Keeper.Routine(p.settings, others)...)
}
