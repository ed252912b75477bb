package report

import (
	"fmt"
	"strings"
	"time"

	"safesh/internal/keep"
)

// Storage is the doctor's word on where a folder's files would be kept.
func Storage(p keep.Prospect, err error) string {
	switch {
	case err != nil:
		return "Store: nothing from this folder can be kept: " + undoCause(err) + "\n"
	case p.Copied && p.Overflow != "":
		return "Store: this project is the top of its mount and has no git folder, so files are copied to " + name(p.Area) +
			".\n  Beyond 256 MiB a line they stay in " + name(p.Overflow) + ", where the project's tools can see them.\n"
	case p.Copied:
		return "Store: this disk has no place for kept files, so they are copied to " + name(p.Area) + ", up to 256 MiB a line.\n"
	case p.Site == keep.InGitFolder:
		return "Store: kept files go to the project's git folder, " + name(p.Area) +
			".\n  Tools that skip .git do not see them. They move out before .git is deleted.\n"
	case p.Exposed:
		return "Store: kept files stay inside the project, in " + name(p.Area) + ", since there is no other place on its mount.\n" +
			"  Git leaves them alone, but grep -r, tar and test runners can see them. A git folder, or SAFESH_STATE_DIR on this mount, ends that.\n"
	}
	return "Store: kept files go to " + name(p.Area) + ", out of the project's way.\n"
}

// Unreachable names the disks whose kept files cannot be seen now.
func Unreachable(mounts []keep.Unreachable) string {
	var out strings.Builder
	for _, u := range mounts[:min(len(mounts), undoListed)] {
		fmt.Fprintf(&out, "safesh: files are also kept on %s, which %s.\n", name(u.Mount), whyUnreachable(u))
	}
	return out.String()
}

// OutOfReach answers a path on such a disk.
func OutOfReach(word string, u keep.Unreachable) string {
	return fmt.Sprintf("safesh: %s would be kept on %s, which %s. Try again when it is back.\n",
		name(word), name(u.Mount), whyUnreachable(u))
}

func whyUnreachable(u keep.Unreachable) string {
	if u.Stalled {
		return "does not answer"
	}
	return "is not mounted"
}

// keptNow lists the newest lines.
func keptNow(lines []*keep.Line, usage keep.Usage) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Kept now: %s\n", keptTotal(usage))
	for _, line := range lines[:min(len(lines), undoListed)] {
		_, disk := line.Totals()
		fmt.Fprintf(&out, "  %s  %s  %9s  %s\n", name(line.ID), line.Time.Format(time.DateTime), size(disk), lost(line, line.Shown(), ""))
	}
	return out.String()
}

func keptTotal(usage keep.Usage) string {
	return count(usage.Lines, "deletion", "deletions") + ", " + size(usage.Disk)
}

// Working is the progress of an undo or a purge.
func Working(entries int64, took time.Duration) string {
	out := fmt.Sprintf("safesh: working for %ds", took/time.Second)
	if entries > 0 {
		out += ", " + number(entries) + " entries done"
	}
	return out + "..."
}
