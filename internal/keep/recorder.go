package keep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/places"
	"safesh/internal/session"
)

// maxRemembered bounds each of a recorder's tables.
const maxRemembered = 20_000

// Why a file is not kept, besides the policy and what the system says.
var (
	// ErrImmovable is for a folder that has to be kept file by file.
	ErrImmovable = errors.New("its file system cannot move it in one step")
	// ErrNotAll says that such a folder was left as it is.
	ErrNotAll     = errors.New("not all of it can be kept")
	errAboveCopy  = errors.New("it would have to be copied, and is larger than copy_max")
	errCopiedMuch = errors.New("it would have to be copied, and this line has had 256 MiB copied")
)

// A Recorder keeps what one process sees a line take. It makes nothing on disk
// before its first operation. Set its fields before that, and Close it at the end.
//
// Take moves something away itself. Link, Copy and Move only prepare for what
// another process is about to do; if that does not happen, the operation is to be
// given to Void. Finish and undo notice it too, if the file is still in its place.
type Recorder struct {
	// Promised is set after a review. Such a deletion is kept even on a tight disk,
	// and whatever has to be copied for it.
	Promised bool
	// Brief is set if the recorder is soon closed. Undo and purge then wait for it,
	// and it may erase routine files to make room.
	Brief bool
	// Doomed holds what the line is about to remove. No area is made in there.
	Doomed fsx.PathSet
	// Unrecorded holds the first few misses that could not even be written down.
	Unrecorded []Miss

	store    *Store
	head     Header
	complete bool
	// unlimited is set for undo, which must keep all that it displaces.
	unlimited bool
	alias     string
	token     string
	count     uint64
	class     classifier

	writers map[string]*writer
	refused map[string]error // areas that could not be opened
	folders map[string]*folder
	// earlier is what the line held, and all lines' work, before this recorder.
	earlier *earlier

	homeChecked, homeWritable bool
	homeVolume                fsx.Volume
}

type earlier struct {
	line            load
	allWork, copied int64
}

// A folder is what a recorder knows of one whose entries go.
type folder struct {
	placement
	volume fsx.Volume
}

// KeyAt returns the key under which a line's operations are recorded at a time.
func KeyAt(line places.Line, now time.Time) Key {
	if line.Began.IsZero() {
		return Key{ID: line.ID}
	}
	return Key{line.Began.Add(max(now.Sub(line.Began), 0).Truncate(span)).UnixNano(), line.ID}
}

// Record returns a recorder for the store's line.
func (s *Store) Record(kind Kind) *Recorder {
	head := Header{Key: KeyAt(s.Line, time.Now()), Kind: kind, Command: s.Command, owner: s.Owner}
	if head.Time = time.Unix(0, head.Began); s.Began.IsZero() {
		head.Time = time.Now()
	}
	return s.recorderFor(head)
}

func (s *Store) recorderFor(head Header) *Recorder {
	return &Recorder{
		store: s, head: head, token: base36(rand.Uint64() >> 24), class: classifier{line: &s.Line},
		writers: map[string]*writer{}, refused: map[string]error{}, folders: map[string]*folder{},
	}
}

// Key returns the line's.
func (r *Recorder) Key() Key { return r.head.Key }

// Used reports whether anything has been recorded.
func (r *Recorder) Used() bool { return len(r.writers)+len(r.Unrecorded) > 0 }

// Alias makes a request's ID serve for the line too.
func (r *Recorder) Alias(request string) {
	if places.IsID(request) && request != r.head.ID {
		r.alias = request
	}
}

func (r *Recorder) header() *Header {
	if s, h := r.store, &r.head; !r.complete {
		h.Session, h.Dir, h.Project, h.projectID = s.Session, s.Dir, s.Project, s.projectID()
		h.keep, h.boot, r.complete = s.Settings.Keep, bootDigest(), true
		if owner, ok := session.Find(h.owner); h.owner != 0 && ok {
			h.ownerMark = owner.Started
		}
	}
	return &r.head
}

func bootDigest() string {
	if id := fsx.BootID(); id != "" {
		return places.Digest(id)
	}
	return ""
}

func (r *Recorder) writerIn(a area) (*writer, error) {
	if w := r.writers[a.root]; w != nil {
		if r.Brief || w.alive() {
			return w, nil
		}
		w.closeFiles()
		delete(r.writers, a.root)
	}
	if err := r.refused[a.root]; err != nil {
		return nil, err
	}
	w, err := r.openWriter(a)
	if err != nil {
		if !fsx.IsFull(err) {
			r.refused[a.root] = err
		}
		return nil, err
	}
	r.writers[a.root] = w
	if w.added.alias = r.alias; r.alias != "" {
		_ = w.write(&Op{kind: noteAlias, id: r.alias}, "") // the line's own ID serves without it
	}
	return w, nil
}

func (r *Recorder) folderOf(e fsx.Entry) *folder {
	dir := fsx.Parent(e.Path)
	f := r.folders[dir]
	if f == nil {
		stat, err := fsx.Lstat(dir)
		if err != nil && e.Dir != fsx.Cwd && !strings.Contains(e.Name, "/") {
			stat, _ = fsx.StatAt(e.Dir, "") // its path is too long
		}
		if len(r.folders) > maxRemembered {
			clear(r.folders)
		}
		f = &folder{r.place(dir, stat.Volume), stat.Volume}
		r.folders[dir] = f
	}
	return f
}

// nearWriter returns the writer on an entry's own volume.
func (r *Recorder) nearWriter(e fsx.Entry) (*writer, error) {
	for {
		near := r.folderOf(e).near
		if near == nil {
			return nil, errNoArea
		}
		w, err := r.writerIn(near.area)
		if r.refused[near.root] == nil && (err == nil || fsx.IsFull(err)) {
			return w, err
		}
		clear(r.folders) // for the next best place
	}
}

// usualWriter returns the writer for what needs no slot on the entry's volume.
func (r *Recorder) usualWriter(e fsx.Entry) (*writer, error) {
	if !r.folderOf(e).prefersCopy() {
		if w, err := r.nearWriter(e); !errors.Is(err, errNoArea) || !r.folderOf(e).mayCopy {
			return w, err
		}
	}
	return r.writerIn(r.store.homeArea())
}

// anyWriter returns a writer for a row that has no slot, and belongs to no volume.
func (r *Recorder) anyWriter(e fsx.Entry) (w *writer, err error) {
	s := r.store
	if s.realState != "" && r.homeIsWritable() {
		if w, err = r.writerIn(s.homeArea()); err == nil {
			return w, nil
		}
	}
	if w, err = r.writerIn(s.tempArea(s.Temps()[len(s.Temps())-1])); err == nil || e.Path == "" {
		return w, err
	}
	return r.nearWriter(e)
}

func (r *Recorder) newOp(kind rowKind, e fsx.Entry, flags Flags) *Op {
	r.count++
	op := &Op{kind: kind, id: r.token + "." + base36(r.count), order: fsx.Uptime(), flags: flags, stat: e.Stat, path: e.Path}
	if !e.Stat.Mode.IsDir() {
		op.files = 1
	}
	if !e.Stat.Mode.IsFile() {
		op.stat.Size = 0
	}
	return op
}

// classify adds the class of a single entry.
func (r *Recorder) classify(e fsx.Entry, flags Flags) Flags {
	if flags.Has(ByGit) || r.class.routine(e) {
		return flags | Routine
	}
	return flags
}

// commit writes an operation down, and then has fill put its slot in place.
func (r *Recorder) commit(w *writer, op *Op, fill func(dir int, name string) error) (err error) {
	dir, name := -1, ""
	if fill != nil {
		if dir, name, err = w.newSlot(op); err != nil {
			return err
		}
	}
	if err := w.write(op, r.store.RealHome()); err != nil {
		return err
	}
	if fill != nil {
		if err := fill(dir, name); err != nil {
			_ = fsx.Write(w.record, op.appendMark(nil, markVoid)) // an empty slot says the same
			return err
		}
	}
	w.added.add(op)
	return nil
}

// Take moves a file or a tree into the store, in one step, or returns why not and
// changes nothing.
func (r *Recorder) Take(e fsx.Entry, weight Weight, flags Flags) (*Op, error) {
	if weight.Routine {
		flags |= Routine
	}
	op, err := r.take(e, weight, flags)
	if errors.Is(err, unix.EXDEV) {
		err = ErrImmovable
	} else if fsx.IsFull(err) && !r.Promised {
		err = ErrNearlyFull
	}
	if err != nil {
		return nil, &fs.PathError{Op: "keep", Path: e.Path, Err: err}
	}
	return op, nil
}

func (r *Recorder) take(e fsx.Entry, weight Weight, flags Flags) (*Op, error) {
	if e.Stat.Mode.IsDir() {
		r.MakeWay(e.Path)
	}
	w, err := r.nearWriter(e)
	if fsx.IsFull(err) && r.makeRoomForRecord(e, weight) {
		w, err = r.nearWriter(e)
	}
	if errors.Is(err, errNoArea) && r.folderOf(e).mayCopy {
		err = ErrImmovable
	}
	if err != nil {
		return nil, err
	}
	// What is about to move on to the state folder does not stay on this disk.
	passing := r.folderOf(e).prefersCopy() && r.mayCopyMore(weight.Disk+w.unflushed().total())
	if err := r.admit(w, loadOf(weight.Disk, flags.Has(Routine)), 0, passing); err != nil {
		return nil, err
	}
	w.passing = passing
	op := r.newOp(opRemove, e, flags)
	op.files, op.stat.Size, op.stat.Disk = weight.Files, weight.Size, weight.Disk
	return op, r.commit(w, op, func(dir int, name string) error {
		return fsx.Retry(func() error { return unix.Renameat(e.Dir, e.Name, dir, name) })
	})
}

// Link keeps a file, or notes an empty folder, that is about to be removed or
// replaced. What cannot be kept is recorded as missed.
func (r *Recorder) Link(e fsx.Entry, flags Flags) *Op {
	flags = r.classify(e, flags)
	if e.Stat.Mode.IsDir() {
		return r.note(r.newOp(opRemove, e, flags), e)
	}
	f := r.folderOf(e)
	var op *Op
	err := errNoArea
	if f.prefersCopy() {
		if op, err = r.copyTo(r.store.homeArea(), opRemove, e, flags); err == nil {
			return op
		}
	}
	if w, nearErr := r.nearWriter(e); nearErr == nil {
		op, err = r.link(w, e, flags)
	} else if !errors.Is(nearErr, errNoArea) {
		err = nearErr
	} else if f = r.folderOf(e); f.mayCopy && errors.Is(err, errNoArea) {
		op, err = r.copyTo(r.store.homeArea(), opRemove, e, flags)
	}
	if err != nil {
		return r.miss(opRemove, e, flags, err)
	}
	return op
}

func (r *Recorder) link(w *writer, e fsx.Entry, flags Flags) (*Op, error) {
	// Linking a file of an overlay's lower layer copies it.
	if e.Stat.Disk > r.store.Settings.CopyMax && !r.Promised && fsx.IsInLowerLayer(e) {
		return nil, errAboveCopy
	}
	if err := r.admit(w, loadOf(e.Stat.Disk, flags.Has(Routine)), 0, false); err != nil {
		return nil, err
	}
	op := r.newOp(opRemove, e, flags)
	err := r.commit(w, op, func(dir int, name string) error { return unix.Linkat(e.Dir, e.Name, dir, name, 0) })
	if err != nil && !fsx.IsFull(err) && !fsx.IsMissing(err) { // another user's file, or no hard links here
		return r.copyTo(w.area, opRemove, e, flags)
	}
	return op, err
}

// Copy keeps the content of a regular file that is about to be written in place.
// What cannot be kept is recorded as missed.
func (r *Recorder) Copy(e fsx.Entry, flags Flags) *Op {
	flags = r.classify(e, flags)
	var op *Op
	err := errNoArea
	if r.folderOf(e).prefersCopy() {
		if op, err = r.copyTo(r.store.homeArea(), opWrite, e, flags); err == nil {
			return op
		}
	}
	if !errors.Is(err, errAboveCopy) {
		if w, nearErr := r.nearWriter(e); nearErr == nil {
			op, err = r.copyTo(w.area, opWrite, e, flags)
		} else if !errors.Is(nearErr, errNoArea) {
			err = nearErr
		}
	}
	if err != nil {
		return r.miss(opWrite, e, flags, err)
	}
	return op
}

func (r *Recorder) copyTo(a area, kind rowKind, e fsx.Entry, flags Flags) (*Op, error) {
	afar := a.site == InStateFolder && r.folderOf(e).volume != r.homeVolume
	limited := !r.Promised && !r.unlimited
	tooLarge := limited && e.Stat.Disk > r.store.Settings.CopyMax
	switch {
	case tooLarge && afar:
		return nil, errAboveCopy
	case afar && !r.mayCopyMore(e.Stat.Disk) && (limited || r.folderOf(e).near != nil):
		return nil, errCopiedMuch
	}
	w, err := r.writerIn(a)
	if err != nil {
		return nil, err
	}
	taken := e.Stat.Disk
	if tooLarge {
		taken = 0
	}
	if err := r.admit(w, loadOf(e.Stat.Disk, flags.Has(Routine)), taken, false); err != nil {
		return nil, err
	}
	if afar {
		flags |= afield
	}
	op := r.newOp(kind, e, flags|copied)
	return op, r.commit(w, op, func(dir int, name string) error {
		// A slot is whole or missing, so the copy gets its name last.
		draft := name + ".new"
		var err error
		if !tooLarge {
			err = fsx.Copy(e, dir, draft)
		} else if fsx.Clone(e, dir, draft) != nil {
			err = errAboveCopy
		}
		if err == nil {
			return unix.Renameat(dir, draft, dir, name)
		}
		_ = unix.Unlinkat(dir, draft, 0)
		return err
	})
}

// LinkTree is Link for all that is in a tree, in the order in which rm removes it.
func (r *Recorder) LinkTree(top fsx.Entry, flags Flags) (ops []*Op) {
	r.MakeWay(top.Path)
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if e.Stat.Mode != 0 && e.Stat.Volume.Mount == top.Stat.Volume.Mount {
			ops = append(ops, r.Link(e, flags))
		}
		return true
	}})
	return ops
}

// TakeOneByOne is Take for a tree that cannot be moved in one step. It removes only
// what it has kept, and nothing unless it could keep all.
func (r *Recorder) TakeOneByOne(top fsx.Entry, flags Flags) (err error) {
	ops := r.LinkTree(top, flags)
	var cursor fsx.Cursor
	defer cursor.Close()
	if i := slices.IndexFunc(ops, func(op *Op) bool { return op.reason != "" }); i >= 0 {
		err = &fs.PathError{Op: "keep", Path: ops[i].path, Err: fmt.Errorf("%w: %s", ErrNotAll, ops[i].reason)}
	}
	for _, op := range ops {
		if err == nil {
			err = removeKept(&cursor, op)
		}
		if err != nil {
			r.Void(op)
		}
	}
	return err
}

func removeKept(cursor *fsx.Cursor, op *Op) error {
	dir, name, err := cursor.At(op.path)
	if err == nil {
		err = fsx.Remove(fsx.Entry{Dir: dir, Name: name, Stat: op.stat})
	}
	if err != nil && !fsx.IsMissing(err) {
		return &fs.PathError{Op: "remove", Path: op.path, Err: err}
	}
	return nil
}

// Move notes that an entry is about to be renamed.
func (r *Recorder) Move(e fsx.Entry, to string, flags Flags) *Op {
	op := r.newOp(opMove, e, flags)
	if target := (fsx.Entry{Path: to, Stat: e.Stat}); flags.Has(ByGit|Fresh) || r.class.routine(e) && r.class.routine(target) {
		op.flags |= Routine
	}
	op.to, op.files = to, 0
	r.note(op, e)
	if e.Stat.Mode.IsDir() {
		clear(r.folders)
		clear(r.class.folders)
	}
	return op
}

// Place notes that an entry is about to appear, and has to go if the line is undone.
func (r *Recorder) Place(e fsx.Entry, flags Flags) *Op {
	op := r.newOp(opPlace, e, flags|Routine)
	op.files = 0
	return r.note(op, e)
}

// note records an operation that has no slot.
func (r *Recorder) note(op *Op, e fsx.Entry) *Op {
	find := r.usualWriter
	if r.head.Kind == Undoing {
		find = r.anyWriter // so that no area stays in the project for its sake
	}
	w, err := find(e)
	if err == nil {
		err = r.commit(w, op, nil)
	}
	if err != nil {
		op.part = nil
	}
	return op
}

// Miss records that something is about to go for good. e has no Path if not even
// that is known.
func (r *Recorder) Miss(e fsx.Entry, weight Weight, flags Flags, cause error) *Op {
	if weight.Routine {
		flags |= Routine
	}
	op := r.newOp(opRemove, e, flags)
	op.files, op.stat.Size, op.stat.Disk = weight.Files, weight.Size, weight.Disk
	return r.recordMiss(op, e, cause)
}

func (r *Recorder) miss(kind rowKind, e fsx.Entry, flags Flags, cause error) *Op {
	return r.recordMiss(r.newOp(kind, e, flags), e, cause)
}

func (r *Recorder) recordMiss(op *Op, e fsx.Entry, cause error) *Op {
	if failure, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failure.Err
	}
	if fsx.IsMissing(cause) && e.Path != "" && !fsx.Exists(e.Path) {
		return op // another process was quicker
	}
	if op.reason = cause.Error(); errors.Is(cause, ErrTurnedOff) {
		return op
	}
	w, err := r.anyWriter(e)
	if err == nil {
		err = r.commit(w, op, nil)
	}
	if err != nil {
		op.part = nil
		if len(r.Unrecorded) < 100 && !op.flags.Has(Routine) {
			r.Unrecorded = append(r.Unrecorded, Miss{e.Path, op.reason})
		}
	}
	return op
}

// Void takes back an operation that did not happen.
func (r *Recorder) Void(op *Op) {
	if op.part == nil {
		if i := len(r.Unrecorded) - 1; i >= 0 && r.Unrecorded[i].Path == op.path {
			r.Unrecorded = r.Unrecorded[:i]
		}
		return
	}
	w := r.writers[op.part.area.root]
	if w == nil || w.part != op.part {
		return
	}
	if op.slot != "" {
		_ = unix.Unlinkat(w.dir, op.slot, 0)
		if op.flags.Has(Routine) {
			w.added.routine -= op.stat.Disk
		} else {
			w.added.work -= op.stat.Disk
		}
	}
	_ = fsx.Write(w.record, op.appendMark(nil, markVoid)) // without it, undo looks for itself
	w.added.ops--
}

// Confirm takes back those of some removals whose files are still in place, and
// reports whether any other was kept.
func (r *Recorder) Confirm(ops []*Op) (kept bool) {
	var cursor fsx.Cursor
	defer cursor.Close()
	for _, op := range ops {
		if now, err := cursor.Stat(op.path); err == nil && now.Inode == op.stat.Inode || errors.Is(err, unix.EACCES) {
			r.Void(op)
		} else {
			kept = kept || op.reason == ""
		}
	}
	return kept
}

// HasTaken reports whether the line has kept something at a path before.
func (r *Recorder) HasTaken(path string) (taken bool) {
	field := append(appendTexts(nil, path), '\t')
	for _, p := range r.store.partsOf(r.store.areas(nearby), r.Key()) {
		_ = p.eachRow(func(row []byte) bool {
			if rowKind(row[0]) == opRemove && bytes.Contains(row, field) {
				op, ok := parseOp(row)
				taken = ok && op.slot != "" && fsx.Exists(p.path+"/"+op.slot)
			}
			return !taken
		})
		if taken {
			break
		}
	}
	return taken
}

// PutBack returns what Take has moved to its place.
func (r *Recorder) PutBack(op *Op) error {
	if err := fsx.RenameNew(fsx.Cwd, op.slotPath(), fsx.Cwd, op.path); err != nil {
		return &fs.PathError{Op: "put back", Path: op.path, Err: err}
	}
	r.Void(op)
	return nil
}

// Entry returns the operation's file, as it was.
func (op *Op) Entry() fsx.Entry {
	return fsx.Entry{Dir: fsx.Cwd, Name: op.path, Path: op.path, Stat: op.stat}
}

// Flush lets other processes count what has been kept so far.
func (r *Recorder) Flush() {
	for _, w := range r.writers {
		if w.unflushed() != (load{}) && w.alive() {
			w.flush(false)
		}
	}
}

// Close ends the recording, and moves what it can out of the project's sight.
func (r *Recorder) Close() {
	var exposed []*part
	for _, w := range r.writers {
		alive := w.alive()
		if alive {
			w.flush(true)
		}
		w.closeFiles()
		if alive && w.added.ops == 0 {
			r.store.dropIfEmpty(w.part)
		} else if alive && w.passing {
			exposed = append(exposed, w.part)
		}
	}
	clear(r.writers)
	for _, p := range exposed {
		r.store.bringHome(p.area, p.Key)
	}
}

// MakeWay moves an area out of a git folder that is about to go with root.
func (r *Recorder) MakeWay(root string) {
	top := root
	if strings.HasSuffix(root, "/.git") {
		top = cmp.Or(strings.TrimSuffix(root, "/.git"), "/")
	}
	if a := r.store.gitArea(top); fsx.Exists(a.root) {
		if w := r.writers[a.root]; w != nil {
			w.flush(true)
			w.closeFiles()
			delete(r.writers, a.root)
		}
		r.store.evict(a, root)
	}
	r.Avoid(top)
}

// Avoid makes sure that no area is made in the git folder of top from now on.
func (r *Recorder) Avoid(top string) {
	if a := r.store.gitArea(top); r.refused[a.root] == nil && fsx.Exists(fsx.Parent(a.root)) {
		r.refused[a.root] = errNoArea
		clear(r.folders)
	}
}
