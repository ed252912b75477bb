package keep

import (
	"errors"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// Link keeps a file, or notes an empty folder, that is about to be removed or
// replaced. What cannot be kept is recorded as missed.
func (r *Recorder) Link(e fsx.Entry, flags Flags) *Op {
	if r.store.isIgnoreFile(e.Path) {
		return r.newOp(opRemove, e, flags|Routine)
	}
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
	if r.isAboveCopyMax(e) && !r.Promised && fsx.IsInLowerLayer(e) {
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

// isAboveCopyMax counts neither holes nor the rest of the last block.
func (r *Recorder) isAboveCopyMax(e fsx.Entry) bool {
	return min(e.Stat.Size, e.Stat.Disk) > r.store.Settings.CopyMax
}

func (r *Recorder) copyTo(a area, kind rowKind, e fsx.Entry, flags Flags) (*Op, error) {
	afar := a.site == InStateFolder && r.folderOf(e).volume != r.homeVolume
	limited := !r.Promised && !r.unlimited
	tooLarge := limited && r.isAboveCopyMax(e)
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
