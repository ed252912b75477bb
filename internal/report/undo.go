package report

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"safesh/internal/text"
	"safesh/undo"
)

// undoListed is how many paths or deletions a message about undo names.
const undoListed = 5

// Kept is the one line after a reviewed deletion.
func Kept(d undo.Deletion, keep time.Duration) string {
	return fmt.Sprintf("safesh: deleted. To undo within %s: safesh undo %s. The space (%s) is not free until then, or until: safesh purge %s\n",
		duration(keep), d.ID, size(d.Bytes), d.ID)
}

// Unkept comes before a deletion that cannot be undone. The cause may be nil.
func Unkept(cause error) string {
	if cause == nil {
		return "safesh: this deletion will not be kept, and cannot be undone.\n"
	}
	return "safesh: this deletion will not be kept, and cannot be undone: " + undoCause(cause) + "\n"
}

// ConfirmRoot is the question for an approved rm -i.
func ConfirmRoot(root string) string {
	return "safesh: remove " + name(root) + " and everything in it? "
}

// undoCause shows an error, with its path as a word.
func undoCause(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return name(failure.Path) + ": " + text.Clip(text.Escape(failure.Err.Error()), 300)
	}
	return text.Clip(text.Escape(err.Error()), 300)
}

// Stopped says that the rm guard did not carry out an approved call.
func Stopped(stop *undo.Stop) string {
	out := "safesh: this rm was stopped and deleted nothing."
	if stop.Stranded != "" {
		out = "safesh: this rm was stopped halfway. To put back what it had moved: safesh undo " + stop.Stranded + "."
	}
	out += " The earlier part of the line has run.\n  "
	if stop.Keeping {
		out += "Undo was promised, but keeping failed at "
	}
	return out + undoCause(stop.Cause) + "\nRun the rm again, on a line of its own, for a new review.\n"
}

// Restoration says what an undo did.
func Restoration(r undo.Restoration) string {
	var out strings.Builder
	for _, path := range r.Restored[:min(len(r.Restored), undoListed)] {
		fmt.Fprintf(&out, "restored %s\n", name(path))
	}
	if more := len(r.Restored) - undoListed; more > 0 {
		fmt.Fprintf(&out, "restored %s more\n", number(int64(more)))
	}
	return out.String()
}

// Obstacles says what an undo has left, and what to do about it.
func Obstacles(r undo.Restoration) string {
	var out strings.Builder
	retry := false
	for i, o := range r.Left {
		retry = retry || o.Path != ""
		switch {
		case i >= undoListed:
		case o.Path == "":
			fmt.Fprintf(&out, "safesh: not all can be put back from %s: %s. The files are still in that folder: move them out with mv.\n",
				name(o.KeptAt), undoCause(o.Cause))
		case errors.Is(o.Cause, fs.ErrExist):
			fmt.Fprintf(&out, "safesh: not restored: %s exists again, and was left as it is.\n  kept at %s\n", name(o.Path), name(o.KeptAt))
		default:
			fmt.Fprintf(&out, "safesh: not restored: %s: %s\n  kept at %s\n", name(o.Path), undoCause(o.Cause), name(o.KeptAt))
		}
	}
	if more := len(r.Left) - undoListed; more > 0 {
		fmt.Fprintf(&out, "safesh: %s more not restored.\n", number(int64(more)))
	}
	if retry {
		fmt.Fprintf(&out, "Clear the way (mv what is there to another name), then: safesh undo %s\n", r.ID)
	}
	return out.String()
}

// NotKept answers an undo or a purge that found nothing. id is "" for this
// session's latest deletion, and others is all that is kept.
func NotKept(command, id string, others []undo.Deletion) string {
	out := "safesh: this session has no deletion to " + command + ".\n"
	if id != "" {
		out = "safesh: nothing is kept under " + name(id) + ". It may have been restored, purged or expired: see safesh log.\n"
	}
	if len(others) == 0 {
		return out
	}
	return out + keptNow(others) + "Name one: safesh " + command + " ID\n"
}

// keptNow lists the newest deletions.
func keptNow(deletions []undo.Deletion) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Kept now: %s\n", keptTotal(deletions))
	for _, d := range deletions[:min(len(deletions), undoListed)] {
		fmt.Fprintf(&out, "  %s  %s  %9s  %s\n", name(d.ID), d.Time.Format(time.DateTime), size(d.Bytes), firstRoot(d.Roots, 0))
	}
	return out.String()
}

func keptTotal(deletions []undo.Deletion) string {
	var bytes int64
	for _, d := range deletions {
		bytes += d.Bytes
	}
	return count(int64(len(deletions)), "deletion", "deletions") + ", " + size(bytes)
}

// firstRoot names one root, and counts the others and those that were omitted.
func firstRoot(roots []string, omitted int) string {
	if len(roots) == 0 {
		return "(damaged record)"
	}
	if more := len(roots) - 1 + omitted; more > 0 {
		return name(roots[0]) + " and " + number(int64(more)) + " more"
	}
	return name(roots[0])
}

// Purge says what was freed, and what is still kept.
func Purge(p undo.Purge, left []undo.Deletion) string {
	out := "purged " + count(int64(p.Deletions), "deletion", "deletions") + ", " + size(p.Bytes) + "\n"
	if len(left) > 0 {
		out += "Still kept: " + keptTotal(left) + ". To free that too: safesh purge --all\n"
	}
	return out
}

// PurgeFailures says what a purge could not erase.
func PurgeFailures(p undo.Purge) string {
	var out strings.Builder
	for _, err := range p.Failures[:min(len(p.Failures), undoListed)] {
		fmt.Fprintf(&out, "safesh: cannot erase %s\n", undoCause(err))
	}
	return out.String() + "Some of the space is not free. Mend the cause, then: safesh purge --all\n"
}
