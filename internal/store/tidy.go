package store

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

const (
	// The store is looked over this often in any case.
	longestInterval = time.Hour
	// A command tidies by itself a store of so many records, erases so many files and bytes,
	// and waits so long for other processes. The rest is for a process of its own.
	quickRecords           = 500
	quickFiles, quickBytes = 1000, 64 << 20
	quickWait              = 50 * time.Millisecond
	// A sandbox kills that process with the command. What it left gets this long.
	patientErase = time.Second
	// recordRoom is ample for a new area and a record.
	recordRoom = 64 << 10
)

// Tidy releases what is too old or too much. As a rule it finds at once that nothing is.
// It is for a process that has done with the store.
func (s *Store) Tidy() {
	s.Release()
	if !s.IsDue() {
		return
	}
	u := s.readUsage()
	isLong := u.Records+int(u.additions) > quickRecords || s.hasOldWaste(u)
	if isLong && s.Writable() {
		s.SweepInBackground()
		return
	}
	hadTrash := s.hasTrash()
	err := s.tidy(demand{}, 0)
	if errors.Is(err, fsx.ErrLocked) || (!hadTrash && !s.hasLittleTrash()) {
		s.SweepInBackground()
	} else {
		s.emptyTrashPatiently()
	}
}

// MakeRoomFor tidies before a copy of at most so many bytes, if keep_max would not hold
// otherwise. It releases the store, so it does nothing while a Copier serves.
func (s *Store) MakeRoomFor(bytes int64) {
	budget := s.Settings.KeepMax
	if s.hasCopier || s.cannotTidy || s.Settings.Fault != nil || bytes > budget {
		return
	}
	u := s.readUsage()
	mayGo := u.Held - u.Fixed + u.added
	if u.Held+u.added+bytes > budget && mayGo > 2*s.toleratedWaste() && !s.isUndoing() {
		s.cannotTidy = s.tidy(demand{incoming: bytes}, time.Second) != nil
		s.emptyTrashPatiently()
	}
}

// toleratedWaste is how many dead bytes are not worth a compaction.
func (s *Store) toleratedWaste() int64 { return s.Settings.KeepMax / 100 }

// hasOldWaste reports whether it is time to erase even a few, as they may be a secret that has expired.
func (s *Store) hasOldWaste(u usage) bool {
	return !u.Scrubbed.IsZero() && time.Since(u.Scrubbed) > RoutineSpan
}

func (s *Store) emptyTrashPatiently() {
	deadline := time.Now().Add(patientErase)
	if errors.Is(s.emptyTrash(func() bool { return time.Now().Before(deadline) }), fsx.ErrStopped) {
		s.SweepInBackground()
	}
}

// Sweep is Tidy, however long it takes.
func (s *Store) Sweep() {
	if s.IsDue() {
		_ = s.tidy(demand{}, lockLimit) // it stays due
	}
	_ = s.emptyTrash(nil) // the next sweep tries again
}

// tidy applies the policy. It waits so long for other processes.
func (s *Store) tidy(d demand, limit time.Duration) error {
	unlock, err := s.lockTidying(limit)
	if err != nil {
		return err
	}
	defer unlock()
	defer s.Release()
	before := s.readUsage()
	inv := s.takeInventory()
	s.measureDisks(&d)
	next := decide(inv.holdings, d, s.Settings)
	releasedAny := s.release(inv)
	if releasedAny {
		inv.weigh(s)
	}
	s.mendCheckpoints(inv)
	u := s.usageOf(inv, d)
	u.Due = time.Now().Add(min(next, longestInterval))
	tolerated := min(s.toleratedWaste(), u.Room)
	u.Scrubbed = cmp.Or(before.Scrubbed, time.Now())
	if before.Scrub || s.hasOldWaste(before) {
		tolerated = 0
		u.Scrubbed = time.Now()
	}
	if releasedAny || s.hasWaste(inv.live, tolerated) {
		err = s.compact(inv.live, tolerated, max(limit, quickWait))
	}
	u.Held += tolerated
	if err != nil { // what it has released is still there
		u.Held = max(u.Held, before.Held+before.added)
		u.Due = time.Now()
		u.Scrub = before.Scrub
		u.Scrubbed = before.Scrubbed
	}
	after := s.readUsage() // other processes have gone on meanwhile
	u.Scrub = u.Scrub || (after.Scrub && !before.Scrub)
	s.writeUsage(u)
	s.uncounted = max(after.added-before.added, 0)
	return err
}

func (s *Store) usageOf(inv *inventory, d demand) usage {
	disks := map[uint64]int64{}
	for _, h := range inv.holdings {
		h.released = nil // it could not be
		for device, bytes := range h.disks {
			disks[device] += bytes
		}
	}
	size := (*holding).bytes
	counted := inBudget(inv.holdings, s.Settings)
	u := usage{
		Disks: disks, Held: total(counted, size),
		Fixed: total(ofClass(counted, ownCheckpoint, inUse), size), Work: total(ofClass(counted, work, work), size),
		Keep: s.Settings.Keep, KeepMax: s.Settings.KeepMax, Records: inv.records, Project: text.Raw(s.Project),
	}
	// As a rule the next tidying comes after a line, well before one has to wait for it.
	u.Room = max((u.KeepMax-u.Held)/2, s.toleratedWaste())
	for _, free := range d.free { // a disk may fill up sooner than the budget
		u.Room = min(u.Room, free/4)
	}
	return u
}

// measureDisks adds to a demand what the disks of the areas have free, and lack.
func (s *Store) measureDisks(d *demand) {
	d.free = map[uint64]int64{}
	for _, a := range s.areas() {
		space, err := fsx.SpaceAt(a.root)
		if err != nil || space.Size == 0 { // ramfs has no size
			continue
		}
		device := volumeOf(a.root).Device
		d.free[device] = space.Free
		if shortfall(space) > 0 && !slices.ContainsFunc(d.lacks, func(l lack) bool { return l.device == device }) {
			d.lacks = append(d.lacks, lack{device: device, bytes: shortfall(space)})
		}
	}
}

// mendCheckpoints has the next scan copy again what the store has lost of a checkpoint.
func (s *Store) mendCheckpoints(inv *inventory) {
	for _, h := range inv.holdings {
		if h.checkpoint != "" && h.lacksContent {
			isLost := func(_ string, v Version) bool { return v.Packed && !s.hasBlobs(v, (*packs).has) }
			_ = forgetContent(h.checkpoint, 0, isLost) // the next tidying tries again
		}
	}
}

// release carries out the policy's verdicts, and leaves the holdings that stay.
func (s *Store) release(inv *inventory) (releasedAny bool) {
	var expired []*Record
	for _, h := range inv.holdings {
		if h.released != nil && h.wouldBeMissed {
			expired = append(expired, h.record)
		}
	}
	s.noteExpired(expired) // first, so that whoever misses a record finds why
	before := len(inv.holdings)
	inv.holdings = slices.DeleteFunc(inv.holdings, func(h *holding) bool { return h.released != nil && s.releaseHolding(h) })
	return len(inv.holdings) < before
}

// releaseHolding carries out the policy's verdict on a holding, and reports whether it could.
func (s *Store) releaseHolding(h *holding) bool {
	if h.checkpoint != "" {
		return s.dropCheckpoint(h.checkpoint, 0) == nil
	}
	changes, err := h.record.ReadChanges()
	if err != nil {
		return false
	}
	goes := func(c Change) bool { return h.class != routineFiles || c.Flags.Has(Routine) }
	entry := logEntry(journal.Expired, h.record, changes, goes)
	entry.Reason = h.released.Error()
	wasRecursive := func(c Change) bool { return goes(c) && c.Flags.Has(Recursive) }
	worthLogging := h.record.Loss || slices.ContainsFunc(changes, wasRecursive)
	if s.rewrite(h.record, afterRelease(changes, goes, entry.Reason)) != nil {
		return false
	}
	if worthLogging && len(entry.Roots) > 0 {
		s.Log(entry)
	}
	return true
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

func lackAt(path string, forWork bool) lack { return lack{volumeOf(path).Device, recordRoom, forWork} }

// makeRoom frees a little on the disk of path, if the policy can, and reports whether it did.
func (s *Store) makeRoom(path string, forWork bool) bool {
	before, _ := fsx.SpaceAt(fsx.Parent(path))
	_ = s.tidy(demand{lacks: []lack{lackAt(path, forWork)}}, time.Second) // the disk says whether it helped
	_ = s.emptyTrash(nil)
	after, _ := fsx.SpaceAt(fsx.Parent(path))
	return after.Free > before.Free
}

// couldMakeRoom forecasts makeRoom, and releases nothing.
func (s *Store) couldMakeRoom(path string, forWork bool) bool {
	holdings := s.takeInventory().holdings
	byDisk(holdings, lackAt(path, forWork))
	return len(ofClass(holdings, idleCheckpoint, inUse)) < len(holdings)
}

func (s *Store) hasTrash() bool {
	return slices.ContainsFunc(s.areas(), func(a area) bool { return len(list(a.path(trashDir))) > 0 })
}

func (s *Store) hasLittleTrash() bool {
	var files, bytes int64
	return !slices.ContainsFunc(s.areas(), func(a area) bool {
		trash, _ := fsx.EntryAt(a.path(trashDir))
		return !fsx.Walk(trash, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
			files++
			bytes += e.Stat.Disk
			return files <= quickFiles && bytes <= quickBytes
		}})
	})
}

// emptyTrash erases what has been released, for as long as goOn says, which may be nil.
func (s *Store) emptyTrash(goOn func() bool) (failure error) {
	for _, a := range s.areas() {
		for _, name := range list(a.path(trashDir)) {
			if top, err := fsx.EntryAt(a.path(trashDir, name)); err == nil && fsx.CanChange(fsx.Cwd, a.path(trashDir)) {
				failure = errors.Join(failure, fsx.Erase(top, goOn))
			}
		}
		if a.site != InStateFolder {
			s.removeIfEmpty(a)
		}
	}
	return failure
}
