package hook

import "strings"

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
func patchTargets(patch string) (targets []Target) {
	movable := false // the last header was of an update
	for line := range strings.Lines(patch) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, path, _ := strings.Cut(header, ":")
		path = strings.TrimSpace(path)
		if !isHeader || path == "" {
			continue
		}
		switch verb {
		case "Add File", "Update File":
			targets = append(targets, Target{Path: path})
		case "Delete File":
			targets = append(targets, Target{Path: path, Deleted: true})
		case "Move to":
			if movable {
				targets[len(targets)-1].Deleted = targets[len(targets)-1].Path != path
			}
			targets = append(targets, Target{Path: path})
		}
		movable = verb == "Update File"
	}
	return targets
}
