package keep

import (
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// draftPrefix begins the name of a copy that is on its way back to another disk.
const draftPrefix = ".safesh-restoring-"

// A restorer takes the steps for one locked line. It reaches every file through
// folders that are no links, and replaces nothing that it has not kept.
type restorer struct {
	*undoing
	line   *Line
	marks  map[*part][]byte
	failed map[*step]error
	// from and to hold the folders that the last step used.
	from, to fsx.Cursor
	// shelves holds the folders of slots, which are not in the order of their paths.
	shelves fsx.OpenFolders
	// made holds the folders that this undo has made.
	made fsx.PathSet
	// taken holds the operations that have been taken back, and need a mark if their line stays.
	taken []*Op
	// placed holds the outermost paths that this undo has filled, and moved those
	// that it has moved something to.
	placed, moved fsx.PathSet
	// unplaced holds the folders that could not be put back.
	unplaced fsx.PathSet
	// stager adds to the line itself, where moved files wait on their way back.
	stager *Recorder
	// copies holds where each file has come back to as a copy, for its other names.
	copies map[version]string
	// folders get their modes and dates last, the deepest first.
	folders []fsx.Entry
}

func (r *restorer) run(steps []*step) {
	r.marks, r.failed, r.copies = map[*part][]byte{}, map[*step]error{}, map[version]string{}
	r.placed, r.moved, r.unplaced = fsx.PathSet{}, fsx.PathSet{}, fsx.PathSet{}
	r.made = fsx.PathSet{}
	r.noteDoomed(steps)
	defer r.shelves.Close()
	defer r.from.Close()
	defer r.to.Close()
	each := func(steps []*step, chosen func(*step) bool, take func(*step) error) {
		for _, st := range steps {
			if chosen(st) && r.failed[st] == nil && !st.needless {
				if err := take(st); err != nil {
					r.failed[st], r.unplaced[st.Path] = err, st.IsDir
				}
				r.advance()
			}
		}
	}
	each(steps, func(st *step) bool { return len(st.strays) > 0 }, func(st *step) error { return r.clearStrays(st, st.strays) })
	carried := r.pickUp(steps)
	each(steps, func(st *step) bool { return st.inPlace }, func(st *step) error { return r.rewrite(st, st.spot) })
	leaving := slices.DeleteFunc(slices.Clone(steps), func(st *step) bool { return st.kind != moveBack && st.kind != takeAway })
	slices.SortFunc(leaving, func(a, b *step) int { return fsx.ComparePaths(b.source, a.source) })
	findFoldersAbove(leaving, steps)
	each(leaving, func(*step) bool { return true }, r.detach)
	r.to.Close()
	r.announce(steps)
	each(steps, func(st *step) bool { return !st.inPlace && st.kind != takeAway }, r.attach)
	r.putDown(carried)
	for _, st := range steps {
		if r.failed[st] == nil {
			r.trimStashLog(st)
			r.clearGitState(st)
		}
	}
	for _, st := range slices.Backward(steps) {
		r.wrapUp(st)
	}
	slices.SortStableFunc(r.folders, func(a, b fsx.Entry) int { return fsx.ComparePaths(b.Path, a.Path) })
	for _, folder := range r.folders {
		if dir, name, err := r.to.At(folder.Path); err == nil {
			_ = fsx.SetMetadata(dir, name, folder.Stat) // another user's folder keeps its own
		}
	}
	if r.stager != nil {
		for _, w := range r.stager.writers {
			w.added.ops++ // the undo that holds the line sees to it
		}
		r.stager.Close()
	}
}

func (r *restorer) noteDoomed(steps []*step) {
	for _, st := range steps {
		if st.occupied && !st.merges && !st.needless {
			r.doomed[st.Path] = true
		}
		if st.kind == moveBack && !st.stored {
			r.doomed[st.source] = true
		}
	}
}

// findFoldersAbove gives each leaving step the nearest folder that no step touches.
func findFoldersAbove(leaving, steps []*step) {
	if len(leaving) == 0 {
		return
	}
	busy := fsx.PathSet{}
	for _, st := range steps {
		busy[st.Path], busy[st.source] = true, true
	}
	for _, st := range leaving {
		for dir := range fsx.Upwards(st.source) {
			if busy[dir] {
				st.above = fsx.Parent(dir)
			}
		}
	}
}

// announce writes down what is about to leave the store. After a kill, the next undo
// can then tell what is back already from what never went.
func (r *restorer) announce(steps []*step) {
	now := fsx.Uptime()
	for _, st := range steps {
		if r.failed[st] == nil && !st.needless && st.leavesSlot() {
			r.marks[st.op.part] = (&Op{kind: markGoing, id: st.op.id, order: now}).appendTo(r.marks[st.op.part])
		}
	}
	for p, rows := range r.marks {
		if p.append(rows) == nil { // undo must work on a full disk too
			delete(r.marks, p)
		}
	}
}

func (st *step) leavesSlot() bool { return st.kind == moveBack || st.Kept() && st.isWhole() }

func (r *restorer) advance() {
	if r.done++; r.options.Progress != nil && r.done%256 == 0 {
		r.options.Progress(r.done)
	}
}

// parts returns the line's, with any that staging has added.
func (r *restorer) parts() []*part {
	parts := r.line.parts
	if r.stager == nil {
		return parts
	}
	for _, p := range r.store.partsOf(r.store.areas(everywhere), r.line.Key) {
		if !slices.ContainsFunc(parts, func(known *part) bool { return known.path == p.path }) {
			parts = append(parts[:len(parts):len(parts)], p)
		}
	}
	return parts
}

func (r *restorer) mark(op *Op, kind rowKind) {
	r.marks[op.part] = op.appendMark(r.marks[op.part], kind)
}

func (r *restorer) markTaken() {
	for _, op := range r.taken {
		r.mark(op, markBack)
	}
}

func (r *restorer) entryAt(cursor *fsx.Cursor, path string) (fsx.Entry, error) {
	dir, name, err := cursor.At(path)
	if err != nil {
		return fsx.Entry{}, err
	}
	stat, err := fsx.StatAt(dir, name)
	return fsx.Entry{Dir: dir, Name: name, Path: path, Stat: stat}, err
}

// keepAside moves an entry into the undo's own line.
func (r *restorer) keepAside(e fsx.Entry, st *step) error {
	recorder := r.record(r.line)
	r.doomed[e.Path] = true
	if r.store.holdsArea(e) {
		return errors.New("it holds safesh's own store")
	}
	var flags Flags
	if recorder.head.Kind == Redoing && e.Stat.Mode.IsDir() {
		flags = Recursive | Announced
	}
	weight := recorder.Weigh(e)
	weight.Routine = weight.Routine || st.ByGit
	_, err := recorder.Take(e, weight, flags)
	if errors.Is(err, ErrImmovable) {
		err = recorder.TakeOneByOne(e, flags)
	}
	return err
}

// removeIfEmpty reports whether an entry was an empty folder, which needs no slot.
func (r *restorer) removeIfEmpty(e fsx.Entry) bool {
	if names, err := fsx.List(e.Dir, e.Name); err != nil || len(names) > 0 {
		return false
	}
	op := r.record(r.line).Link(e, Routine)
	err := fsx.Remove(e)
	if err != nil {
		r.recorder.Void(op)
	}
	return err == nil
}

func (s *Store) holdsArea(e fsx.Entry) bool {
	return e.Stat.Mode.IsDir() && slices.ContainsFunc(s.Areas(), func(root string) bool { return fsx.Within(root, e.Path) })
}

// detach takes away what the line put somewhere. A moved file waits in the store,
// since its old place may be inside its new one, or be taken by another that moved.
func (r *restorer) detach(st *step) error {
	r.from.Close()
	e, err := r.entryAt(&r.from, st.source)
	if err != nil {
		return err
	}
	if st.kind == takeAway {
		if err = r.keepAside(e, st); err == nil {
			r.mark(st.op, markBack)
		}
		return err
	}
	if st.op.staged != nil && st.source == st.op.staged.slotPath() {
		return nil
	}
	if r.stager == nil {
		r.stager = r.store.recorderFor(r.line.Header)
		r.stager.complete, r.stager.Doomed = true, r.doomed
	}
	var w *writer
	if st.stored {
		w, err = r.stager.writerIn(st.file.in.area)
	} else {
		w, err = r.stager.nearWriter(e)
	}
	if err != nil {
		return err
	}
	mark := &Op{kind: markStaged, id: st.op.id, order: fsx.Uptime(), path: st.Path}
	mark.slot = r.stager.newOp(markStaged, e, 0).id + slotSuffix
	if err := w.write(mark, ""); err != nil {
		return err
	}
	var noted *Op
	if !st.stored {
		noted = r.record(r.line).Move(e, transit(st), 0)
	}
	if err := fsx.RenameNew(e.Dir, e.Name, w.dir, mark.slot); err != nil {
		if noted != nil {
			r.recorder.Void(noted)
		}
		return err
	}
	st.op.staged = mark
	return nil
}

// transit is the name of a moved file between its two moves, in the undo's record.
// It is in a folder that the undo does not move.
func transit(st *step) string { return fsx.Join(st.above, draftPrefix+st.op.id) }

// attach puts one thing in its place.
func (r *restorer) attach(st *step) error {
	if dir, found := r.unplaced.Covering(st.Path); found && dir != st.Path {
		return errors.New("its folder could not be put back")
	}
	if err := r.makeParents(st); err != nil {
		return err
	}
	if err := r.clearStrays(st, st.lateStrays); err != nil {
		return err
	}
	if st.kind == rewrite {
		return r.rewrite(st, st.Path)
	}
	if st.kind == bringBack && st.isWhole() && !st.IsDir && r.made[fsx.Parent(st.Path)] {
		if err := r.bring(st, st.Path); !errors.Is(err, fs.ErrExist) { // a new folder is empty, as a rule
			return err
		}
	}
	occupant, err := r.entryAt(&r.to, st.Path)
	switch {
	case st.merges && err == nil && occupant.Stat.Mode.IsDir():
		r.adopt(st, occupant)
		return nil
	case err == nil && st.spot != "" && !st.occupied:
		return fs.ErrExist // it has appeared this moment
	case err == nil && st.IsDir && r.removeIfEmpty(occupant):
	case err == nil:
		if err := r.keepAside(occupant, st); err != nil {
			return err
		}
		if !r.hasPlaced(st.Path) {
			r.Displaced = append(r.Displaced, st.Path)
		}
	case !errors.Is(err, unix.ENOENT):
		return err
	}
	if st.kind == remake {
		return r.makeFolder(st.Path, r.folderStat(st.Path, st))
	}
	st.Weigh()
	return r.bring(st, st.Path)
}

// notePlace records that the undo fills a path, for redo. Undo goes on without that:
// it must work on a full disk.
func (r *restorer) notePlace(e fsx.Entry) *Op {
	if r.hasPlaced(e.Path) {
		return nil
	}
	op := r.record(r.line).Place(e, 0)
	r.placed[e.Path], r.NoRedo = true, r.NoRedo || op.part == nil
	return op
}

// hasPlaced reports whether a path will go with something that redo takes away.
func (r *restorer) hasPlaced(path string) bool {
	placed, found := r.placed.Covering(path)
	moved, _ := r.moved.Covering(path)
	return found && len(placed) >= len(moved)
}

func (r *restorer) unnote(op *Op) {
	if op != nil {
		r.recorder.Void(op)
		delete(r.placed, op.path)
	}
}

// wrapUp marks a step that was taken, and returns a moved file that found no place.
func (r *restorer) wrapUp(st *step) {
	err := r.failed[st]
	if err != nil && st.leavesSlot() {
		_ = st.op.part.append(st.op.appendMark(nil, markHeld)) // if announce had room, so has this
	}
	switch {
	case err != nil && st.kind == moveBack && st.op.staged != nil:
		slot := st.op.staged.slotPath()
		if dir, name, err := r.to.At(st.source); err != nil || fsx.RenameNew(fsx.Cwd, slot, dir, name) != nil {
			kept := *st.Change
			kept.source, kept.stored = slot, true
			st.Change = &kept
		} else if !st.stored {
			r.record(r.line).Move(fsx.Entry{Dir: fsx.Cwd, Path: transit(st), Stat: st.op.stat}, st.source, 0)
		}
	case err != nil, st.kind == takeAway && !st.needless:
	case st.kind == moveBack:
		for _, op := range st.moves {
			r.mark(op, markBack)
		}
	case st.merges && st.kind == bringBack:
		if unix.Rmdir(st.source) == nil && st.isWhole() {
			r.mark(st.op, markBack)
		}
	case st.needless && st.Kept() && discardSlot(st.op.part, st.source) != nil:
	case st.isWhole():
		r.taken = append(r.taken, st.op)
	default:
		r.marks[st.op.part] = st.appendLess(r.marks[st.op.part])
	}
}
