package keep

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"safesh/internal/fsx"
)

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
	scanCatalogue(a, func(row rawListing) bool {
		newer, seen := latest[row.key()]
		if seen && newer.session != noSession {
			return true
		}
		if l, ok := row.parse(); ok && seen {
			latest[l.key] = newer.asOf(l)
		} else if ok {
			latest[l.key] = l
		}
		return true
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
			if l = sum.asOf(l); !sum.ended && p.ownerLives() || p.inUse() {
				l.state, l.traits, l.covers = listedOpen, l.traits|anyTraits, []string{"/"}
			}
		}
		listings = append(listings, l)
	}
	slices.SortFunc(listings, func(a, b listing) int { return cmp.Compare(a.time, b.time) })
	return listings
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
