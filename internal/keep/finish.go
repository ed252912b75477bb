package keep

import (
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// maxNoted bounds the files that an Ending remembers.
const maxNoted = 500

// An Ending is what there is to say about a line that has ended.
type Ending struct {
	Key Key
	// Recorded is set if the store has anything of the line.
	Recorded bool
	// Loss is as the trait.
	Loss bool
	// Gone has the first of the work that was deleted or left empty, and More counts
	// the files that are not in it.
	Gone []Gone
	More int64
	// Dropped is set if git was made to drop a stash, a branch or a worktree.
	Dropped bool
	// Missed has the first of the work that was not kept, and MissedMore counts the rest.
	Missed     []Miss
	MissedMore int64
	// Tight is set if the line kept something on a disk that is now nearly full.
	Tight *TightDisk

	noted fsx.PathSet // the paths in Gone
}

func (e *Ending) addGone(gone Gone) {
	if e.noted == nil {
		e.noted = fsx.PathSet{}
	}
	e.Gone, e.noted[gone.Path] = append(e.Gone, gone), true
}

// A Gone is a file or a tree that was work.
type Gone struct {
	Path    string
	Files   int64
	Emptied bool
	slot    string
}

// A TightDisk is a nearly full disk, and the bytes that the store holds there.
type TightDisk struct {
	Mount      string
	Free, Held int64
}

// Finish marks the end of a line. It drops the copies of files that did not change
// after all and no longer can, and notes what the line left, so that undo can tell that
// from later changes. A line that goes on in the background may be finished again.
func (s *Store) Finish(key Key) Ending { return s.finish(key, false) }

// FinishEarly is Finish while a call that was recorded may not have been made yet.
func (s *Store) FinishEarly(key Key) Ending { return s.finish(key, true) }

func (s *Store) finish(key Key, early bool) Ending {
	ending, areas := Ending{Key: key}, s.areas(nearby)
	parts := s.partsOf(areas, key)
	if byHook := (Key{ID: key.ID}); byHook != key {
		parts = append(s.partsOf(areas, byHook), parts...)
	}
	for _, p := range parts {
		if p.damage == nil {
			f := s.finishing(p, &ending)
			f.busy = f.busy || early
			f.run()
		}
	}
	return ending
}

type finishing struct {
	store  *Store
	part   *part
	ending *Ending
	rows   []byte
	// began is the uptime at its start. Later operations are left for a later one.
	began int64
	// busy is set if a job may have been between recording an operation and making it.
	// A file that is still in place then proves nothing.
	busy bool
	// revised is set if the rows change the summary.
	revised bool
	// missing is a folder that is known to be gone, and with it all that was in it.
	missing string
	// leftFolder is set if the line left a folder in some name's place.
	leftFolder bool
	// movedTo holds the paths that the line moved something to.
	movedTo fsx.PathSet
	// backups holds the files that it moved aside for another of their name, by their new paths.
	backups map[string]*Op
	// survivors is nil until it is needed.
	survivors *survivors
}

func (s *Store) finishing(p *part, ending *Ending) *finishing {
	began := fsx.Uptime()
	return &finishing{store: s, part: p, ending: ending, began: began, busy: p.Kind != Undoing && p.hasWriter()}
}

func (f *finishing) run() {
	p := f.part
	var since int64
	f.movedTo = fsx.PathSet{}
	p.scanKinds(func(kind rowKind) bool { return kind == noteEnd || kind == opMove }, func(op *Op) {
		if op.kind == noteEnd {
			since = op.order
		} else {
			f.movedTo[op.to] = true
		}
	})
	var stowed stowage
	before := p.read(func(op *Op) {
		if !op.kind.isOp() || op.fate != 0 {
			return
		}
		if stowed.takesWork(op) {
			op = new(*op) // the tally has it as routine
			op.flags &^= Routine
			f.rows, f.revised = op.appendMark(f.rows, markWork), true
		}
		if op.order > since && op.order <= f.began {
			f.check(op)
		}
		if len(f.rows) > 64<<10 {
			_ = p.append(f.rows)
			f.rows = f.rows[:0]
		}
	})
	end := &Op{kind: noteEnd, order: f.began}
	end.stat.Modified = time.Now().UnixNano()
	_ = p.append(end.appendTo(f.rows)) // without it, undo takes all that it meets for a conflict
	after := before
	if after.last, after.uptime = end.stat.Modified, f.began; f.revised {
		after = p.summarise()
	}
	if after.ops == 0 {
		f.store.dropIfEmpty(p)
		return
	}
	f.store.retally(p, before, &after)
	f.ending.Recorded, f.ending.Loss = true, f.ending.Loss || after.traits.Has(Loss)
	if space, err := fsx.SpaceAt(p.path); err == nil && shortfall(space) > 0 && after.work+after.routine > 0 {
		t, _ := tallyOf(p.area)
		f.ending.Tight = &TightDisk{f.store.mountOf(p.path).Point, space.Free, t.work + t.routine}
	}
	// Files are stamped by a coarse clock. The next change must get a later stamp.
	for tries := 0; f.leftFolder && fsx.StampClock() <= end.stat.Modified && tries < 40; tries++ {
		time.Sleep(500 * time.Microsecond)
	}
}

func (f *finishing) look(path string) (stat fsx.Stat, found bool) {
	if path == "" || fsx.Within(path, f.missing) {
		return stat, false
	}
	stat, err := fsx.Lstat(path)
	if dir := fsx.Parent(path); err != nil && !fsx.Exists(dir) {
		f.missing = dir
	}
	if err == nil {
		left := &Op{kind: noteLeft, order: f.began, path: path, stat: stat}
		if f.busy {
			left.flags = Awaited
		}
		f.rows = left.appendTo(f.rows)
		f.leftFolder = f.leftFolder || stat.Mode.IsDir() && f.part.Kind != Undoing
	}
	return stat, err == nil
}

func (f *finishing) check(op *Op) {
	now, found := f.look(op.path)
	f.look(op.to)
	if found && isUnchanged(op, now) && (op.kind == opWrite || !f.movedTo.Covers(op.path)) {
		switch {
		case f.busy || op.flags.Has(Awaited):
		case !f.asksSurvivors(op):
			f.void(op)
		case f.survivors == nil:
			f.survivors = new(survivorsOf(f.store.Origin))
			f.check(op) // one may have written, and ended, since that look
		case !f.survivors.mayWrite(op.path):
			f.void(op)
		}
		return
	}
	e := f.ending
	emptied := found && now.Mode.IsFile() && now.Size == 0 && op.stat.Size > 0
	deleted := op.kind == opRemove && (!found || op.stat.Mode.IsDir())
	switch {
	case op.flags.Has(Forced):
		e.Dropped = true
	case op.kind == opMove && found:
		f.checkBackup(op, now)
	case op.flags.Has(Routine|Announced) || op.kind != opRemove && op.kind != opWrite:
	case !found && (isSpentLog(op) || f.isSpentBackup(op)):
	case op.reason != "" && len(e.Missed) < maxNoted:
		e.Missed = append(e.Missed, Miss{op.path, op.reason})
	case op.reason != "":
		e.MissedMore++
	case op.files == 0 || !deleted && !emptied:
	case e.noted[op.path]: // each file tool has a version
	case len(e.Gone) < maxNoted:
		e.addGone(Gone{op.path, op.files, emptied, op.slotPath()})
	default:
		e.More += op.files
	}
}

func (f *finishing) void(op *Op) {
	if op.slot != "" {
		_ = unix.Unlink(op.slotPath())
	}
	f.rows, f.revised = op.appendMark(f.rows, markVoid), true
}

// asksSurvivors reports whether a copy has to stay while a process of the line may write to its file.
func (f *finishing) asksSurvivors(op *Op) bool {
	return op.kind == opWrite && !op.flags.Has(Routine) && f.part.Kind != Undoing && !f.store.Began.IsZero()
}

// checkBackup notes a file of work that was moved aside for another of its name, as
// by `sed -i.bak`. To its owner, it has been replaced.
func (f *finishing) checkBackup(move *Op, now fsx.Stat) {
	if f.part.Kind == Undoing || move.flags.Has(Routine) || !move.stat.Mode.IsFile() || move.isAbout(now) {
		return
	}
	if class := (classifier{line: &f.store.Line}); !class.routineFile(move.Entry()) {
		f.rows = (&Op{kind: noteBackup, id: move.id, order: fsx.Uptime()}).appendTo(f.rows)
		f.revised = true
	}
	if f.backups == nil {
		f.backups = map[string]*Op{}
	}
	if now.Size > 0 {
		f.backups[move.to] = move
	}
}

// isSpentBackup reports whether a kept file went as the backup of one that has other
// text now, as when vim writes.
func (f *finishing) isSpentBackup(op *Op) bool {
	move := f.backups[op.path]
	return move != nil && op.reason == "" && move.isAbout(op.stat)
}

// isUnchanged reports whether a file that was about to go, or to be written to, is as it was.
func isUnchanged(op *Op, now fsx.Stat) bool {
	was := op.stat
	switch {
	case !op.isAbout(now):
		return false
	case op.kind == opMove:
		return true
	case op.kind == opRemove:
		return !op.flags.Has(copied) || now.Size == was.Size && now.Modified == was.Modified
	case op.kind != opWrite || now.Size != was.Size || now.Mode != was.Mode:
		return false
	case op.slot == "":
		return now.Modified == was.Modified
	}
	kept, err := fsx.EntryAt(op.slotPath())
	return err == nil && fsx.SameContent(kept, fsx.Entry{Dir: fsx.Cwd, Name: op.path, Stat: now})
}

// isAbout reports whether an entry is known to be the operation's very file. An
// inode that is not linked in the store may have been freed and used again.
func (op *Op) isAbout(entry fsx.Stat) bool {
	was := op.stat
	proven := was.Born != 0 || op.kind != opRemove || op.slot != "" && !op.flags.Has(copied)
	return proven && entry.Inode == was.Inode && entry.Born == was.Born && entry.Mode.Type() == was.Mode.Type()
}
