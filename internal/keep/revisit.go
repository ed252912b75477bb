package keep

import "safesh/internal/fsx"

// Revisit is Finish for a line whose jobs have outlived it, and have now ended. They
// went on writing to the files that they had open, so that is no later change. The
// Ending is of the whole line.
func (s *Store) Revisit(key Key) Ending {
	ending := Ending{Key: key}
	for _, p := range s.partsOf(s.areas(nearby), key) {
		if p.damage == nil {
			f := finishing{store: s, part: p, ending: &ending}
			f.revisit()
		}
	}
	return ending
}

func (f *finishing) revisit() {
	p := f.part
	before := p.summarise()
	p.scan(func(op *Op) {
		if !op.kind.isOp() || op.fate != 0 {
			return
		}
		// Whatever else has the name by now may be a later line's.
		now, err := fsx.Lstat(op.path)
		if err != nil && op.kind == opRemove || err == nil && op.kind == opWrite && op.isAbout(now) {
			f.check(op)
		}
	})
	_ = p.append(f.rows) // without them, undo asks for --force
	after := p.summarise()
	if after.ops == 0 {
		f.store.dropIfEmpty(p)
		return
	}
	f.store.retally(p, before, &after)
	f.ending.Recorded = true
}
