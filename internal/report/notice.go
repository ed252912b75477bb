package report

import (
	"fmt"

	"safesh/internal/keep"
)

// Notice is the one line after a loss, or "". dir is where the line began.
func Notice(e keep.Ending, dir string) string {
	var what string
	if len(e.Gone) > 0 {
		first, others := e.Gone[0], e.More
		for _, gone := range e.Gone[1:] {
			others += gone.Files
		}
		what = "deleted " + name(shortPath(first.Path, dir))
		if first.Emptied {
			what = "emptied " + name(shortPath(first.Path, dir))
		}
		if first.Files > 1 {
			what += " (" + count(first.Files, "file", "files") + ")"
		}
		if others > 0 {
			what += " and " + count(others, "more file", "more files")
		}
	} else if e.Dropped {
		what = "dropped a stash, branch or worktree"
	}
	var missed string
	if len(e.Missed) > 0 {
		first := keep.Miss{Path: shortPath(e.Missed[0].Path, dir), Reason: e.Missed[0].Reason}
		missed = "could not keep " + miss(first)
		if others := int64(len(e.Missed)-1) + e.MissedMore; others > 0 {
			missed += " (nor " + number(others) + " more)"
		}
	}
	switch {
	case what != "" && missed != "":
		return fmt.Sprintf("safesh: this line %s, and safesh %s. To put back the rest: safesh undo %s\n", what, missed, e.Key.ID)
	case what != "":
		return fmt.Sprintf("safesh: this line %s. To put back: safesh undo %s\n", what, e.Key.ID)
	case missed != "" && e.Recorded:
		return fmt.Sprintf("safesh: %s. For anything else that this line changed: safesh undo %s\n", missed, e.Key.ID)
	case missed != "":
		return "safesh: " + missed + ".\n"
	}
	return ""
}

// TightDisk follows a line that ended on a nearly full disk.
func TightDisk(d keep.TightDisk, forAgent bool) string {
	how := "To free it: safesh purge --routine, or safesh purge --all"
	if forAgent {
		how = "To free what tools can make again: safesh purge --routine. The rest is for the user to free."
	}
	return fmt.Sprintf("safesh: the disk at %s is nearly full (%s free), and safesh holds %s there for undo. %s\n",
		name(d.Mount), size(d.Free), size(d.Held), how)
}
