package hook

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

// Targets returns the absolute paths that the event's tool changes, and sets Dir. It is empty
// for a tool that is no file tool.
func (e *Event) Targets() ([]string, error) {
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
	if rest, fromHome := strings.CutPrefix(path, "~/"); fromHome {
		targets = append(targets, within(state.Home(), rest)) // some agents expand it
	}
	if path != "" {
		targets = append(targets, path)
	}
	for i := range targets {
		targets[i] = within(e.Dir, targets[i])
	}
	return slices.Compact(targets), nil
}

// pathArguments returns the arguments that are absolute paths, which is all that can be told
// about a tool that safesh does not know.
func (e *Event) pathArguments() (paths []string) {
	for name := range e.input {
		if value, _ := e.input.text(name); filepath.IsAbs(value) && !strings.ContainsAny(value, "\n\x00") {
			paths = append(paths, filepath.Clean(value))
		}
	}
	slices.Sort(paths)
	return paths
}

// editName is what the use of a tool on some paths is listed under.
func (e *Event) editName(paths []string) string {
	words := []string{e.Tool}
	for _, path := range paths {
		name, err := filepath.Rel(e.Dir, path)
		if err != nil || !filepath.IsLocal(name) {
			name = path
		}
		words = append(words, name)
	}
	return text.ShowAll(words)
}

// patchTargets lists the files that a patch in Codex's format changes:
//
//	*** Begin Patch
//	*** Add File: PATH        replaces a file that is there
//	*** Delete File: PATH
//	*** Update File: PATH
//	*** Move to: PATH         deletes the file just named, and writes this one
//	*** End Patch
//
// Codex takes a header with blanks around it, so a line of context that looks
// like one counts too. To keep a file that is then left alone does no harm.
func patchTargets(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, path, _ := strings.Cut(header, ":")
		switch verb {
		case "Add File", "Update File", "Delete File", "Move to":
			path = strings.TrimSpace(path)
			if isHeader && path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
