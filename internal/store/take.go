package store

import (
	"errors"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A Taken is what Take has removed.
type Taken struct {
	Path    string
	Version Version
	// item is where it lies now, or "" if it was copied.
	item string
}

// Take removes a file or a tree in one step and keeps it, or returns why not and changes nothing.
func (r *Recorder) Take(e fsx.Entry, weight Weight, flags Flags) (Taken, error) {
	if weight.Routine {
		flags |= Routine
	}
	taken, err := r.take(e, weight, flags)
	if errors.Is(err, unix.EXDEV) {
		err = ErrImmovable
	} else if fsx.IsFull(err) && !r.Promised {
		err = errNearlyFull
	}
	return taken, fsx.PathError("keep", e.Path, err)
}

func (r *Recorder) take(e fsx.Entry, weight Weight, flags Flags) (Taken, error) {
	if err := r.turnedOff(); err != nil {
		return Taken{}, err
	}
	if e.Stat.Mode.IsDir() {
		r.MakeWay(e.Path)
	}
	p := r.placeOf(e)
	wouldShow := p.isExposed() && weight.Disk <= maxCopiedTree
	prefersCopy := p.mayCopy && (len(p.near) == 0 || wouldShow)
	if e.Stat.Mode.IsDir() && prefersCopy {
		return Taken{}, ErrImmovable
	}
	if !e.Stat.Mode.IsDir() && (prefersCopy || r.isBetterCopied(e)) {
		if taken, err := r.copyAndRemove(e, flags); err == nil || len(p.near) == 0 {
			return taken, err
		}
	}
	event := Event{Kind: Kept, Change: Change{Path: e.Path, Before: weight.version(e), Flags: flags}}
	move := func(path string) error { return fsx.RenameNew(e.Dir, e.Name, fsx.Cwd, path) }
	path, err := r.makeItem(event, p, false, move)
	mayReleaseWork := r.Promised && !weight.Routine && fsx.IsFull(err)
	if lacksRoom(err) && r.store.makeRoom(e.Path, mayReleaseWork) {
		path, err = r.makeItem(event, p, false, move)
	}
	return Taken{Path: e.Path, Version: r.lastKept, item: path}, err
}

// copyAndRemove fails if the file is replaced or written to between the two.
func (r *Recorder) copyAndRemove(e fsx.Entry, flags Flags) (Taken, error) {
	if err := r.Keep(e, Removed, flags); err != nil {
		return Taken{}, err
	}
	now, err := fsx.StatAt(e.Dir, e.Name)
	if err != nil {
		return Taken{}, err
	}
	if !now.Same(e.Stat) || now.Modified != e.Stat.Modified || now.Size != e.Stat.Size {
		return Taken{}, errUnsteady
	}
	return Taken{Path: e.Path, Version: r.lastKept}, fsx.Remove(e)
}

// PutBack returns what Take has removed to its place.
func (r *Recorder) PutBack(taken Taken) (err error) {
	if taken.item != "" {
		err = fsx.RenameNew(fsx.Cwd, taken.item, fsx.Cwd, taken.Path)
	} else {
		err = r.store.Create(fsx.Cwd, taken.Path, taken.Version)
	}
	return fsx.PathError("put back", taken.Path, err)
}

// KeepTree is KeepOrMiss for all that is in a tree, which is about to be removed. It returns
// the entries in the order in which rm removes them, and the first failure.
func (r *Recorder) KeepTree(top fsx.Entry, flags Flags) (entries []fsx.Entry, failure error) {
	r.MakeWay(top.Path)
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if e.Stat.Mode == 0 || e.Stat.Volume.Mount != top.Stat.Volume.Mount {
			return true
		}
		if err := r.KeepOrMiss(e, Removed, flags); err != nil && !fsx.IsMissing(err) && failure == nil {
			failure = fsx.PathError("keep", e.Path, err)
		}
		entries = append(entries, e)
		return true
	}})
	return entries, failure
}

// TakeOneByOne is Take for a tree that cannot be moved in one step. It removes only what it
// has kept, and nothing unless it could keep all.
func (r *Recorder) TakeOneByOne(top fsx.Entry, flags Flags) error {
	entries, err := r.KeepTree(top, flags)
	if err != nil {
		return err
	}
	var cursor fsx.Cursor
	defer cursor.Close()
	for _, e := range entries {
		if e.Dir, e.Name, err = cursor.At(e.Path); err == nil {
			err = fsx.Remove(e)
		}
		if err != nil && !fsx.IsMissing(err) {
			return fsx.PathError("remove", e.Path, err)
		}
	}
	return nil
}
