package keep

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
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
	release, idle := p.holdOffWriters()
	dropped := false
	if idle {
		sum := p.summarise()
		dropped = s.dropSpent(p, sum, sum)
	}
	release()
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
	if err != nil {
		return nil //nolint:nilerr // it is gone
	}
	err = fsx.Erase(e, step)
	if fsx.IsOccupied(err) { // the other one was still at work
		err = fsx.Erase(e, step)
	}
	return err
}

func (l *Line) logEntry(event journal.Event, chosen func(*Change) bool) journal.Entry {
	entry := journal.Entry{Event: event, Deletion: l.ID}
	for _, c := range l.Changes() {
		if c.Kept() && chosen(c) {
			entry.Roots, entry.Bytes = append(entry.Roots, text.Raw(c.Path)), entry.Bytes+c.Size
		}
	}
	return entry
}

// letGo releases a locked line whole, or else the chosen changes.
func (s *Store) letGo(line *Line, whole bool, chosen func(*Change) bool) (bytes int64, failures error) {
	if whole {
		for _, p := range line.parts {
			sum := line.sums[p]
			failures = errors.Join(failures, s.discard(p, sum))
			bytes += sum.work + sum.routine
		}
		return bytes, failures
	}
	marks := map[*part][]byte{}
	for _, c := range line.Changes() {
		// A move stays, since it says where the rest belongs.
		if c.kind == moveBack || c.kind == remake && line.Traits.Has(hasWork) || !chosen(c) {
			continue
		}
		if c.Kept() {
			bytes += c.Disk
			if err := discardSlot(c.op.part, c.source); err != nil {
				failures = errors.Join(failures, err)
				continue
			}
		}
		marks[c.op.part] = c.op.appendMark(marks[c.op.part], markReleased)
	}
	s.conclude(line, marks)
	return bytes, failures
}

// conclude adds marks to a locked line, and lists it anew, or drops it if it is spent.
func (s *Store) conclude(line *Line, marks map[*part][]byte) {
	for _, p := range line.parts {
		_ = p.append(marks[p]) // on a full disk, the missing slots say nearly the same
		p.rows = slices.DeleteFunc(p.rows, func(op *Op) bool { return op.slot != "" && !fsx.Exists(op.slotPath()) })
	}
	after := s.assemble(line.parts)
	spent := len(after.Damage) == 0 && !slices.ContainsFunc(after.Changes(), (*Change).matters)
	for _, p := range line.parts {
		sum := after.sums[p]
		if spent && (!after.Running() || after.Key == KeyAt(s.Line, time.Now())) {
			sum.ops = 0
		}
		if !spent && !p.area.legacy || !s.dropSpent(p, line.sums[p], sum) {
			sum = after.sums[p]
			s.retally(p, line.sums[p], &sum)
		}
	}
}
