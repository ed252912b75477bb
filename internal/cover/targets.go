package cover

import (
	"path/filepath"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/state"
)

// matched adds to some targets the files that their patterns match.
func matched(targets []redirection) (all []redirection) {
	literally := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, target := range targets {
		all = append(all, target)
		if !strings.ContainsAny(target.name, "*?[") || len(all) > mostValues || fsx.Exists(target.path) {
			continue
		}
		dir := strings.TrimSuffix(target.path, target.name)
		paths, _ := filepath.Glob(literally.Replace(dir) + target.name)
		for _, path := range paths[:min(len(paths), mostValues)] {
			all = append(all, redirection{path: path, late: target.late})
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
