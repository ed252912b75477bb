package hook

import (
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/run"
	"safesh/internal/text"
)

// step returns the context of a step that the event stands for.
func (e *Event) step(id, command string) places.Line {
	origin := state.Origin{ID: id, Dir: e.Dir, Command: journal.Presentable(command)}
	return places.Resolve(places.Own(), origin, string(e.Session()))
}

// Promised returns the trees of an approved command for which undo was promised,
// and the ID that undo will take.
func Promised(grants []approval.Grant) (id string, roots []string) {
	for _, grant := range grants {
		for _, root := range grant.Roots {
			if grant.Undo {
				id, roots = string(grant.Request), append(roots, string(root.Path))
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

// KeepTargets keeps what one of the agent's file tools is about to replace or
// delete, as a step that is named after the tool and its files.
func (e *Event) KeepTargets() error {
	targets, err := e.Targets()
	var paths, names, versions []string
	for _, target := range targets {
		if !fsx.Exists(target.Path) {
			continue
		}
		paths = append(paths, target.Path)
		versions = append(versions, versionOf(target.Path))
		name, err := filepath.Rel(e.Dir, target.Path)
		if err != nil || !filepath.IsLocal(name) {
			name = target.Path
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		run.ExpectEdit(e.step(e.stepID(versions), e.Tool+" "+text.ShowAll(slices.Compact(names))), paths)
	}
	return err
}

// stepID is the same for each of safesh's hooks that is shown one use of a tool,
// so that its files are kept once.
func (e *Event) stepID(versions []string) string {
	if e.sent.Use == "" {
		return places.NewID()
	}
	return places.Digest(append(versions, e.conversation(), e.sent.Use)...)
}

func versionOf(path string) string {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // a link that leads nowhere has one version
	return fmt.Sprint(path, stat.Ino, stat.Size, stat.Ctim)
}
