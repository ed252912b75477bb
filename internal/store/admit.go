package store

import "safesh/internal/fsx"

func (r *Recorder) turnedOff() error {
	if settings := r.store.Settings; settings.Keep <= 0 && settings.Fault == nil && !r.IsUndo() {
		return ErrTurnedOff
	}
	return nil
}

// admit asks the policy whether an area may take so much more. takesRoom is set for a copy.
func (r *Recorder) admit(a area, bytes int64, routine, takesRoom bool) error {
	if r.Promised || r.IsUndo() {
		return nil
	}
	return admit(r.arrival(a, bytes, routine, takesRoom), r.store.Settings)
}

// countKept follows admit only if the keeping has succeeded, as a file may be tried in several ways.
func (r *Recorder) countKept(bytes int64, routine bool) {
	switch {
	case r.Promised:
	case routine:
		r.keptRoutine += bytes
	default:
		r.kept += bytes
	}
}

func (r *Recorder) arrival(a area, bytes int64, routine, takesRoom bool) arrival {
	more := arrival{bytes: bytes, routine: routine, promised: r.Promised, stepWork: r.kept, stepRoutine: r.keptRoutine}
	space, err := fsx.SpaceAt(a.root)
	more.free = space.Free
	if err != nil || space.Size == 0 { // ramfs has no size
		more.free = plenty + bytes + 1
	}
	if takesRoom {
		more.free -= bytes
	}
	if more.free <= plenty || r.store.Settings.Capped {
		u := r.store.readUsage()
		more.held = u.Disks[volumeOf(a.root).Device] + u.added
		more.allWork = u.Work + r.kept
	}
	return more
}

// Forecast says why roots could not be kept now, or returns nil. It touches none of them.
// Without Promised it judges as for a deletion that has had no review.
func (r *Recorder) Forecast(roots []fsx.Entry) error {
	s := r.store
	defer s.Release()
	if err := r.turnedOff(); err != nil {
		return err
	}
	tried := map[string]Prospect{}
	for _, root := range roots {
		dir := fsx.Parent(root.Path)
		prospect, ok := tried[dir]
		if !ok {
			var err error
			prospect, err = s.Try(dir, r.Doomed)
			switch {
			case fsx.IsFull(err) && s.couldMakeRoom(dir, r.Promised):
				continue
			case fsx.IsFull(err):
				return errNearlyFull
			case err != nil:
				return err
			}
			tried[dir] = prospect
		}
		if r.Promised && !s.Settings.Capped { // its size makes no difference
			continue
		}
		weight := s.Weigh(root)
		more := r.arrival(area{root: prospect.Area}, weight.Disk, weight.Routine, prospect.Copied)
		more.free -= r.kept
		if !weight.Routine {
			r.kept += weight.Disk
		}
		if err := admit(more, s.Settings); err != nil {
			return err
		}
	}
	return nil
}

// A TightDisk is one that is nearly full, with something of the store's on it.
type TightDisk struct {
	Mount      string
	Free, Held int64
}

// Tight returns the project's disk, if it is such a one.
func (s *Store) Tight() *TightDisk {
	const worthSaying = 1 << 20
	space, err := fsx.SpaceAt(s.Project)
	if err != nil || shortfall(space) == 0 {
		return nil
	}
	held := total(s.takeInventory().holdings, sizeOn(volumeOf(s.Project).Device))
	if held < worthSaying {
		return nil
	}
	return &TightDisk{Mount: s.mountOf(s.Project).Point, Free: space.Free, Held: held}
}
