package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// logMessage is that of the entry which a ref's log gains when an undo moves the ref.
const logMessage = "safesh: taken back"

// A gitFiles has what some of a repository's names are to have.
type gitFiles map[string]gitFile

// A gitFile without content is to go. One without a date gets the present one.
type gitFile struct {
	content  []byte
	modified int64
}

// planFiles adds the rounds that give the repository the state that was worked out. Whichever of
// them are carried out, each ref has its old or its new value, and its objects.
func (w *rewinding) planFiles() {
	w.planAsFiles(w.modes())
	files := gitFiles{}
	needed := slices.Concat(w.addRefs(files), w.addLogs(files), w.addIndexes(files), w.addStashes(files))
	w.planObjects(needed)
	w.planState()
	w.planPackedRefs()
	w.addOtherRefs(files)
	w.planStacks(files)
	w.write(files)
	if w.refusal != nil {
		return
	}
	w.planAsFiles(w.batches(roleSettings, 0))
	w.planAsFiles(w.batches(roleScratch, store.Routine))
}

// goes reports whether a name is in the folder of a worktree that is to go, or has gone and is not to come back.
func (w *rewinding) goes(name string) bool {
	worktree, _ := splitWorktree(name)
	return worktree != "" && w.ref(worktree+"HEAD") == ""
}

// batches returns the steps' changes that have a role, with no other class than the given one.
func (w *rewinding) batches(role gitRole, class store.Flags) (batches [][]Change) {
	for _, step := range w.steps {
		batch := step.changed(role)
		if role == roleState {
			batch = append(batch, slices.DeleteFunc(step.changed(roleIndex), func(c Change) bool { return !w.byBytes[w.repo.name(c.Path)] })...)
			batch = append(batch, step.wholeStacks()...)
		}
		batch = slices.DeleteFunc(batch, func(c Change) bool {
			isLockGone := strings.HasSuffix(c.Path, ".lock") && c.Before.Exists() // nothing would remove it again
			return isLockGone || c.isInTable || w.goes(w.repo.name(c.Path))
		})
		for i := range batch {
			batch[i].Flags = batch[i].Flags&store.Doubtful | class
		}
		batches = append(batches, batch)
	}
	return batches
}

// modes returns the changes that only gave another mode to a file that goes by its meaning, or to
// its folder. They are taken back unless git has written the file since.
func (w *rewinding) modes() (batches [][]Change) {
	for _, role := range []gitRole{roleLeft, roleRef, rolePackedRefs, roleLog, roleIndex, roleTable} {
		for _, batch := range w.batches(role, store.Routine) {
			batches = append(batches, slices.DeleteFunc(batch, func(c Change) bool { return verbOf(c.Change) != ModeSet || c.Before.Mode == c.After.Mode }))
		}
	}
	return batches
}

func (w *rewinding) planAsFiles(batches [][]Change) {
	for _, round := range Compose(batches) {
		w.planRound(round)
	}
}

// planState refuses unless all of the state comes back exactly.
func (w *rewinding) planState() {
	rounds, conflicts, missed, stays := len(w.Rounds), len(w.Conflicts), len(w.Missed), len(w.Stays)
	w.planAsFiles(w.batches(roleState, 0))
	obstacles := slices.Concat(w.Conflicts[conflicts:], w.Stays[stays:], w.Missed[missed:])
	for _, action := range slices.Concat(w.Rounds[rounds:]...) {
		if action.Merged {
			obstacles = append(obstacles, Obstacle{action.Path, ErrChanged})
		}
	}
	for _, o := range obstacles {
		name := strings.TrimPrefix(w.repo.name(o.Path), "logs/")
		if CanForce(o.Cause) {
			w.refuse(changedError(RefName(name) + " has changed since"))
		} else {
			w.refuse(fmt.Errorf("%s cannot come back: %w", RefName(name), o.Cause))
		}
	}
	w.Conflicts = w.Conflicts[:conflicts]
	w.Missed = w.Missed[:missed]
	w.Stays = w.Stays[:stays]
}

// planObjects brings back the objects that the steps removed. If git lacks one that is needed,
// so do those that were pruned later.
func (w *rewinding) planObjects(needed []string) {
	removed := map[string]Change{}
	add := func(c Change) {
		// An object's name says what is in it, unless another program than git has written it.
		now := w.view.at(c.Path)
		if c.Before.Exists() && (!now.Exists() || c.After.Exists()) {
			c.Flags = 0
			c.After = now
			removed[c.Path] = c
		}
	}
	for _, c := range slices.Concat(w.batches(roleObject, 0)...) {
		add(c)
	}
	// A git that gives no answer may be one that the steps broke.
	isLacking := slices.Contains(git.Resolve(w.repo.folder, needed), "")
	if isLacking {
		for path, changes := range w.repo.timeline.changes() {
			if last := changes[0]; roleOf(w.repo.name(path)) == roleObject && !last.After.Exists() {
				add(last)
			}
		}
	}
	rounds, missed := len(w.Rounds), len(w.Missed)
	w.planAsFiles([][]Change{slices.Collect(maps.Values(removed))})
	if isLacking && (len(w.Rounds) == rounds || len(w.Missed) > missed) {
		w.refuse(errors.New("git has pruned what it needs since"))
	}
}

// put keeps the content that a name is to have.
func (w *rewinding) put(name string, file gitFile) store.Version {
	like := w.view.at(w.repo.path(name))
	if !like.Mode.IsFile() {
		like = w.view.at(w.repo.path("config"))
	}
	if !like.Mode.IsFile() {
		like, _ = w.steps[len(w.steps)-1].before.at("config")
	}
	like = store.Version{Mode: like.Mode, Owner: like.Owner, Group: like.Group, Modified: cmp.Or(file.modified, time.Now().UnixNano())}
	v, err := w.putBytes(w.repo.path(name), like, file.content)
	if err != nil {
		w.refuse(fmt.Errorf("its %s could not be prepared: %w", name, err))
	}
	return v
}

// addRefs writes each as a loose ref, and returns their objects.
func (w *rewinding) addRefs(files gitFiles) (objects []string) {
	for name, value := range w.refs {
		worktree, _ := splitWorktree(name)
		switch {
		case w.goes(name):
			files[strings.TrimSuffix(worktree, "/")] = gitFile{}
		case value == "":
			files[name] = gitFile{}
		default:
			files[name] = gitFile{content: []byte(value + "\n")}
		}
		if value != "" && git.Target(value) == "" {
			objects = append(objects, value)
		}
	}
	return objects
}

// planPackedRefs drops those that are to go, before any loose ref that hides one does.
func (w *rewinding) planPackedRefs() {
	goes := func(name string) bool {
		value, isSet := w.refs[name]
		return isSet && value == ""
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(w.refs)), func(name string) bool { return goes(name) && w.now.packedRefs()[name] != "" }) {
		w.write(gitFiles{"packed-refs": {content: git.WithoutPackedRefs(w.now.file("packed-refs"), goes)}})
	}
}

// addLogs gives each reflog the entries that it lost, and one more if its ref moves. It keeps
// the others, so git still finds the commits that are taken back. It returns the objects that return.
func (w *rewinding) addLogs(files gitFiles) (objects []string) {
	lost := map[string][]git.LogEntry{}
	for _, step := range slices.Backward(w.steps) {
		for _, c := range step.changed(roleLog) {
			worktree, log := splitWorktree(w.repo.name(c.Path))
			if ref := worktree + strings.TrimPrefix(log, "logs/"); c.Before.Mode.IsFile() {
				lost[ref] = append(lost[ref], step.unlogged(ref)...)
			}
		}
	}
	refs := slices.AppendSeq(slices.Collect(maps.Keys(lost)), maps.Keys(w.refs))
	for _, worktree := range w.repo.worktrees {
		refs = append(refs, worktree+"HEAD")
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		name := logOf(ref)
		if _, isSet := w.refs[ref]; ref == stashRef || w.goes(ref) || (w.ref(ref) == "" && !isSet) {
			continue
		}
		if w.ref(ref) == "" {
			files[name] = gitFile{}
			continue
		}
		now := w.now.log(name)
		returning := git.Missing(lost[ref], now)
		for _, e := range returning {
			if !git.IsNull(e.New) {
				objects = append(objects, e.New)
			}
		}
		entries := slices.Concat(returning, now)
		if e, found := w.formerSwitch(ref); found && len(entries) > 0 {
			entries = append(entries, entries[len(entries)-1].Next(e.New, e.Message, time.Now()))
			objects = append(objects, e.New)
		}
		object := resolve(w.ref, ref)
		changes := len(entries) > len(now) || object != resolve(w.now.ref, ref)
		if last := len(entries) - 1; changes && last >= 0 && object != "" && object != entries[last].New {
			entries = append(entries, entries[last].Next(object, logMessage, time.Now()))
		}
		if len(entries) > len(now) {
			files[name] = gitFile{content: git.EncodeLog(entries)}
		}
	}
	return objects
}

// formerSwitch returns the latest switch of a HEAD before the steps, if they made another. It has
// to be the latest again, as git status and git switch - go by it.
func (w *rewinding) formerSwitch(head string) (e git.LogEntry, found bool) {
	for _, step := range slices.Backward(w.steps) {
		if !step.isForeign(head) && slices.ContainsFunc(step.logged(head), git.LogEntry.IsSwitch) {
			for _, e := range slices.Backward(step.before.log(logOf(head))) {
				if e.IsSwitch() {
					return e, true
				}
			}
			break
		}
	}
	return e, false
}

// addIndexes returns the blobs that are to be staged again.
func (w *rewinding) addIndexes(files gitFiles) (objects []string) {
	for name, wanted := range w.indexes {
		now, _ := w.now.index(name) // rewindIndexes has read it
		paths := wanted.Diff(now)
		if len(paths) == 0 || w.goes(name) {
			continue
		}
		for _, path := range paths {
			for _, e := range wanted.At(path) {
				if e.NeedsObject() {
					objects = append(objects, e.Object())
				}
			}
		}
		// Git trusts an entry only if its file is older than the index, so an index keeps its date.
		from := w.now
		content := wanted.Encode(w.repo.format)
		if oldest, _ := wanted.oldest.before.index(name); len(wanted.Diff(oldest)) == 0 {
			from = wanted.oldest.before
			content = from.file(name)
		}
		v, _ := from.at(name)
		files[name] = gitFile{content, v.Modified}
	}
	return objects
}

// write adds a round for what goes, and then one for the rest, with the folders that it needs.
func (w *rewinding) write(files gitFiles) {
	for _, removing := range []bool{true, false} {
		actions := map[string]Action{}
		for name, file := range files {
			if isEmpty := len(file.content) == 0; isEmpty && removing {
				w.addAction(actions, w.repo.path(name), store.Version{})
			} else if !isEmpty && !removing {
				w.addAction(actions, w.repo.path(name), w.put(name, file))
			}
		}
		byPath := func(a, b Action) int { return fsx.ComparePaths(a.Path, b.Path) }
		w.commit(slices.SortedFunc(maps.Values(actions), byPath))
	}
}

func (w *rewinding) addAction(actions map[string]Action, path string, want store.Version) {
	action := Action{Path: path, Now: w.view.hashedAt(path), Want: want}
	if !action.Now.Exists() && !want.Exists() {
		return
	}
	action.Now.Whole = action.Now.Mode.IsDir() // a worktree's folder, or an empty one in a ref's place
	actions[path] = w.checked(action)
	if parent := fsx.Parent(path); want.Exists() && !w.view.at(parent).Exists() {
		like := w.view.at(w.repo.folder)
		w.addAction(actions, parent, store.Version{Mode: like.Mode, Owner: like.Owner, Group: like.Group})
	}
}

// checked refuses if an action may not be carried out, and gives it the repository's doubt.
func (w *rewinding) checked(action Action) Action {
	if w.doubtful {
		action.Flags = store.Doubtful
	}
	if err := w.mayWrite(action); err != nil {
		w.refuse(fmt.Errorf("%s cannot be written: %w", w.repo.name(action.Path), err))
	}
	lock := action.Path + ".lock"
	if w.refusal == nil && w.view.at(lock).Exists() && !w.wasMade(lock) && !isReleased(lock) {
		w.refuse(fmt.Errorf("git is at work, or has left %s behind", w.repo.name(lock)))
	}
	return action
}

// wasMade reports whether one of the steps made the file that is at a path.
func (w *rewinding) wasMade(path string) bool {
	return slices.ContainsFunc(w.steps, func(step gitStep) bool { return step.changes[path].After.SameInode(w.view.at(path)) })
}

// refreshIndexes has git look at the files again whose index an undo has written. Until then,
// commands such as git merge --abort would take each file that came back for modified.
func refreshIndexes(done []Action) {
	layout := layoutOf(nil)
	for _, action := range done {
		folder, name, inside := layout.locate(action.Path)
		if worktree, rest := splitWorktree(name); inside && rest == "index" && action.Now.Exists() && action.Want.Exists() {
			top := (&repository{folder: folder}).top(worktree)
			if places.Repository(top) == top {
				args := []string{"update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"}
				_, _ = git.Command{Dir: top, Args: args}.Output() // or the next git status does it
			}
		}
	}
}
