package report

import (
	"fmt"
	"time"

	"safesh/internal/store"
)

// Storage is the doctor's word on where a folder's files would be kept.
func Storage(p store.Prospect, err error) string {
	switch {
	case err != nil:
		return "Store: nothing from this folder can be kept: " + undoCause(err) + "\n"
	case p.Copied && p.Overflow != "":
		return "Store: this project is the top of its mount and has no git folder, so files are copied to " + name(p.Area) +
			".\n  A tree of over 256 MiB stays in " + name(p.Overflow) + ", where the project's tools can see it.\n"
	case p.Copied:
		return "Store: this disk has no place for kept files, so they are copied to " + name(p.Area) + ".\n"
	case p.Site == store.InGitFolder:
		return "Store: kept files go to the project's git folder, " + name(p.Area) +
			".\n  Tools that skip .git do not see them. They move out before .git is deleted.\n"
	case p.Exposed:
		return "Store: kept files stay inside the project, in " + name(p.Area) + ", since there is no other place on its mount.\n" +
			"  Git leaves them alone, but grep -r, tar and test runners can see them. A git folder, or SAFESH_STATE_DIR on this mount, ends that.\n"
	}
	return "Store: kept files go to " + name(p.Area) + ", out of the project's way.\n"
}

// Unreachable names the disks whose kept files cannot be seen now.
func Unreachable(mounts []store.Unreachable) string {
	return lines(mounts, undoListed, func(u store.Unreachable) string { return "safesh: files are also kept on " + awayDisk(u) + ".\n" })
}

// OutOfReach answers a path on such a disk.
func OutOfReach(word string, u store.Unreachable) string {
	return "safesh: " + name(word) + " would be kept on " + awayDisk(u) + ". Try again when it is back.\n"
}

func awayDisk(u store.Unreachable) string {
	if u.Stalled {
		return name(u.Mount) + ", which does not answer"
	}
	return name(u.Mount) + ", which is not mounted"
}

func keptTotal(usage store.Usage) string {
	return count(usage.Steps, "step") + ", " + size(usage.Disk)
}

// NotImported names what an older release has kept, and could not be taken over.
func NotImported(failures []error) string {
	return causes("safesh: not imported from an earlier release: ", failures)
}

func causes(lead string, failures []error) string {
	return lines(failures, undoListed, func(err error) string { return lead + undoCause(err) + "\n" })
}

// Working is the progress of an undo or a purge.
func Working(entries int64, took time.Duration) string {
	return fmt.Sprintf("safesh: working for %ds%s...", took/time.Second, more(", # entries done", entries))
}
