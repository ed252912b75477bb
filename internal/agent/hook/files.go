package hook

import (
	"encoding/json"
	"errors"
	"strings"

	"safesh/internal/env/state"
)

// A Target is a file that one of the agent's own tools is about to change.
type Target struct {
	Path string
	// Deleted is set if the name is removed. Otherwise the file that it leads to
	// is written, if there is one.
	Deleted bool
}

// Targets returns what the event's tool is about to change, with absolute paths,
// and sets Dir. It is empty for a tool that is no file tool.
func (e *Event) Targets() ([]Target, error) {
	if e.fileTool == nil || e.sent.Remote {
		return nil, nil
	}
	path, pathErr := e.input.text(e.fileTool.Path)
	patch, patchErr := e.input.text(e.fileTool.Patch)
	if err := errors.Join(pathErr, patchErr, e.locate()); err != nil {
		return nil, err
	}
	if e.input == nil && e.fileTool.Patch != "" {
		_ = json.Unmarshal(e.sent.Input, &patch) // if it is no text either, it names no file
	}
	targets := patchTargets(patch)
	if path != "" {
		if rest, fromHome := strings.CutPrefix(path, "~/"); fromHome {
			targets = append(targets, Target{Path: within(state.Home(), rest)}) // some agents expand it
		}
		targets = append(targets, Target{Path: path})
	}
	for i := range targets {
		targets[i].Path = within(e.Dir, targets[i].Path)
	}
	return targets, nil
}
