package keep

import (
	"errors"
	"math/rand/v2"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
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
	exact   bool // set if gauges will not do for that

	homeChecked, homeWritable bool
	homeVolume                fsx.Volume
}

type earlier struct {
	line            load
	allWork, copied int64
	gauged          bool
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
		h.keep, h.boot, h.epoch, r.complete = s.Settings.Keep, bootDigest(), currentEpoch(), true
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
			w.noteIndexes()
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
		release, idle := p.holdOffWriters()
		if idle { // else the copy would lack what another process of the line adds
			r.store.bringHome(p.area, p.Key)
		}
		release()
	}
}
