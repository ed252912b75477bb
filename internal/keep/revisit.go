package keep

import (
	"time"

	"safesh/internal/fsx"
)

// Revisit is Finish for a line whose jobs have outlived it, and have now ended. They
// went on writing to the files that they had open, so what was written since a time
// is no later change. The Ending is of the latest hour in which the line took something.
func (s *Store) Revisit(since time.Time) (latest Ending) {
	areas := s.areas(nearby)
	for at := s.Began; !at.IsZero() && at.Before(time.Now()); at = at.Add(span) {
		hour := Ending{Key: KeyAt(s.Line, at)}
		for _, p := range s.partsOf(areas, hour.Key) {
			if p.damage == nil {
				f := finishing{store: s, part: p, ending: &hour}
				f.revisit(since.UnixNano())
			}
		}
		if hour.Recorded {
			latest = hour
		}
	}
	return latest
}

func (f *finishing) revisit(since int64) {
	p := f.part
	before := p.summarise()
	p.scan(func(op *Op) {
		if !op.kind.isOp() || op.fate != 0 {
			return
		}
		// Whatever else has the name by now may be a later line's.
		now, err := fsx.Lstat(op.path)
		if err != nil && op.kind == opRemove || err == nil && op.kind == opWrite && op.isAbout(now) && now.Modified >= since {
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
