package approval

import (
	"context"
	"slices"

	"safesh/intercept"
	"safesh/snapshot"
)

// undoable reports whether all that a line is known to delete could be kept.
func (p *plan) undoable() bool {
	if len(p.roots) == 0 {
		return true
	}
	if p.forecast(0) != nil {
		return false
	}
	// What cannot be measured now is the guard's to judge.
	tree, _ := snapshot.WalkAll(context.Background(), p.roots, snapshot.WalkOptions{Sizes: true})
	return tree.Bytes == 0 || p.forecast(tree.Bytes) == nil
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
func (p *plan) passes(call intercept.Call) bool { return p.final && call.OnPath }
