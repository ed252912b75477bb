package keep

import (
	"errors"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// bringHome copies a line's part to the state folder, and releases the original.
// If anything fails, the part stays where it is. A kill may leave an operation in
// both, and a reader then takes the one whose slot is filled.
func (s *Store) bringHome(from area, key Key) bool {
	p, ok := s.partOf(from, key)
	if !ok || p.damage != nil {
		return false
	}
	unlock, err := p.lock(unix.LOCK_EX | unix.LOCK_NB)
	if err != nil {
		return false
	}
	before := p.summarise()
	moved := !before.traits.Has(isPinned) && s.copyHome(p, before) && s.discard(p, before) == nil
	if unlock(); moved {
		s.erase([]area{from}, nil)
	}
	return moved
}

func (s *Store) copyHome(p *part, sum summary) bool {
	r := s.recorderFor(p.Header)
	r.complete = true
	defer r.Close()
	w, err := r.writerIn(s.homeArea())
	bytes := sum.work + sum.routine
	if err != nil || !r.mayCopyMore(bytes) {
		return false
	}
	tight := admit(arrival{load: load{work: bytes}, free: w.room() - bytes, held: w.held}, s.Settings)
	if errors.Is(tight, ErrNearlyFull) {
		return false
	}
	var done []*Op
	p.scan(func(op *Op) {
		if err != nil || op.kind == markStaged {
			return
		}
		if op.reason != "" || op.fate != 0 {
			op.slot = ""
		}
		if op.fate != 0 && op.kind != opMove {
			return
		}
		if op.kind == noteAlias {
			w.added.alias = op.id
		}
		if op.slot == "" {
			err = fsx.Write(w.record, appendWithFate(op))
			if op.kind.isOp() && op.fate == 0 {
				w.added.add(op)
			}
			return
		}
		source, statErr := fsx.EntryAt(op.slotPath())
		if statErr != nil {
			return
		}
		op.flags |= copied | afield
		w.noted[fsx.Parent(op.path)] = true // the notes come along as they are
		if err = r.commit(w, op, func(dir int, name string) error { return copyWhole(source, dir, name) }); err == nil {
			done = append(done, op)
		}
	})
	if err != nil || p.damage != nil {
		for _, op := range done {
			_ = fsx.EraseAt(w.dir, op.slot, op.slot)
			r.Void(op)
		}
		return false
	}
	w.added.ops++ // so that Close leaves the part alone
	return true
}

func appendWithFate(op *Op) []byte {
	rows := op.appendTo(nil)
	if op.fate != 0 {
		rows = op.appendMark(rows, op.fate)
	}
	return rows
}

// copyWhole copies under another name first, so that name is whole or missing.
func copyWhole(source fsx.Entry, dir int, name string) error {
	draft := name + ".new"
	err := fsx.Copy(source, dir, draft)
	if err == nil {
		err = unix.Renameat(dir, draft, dir, name)
	}
	if err != nil {
		_ = fsx.EraseAt(dir, draft, draft)
	}
	return err
}

// evict moves an area out of a git folder, before root takes that along. What
// cannot be copied to the state folder moves up into the work tree.
func (s *Store) evict(a area, root string) {
	top := a.anchor()
	home, _ := fsx.Lstat(s.realState)
	here, _ := fsx.Lstat(top)
	if s.Writable() && (home.Volume.Device == here.Volume.Device || !fsx.IsConfidential(top)) {
		for _, key := range keysIn(a) {
			s.bringHome(a, key)
		}
	}
	to := s.areaIn(top)
	if fsx.Within(top, root) {
		to = s.areaIn(fsx.Parent(root))
	}
	if keys := keysIn(a); len(keys) > 0 && s.makeArea(to) == nil {
		for _, key := range keys {
			s.movePart(a, to, key)
		}
		if c, err := lockCatalogue(to); err == nil {
			s.relist(to, c)
			c.close()
		}
	}
	s.erase([]area{a}, nil)
}

// movePart renames a part's slots into another area of its volume, and then its
// rows. Slots have names of their own, so a part that is there already takes them.
func (s *Store) movePart(from, to area, key Key) {
	p, ok := s.partOf(from, key)
	if !ok {
		return
	}
	if p.damage != nil {
		_ = fsx.RenameNew(fsx.Cwd, p.path, fsx.Cwd, to.lines()+"/"+key.folder())
		return
	}
	r := s.recorderFor(p.Header)
	r.complete = true
	defer r.Close()
	w, err := r.writerIn(to)
	if err != nil {
		return
	}
	var rows []byte
	p.scan(func(op *Op) { rows = append(rows, appendWithFate(op)...) })
	names, err := fsx.List(fsx.Cwd, p.path)
	if w.added.ops++; err != nil || fsx.Write(w.record, rows) != nil {
		return
	}
	for _, name := range names {
		if name != recordName && name != gaugeName && fsx.RenameNew(fsx.Cwd, p.path+"/"+name, w.dir, name) != nil {
			return
		}
	}
	_ = s.discard(p, summary{})
}
