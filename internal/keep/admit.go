package keep

import (
	"errors"

	"safesh/internal/fsx"
)

// recordRoom is ample for a new area, a part and its record.
const recordRoom = 64 << 10

// admit asks the policy whether w may take so much more. taken is the room that a
// copy will use up, and passing is set if the bytes will not stay on w's disk.
func (r *Recorder) admit(w *writer, more load, taken int64, passing bool) error {
	if r.unlimited || r.Promised {
		return nil
	}
	a := r.arrival(more)
	a.promised = passing
	a.free, a.held = w.room()-taken, w.held+w.unflushed().total()
	err := admit(a, r.store.Settings)
	if err != nil && r.countExactly() {
		return r.admit(w, more, taken, passing)
	}
	if errors.Is(err, ErrNearlyFull) && r.Brief && a.held > 0 {
		// Each byte that is released both adds to what is free and takes from what is held.
		r.Flush()
		r.store.makeRoom(w.area.root, (a.held+more.total()-a.free)/2+1, false, r.Key())
		w.flush(false)
		a.free, a.held = w.room()-taken, w.held
		err = admit(a, r.store.Settings)
	}
	if err == nil {
		w.free -= taken
	}
	return err
}

func (r *Recorder) arrival(more load) arrival {
	a := arrival{load: more, promised: r.Promised}
	if r.store.Settings.Capped {
		a.line, a.allWork = r.before().line, r.before().allWork
		for _, w := range r.writers {
			a.line = a.line.plus(w.flushed).plus(w.unflushed())
			a.allWork += w.added.work
		}
	}
	return a
}

// before reads, once, what was held before this recorder added to it.
func (r *Recorder) before() *earlier {
	if r.earlier != nil {
		return r.earlier
	}
	r.earlier = &earlier{}
	for _, a := range r.store.areas(nearby) {
		t, _ := tallyOf(a)
		r.earlier.allWork += t.work
		p, ok := r.store.partOf(a, r.Key())
		if !ok {
			continue
		}
		w := r.writers[a.root]
		if w != nil {
			r.earlier.allWork -= w.flushed.work
		}
		held, gauged := p.readGauge()
		if gauged && !r.exact {
			r.earlier.gauged = true
		} else if held = p.weigh(); w != nil {
			held = held.plus(gauge{load{-w.added.work, -w.added.routine - w.added.git}, -w.added.copied})
		}
		r.earlier.line, r.earlier.copied = r.earlier.line.plus(held.load), r.earlier.copied+held.copied
	}
	return r.earlier
}

// countExactly has before read the records, if it went by a gauge, and reports whether
// it did. Nothing is refused on a gauge's word.
func (r *Recorder) countExactly() bool {
	if r.earlier == nil || !r.earlier.gauged {
		return false
	}
	r.earlier, r.exact = nil, true
	return true
}

// mayCopyMore reports whether so many more bytes may come to the state folder from
// other volumes.
func (r *Recorder) mayCopyMore(bytes int64) bool {
	if w := r.writers[r.store.homeArea().root]; w != nil {
		bytes += w.added.copied
	}
	fits := func() bool { return r.before().copied+bytes <= maxCopied }
	return fits() || r.countExactly() && fits()
}

// makeRoomForRecord releases something on a disk that has no room even to note a
// deletion, and reports whether it did.
func (r *Recorder) makeRoomForRecord(e fsx.Entry, weight Weight) bool {
	return r.Brief && r.store.makeRoom(fsx.Parent(e.Path), recordRoom, r.Promised && !weight.Routine, r.Key())
}

// Forecast says why roots could not be kept now, or returns nil. It touches none
// of them. Without Promised it judges as for a deletion that has had no review.
func (r *Recorder) Forecast(roots []fsx.Entry) error {
	defer r.Close()
	r.exact = true
	if err := admit(arrival{promised: true}, r.store.Settings); err != nil {
		return err
	}
	var all load
	perArea := map[string]load{}
	tried := map[string]Prospect{}
	for _, root := range roots {
		var more load
		if r.store.Settings.Capped || !r.Promised { // or its size makes no difference
			weight := r.Weigh(root)
			more = loadOf(weight.Disk, weight.Routine)
		}
		dir := fsx.Parent(root.Path)
		prospect, ok := tried[dir]
		if !ok {
			var err error
			if prospect, err = r.Try(dir); fsx.IsFull(err) && !r.store.couldMakeRoom(dir, recordRoom, r.Promised) {
				return ErrNearlyFull
			} else if err != nil && !fsx.IsFull(err) {
				return err
			}
			tried[dir] = prospect
		}
		all, perArea[prospect.Area] = all.plus(more), perArea[prospect.Area].plus(more)
	}
	a := r.arrival(all)
	a.promised, a.allWork = true, a.allWork+all.work
	if err := admit(a, r.store.Settings); err != nil || r.Promised {
		return err
	}
	for root, more := range perArea {
		if w := r.writers[root]; w != nil {
			if err := admit(arrival{load: more, free: w.room(), held: w.held}, r.store.Settings); err != nil {
				return err
			}
		}
	}
	return nil
}
