package report

import (
	"fmt"
	"time"
)

// Kept is the one line after a reviewed deletion. An agent is not told how to make it final.
func Kept(id string, disk int64, keep time.Duration, forAgent bool) string {
	out := fmt.Sprintf("safesh: deleted. To undo within %s: safesh undo %s. The space (%s) is not free until then",
		duration(keep), id, size(disk))
	if forAgent {
		return out + ".\n"
	}
	return out + ", or until: safesh purge " + id + "\n"
}

// Unkept comes before a deletion that cannot be undone. The cause may be nil.
func Unkept(cause error) string {
	if cause == nil {
		return "safesh: this deletion will not be kept, and cannot be undone.\n"
	}
	return "safesh: this deletion will not be kept, and cannot be undone: " + undoCause(cause) + "\n"
}

// InStore refuses a plain rm of one of the store's own files.
func InStore(path string) string {
	return "safesh: this rm was stopped and deleted nothing: " + name(path) + " is part of what safesh keeps for undo.\n"
}

// ConfirmRoot is the question for an approved rm -i.
func ConfirmRoot(root string) string {
	return "safesh: remove " + name(root) + " and everything in it? "
}

// Stopped says that the rm guard did not carry out an approved call. keeping is set
// if a promised undo was the trouble, and stranded is the ID of what went all the same.
func Stopped(cause error, keeping bool, stranded string) string {
	out := "safesh: this rm was stopped and deleted nothing."
	if stranded != "" {
		out = "safesh: this rm was stopped halfway. To put back what it had moved: safesh undo " + stranded + "."
	}
	out += " The earlier part of the line has run.\n  "
	if keeping {
		out += "Undo was promised, but keeping failed at "
	}
	return out + undoCause(cause) + "\nRun the rm again, on a line of its own, for a new review.\n"
}
