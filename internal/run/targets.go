package run

import (
	"path/filepath"
	"slices"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
)

// copyTargets keeps the files that a line names after >. The copy of one that is not
// written to after all is dropped at the line's end.
func (c *Cover) copyTargets(origin state.Origin, line *Reading) {
	var recorder *keep.Recorder
	seen := fsx.PathSet{}
	late := line.JobTargets()
	for _, target := range line.Targets() {
		path, _ := filepath.EvalSymlinks(target)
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
		if seen[e.Path] = true; slices.Contains(late, target) {
			flags = keep.Awaited
		}
		recorder.Copy(e, flags)
	}
}
