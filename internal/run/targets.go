package run

import (
	"path/filepath"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
)

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// glob matches the pattern that a path ends in. It returns that path's start, and the
// names that may follow it.
func glob(path, pattern string) (start string, names []string) {
	start = strings.TrimSuffix(path, pattern)
	literally := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	paths, _ := filepath.Glob(literally.Replace(start) + pattern)
	for _, found := range paths[:min(len(paths), mostValues)] {
		if name, err := filepath.Rel(start, found); err == nil {
			found = name
		}
		names = append(names, found)
	}
	return start, names
}

// matched adds to some targets the files that their patterns match.
func matched(targets []redirection) (all []redirection) {
	for _, target := range targets {
		all = append(all, target)
		if !isPattern(target.name) || len(all) > mostValues || fsx.Exists(target.path) {
			continue
		}
		start, names := glob(target.path, target.name)
		for _, name := range names {
			all = append(all, redirection{path: start + name, late: target.late})
		}
	}
	return all
}

// copyTargets keeps the files that a line names after >. The copy of one that is not
// written to after all is dropped at the line's end.
func (c *Cover) copyTargets(origin state.Origin, line *Reading) {
	var recorder *keep.Recorder
	seen := fsx.PathSet{}
	for _, target := range matched(line.targets) {
		// What lies there stands for a stream of ours, and not of the line's.
		if fsx.Within(target.path, "/dev") && !fsx.Within(target.path, "/dev/shm") {
			continue
		}
		path, _ := filepath.EvalSymlinks(target.path)
		e, err := fsx.EntryAt(path)
		if err != nil || !e.Stat.Mode.IsFile() || e.Stat.Size == 0 || seen[e.Path] ||
			fsx.Within(e.Path, "/proc") || fsx.Within(e.Path, "/sys") {
			continue
		}
		if recorder == nil {
			recorder = c.store(origin).Record(keep.Typed)
			defer recorder.Close()
		}
		var flags keep.Flags
		if seen[e.Path] = true; target.late {
			flags = keep.Awaited
		}
		recorder.Copy(e, flags)
	}
}
