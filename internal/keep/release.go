package keep

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// discard releases a whole part in one step. The caller holds its lock, and sum is
// what the tally knows of it.
func (s *Store) discard(p *part, sum summary) error {
	gone := p.area.lines() + "/" + goneName + "/" + p.folder() + "." + base36(rand.Uint64()>>32)
	if p.area.legacy {
		gone, s.legacyRead = p.path+legacyGoneSuffix, false
	}
	err := fsx.Retry(func() error { return unix.Rename(p.path, gone) })
	if fsx.IsMissing(err) && !p.area.legacy && makeFolder(fsx.Cwd, fsx.Parent(gone)) == nil {
		err = unix.Rename(p.path, gone)
	}
	if fsx.IsFull(err) { // there is no room even for a name
		err = eraseInPlace(p)
	}
	if err != nil {
		return &fs.PathError{Op: "release", Path: p.path, Err: err}
	}
	_ = unix.Unlink(gone + "/" + recordName) // tells a recorder that still has it open
	s.retally(p, sum, nil)
	return nil
}

func eraseInPlace(p *part) error {
	names, err := fsx.List(fsx.Cwd, p.path)
	for _, name := range names {
		if name != recordName && name != legacyRecordName {
			err = cmp.Or(err, fsx.EraseAt(fsx.Cwd, p.path+"/"+name, name))
		}
	}
	return cmp.Or(err, fsx.EraseAt(fsx.Cwd, p.path, p.path))
}

// discardSlot releases one thing: an operation's slot, or an entry inside it.
func discardSlot(p *part, path string) error {
	var cursor fsx.Cursor
	defer cursor.Close()
	dir, name, err := cursor.At(path)
	if err != nil {
		return err
	}
	if stat, _ := fsx.StatAt(dir, name); stat.Mode.IsDir() && !p.area.legacy {
		gone := p.area.lines() + "/" + goneName + "/" + base36(rand.Uint64())
		if unix.Renameat(dir, name, fsx.Cwd, gone) == nil {
			return nil
		}
	}
	return fsx.EraseAt(dir, name, path)
}

// retally tells the catalogue what has become of a part. after is nil if it is gone.
func (s *Store) retally(p *part, before summary, after *summary) {
	if p.area.legacy {
		return
	}
	c, err := lockCatalogue(p.area)
	if err != nil {
		return
	}
	defer c.close()
	if c.fresh {
		return
	}
	c.work, c.routine = c.work-before.work, c.routine-before.routine
	c.outside = min(c.outside, max(c.work+c.routine, 0))
	if after == nil {
		c.lines--
		_ = c.saveTally() // the next tidying counts again in any case
		return
	}
	c.work, c.routine = c.work+after.work, c.routine+after.routine
	_, _ = c.add(&after.listing) // without it, the older listings still lead here
}

// dropIfEmpty removes a part that has nothing to say, unless a call is filling it.
func (s *Store) dropIfEmpty(p *part) {
	unlock, err := p.lock(unix.LOCK_EX | unix.LOCK_NB)
	if err != nil {
		return
	}
	sum := p.summarise()
	dropped := s.dropSpent(p, sum, sum)
	if unlock(); dropped {
		s.erase([]area{p.area}, nil)
	}
}

// dropSpent discards a locked part if all its operations are over, and no slot is
// left that the record does not explain. A line that is running may be adding to
// it without a lock, so only its own processes ask.
func (s *Store) dropSpent(p *part, before, now summary) bool {
	if now.ops > 0 {
		return false
	}
	slots, err := p.slots()
	return err == nil && len(slots) == 0 && s.discard(p, before) == nil
}

// erase frees the space of all that is released in some areas, and removes those
// that are then empty. step is as for fsx.Erase. It returns the failures.
func (s *Store) erase(areas []area, step func() bool) (failures []error) {
	for _, a := range areas {
		for _, path := range released(a) {
			err := eraseReleased(path, step)
			if err != nil {
				failures = append(failures, err)
			}
			if errors.Is(err, fsx.ErrStopped) {
				return failures
			}
		}
		s.removeIfEmpty(a)
	}
	return failures
}

func released(a area) (paths []string) {
	if !a.legacy {
		dir := a.lines() + "/" + goneName
		names, _ := fsx.List(fsx.Cwd, dir)
		for _, name := range names {
			paths = append(paths, dir+"/"+name)
		}
		return paths
	}
	names, _ := fsx.List(fsx.Cwd, a.root)
	for _, name := range names {
		if _, ours := parseBundle(a, name); strings.HasSuffix(name, legacyGoneSuffix) && ours {
			paths = append(paths, a.root+"/"+name)
		}
	}
	return paths
}

// eraseReleased takes no lock: two processes that erase one tree help each other.
func eraseReleased(path string, step func() bool) error {
	e, err := fsx.EntryAt(path)
	if err != nil || !e.Stat.Mode.IsDir() {
		return nil //nolint:nilerr // it is gone, or was never ours
	}
	err = fsx.Erase(e, step)
	if fsx.IsOccupied(err) { // the other one was still at work
		err = fsx.Erase(e, step)
	}
	return err
}
