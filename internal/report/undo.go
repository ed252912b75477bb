package report

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/text"
)

// undoListed is how many paths or lines a message about undo names.
const undoListed = 5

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

// undoCause shows an error, with its path as a word.
func undoCause(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return name(failure.Path) + ": " + text.Clip(text.Escape(failure.Err.Error()), 300)
	}
	return text.Clip(text.Escape(err.Error()), 300)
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

// Restoration says what an undo did, or would do. workDir is the caller's.
func Restoration(r keep.Restoration, options keep.Options, redo bool, workDir string) string {
	var out strings.Builder
	say := func(done, would string) string {
		if options.DryRun {
			return "would " + would
		}
		return done
	}
	listed := undoListed
	if options.DryRun {
		listed = 40
	}
	for _, d := range r.Done[:min(len(r.Done), listed)] {
		switch {
		case options.To != "":
			fmt.Fprintf(&out, "%s %s to %s\n", say("copied", "copy"), name(d.From), name(d.Path))
		case d.Verb == keep.Restored:
			fmt.Fprintf(&out, "%s %s again\n", say("removed", "remove"), name(d.Path))
		case d.From != "":
			fmt.Fprintf(&out, "%s %s from %s\n", say("restored", "restore"), name(d.Path), name(d.From))
		default:
			fmt.Fprintf(&out, "%s %s\n", say("restored", "restore"), name(d.Path))
		}
	}
	if more := len(r.Done) - listed; more > 0 {
		verb := say("restored", "restore")
		if redo || options.To != "" {
			verb = "and"
		}
		fmt.Fprintf(&out, "%s %s more\n", verb, number(int64(more)))
	}
	for _, dir := range r.Made[:min(len(r.Made), undoListed)] {
		fmt.Fprintf(&out, "The folder %s no longer existed, and %s made again. If it was renamed, move the files there.\n",
			name(dir), say("was", "be"))
	}
	switch {
	case redo && len(r.Done) > 0 && !options.DryRun:
		out.WriteString("All that this took away is kept: safesh undo\n")
	case len(r.Displaced) > 0 && options.DryRun:
		fmt.Fprintf(&out, "What is there now (%s) would be kept, for safesh redo.\n", firstRoot(r.Displaced, 0))
	case len(r.Displaced) > 0:
		fmt.Fprintf(&out, "What was there (%s) is kept. To have it back: safesh redo\n", firstRoot(r.Displaced, 0))
	}
	for _, path := range r.Displaced {
		if fsx.Within(workDir, path) && !options.DryRun {
			out.WriteString("Your shell is still in the folder that was swapped out. To follow: cd \"$PWD\"\n")
		}
	}
	if r.GitLeft && !r.Held {
		fmt.Fprintf(&out, "What git changed in its own folder was left alone. To take that back too: safesh undo --git %s\n", r.ID)
	}
	if r.Skipped > 0 {
		fmt.Fprintf(&out, "Left alone: %s that a tool makes again.\n", count(int64(r.Skipped), "file", "files"))
	}
	if r.NoRedo {
		out.WriteString("There was no room to record this, so it cannot be redone.\n")
	}
	return out.String()
}

// Obstacles says what an undo has left, and what to do about it. again is the
// command as it was given, without its flags.
func Obstacles(r keep.Restoration, options keep.Options, again string) string {
	var out strings.Builder
	conflict := false
	var unseen []string
	for i, o := range r.Left {
		if errors.Is(o.Cause, keep.ErrUnseen) {
			unseen = append(unseen, o.Path)
		}
		conflict = conflict || errors.Is(o.Cause, fs.ErrExist) || errors.Is(o.Cause, keep.ErrChanged)
		if i < undoListed {
			out.WriteString(undoObstacle(o))
		}
	}
	if more := len(r.Left) - undoListed; more > 0 {
		fmt.Fprintf(&out, "safesh: %s more not restored.\n", number(int64(more)))
	}
	if r.Held && len(unseen) < len(r.Left) {
		out.WriteString("So nothing of that line was put back: old and new files might not fit together. " +
			"Name paths to have only those.\n")
	}
	if r.GitHeld {
		out.WriteString("So nothing in git's own folder was put back.\n")
	}
	if len(unseen) > 0 {
		fmt.Fprintf(&out, "To have the kept text back, and keep what is there now: safesh undo %s %s\n",
			r.ID, text.ShowAll(unseen[:min(len(unseen), 4*undoListed)]))
	}
	switch {
	case conflict && options.To != "":
		out.WriteString("Give --to a folder in which these names are free.\n")
	case conflict && again == "redo":
		out.WriteString("To go ahead, and keep what is there now: safesh redo --force\n")
	case conflict:
		verb, rest, _ := strings.Cut(again, " ")
		fmt.Fprintf(&out, "To swap them, and keep what is there now: safesh %s --force %s\n", verb, rest)
		fmt.Fprintf(&out, "To get copies elsewhere: safesh %s --to DIR %s\n", verb, rest)
	}
	for _, path := range r.Altered[:min(len(r.Altered), undoListed)] {
		fmt.Fprintf(&out, "safesh: %s was written to while it was kept, by another name or a program that had it open.\n", name(path))
	}
	for _, m := range r.Missed[:min(len(r.Missed), undoListed)] {
		fmt.Fprintf(&out, "safesh: cannot bring back %s\n", miss(m))
	}
	if more := len(r.Missed) - undoListed; more > 0 {
		fmt.Fprintf(&out, "safesh: nor %s more: safesh show %s\n", number(int64(more)), r.ID)
	}
	return out.String()
}

func undoObstacle(o keep.Obstacle) string {
	var out string
	switch {
	case o.Path == "" && o.KeptAt == "":
		return "safesh: " + undoCause(o.Cause) + "\n"
	case o.Path == "":
		return fmt.Sprintf("safesh: not all can be put back from %s: %s. The files are still in that folder: "+
			"copy them out with cp -a.\n", name(o.KeptAt), undoCause(o.Cause))
	case errors.Is(o.Cause, fs.ErrExist):
		out = "safesh: not restored: " + name(o.Path) + " exists again, and was left as it is.\n"
	default:
		out = "safesh: not restored: " + name(o.Path) + ": " + undoCause(o.Cause) + "\n"
	}
	if o.KeptAt != "" {
		out += "  kept at " + name(o.KeptAt) + "\n"
	}
	return out
}

func miss(m keep.Miss) string {
	what := "some files"
	if m.Path != "" {
		what = name(m.Path)
	}
	return what + ": " + text.Clip(text.Escape(m.Reason), 300)
}

// MissedLatest follows a bare undo whose line could not be kept.
const MissedLatest = "That was this session's latest loss, so nothing older was restored. For those: safesh list\n"

// PassedOver names a loss that is later than the recursive rm which a script's undo took.
func PassedOver(line *keep.Line) string {
	next := "To take it back: safesh undo "
	if !slices.ContainsFunc(line.Changes(), func(c *keep.Change) bool { return c.Missed == "" }) {
		next = "They were not kept. To see why: safesh show "
	}
	return "safesh: a later line lost files too (" + briefCommand(line) + "). " + next + line.ID + "\n"
}

// LaterRm names a line that a bare undo passed over, because its files were routine.
func LaterRm(line *keep.Line) string {
	return "safesh: a later line removed only what a tool makes again (" + briefCommand(line) +
		"). To take it back: safesh undo " + line.ID + "\n"
}

func briefCommand(line *keep.Line) string { return text.Clip(text.Escape(line.Command), 80) }

// NoLatest answers a bare undo or purge that found nothing. others are the newest lines.
func NoLatest(command string, others []*keep.Line, usage keep.Usage) string {
	out := "safesh: this session has no deletion to " + command + ".\n"
	if len(others) == 0 {
		return out
	}
	return out + keptNow(others, usage) + "Name one: safesh " + command + " ID\n"
}

// NoUndo answers a redo that found nothing.
const NoUndo = "safesh: this session has no undo to take back.\n"

// NotKept answers a word that names neither a line nor a kept path.
func NotKept(word string) string {
	out := "safesh: nothing is kept under " + name(word) + ". It may have been restored, purged or expired: see safesh log.\n"
	if !keep.LooksLikeID(word) {
		out += "To look for it in any folder: safesh list " + name(word[strings.LastIndexByte(strings.TrimRight(word, "/"), '/')+1:]) + "\n"
	}
	return out
}

// IDOrPath refuses a word that is both.
func IDOrPath(command, word, id string) string {
	return fmt.Sprintf("safesh: %s is both a kept path and the start of an ID. Say which: safesh %s ./%s, or safesh %s %s .\n",
		name(word), command, word, command, id)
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
