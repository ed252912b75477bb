package hook

import (
	"path/filepath"
	"slices"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/keep"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
)

// store returns the store for a line that the event stands for.
func (e *Event) store(id, command string) *keep.Store {
	origin := state.Origin{ID: id, Dir: e.Dir, Command: journal.Presentable(command)}
	return keep.Open(places.Resolve(places.Own(), origin, string(e.Session())))
}

// KeepGranted keeps what an approved command was promised undo for, before it
// runs: an agent may drop the rewrite that sends it through the rm guard. It
// returns the ID that undo takes, or "" if nothing is kept.
func (e *Event) KeepGranted(grants []approval.Grant) (id string, err error) {
	var roots []string
	for _, grant := range grants {
		for _, root := range grant.Roots {
			if grant.Undo {
				id, roots = string(grant.Request), append(roots, string(root.Path))
			}
		}
	}
	if id == "" {
		return "", nil
	}
	kept, err := e.store(id, e.Command).ExpectRemoval(outermost(roots))
	if !kept {
		return "", err
	}
	return id, nil
}

// outermost leaves out each root that lies in another, or repeats it.
func outermost(roots []string) (outer []string) {
	slices.SortFunc(roots, fsx.ComparePaths)
	for _, root := range roots {
		if len(outer) == 0 || !fsx.Within(root, outer[len(outer)-1]) {
			outer = append(outer, root)
		}
	}
	return outer
}

// KeepTargets keeps what one of the agent's file tools is about to replace or
// delete, as a line that is named after the tool and its files.
func (e *Event) KeepTargets() error {
	targets, err := e.Targets()
	var written, deleted, names []string
	for _, target := range targets {
		if !fsx.Exists(target.Path) {
			continue
		}
		if target.Deleted {
			deleted = append(deleted, target.Path)
		} else {
			written = append(written, target.Path)
		}
		name, err := filepath.Rel(e.Dir, target.Path)
		if err != nil || !filepath.IsLocal(name) {
			name = target.Path
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		e.store(places.NewID(), e.Tool+" "+text.ShowAll(slices.Compact(names))).ExpectEdit(written, deleted)
	}
	return err
}
