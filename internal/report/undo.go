package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	// undoListed is how many paths or steps a message names for each cause.
	undoListed = 5
	// undoRows is how many changes an undo lists, and previewRows how many before it acts.
	undoRows, previewRows = 12, 40
)

// An Undo is what there is to say of one, or of a redo.
type Undo struct {
	*history.Plan
	history.Outcome
	// Preview is set if nothing has been done yet. Done then has what would be.
	Preview bool
	Redo    bool
	// Redone has the records that a redo brings back, as far as they are kept.
	Redone []*store.Record
	// To is the folder that copies go to, or "".
	To string
	Subject
	// Later has the steps since that stay.
	Later []*store.Record
	// Beside is another line that may have been given some of the changes, or nil.
	Beside *store.Record
	// Quiet is a later line that was not seen to change anything, or nil.
	Quiet *store.Record
	// Run is set if the latest step is part of one that has more to take back.
	Run string
	// GitChanges are what the steps did to git's state.
	GitChanges []history.GitChange
	// Dir is the caller's.
	Dir string
}

// A Subject says how the steps of an undo or a diff were chosen.
type Subject struct {
	// Selection is what an ID named, if one was given.
	Selection history.Selection
	// Words name the steps, and Operands the paths, as a command has to repeat them.
	Words, Operands []string
	// IsLatest is set if nothing was named. Passed then has the later steps that were passed over,
	// and Elsewhere those in other projects.
	IsLatest          bool
	Passed, Elsewhere []*store.Record
	// Older is a folder in which earlier steps changed something too.
	Older string
	// IsPartlyExpired is set if some of the steps that are meant are no longer kept.
	IsPartlyExpired bool
}

// describe names some records, which come newest first.
func (s Subject) describe(records []*store.Record) string {
	first := records[len(records)-1]
	steps := count(history.CountSteps(records), "step")
	switch {
	case s.Selection.Kind == store.Run:
		return "the run of " + name(first.Agent) + " (" + steps + ")"
	case s.Selection.Kind == store.Turn:
		return "the turn " + quoted(s.Selection.First) + " (" + steps + ")"
	case history.CountSteps(records) > 1:
		return steps + ", back to " + quoted(first)
	}
	return quoted(first)
}

// ChangedNothing answers the ID of a turn or a run that has no step.
func ChangedNothing(s history.Selection) string {
	return "safesh: the " + string(s.Kind) + " " + s.ID + " has changed nothing.\n"
}

// Changes says what an undo did, or would do.
func (u Undo) Changes() string {
	if u.To != "" {
		return u.copies()
	}
	var out strings.Builder
	switch rows := u.rows(); {
	case rows != "" && len(u.Redone) > 0:
		fmt.Fprintf(&out, "%s %s:\n%s", u.say("Redid", "Would redo"), u.describe(u.Redone), rows)
	case rows != "":
		fmt.Fprintf(&out, "%s %s:\n%s", u.say("Took back", "Would take back"), u.subject(), rows)
	case u.IsComplete() && len(u.Failed)+len(u.Stays) == 0:
		fmt.Fprintf(&out, "Nothing is left to take back of %s.\n", u.subject())
	}
	for _, dir := range head(u.Parents, undoListed) {
		fmt.Fprintf(&out, "The folder %s no longer existed, and was made again. If it was renamed, move the files there.\n", u.path(dir))
	}
	for _, o := range head(u.Stays, undoListed) {
		out.WriteString("Left in place: " + u.whyItStays(o) + "\n")
	}
	out.WriteString(more("Left in place: # more.\n", len(u.Stays)-undoListed))
	for _, ref := range head(u.OthersRefs, undoListed) {
		fmt.Fprintf(&out, "Left alone: %s, as another worktree is on it.\n", text.Escape(history.RefName(ref)))
	}
	if i := slices.IndexFunc(u.Done, changesOwner); i >= 0 && !u.Preview {
		fmt.Fprintf(&out, "%s belonged to another user, and is now yours.\n", u.path(u.Done[i].Path))
	}
	for _, dir := range head(u.Stale, undoListed) {
		format := "Left alone: %s/, which changed too. Have its tool make it again.\n"
		if !fsx.Exists(dir) {
			format = "Not restored: %s/, of which no copy is kept. Have its tool make it again.\n"
		}
		fmt.Fprintf(&out, format, u.path(dir))
	}
	if u.Skipped > 0 {
		fmt.Fprintf(&out, "Left alone: %s that a tool makes again.\n", count(u.Skipped, "file"))
	}
	return out.String() + u.context() + u.advice()
}

func (u Undo) whyItStays(o history.Obstacle) string {
	if errors.Is(o.Cause, fs.ErrPermission) {
		return u.path(o.Path) + ", as only its owner or root can remove it."
	}
	path := u.PathAfter(o.Path)
	why := u.path(path) + ", as " + undoCause(o.Cause) + "."
	if path == o.Path {
		why += " To remove it too: safesh undo " + cmp.Or(text.ShowAll(u.Words), u.MadeBy[path]) + " " + u.path(path)
	}
	return why
}

// changesOwner reports whether an action makes a file anew that only root could give its owner.
func changesOwner(a history.Action) bool {
	if !a.Want.Exists() || a.Want.Owner == os.Geteuid() || os.Geteuid() == 0 {
		return false
	}
	stat, err := fsx.Lstat(a.Path)
	return err == nil && stat.Owner != a.Want.Owner
}

func (u Undo) say(done, would string) string {
	if u.Preview {
		return would
	}
	return done
}

func (u Undo) path(path string) string { return name(shortPath(path, u.Dir)) }

// subject names the steps, and when the first of them ran.
func (u Undo) subject() string {
	first := u.Records[len(u.Records)-1]
	what := u.describe(u.Records)
	if len(u.Paths) > 0 {
		what += " in " + firstRoot(u.Operands, 0)
	}
	return what + ", from " + age(first.Began)
}

func quoted(r *store.Record) string {
	if r.Kind == store.Outside {
		return "what changed outside safesh"
	}
	return "`" + text.Fit(commandOf(&r.Header), 60) + "`"
}

// rows lists work first. Git's own files are one row.
func (u Undo) rows() string {
	merged := history.MergedBy(u.Done)
	var work, routine []string
	gitFolders := fsx.PathSet{}
	for _, g := range history.GroupsOf(u.Done) {
		folder, isInGitFolder := history.GitFolderOf(g.Path)
		switch {
		case isInGitFolder && len(u.Paths) == 0:
			if !gitFolders[folder] {
				work = append(work, "reverted  git's state, in "+u.path(folder)+u.gitDetail(folder))
			}
			gitFolders[folder] = true
		case merged[g.Path]:
			work = append(work, "merged    "+u.path(g.Path))
		case g.Flags.Has(store.Routine):
			routine = append(routine, undoneRow(g, u.Dir))
		default:
			work = append(work, undoneRow(g, u.Dir))
		}
	}
	most := undoRows
	if u.Preview {
		most = previewRows
	}
	return unlessEmpty("  ", strings.Join(abridge(append(work, routine...), most, "and # more"), "\n  "), "\n")
}

// abridge counts the end of a list, if that is shorter than naming it.
func abridge(list []string, most int, pattern string) []string {
	if left := len(list) - most; left > 1 {
		return append(list[:most], more(pattern, left))
	}
	return list
}

// gitDetail names what the steps had changed in a git folder.
func (u Undo) gitDetail(folder string) string {
	var names []string
	for _, c := range u.GitChanges {
		if c.Folder == folder {
			names = append(names, text.Escape(c.What))
		}
	}
	return unlessEmpty(" (", strings.Join(abridge(names, 3, "# more"), ", "), ")")
}

func undoneRow(g history.Group, dir string) string {
	what := pathAndFiles(g, dir)
	switch g.Verb {
	case history.Created:
		return "restored  " + what
	case history.Deleted:
		return "removed   " + what
	case history.Moved:
		return "moved     " + pathOf(g, dir) + " -> " + name(shortPath(g.To, dir))
	case history.ModeSet:
		what, _ := rightsChange(g.Change.Change)
		return "reverted  " + pathOf(g, dir) + " (its " + what + ")"
	}
	return "reverted  " + what
}

func passedOver(records []*store.Record) string {
	if len(records) == 0 {
		return ""
	}
	return "Passed over, as routine: " + steps(records) + "\n"
}

// context names the steps around those that are taken back.
func (u Undo) context() (out string) {
	out = passedOver(u.Passed)
	if len(u.Elsewhere) > 0 {
		out += "Passed over, as in another project: " + steps(u.Elsewhere) + "\n"
	}
	if r := u.Beside; r != nil {
		out += "Some of its changes may be on record for " + quoted(r) + ", which ran at the same time. To see them: safesh diff " + r.ID + "\n"
	}
	if len(u.Later) > 0 && len(u.Done) > 0 {
		heading := "Changed since, and left as it is: "
		if u.Force || u.Overrides {
			heading = "Changed since: "
		}
		out += heading + steps(u.Later) + "\n"
	}
	if u.Quiet != nil {
		out += "Passed over, as safesh saw it change nothing that it covers: " + quoted(u.Quiet) + "\n"
	}
	return out
}

func steps(records []*store.Record) string {
	out := quoted(records[0]) + " (" + records[0].ID + ")"
	if others := history.CountSteps(records) - 1; others > 0 {
		out += " and " + count(others, "more step")
	}
	return out
}

func (u Undo) advice() (out string) {
	if u.Preview || len(u.Done) == 0 {
		return ""
	}
	if slices.ContainsFunc(u.Done, func(a history.Action) bool { return a.Now.Whole && fsx.Within(u.Dir, a.Path) }) {
		if slices.ContainsFunc(u.Done, func(a history.Action) bool { return fsx.Within(u.Dir, a.From) }) {
			out += "Your shell has moved with its folder. To tell it so: cd -P .\n"
		} else {
			out += "Your shell is still in the folder that was swapped out. To follow: cd \"$PWD\"\n"
		}
	}
	if u.Run != "" {
		out += "That was one step of a run. To take back the rest: safesh undo " + u.Run + "\n"
	}
	if u.Older != "" {
		out += "Earlier steps changed " + u.path(u.Older) + " too. To go further back, repeat this, or see: safesh list " + u.path(u.Older) + "\n"
	}
	switch {
	case u.Unrecorded:
		return out + "There was no room to record this, so it cannot be redone.\n"
	case u.Redo:
		undo := u.Records[slices.IndexFunc(u.Records, func(r *store.Record) bool { return r.Kind == store.Undo })]
		return out + "To reverse this: " + text.Escape(string(undo.Command)) + "\n"
	}
	return out + "To reverse this: safesh redo\n"
}

func (u Undo) copies() string {
	var out strings.Builder
	for _, action := range head(u.Done, undoRows) {
		fmt.Fprintf(&out, "%s %s to %s\n", u.say("copied", "would copy"), u.path(action.From), u.path(action.Path))
	}
	out.WriteString(more("and # more\n", len(u.Done)-undoRows))
	if len(u.Done)+len(u.Failed)+len(u.Missed) == 0 {
		fmt.Fprintf(&out, "There is nothing to copy: no file was lost in %s.\n", u.subject())
	}
	return out.String()
}

// Question follows the preview of an undo that might surprise.
func (u Undo) Question() string {
	if u.Redo {
		return "Redo this? [y/N] "
	}
	return "Take this back? [y/N] "
}

// UndoDeclined follows any answer but yes.
const UndoDeclined = "safesh: nothing was changed.\n"

// Doubt goes before the Question if another program may have made some of the changes.
const Doubt = "safesh did not see which program made these changes, only that they came while the line ran.\n"

// Obstacles says what an undo has left, and what to do about it.
func (u Undo) Obstacles() string {
	var out strings.Builder
	left := slices.Concat(u.Conflicts, u.Failed)
	for _, o := range head(left, undoListed) {
		if errors.Is(o.Cause, fs.ErrExist) {
			fmt.Fprintf(&out, "safesh: not restored: %s exists again, and was left as it is.\n", u.path(o.Path))
		} else {
			fmt.Fprintf(&out, "safesh: not restored: %s: %s\n", u.path(o.Path), undoCause(o.Cause))
		}
	}
	out.WriteString(more("safesh: # more not restored.\n", len(left)-undoListed))
	if u.Damage != nil {
		fmt.Fprintf(&out, "safesh: not all can be put back: %s\n", undoCause(u.Damage))
	}
	if len(u.Doubted) > 0 {
		fmt.Fprintf(&out, "safesh: not restored: %s changed while that ran, perhaps by someone else. To take that back too: %s\n",
			firstRoot(u.Doubted, 0), u.again("--yes"))
	}
	if u.Held {
		fmt.Fprintf(&out, "So nothing of %s was put back: old and new files might not fit together.\n", u.describe(u.Records))
	}
	if u.Held && !u.Redo {
		out.WriteString("To have only some paths back, or with . all that can come: " + u.again() + " PATH...\n")
	}
	if i := slices.IndexFunc(left, func(o history.Obstacle) bool { return errors.Is(o.Cause, fs.ErrPermission) }); i >= 0 {
		fmt.Fprintf(&out, "Undo has only your rights. Make %s and its folder yours, as with sudo chown. Then: %s\n", u.path(left[i].Path), u.again())
		if u.To == "" && !u.Redo {
			out.WriteString("Or get copies, to put back with sudo: " + u.again("--to", "DIR") + "\n")
		}
	}
	if slices.ContainsFunc(left, func(o history.Obstacle) bool { return history.CanForce(o.Cause) }) {
		out.WriteString(u.wayOut())
	}
	for _, path := range head(u.Altered, undoListed) {
		fmt.Fprintf(&out, "safesh: %s was written to while it was kept, by another name or a program that had it open.\n", u.path(path))
	}
	for _, o := range head(u.Missed, undoListed) {
		fmt.Fprintf(&out, "safesh: cannot bring back %s\n", miss(shortPath(o.Path, u.Dir), o.Cause.Error()))
	}
	if left := len(u.Missed) - undoListed; left > 0 {
		fmt.Fprintf(&out, "safesh: nor %s more: safesh show %s\n", number(left), u.Records[0].ID)
	}
	return out.String()
}

func (u Undo) wayOut() string {
	switch {
	case u.To != "":
		return "Give --to a folder in which these names are free.\n"
	case slices.ContainsFunc(u.Conflicts, isOfGit):
		return "To go ahead, and take back what git has done there since too: " + u.again("--force") + "\n"
	case u.Redo:
		return "To overwrite what is there now, which can be undone: " + u.again("--force") + "\n"
	}
	return "To swap them, and keep what is there now: " + u.again("--force") + "\nTo get copies elsewhere: " + u.again("--to", "DIR") + "\n"
}

// isOfGit reports whether an obstacle is a repository's state, or its whole git folder.
func isOfGit(o history.Obstacle) bool {
	return errors.Is(o.Cause, history.ErrGitLeft) || strings.HasSuffix(o.Path, ".git")
}

// again is the command, with the steps named and any more flags.
func (u Undo) again(flags ...string) string {
	command := "safesh undo"
	if u.Redo {
		command = "safesh redo"
	}
	return command + unlessEmpty(" ", text.ShowAll(u.Arguments(flags...)), "")
}

// Arguments returns those that would take the same back again. They repeat what was said about git.
func (u Undo) Arguments(flags ...string) (args []string) {
	switch {
	case u.Redo:
		return flags
	case u.Git:
		args = []string{"--git"}
	case u.NoGit:
		args = []string{"--no-git"}
	}
	args = slices.Concat(args, flags, u.Words)
	if slices.ContainsFunc(u.Operands, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		args = append(args, "--")
	}
	return append(args, u.Operands...)
}

// undoCause shows an error, with its path as a word.
func undoCause(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return name(failure.Path) + ": " + clip(failure.Err.Error(), 300)
	}
	return clip(err.Error(), 300)
}

// MissedLatest follows a bare undo whose step could not be kept.
const MissedLatest = "That was this session's latest step, so nothing older was restored. For those: safesh list\n"

// LatestExpired answers a command that was given no ID, if the step that it would mean is no longer kept.
const LatestExpired = "safesh: this session's latest step here has expired (see safesh log). For the older ones: safesh list\n"

// UndoExpired answers a redo in the same way.
const UndoExpired = "safesh: what this session's latest undo took away has expired (see safesh log), so nothing was redone.\n"

// PartlyExpired follows what is told of some steps, if there were more.
const PartlyExpired = "safesh: that may not be all. Some of the steps have expired, and cannot be taken back: see safesh log.\n"

// NoLatest answers a command that was given no ID, in a session with no step. others are the project's newest.
func NoLatest(command string, passed []*store.Record, others []history.Found, dir string) string {
	return "safesh: this session has nothing to " + command + " in this project.\n" + passedOver(passed) +
		unlessEmpty("The latest steps here:\n", stepRows(others, dir), "Name one: safesh "+command+" ID\n")
}

// NoUndo answers a redo that found nothing.
const NoUndo = "safesh: this session has no undo to take back.\n"

// AlreadyUndone answers an undo of a step that has been taken back.
func AlreadyUndone(s Subject, records []*store.Record) string {
	return "safesh: this has been taken back already: " + s.describe(records) + ".\n"
}

// NotKept answers a word that names neither a step nor a path that one has changed.
func NotKept(word string) string {
	out := "safesh: nothing is kept under " + name(word) + ".\n"
	if !history.LooksLikeID(word) {
		out += "To look for it in any folder: safesh list " + name(word[strings.LastIndexByte(strings.TrimRight(word, "/"), '/')+1:]) + "\n"
	}
	return out + "For what has been purged, or has expired: safesh log\n"
}

// NotAnID answers a path that has changed, where an ID should be.
func NotAnID(word string) string {
	return "safesh: " + name(word) + " is a path, and no ID. To see its steps: safesh list " + name(word) + "\n"
}

// SecondID answers an ID where a path should be.
func SecondID(word string) string {
	return "safesh: " + name(word) + " is a second ID. Give one at a time, or --since ID for a step and all after it.\n"
}

// ChangedByOthers answers a path that has changed, but not under the ID before it.
func ChangedByOthers(word string) string {
	return "safesh: nothing under that ID changed " + name(word) + ". To see what did: safesh list " + name(word) + "\n"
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
	return name(roots[0]) + more(" and # more", len(roots)-1+omitted)
}
