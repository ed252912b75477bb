package store

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

const (
	// The store is looked over this often in any case.
	longestInterval = time.Hour
	// A command tidies by itself a store of so many records, and erases for so long. The
	// rest is for a process of its own.
	quickRecords = 500
	quickErase   = 50 * time.Millisecond
	// A sandbox kills that process with the command. What it left gets this long.
	patientErase = time.Second
	// recordRoom is ample for a new area and a record.
	recordRoom = 64 << 10
)

// Tidy releases what is too old or too much. As a rule it finds at once that nothing is.
// It is for a process that has done with the store.
func (s *Store) Tidy() {
	s.Release()
	u := s.readUsage()
	if len(s.areas()) == 0 || !s.isDue(u) {
		return
	}
	if u.Records+int(u.additions) > quickRecords && s.Writable() {
		s.SweepInBackground()
		return
	}
	limit := quickErase
	if s.hasTrash() {
		limit = patientErase
	}
	s.tidy(nil, 0)
	deadline := time.Now().Add(limit)
	if errors.Is(s.emptyTrash(func() bool { return time.Now().Before(deadline) }), fsx.ErrStopped) {
		s.SweepInBackground()
	}
}

// IsDue reports whether Tidy has anything to do.
func (s *Store) IsDue() bool { return len(s.areas()) > 0 && s.isDue(s.readUsage()) }

// Sweep is Tidy, however long it takes.
func (s *Store) Sweep() {
	if s.IsDue() {
		s.tidy(nil, lockLimit)
	}
	_ = s.emptyTrash(nil) // the next sweep tries again
}

// lockTidying lets one process at a time release and compact.
func (s *Store) lockTidying(limit time.Duration) (unlock func(), err error) {
	path := s.usagePath()
	if path == "" {
		return func() {}, nil
	}
	dir, err := fsx.OpenDir(fsx.Cwd, fsx.Parent(path)+"/"+stepsDir)
	if err != nil {
		return nil, err
	}
	if err := fsx.LockWithin(dir, unix.LOCK_EX, limit); err != nil {
		unix.Close(dir)
		return nil, err
	}
	return func() { unix.Close(dir) }, nil
}

// tidy applies the policy. It waits so long for other processes.
func (s *Store) tidy(lacks []lack, limit time.Duration) {
	unlock, err := s.lockTidying(limit)
	if err != nil {
		return
	}
	defer unlock()
	defer s.Release()
	inv := s.takeInventory()
	lacks = append(lacks, s.nearlyFullDisks(lacks)...)
	v := decide(inv.holdings(), lacks, s.Settings)
	u := usage{
		Disks: map[uint64]int64{}, Work: v.work, Due: time.Now().Add(min(v.next, longestInterval)),
		Keep: s.Settings.Keep, KeepMax: s.Settings.KeepMax, Records: inv.records,
		Room: max(s.Settings.KeepMax-v.counted, s.Settings.KeepMax/20),
	}
	releasedAny := false
	for _, h := range inv.holders {
		if h.released != nil {
			s.letGo(h)
			releasedAny = true
			continue
		}
		for device, bytes := range h.disks {
			u.Disks[device] += bytes
		}
	}
	for _, a := range s.areas() { // a disk may fill up sooner than the budget
		if space, err := fsx.SpaceAt(a.root); err == nil && space.Size > 0 {
			u.Room = min(u.Room, space.Free/4)
		}
	}
	tolerated := min(s.Settings.KeepMax/20, u.Room)
	if releasedAny || s.hasWaste(inv.live(s), tolerated) {
		if err := s.compact(tolerated, max(limit, quickErase)); err != nil {
			u.Due = time.Now()
		}
	}
	s.added = 0
	s.writeUsage(u)
}

func (s *Store) nearlyFullDisks(known []lack) (lacks []lack) {
	seen := map[uint64]bool{}
	for _, l := range known {
		seen[l.device] = true
	}
	for _, a := range s.areas() {
		if space, err := fsx.SpaceAt(a.root); err == nil && shortfall(space) > 0 && !seen[deviceOf(a)] {
			seen[deviceOf(a)] = true
			lacks = append(lacks, lack{device: deviceOf(a), bytes: shortfall(space)})
		}
	}
	return lacks
}

// letGo carries out the policy's verdict on a holder. If that fails, the holder stays.
func (s *Store) letGo(h *holder) {
	if h.checkpoint != "" {
		_ = dropCheckpoint(h.checkpoint, 0)
		return
	}
	changes, err := h.record.ReadChanges()
	if err != nil {
		return
	}
	goes := func(c Change) bool { return h.class != routineFiles || c.Flags.Has(Routine) }
	entry := logEntry(journal.Expired, h.record, changes, goes)
	entry.Reason = h.released.Error()
	worthLogging := h.class != routineFiles && h.record.Loss
	for _, c := range changes {
		worthLogging = worthLogging || goes(c) && c.Flags.Has(Recursive)
	}
	if s.rewrite(h.record, Without(changes, goes)) == nil && worthLogging && len(entry.Roots) > 0 {
		s.Log(entry)
	}
}

func dropCheckpoint(path string, limit time.Duration) error {
	lock, err := lockFile(path+lockSuffix, unix.LOCK_EX, limit)
	if err != nil {
		return err
	}
	defer lock.Close()
	_ = unix.Unlink(path + draftSuffix)
	return errors.Join(unix.Unlink(path), unix.Unlink(path+lockSuffix))
}

// logEntry names the kept versions among some of a record's changes.
func logEntry(event journal.Event, r *Record, changes []Change, counts func(Change) bool) journal.Entry {
	entry := journal.Entry{Event: event, Deletion: r.ID}
	for _, c := range changes {
		if files, bytes := c.Before.Weight(); counts(c) && (files > 0 || c.Before.Whole) {
			entry.Roots = append(entry.Roots, text.Raw(c.Path))
			entry.Bytes += bytes
		}
	}
	return entry
}

// Log records an event. A log that cannot be written stops no deletion and no undo.
func (s *Store) Log(entry journal.Entry) {
	entry.Session = s.Session
	_ = journal.AppendIn(s.StateDir, entry)
}

func lackAt(path string, forWork bool) lack {
	stat, _ := fsx.Lstat(path)
	return lack{stat.Volume.Device, recordRoom, forWork}
}

// makeRoom frees a little on the disk of path, if the policy can, and reports whether it did.
func (s *Store) makeRoom(path string, forWork bool) bool {
	before, _ := fsx.SpaceAt(fsx.Parent(path))
	s.tidy([]lack{lackAt(path, forWork)}, time.Second)
	_ = s.emptyTrash(nil)
	after, _ := fsx.SpaceAt(fsx.Parent(path))
	return after.Free > before.Free
}

// couldMakeRoom forecasts makeRoom, and releases nothing.
func (s *Store) couldMakeRoom(path string, forWork bool) bool {
	holdings := s.takeInventory().holdings()
	byDisk(holdings, lackAt(path, forWork))
	return len(ofClass(holdings, idleCheckpoint, inUse)) < len(holdings)
}

func (s *Store) hasTrash() bool {
	for _, a := range s.areas() {
		if len(list(a.path(trashDir))) > 0 {
			return true
		}
	}
	return false
}

// emptyTrash erases what has been released, for as long as goOn says, which may be nil.
func (s *Store) emptyTrash(goOn func() bool) (failure error) {
	for _, a := range s.areas() {
		for _, name := range list(a.path(trashDir)) {
			if top, err := fsx.EntryAt(a.path(trashDir, name)); err == nil && fsx.CanChange(fsx.Cwd, a.path(trashDir)) {
				failure = errors.Join(failure, fsx.Erase(top, goOn))
			}
		}
		s.removeIfEmpty(a)
	}
	return failure
}
