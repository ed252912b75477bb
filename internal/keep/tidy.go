package keep

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
)

const (
	// A command erases for this long, and leaves the rest, and any large line, to a
	// process of its own. So it does with the tidying of a catalogue of many rows.
	quickErase = 20 * time.Millisecond
	quickBytes = 64 << 20
	quickRows  = 2000
	// A sandbox kills that process with the command. What it left gets this long.
	patientErase = time.Second
	// The store is looked over this often in any case, and a large one no more often
	// than leastInterval for the sake of age.
	mostInterval, leastInterval = time.Hour, time.Minute
)

// Tidy releases what is too old or too much, but nothing of the line latest. As a
// rule it finds at once that nothing is, and it returns quickly in any case.
func (s *Store) Tidy(latest Key) {
	if due, large := s.due(); due && large {
		s.InBackground(latest)
	} else if due {
		s.TidyNow(latest)
	}
}

// due reads the tallies, and nothing else.
func (s *Store) due() (due, large bool) {
	var counted, rows int64
	now := time.Now().UnixNano()
	for _, a := range s.areas(indexed) {
		t, ok := tallyOf(a)
		due = due || !ok || now >= t.due || t.due-now > int64(mostInterval) || t.rows > 2*t.lines+quickRows
		if space, err := fsx.SpaceAt(a.root); err == nil && shortfall(space) > 0 && t.routine >= shortfall(space) {
			due = true
		}
		counted, rows = counted+t.work+t.routine-t.outside, rows+t.rows
	}
	return due || counted > s.Settings.KeepMax && s.Settings.Fault == nil, rows > quickRows
}

// Due reports whether Tidy would have anything to do.
func (s *Store) Due() bool {
	due, _ := s.due()
	return due
}

// TidyNow is Tidy without the look at the tallies.
func (s *Store) TidyNow(latest Key) {
	areas := s.areas(local)
	leftover := slices.ContainsFunc(areas, func(a area) bool { return len(released(a)) > 0 })
	bytes := s.applyPolicy(areas, nil, latest)
	limit := quickErase
	if leftover {
		limit = patientErase
	}
	deadline := time.Now().Add(limit)
	inTime := func() bool { return time.Now().Before(deadline) }
	if bytes > quickBytes && !leftover || errors.Is(errors.Join(s.erase(areas, inTime)...), fsx.ErrStopped) {
		s.InBackground(latest)
	}
}

// Sweep erases all that has been released, however long it takes.
func (s *Store) Sweep() { s.erase(s.areas(local), nil) }

// CatchUp is what the background process does.
func (s *Store) CatchUp(latest Key) {
	if s.Due() {
		s.applyPolicy(s.areas(local), nil, latest)
	}
	s.Sweep()
}

// makeRoom frees so many bytes on the disk of path, if the policy can, and reports
// whether it did.
func (s *Store) makeRoom(path string, bytes int64, forWork bool, latest Key) bool {
	stat, _ := fsx.Lstat(path)
	areas := s.areas(local)
	before, _ := fsx.SpaceAt(path)
	s.applyPolicy(areas, []lack{{stat.Volume.Device, bytes, forWork}}, latest)
	s.erase(areas, nil)
	after, _ := fsx.SpaceAt(path)
	return after.Free > before.Free
}

// couldMakeRoom forecasts makeRoom, and releases nothing.
func (s *Store) couldMakeRoom(path string, bytes int64, forWork bool) bool {
	stat, _ := fsx.Lstat(path)
	stock := s.takeStock(s.areas(local), Key{})
	defer stock.close()
	return len(decide(stock.holdings(), []lack{{stat.Volume.Device, bytes, forWork}}, s.Settings).releases) > 0
}

// applyPolicy releases what the policy says, and returns how many bytes that was.
func (s *Store) applyPolicy(areas []area, lacks []lack, latest Key) (bytes int64) {
	stock := s.takeStock(areas, latest)
	for _, shelf := range stock.shelves {
		space, err := fsx.SpaceAt(shelf.area.root)
		onDisk := func(l lack) bool { return l.device == shelf.device }
		if err == nil && shortfall(space) > 0 && !slices.ContainsFunc(lacks, onDisk) {
			lacks = append(lacks, lack{device: shelf.device, bytes: shortfall(space)})
		}
	}
	v := decide(stock.holdings(), lacks, s.Settings)
	stock.save(v)
	stock.close()
	for _, r := range v.releases {
		bytes += s.release(areas, r)
	}
	return bytes
}

// release carries out the policy's verdict on a line, unless it is in use, or holds
// something that only a person can judge.
func (s *Store) release(areas []area, r release) (bytes int64) {
	line, unlock, err := s.hold(areas, r.key, unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return 0
	}
	defer unlock()
	if len(line.Damage) > 0 || line.Traits.Has(isPinned) {
		for _, p := range line.parts {
			pinned := line.sums[p]
			pinned.traits |= isPinned
			s.retally(p, pinned, &pinned)
		}
		return 0
	}
	goes := func(c *Change) bool { return r.whole || line.isRoutine(c) }
	entry := line.logEntry(journal.Expired, goes)
	if bytes, _ = s.letGo(line, r.whole, goes); len(entry.Roots) > 0 && line.Traits.Has(hasRecursive|Loss) {
		entry.Reason = r.reason.Error()
		s.Log(entry)
	}
	return bytes
}
