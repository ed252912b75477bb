package keep

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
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
	for _, a := range s.areas(nearby) {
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

// A stock is every listing of some areas, whose catalogues are locked.
type stock struct {
	shelves []*shelf
	latest  Key
}

type shelf struct {
	area      area
	device    uint64
	catalogue *catalogue // nil for format 1
	listings  []listing
}

func (s *Store) takeStock(areas []area, latest Key) *stock {
	st := &stock{latest: latest}
	// Whoever locks several catalogues does so in one order.
	byInode := map[[2]uint64]area{}
	for _, a := range areas {
		stat, _ := fsx.Lstat(a.root)
		byInode[[2]uint64{stat.Volume.Device, stat.Inode}] = a
	}
	for _, id := range slices.SortedFunc(maps.Keys(byInode), func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) }) {
		sh := &shelf{area: byInode[id], device: id[0]}
		if sh.area.legacy {
			sh.listings = s.legacyListings(sh.area)
		} else if c, err := lockCatalogue(sh.area); err == nil {
			sh.catalogue, sh.listings = c, s.listings(sh.area)
		}
		st.shelves = append(st.shelves, sh)
	}
	return st
}

func (s *Store) legacyListings(a area) (listings []listing) {
	for _, b := range bundlesIn(a) {
		l := b.listing()
		if l.state = listedWhole; b.released {
			continue
		}
		// Only then can the record make a difference.
		if b.bytes < 0 || time.Since(time.Unix(0, b.made)) > s.Settings.Keep {
			p, ok := s.legacyPart(b)
			if !ok {
				continue
			}
			sum := p.summarise()
			l.work, l.keep, l.traits = sum.work, p.keep, l.traits|sum.traits
		}
		listings = append(listings, l)
	}
	return listings
}

// listings returns one listing for each part in an area, the oldest first. It reads
// the records of those that have changed since they were last listed whole.
func (s *Store) listings(a area) []listing {
	latest := map[Key]listing{}
	scanCatalogue(a, func(row rawListing) {
		if _, seen := latest[row.key()]; !seen {
			if l, ok := row.parse(); ok {
				latest[l.key] = l
			}
		}
	})
	var listings []listing
	for _, key := range keysIn(a) {
		l := latest[key]
		if l.state != listedWhole {
			p, ok := s.partOf(a, key)
			if !ok {
				continue
			}
			sum := p.summarise()
			if l = sum.listing; !sum.ended && p.ownerLives() || p.inUse() {
				l.state, l.traits, l.covers = listedOpen, l.traits|anyTraits, []string{"/"}
			}
		}
		listings = append(listings, l)
	}
	slices.SortFunc(listings, func(a, b listing) int { return int(min(max(a.time-b.time, -1), 1)) })
	return listings
}

// inUse reports whether a call is filling the part.
func (p *part) inUse() bool {
	unlock, err := p.lock(unix.LOCK_EX | unix.LOCK_NB)
	if err == nil {
		unlock()
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}

// relist makes a locked catalogue again from the records.
func (s *Store) relist(a area, c *catalogue) {
	listings := s.listings(a)
	c.tally = tally{}
	for _, l := range listings {
		c.work, c.routine = c.work+l.work, c.routine+l.routine
	}
	c.replace(a, listings)
	_, saved := tallyOf(a)
	c.fresh = !saved
}

func (st *stock) holdings() []holding {
	var lines []holding
	position := map[Key]int{}
	now, uptime, boot := time.Now().UnixNano(), fsx.Uptime(), bootDigest()
	for _, sh := range st.shelves {
		for _, l := range sh.listings {
			age := time.Duration(now - l.last)
			if l.boot == boot && boot != "" { // a clock that jumps ahead ages nothing
				age = min(age, time.Duration(uptime-l.uptime))
			}
			i, seen := position[l.key]
			if !seen {
				i, lines = len(lines), append(lines, holding{key: l.key, age: age, latest: l.key == st.latest})
				position[l.key] = i
			}
			h := &lines[i]
			h.age, h.promised = min(h.age, age), max(h.promised, l.keep)
			h.hasWork, h.hasRoutine = h.hasWork || l.traits.Has(hasWork), h.hasRoutine || l.traits.Has(hasRoutine)
			h.fixed = h.fixed || l.traits.Has(isPinned) || l.state == listedOpen
			h.disks = append(h.disks, share{sh.device, load{l.work, l.routine}})
		}
	}
	return lines
}

// save writes each catalogue anew, with an exact tally.
func (st *stock) save(v verdict) {
	var legacy int64
	for _, sh := range st.shelves {
		for _, l := range sh.listings {
			if sh.area.legacy && !slices.ContainsFunc(v.releases, func(r release) bool { return r.key == l.key }) {
				legacy += l.work
			}
		}
	}
	for _, sh := range st.shelves {
		c := sh.catalogue
		if c == nil {
			continue
		}
		next := min(v.next, mostInterval)
		if len(sh.listings) > manyLines {
			next = max(next, leastInterval)
		}
		c.tally = tally{due: time.Now().Add(next).UnixNano(), work: legacy} // format 1 has no tally of its own
		legacy = 0
		for _, l := range sh.listings {
			c.work, c.routine = c.work+l.work, c.routine+l.routine
			if v.outside[l.key] {
				c.outside += l.work + l.routine
			}
		}
		c.replace(sh.area, sh.listings)
	}
}

func (st *stock) close() {
	for _, sh := range st.shelves {
		if sh.catalogue != nil {
			sh.catalogue.close()
			sh.catalogue = nil
		}
	}
}
