package keep

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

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
