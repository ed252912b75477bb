package hook

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/run"
)

// Promised returns the trees of an approved command for which undo was promised,
// and the ID that undo will take.
func Promised(grants []approval.Grant) (id string, roots []string) {
	for _, grant := range grants {
		for _, root := range grant.Roots {
			if grant.Undo {
				id = string(grant.Request)
				roots = append(roots, string(root.Path))
			}
		}
	}
	return id, roots
}

// KeepTrees keeps what an approved command will delete, before it runs: an agent
// may drop the rewrite that sends it through the rm guard.
func (e *Event) KeepTrees(id string, roots []string) (kept bool, err error) {
	return run.ExpectRemoval(e.step(id, e.Command), roots)
}

// ActsBeforeDeleting reports whether a command may put files into a tree that it
// then deletes. A hook comes too early to keep those.
func ActsBeforeDeleting(command string) bool {
	return slices.ContainsFunc(intercept.Analyze(command, intercept.Shell{}, nil).Calls, func(call intercept.Call) bool {
		return call.Rm.Recursive && call.Preceded
	})
}

// KeepTargets keeps what one of the agent's file tools is about to replace or delete. It is
// for a set-up by an earlier release, which has no hook after a tool.
func (e *Event) KeepTargets() error {
	targets, err := e.Targets()
	targets = slices.DeleteFunc(targets, func(path string) bool { return !fsx.Exists(path) })
	if len(targets) > 0 {
		run.ExpectEdit(e.step(e.stepID(targets), e.editName(targets)), targets)
	}
	return err
}

// stepID is the same for each of safesh's hooks that is shown one use of a tool,
// so that its files are kept once.
func (e *Event) stepID(paths []string) string {
	if e.sent.Use == "" {
		return places.NewID()
	}
	parts := []string{e.conversation(), e.sent.Use}
	for _, path := range paths {
		var stat unix.Stat_t
		_ = unix.Stat(path, &stat) // a link that leads nowhere has one version
		parts = append(parts, fmt.Sprint(path, stat.Ino, stat.Size, stat.Ctim))
	}
	return places.Digest(parts...)
}
