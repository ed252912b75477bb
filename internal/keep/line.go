package keep

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"safesh/internal/fsx"
)

// ErrNotKept is the answer to an ID or a path under which nothing is kept.
var ErrNotKept = errors.New("nothing is kept under that ID")

const lostSlot = "it was kept, but something has removed it from the store"

// A Line is all that the store has of one line, from every area.
type Line struct {
	Header
	Traits Traits
	// Damage lists the parts that hold something their record does not explain.
	Damage []Obstacle

	store   *Store
	parts   []*part
	sums    map[*part]summary
	ops     []*Op
	aliases []string
	// ended is when the line ended, or 0 if nobody saw that. left is what was then at
	// the paths in named.
	ended   int64
	left    map[string]*Op
	named   fsx.PathSet
	folders map[string]*Op
	made    map[string]*Op
	indexes map[string]*Op
	dropped bool
	// interrupted is set if an undo of it was killed halfway.
	interrupted bool
	// lacksSlot is set if an operation's slot was empty, as it is just before it is filled.
	lacksSlot bool
	// returned holds the paths that have been put back before the rest.
	returned fsx.PathSet
	// finished is the uptime at its first end, or else at its last operation.
	finished int64

	changes []*Change
	built   bool
}

// An Obstacle says why something was not put back.
type Obstacle struct {
	// Path is where it belongs, or "" if its record no longer says.
	Path string
	// KeptAt is where it is.
	KeptAt string
	// Cause is fs.ErrExist if the name is in use again.
	Cause error
}

// A Miss is something that went, and was not kept.
type Miss struct {
	// Path is "" if not even that is known.
	Path, Reason string
}

func (s *Store) partsOf(areas []area, key Key) (parts []*part) {
	if key == legacyKey(key.ID) {
		return s.legacyParts(areas, key.ID)
	}
	for _, a := range areas {
		if a.legacy {
			continue
		}
		if p, ok := s.partOf(a, key); ok {
			parts = append(parts, p)
		}
	}
	return parts
}

// hold locks a line's parts, and reads them. The error is ErrNotKept if it has none.
func (s *Store) hold(areas []area, key Key, how int) (line *Line, unlock func(), err error) {
	var unlocks []func()
	unlock = func() {
		for _, one := range unlocks {
			one()
		}
	}
	var parts []*part
	for _, p := range s.partsOf(areas, key) {
		one, err := p.lock(how)
		if fsx.IsMissing(err) {
			continue
		}
		if err != nil {
			unlock()
			return nil, nil, err
		}
		unlocks = append(unlocks, one)
		parts = append(parts, p)
	}
	if len(parts) == 0 {
		unlock()
		return nil, nil, ErrNotKept
	}
	line = s.read(parts)
	s.lastRead = nil // its holder is about to change it
	return line, unlock, nil
}

// assemble reads some parts as one line. It needs no lock: it lists the slots
// first, and a slot's row is older than the slot.
func (s *Store) assemble(parts []*part) *Line {
	l := &Line{
		Header: parts[0].Header, store: s, parts: parts, sums: map[*part]summary{}, returned: fsx.PathSet{},
		left: map[string]*Op{}, named: fsx.PathSet{}, folders: map[string]*Op{}, made: map[string]*Op{},
		indexes: map[string]*Op{},
	}
	var staged []*Op
	undone := true
	for _, p := range parts {
		p.knownSize = p.recordSize()
		slots, err := p.slots()
		if p.damage != nil && !p.area.legacy { // its maker may have been about to write the header
			if again, ok := s.partOf(p.area, p.Key); ok {
				again.knownSize = p.knownSize
				*p = *again
			}
		}
		if p.damage == nil && (l.Dir == "" || p.area.legacy) {
			l.Header = p.Header
		}
		sum := p.read(func(op *Op) {
			filled := slots[op.slot]
			delete(slots, op.slot)
			if op.kind == markStaged && (filled || op.slot == "") {
				staged = append(staged, op)
			}
			l.take(op, filled)
		})
		// A slot may have been let go of since it was listed.
		maps.DeleteFunc(slots, func(slot string, _ bool) bool {
			_, err := fsx.Lstat(p.path + "/" + slot)
			return fsx.IsMissing(err)
		})
		if len(slots) > 0 || err != nil {
			l.Damage = append(l.Damage, Obstacle{KeptAt: p.path, Cause: cmp.Or(err, p.damage, errDamaged)})
			sum.traits |= Loss | hasWork
		} else if p.damage != nil { // its maker was killed before it kept anything
			sum = summary{listing: listingFor(&p.Header, listedWhole)}
		}
		l.sums[p], l.Traits, l.dropped = sum, l.Traits|sum.traits, l.dropped || sum.dropped
		undone = undone && (sum.traits.Has(wasUndone) || sum.ops == 0 && len(slots) == 0)
	}
	if !undone {
		l.Traits &^= wasUndone
	}
	if len(parts) > 1 {
		l.mergeOps()
	}
	// Even one record may be out of order: rows come to it from other areas.
	slices.SortStableFunc(l.ops, func(a, b *Op) int { return cmp.Compare(a.order, b.order) })
	l.dropExpected()
	l.attach(staged)
	return l
}

func (l *Line) take(op *Op, filled bool) {
	switch op.kind {
	case noteFolder:
		if l.folders[op.path] == nil {
			l.folders[op.path] = op
		}
	case noteLeft:
		l.left[op.path] = op
	case noteMade:
		l.made[op.path] = op
	case noteStaged:
		if other := l.indexes[op.path]; other == nil || other.order < op.order {
			l.indexes[op.path] = op
		}
	case noteReturned:
		l.returned[op.path] = true
	case noteEnd:
		if l.ended == 0 {
			l.finished = op.order
		}
		l.ended = max(l.ended, op.stat.Modified)
	case noteAlias:
		l.aliases = append(l.aliases, op.id)
	}
	if !op.kind.isOp() {
		return
	}
	l.interrupted = l.interrupted || op.going
	if op.slot != "" && !filled && op.fate == 0 && op.reason == "" {
		l.lacksSlot = true
		if l.store.mayTouch(op.path, everywhere) && fsx.Exists(op.path) || op.part.inUse() {
			return
		}
		op.reason = lostSlot
	}
	if l.ops = append(l.ops, op); l.ended == 0 && !op.part.area.legacy {
		l.finished = max(l.finished, op.order)
	}
	for _, path := range []string{op.path, op.to} {
		if l.named[path] = true; l.left[path] != nil && l.left[path].order < op.order {
			delete(l.left, path)
		}
	}
}

// mergeOps counts an operation once that was on its way to another area when its
// mover was killed, and is in both.
func (l *Line) mergeOps() {
	best := map[string]*Op{}
	for _, op := range l.ops {
		if other := best[op.id]; other == nil || other.reason == lostSlot || op.fate != 0 {
			best[op.id] = op
		}
	}
	l.ops = slices.DeleteFunc(l.ops, func(op *Op) bool { return best[op.id] != op })
}

// attach gives each operation the mark of an undo that was at work on it.
func (l *Line) attach(marks []*Op) {
	if len(marks) == 0 {
		return
	}
	byID := map[string]*Op{}
	for _, mark := range marks {
		byID[mark.id] = mark
	}
	for _, op := range l.ops {
		if mark := byID[op.id]; mark != nil && mark.part.reaches(op.path) {
			if op.staged = mark; op.going && op.kind == opMove {
				op.fate = 0
			}
		}
	}
}

// Running reports whether the line has yet to end.
func (l *Line) Running() bool { return l.ended == 0 && l.ownerLives() }

// Undone reports whether the line has been taken back, whatever is left of it.
func (l *Line) Undone() bool { return l.Traits.Has(wasUndone) }

// isRoutine is false for git's bookkeeping when that is what was lost.
func (l *Line) isRoutine(c *Change) bool { return c.Routine && (!c.ByGit || !l.dropped) }

// Totals returns how many files the line has kept, and their bytes on disk.
func (l *Line) Totals() (files, disk int64) {
	for _, c := range l.Shown() {
		if c.Kept() {
			files += c.Files
		}
	}
	for _, c := range l.Changes() {
		if c.Kept() {
			disk += c.Disk
		}
	}
	return files, disk
}

// Misses lists what the line took for good.
func (l *Line) Misses() (misses []Miss) {
	for _, c := range l.Changes() {
		if c.kind == missed {
			misses = append(misses, Miss{c.Path, c.Missed})
		}
	}
	return misses
}

// holdsAny reports whether there is anything to show of the line.
func (l *Line) holdsAny() bool {
	return len(l.Damage) > 0 || slices.ContainsFunc(l.Changes(), func(c *Change) bool { return c.kind != lapsed })
}
