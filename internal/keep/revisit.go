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
			if p.damage != nil {
				continue
			}
			if p.isUnfinished() { // by a tool that was brought back to the foreground
				s.finishing(p, &Ending{}).run()
			}
			s.finishing(p, &hour).revisit(since.UnixNano())
		}
		if hour.Recorded {
			latest = hour
		}
	}
	return latest
}

// isUnfinished reports whether an operation is later than the latest end.
func (p *part) isUnfinished() bool {
	var latest, end int64
	p.scanKinds(func(kind rowKind) bool { return kind == noteEnd || kind.isOp() }, func(op *Op) {
		if op.kind == noteEnd {
			end = max(end, op.order)
		} else {
			latest = max(latest, op.order)
		}
	})
	return latest > end
}

func (f *finishing) revisit(since int64) {
	p := f.part
	before := p.summarise()
	p.scan(func(op *Op) {
		if !op.kind.isOp() || op.fate != 0 || op.order > f.began {
			return
		}
		// Whatever else has the name by now may be a later line's.
		now, err := fsx.Lstat(op.path)
		isOwn := err == nil && op.kind == opWrite && op.isAbout(now) && (now.Modified >= since || now.Modified == op.stat.Modified)
		if isOwn || err != nil && op.kind == opRemove {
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
