package keep

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// Move notes that an entry is about to be renamed.
func (r *Recorder) Move(e fsx.Entry, to string, flags Flags) *Op {
	if e.Stat.Mode.IsDir() {
		r.MakeWay(e.Path) // nobody would look for an area under the new name
	}
	op := r.newOp(opMove, e, flags)
	switch {
	case flags.Has(ByGit | Fresh):
		op.flags |= Routine
	case !r.class.routine(fsx.Entry{Path: to, Stat: e.Stat}):
	case r.class.routine(e):
		op.flags |= Routine
	default:
		op.flags |= stows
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
	// No area is to stay in the project for an undo's sake.
	if r.head.Kind == Undoing || op.kind == opMove && !r.nearReaches(e, op.to) {
		find = r.anyWriter
	}
	r.commitRow(op, e, find)
	return op
}

// commitRow writes down an operation that has no slot, on another disk if the one that
// find chooses is full. It reports whether it could.
func (r *Recorder) commitRow(op *Op, e fsx.Entry, find func(fsx.Entry) (*writer, error)) bool {
	for _, next := range []func(fsx.Entry) (*writer, error){find, r.anyWriter, r.tempWriter} {
		w, err := next(e)
		if err == nil {
			err = r.commit(w, op, nil)
		}
		if err == nil {
			return true
		}
		if !fsx.IsFull(err) {
			break
		}
	}
	op.part = nil
	return false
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
	if !r.commitRow(op, e, r.anyWriter) && len(r.Unrecorded) < 100 && !op.flags.Has(Routine) {
		r.Unrecorded = append(r.Unrecorded, Miss{e.Path, op.reason})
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
