package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// ownersRights are those that undo needs in a folder while it works there.
const ownersRights = 0o700

var errOwner = errors.New("only root can give it back to its owner")

// An Outcome is what became of a plan.
type Outcome struct {
	Done []Action
	// Failed are the paths that are as they were, or empty with what was there kept.
	Failed []Obstacle
	// Parents are the folders that had gone, and were made again to hold something.
	Parents []string
	// Unrecorded is set if something came back that could not be written down, and so cannot be redone.
	Unrecorded bool
}

// An applier carries out a plan. It is a step like any other: it writes down each change
// beforehand, and displaces nothing that it has not kept.
type applier struct {
	Outcome
	store    *store.Store
	recorder *store.Recorder
	progress func(done int64)
	cursor   fsx.Cursor
	speller  fsx.Speller
	plan     *Plan
	// opened has the folders that had to be made writable, as they were.
	opened map[string]fsx.Stat
	// linked has a path at which each file has come back, by the inode that it had.
	linked map[uint64]Action
	// hasLinks has the inodes of the wanted files that had several names.
	hasLinks map[uint64]bool
	queued   map[folderID][]*task
	// wanted has the inodes of what is not kept, and has to come from another path. taken has
	// what has been moved into the store for that. Many files may have one inode number.
	wanted map[uint64]bool
	taken  versionsByInode
	// inProject returns the paths of the project's files by their inodes.
	inProject   func() map[uint64][]string
	formerNames func() map[uint64][]Change
}

// A task is an action on its way.
type task struct {
	Action
	// leavesFor is the task that wants what is at this one's path.
	leavesFor *task
	// hasLeft is set once that has been renamed, and inStore has Want if its source has put it there.
	hasLeft bool
	inStore store.Version
	// replaces is set if Want is to take the place of a file, which has been kept.
	replaces bool
	// arrived is set once Want has been moved into place, and err once the task has failed.
	arrived bool
	err     error
}

// Apply carries out a plan, as far as it can. progress may be nil, and is called by several goroutines.
func Apply(s *store.Store, recorder *store.Recorder, plan *Plan, progress func(done int64)) Outcome {
	a := &applier{
		store: s, recorder: recorder, progress: progress, plan: plan,
		linked: map[uint64]Action{}, hasLinks: map[uint64]bool{}, wanted: map[uint64]bool{}, taken: versionsByInode{},
		inProject:   sync.OnceValue(func() map[uint64][]string { return filesByInode(s) }),
		formerNames: sync.OnceValue(func() map[uint64][]Change { return plan.later().byInode(tookFile) }),
	}
	for _, back := range plan.linksBack {
		a.hasLinks[back.Want.Inode] = true
		a.linked[back.Want.Inode] = back
	}
	for _, action := range plan.Actions() {
		if action.Want.Linked {
			a.hasLinks[action.Want.Inode] = true
		}
		if action.Want.Exists() && !action.Want.IsKept() && !action.Now.SameInode(action.Want) {
			a.wanted[action.Want.Inode] = true
		}
	}
	for _, round := range plan.Rounds {
		if round[0].update == nil {
			a.round(round)
		} else if err := a.updateStack(round[0]); err != nil {
			a.Failed = append(a.Failed, Obstacle{round[0].Path, err})
		}
	}
	a.Parents = slices.DeleteFunc(a.Parents, func(dir string) bool { return !fsx.Exists(dir) })
	refreshIndexes(a.Done)
	return a.Outcome
}

func (a *applier) round(actions []Action) {
	a.opened = map[string]fsx.Stat{}
	a.speller = fsx.Speller{}
	a.queued = map[folderID][]*task{}
	defer a.cursor.Close()
	tasks := make([]*task, len(actions))
	byPath := map[string]*task{}
	a.recorder.Doomed = fsx.PathSet{}
	for i, action := range actions {
		tasks[i] = &task{Action: action}
		byPath[action.Path] = tasks[i]
		if action.Now.Mode.IsDir() && !action.Want.IsFolder() {
			a.recorder.Doomed[action.Path] = true
		}
	}
	for _, t := range tasks {
		if source := byPath[t.From]; source != nil {
			source.leavesFor = t
		}
	}
	each := func(tasks []*task, work func(*task) error) {
		for _, t := range tasks {
			if t.err == nil {
				t.err = work(t)
			}
		}
	}
	upwards := slices.Clone(tasks)
	slices.Reverse(upwards)
	each(tasks, a.openFolder)
	each(tasks, func(t *task) error { return a.moveBack(t, byPath) })
	each(tasks, a.keep)
	if err := errors.Join(a.store.Sync(), a.recorder.Sync()); err != nil {
		for _, t := range tasks {
			if t.Now.Exists() && !t.arrived {
				t.err = cmp.Or(t.err, err)
			}
		}
	}
	each(upwards, a.clear)
	// A file with several names has to be as it was before another name is linked to it.
	isRewritten := func(t *task) bool { return (t.Now.Linked || t.Want.Linked) && t.Now.SameInode(t.Want) }
	rewritten := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !isRewritten(t) })
	// If its names are to have different versions of it, the oldest is written last.
	slices.SortStableFunc(rewritten, func(t, other *task) int { return cmp.Compare(other.Want.Modified, t.Want.Modified) })
	each(rewritten, a.write)
	each(slices.DeleteFunc(slices.Clone(tasks), isRewritten), a.write)
	a.copyQueued()
	each(upwards, a.closeFolder)
	a.closeOthers()
	each(tasks, checkOwner)
	a.Done = slices.Grow(a.Done, len(tasks))
	for _, t := range tasks {
		if t.err != nil {
			a.Failed = append(a.Failed, Obstacle{t.Path, t.err})
		} else {
			a.Done = append(a.Done, t.Action)
		}
	}
}

// entry returns what is at a path now. It serves until the next call.
func (a *applier) entry(path string) (fsx.Entry, error) {
	dir, name, err := a.cursor.At(path)
	if err != nil {
		return fsx.Entry{}, err
	}
	stat, err := fsx.StatAt(dir, name)
	if err == nil && a.speller.IsMisspelled(path) {
		return fsx.Entry{}, unix.ENOENT
	}
	return fsx.Entry{Dir: dir, Name: name, Path: path, Stat: stat}, err
}

// note writes down an event that loses nothing, so that a full disk does not stop it.
func (a *applier) note(kind store.EventKind, t *task, before store.Version, to string) {
	change := store.Change{Path: t.Path, Before: before, Flags: t.Flags & store.Routine}
	if a.recorder.Note(store.Event{Kind: kind, Change: change, To: to}) != nil {
		a.Unrecorded = true
	}
}

// openFolder gives a folder whose mode is to change the rights to work in it.
func (a *applier) openFolder(t *task) error {
	if !t.Want.IsFolder() || !t.Now.IsFolder() {
		return nil
	}
	e, err := a.entry(t.Path)
	if err != nil || !e.Stat.Mode.IsDir() {
		return nil
	}
	a.note(store.Kept, t, store.VersionOf(e), "")
	return fsx.Chmod(e.Dir, e.Name, t.Want.Mode.Perm()|ownersRights)
}

// enter opens the folder of a path for changes, and makes it if it has gone.
func (a *applier) enter(path string) (dir int, name string, err error) {
	parent := fsx.Parent(path)
	dir, name, err = a.cursor.At(path)
	if errors.Is(err, unix.ENOENT) {
		if err = a.makeParent(parent); err == nil {
			dir, name, err = a.cursor.At(path)
		}
	}
	if err != nil || fsx.CanChange(dir, ".") {
		return dir, name, err
	}
	if stat, err := fsx.StatAt(dir, ""); err == nil {
		a.note(store.Kept, &task{Action: Action{Path: parent}}, store.VersionOf(fsx.Entry{Stat: stat}), "")
		a.open(parent, stat)
	}
	return dir, name, nil
}

// open makes a folder of the user's writable until the end of the round.
func (a *applier) open(path string, stat fsx.Stat) {
	_, again := a.opened[path]
	if !again && stat.Owner == os.Geteuid() && fsx.Chmod(fsx.Cwd, path, stat.Mode.Perm()|ownersRights) == nil {
		a.opened[path] = stat
	}
}

// moveBack renames what was moved, if its old place is free. Otherwise it goes through the store.
func (a *applier) moveBack(t *task, byPath map[string]*task) error {
	if t.Want.IsFolder() && !t.Now.Exists() {
		_ = a.makeFolder(t) // it may have to wait for what is in its way
	}
	source := byPath[t.From]
	if source == nil || t.Now.Exists() {
		return nil
	}
	if parent := byPath[fsx.Parent(t.Path)]; parent != nil && !parent.Now.IsFolder() && !parent.arrived {
		return nil
	}
	var from fsx.Cursor
	defer from.Close()
	fromDir, fromName, err := from.At(t.From)
	stat, statErr := from.Stat(t.From)
	if err != nil || statErr != nil {
		return nil
	}
	_, _, _ = a.enter(t.From)
	dir, name, err := a.enter(t.Path)
	if err != nil {
		return nil
	}
	if stat.Mode.IsDir() {
		a.recorder.MakeWay(t.From)
	}
	a.note(store.Moved, source, store.VersionOf(fsx.Entry{Dir: fromDir, Name: fromName, Stat: stat}), t.Path)
	rename := fsx.RenameNew
	if a.speller.Spell(t.Path) == t.From { // only the case of its name changes, so the new one seems taken
		rename = unix.Renameat
		a.speller = fsx.Speller{}
	}
	if rename(fromDir, fromName, dir, name) != nil {
		return nil
	}
	t.arrived = true
	source.leavesFor = nil
	source.hasLeft = true
	if t.Want.Linked {
		a.linked[t.Want.Inode] = t.Action
	}
	a.cursor.Close()
	return nil
}

func (a *applier) makeFolder(t *task) error {
	if t.arrived {
		return nil
	}
	dir, name, err := a.cursor.At(t.Path)
	if err != nil {
		return err
	}
	if stat, err := fsx.StatAt(dir, name); err == nil && stat.Mode.IsDir() {
		return nil
	}
	if !fsx.CanChange(dir, ".") {
		return fs.ErrPermission
	}
	a.note(store.Made, t, store.Version{}, "")
	if err := unix.Mkdirat(dir, name, ownersRights); err != nil {
		return err
	}
	t.arrived = true
	return fsx.Chmod(dir, name, t.Want.Mode.Perm()|ownersRights)
}

func (t *task) isOnlyMode() bool {
	isInMove := t.From != "" || t.leavesFor != nil || t.hasLeft
	return !isInMove && t.hasContent()
}

// goesWhole reports whether what is at a task's path has to be moved into the store.
func (a *applier) goesWhole(t *task) bool {
	isWanted := a.wanted[t.Now.Inode] || (t.leavesFor != nil && !t.leavesFor.Want.IsKept())
	isWantedFile := t.Now.Mode.IsFile() && isWanted
	return t.Now.Whole || (isWantedFile && !t.isOnlyMode())
}

// keep copies a file that is about to be displaced.
func (a *applier) keep(t *task) error {
	e, err := a.entry(t.Path)
	if t.arrived || err != nil || e.Stat.Mode.IsDir() || a.goesWhole(t) {
		return nil
	}
	if t.isOnlyMode() {
		a.note(store.Kept, t, store.VersionOf(e), "")
		return nil
	}
	fate := store.Removed
	if t.inPlace = a.writesInPlace(t, e); t.inPlace { // once and for all: to keep it may give it another name
		fate = store.Emptied
	}
	return a.recorder.Keep(e, fate, t.Flags&store.Routine)
}

// writesInPlace reports whether a file has to stay the one that it is: it has other
// names or others' rights, or its name cannot be given to another.
func (a *applier) writesInPlace(t *task, e fsx.Entry) bool {
	if !e.Stat.Mode.IsFile() || !t.Want.Mode.IsFile() || t.leavesFor != nil {
		return false
	}
	parent, _ := fsx.StatAt(e.Dir, "")
	isFixed := parent.Volume.Mount != e.Stat.Volume.Mount || (parent.Owner != os.Geteuid() && !fsx.CanChange(e.Dir, "."))
	isShared := !store.VersionOf(e).IsOtherInode(t.Want) && (e.Stat.Links > 1 || hasOthersRights(e, t.Want.Mode))
	return isFixed || t.inPlace || isShared
}

// hasOthersRights reports whether a new file might not get the owner and group of one that this user
// can write to and give a mode.
func hasOthersRights(e fsx.Entry, mode fsx.Mode) bool {
	isOwn := e.Stat.Owner == os.Geteuid()
	switch {
	case os.Geteuid() == 0, isOwn && e.Stat.Group == os.Getegid(), !isOwn && e.Stat.Mode != mode:
		return false
	}
	file, err := fsx.OpenFile(e.Dir, e.Name, unix.O_WRONLY) // which also fails for a program that is running
	return err == nil && file.Close() == nil
}

// clear takes away what is at a path, unless the new version can take its place in one step.
func (a *applier) clear(t *task) error {
	e, err := a.entry(t.Path)
	if t.arrived || err != nil {
		return nil
	}
	isDir := e.Stat.Mode.IsDir()
	isReplaceable := t.Want.Exists() && !t.Want.Whole && isDir == t.Want.Mode.IsDir()
	if isReplaceable && !a.goesWhole(t) {
		return nil
	}
	if isDir && !t.Now.Mode.IsDir() {
		return ErrChanged
	}
	if _, _, err := a.enter(t.Path); err != nil {
		return err
	}
	defer a.count()
	if !isDir && !a.goesWhole(t) {
		return fsx.Remove(e)
	}
	if isDir && !t.Now.Whole {
		if err := a.recorder.Keep(e, store.Removed, t.Flags&store.Routine); err != nil || fsx.Remove(e) == nil {
			return err
		}
		if !a.store.HoldsNoWork(e) { // something in it has stayed
			return ErrChanged
		}
	}
	return a.takeWhole(t, e)
}

func (a *applier) takeWhole(t *task, e fsx.Entry) error {
	if e.Stat.Mode.IsDir() && !fsx.CanChange(e.Dir, e.Name) { // to move a folder is to change its entry ".."
		a.open(t.Path, e.Stat)
	}
	weight := a.store.Weigh(e)
	weight.Routine = t.Flags.Has(store.Routine)
	taken, err := a.recorder.Take(e, weight, 0)
	if errors.Is(err, store.ErrImmovable) && t.leavesFor == nil && !a.wanted[t.Now.Inode] {
		err = a.recorder.TakeOneByOne(e, 0)
	}
	a.cursor.Close()
	switch {
	case err != nil:
	case t.leavesFor != nil:
		t.leavesFor.inStore = taken.Version
	default:
		a.taken[t.Now.Inode] = append(a.taken[t.Now.Inode], t.Now.WithContentOf(taken.Version))
	}
	return err
}

// findTaken gives a task the content that it wants, if an earlier one has moved that into the store.
func (a *applier) findTaken(t *task) {
	taken := a.taken[t.Want.Inode]
	if i := slices.IndexFunc(taken, t.Want.IsUntouched); i >= 0 && !t.inStore.Exists() {
		t.inStore = taken[i]
	}
	if t.inStore.Exists() && !t.Want.IsKept() {
		t.Want = t.Want.WithContentOf(t.inStore)
	}
}

func (a *applier) count() {
	if a.progress != nil {
		a.progress(1)
	}
}

// closeFolder gives a folder its own mode, once the work in it is done.
func (a *applier) closeFolder(t *task) error {
	if !t.Want.IsFolder() {
		return nil
	}
	dir, name, err := a.cursor.At(t.Path)
	if err != nil {
		return err
	}
	delete(a.opened, t.Path)
	like := t.Want.Stat()
	if t.arrived { // it has been made anew. Its files must not inherit an ACL, so that comes last
		fsx.SetFolderAttributes(dir, name, t.Want.Attributes)
	} else {
		like.Modified = 0
	}
	return fsx.SetMetadata(dir, name, like)
}

// checkOwner fails a task that had nothing to do but give something back to its owner, and could not.
func checkOwner(t *task) error {
	if !t.Want.Exists() || t.Now.Owner == t.Want.Owner || !t.Now.SameInode(t.Want) || !t.Now.Same(t.Want) {
		return nil
	}
	if stat, err := fsx.Lstat(t.Path); err == nil && stat.Owner != t.Want.Owner {
		return errOwner
	}
	return nil
}

func (a *applier) closeOthers() {
	for path, was := range a.opened {
		if now, err := fsx.Lstat(path); err == nil && now.Mode.IsDir() && now.Same(was) {
			_ = fsx.Chmod(fsx.Cwd, path, was.Mode.Perm())
		}
	}
}
