package keep

import "safesh/internal/fsx"

// A Weight is what a file or a tree amounts to.
type Weight struct {
	// Files counts all that is no folder. Size is the length of the regular files,
	// and Disk the blocks of all, each inode once.
	Files, Size, Disk int64
	Routine           bool
	// Born is the earliest creation time in it, or 0 if one is not known.
	Born int64
}

// A Scale weighs one tree, from the entries of a walk.
type Scale struct {
	class   *classifier
	weight  Weight
	top     string
	work    bool
	entries int
	linked  map[uint64]bool
}

// NewScale returns a scale for the tree at top.
func (r *Recorder) NewScale(top string) *Scale { return &Scale{class: &r.class, top: top} }

// Add takes each entry of the tree, the top too, in any order.
func (s *Scale) Add(e fsx.Entry) {
	w := &s.weight
	if s.entries++; s.entries == 1 || e.Stat.Born < w.Born {
		w.Born = e.Stat.Born
	}
	if e.Stat.Mode.IsDir() {
		w.Disk += e.Stat.Disk
		if e.Path == s.top && w.Files == 0 {
			s.work = !s.class.routine(e) && !s.class.justBorn(e)
		}
		return
	}
	w.Files++
	s.work = s.work || !s.class.routine(e)
	if e.Stat.Mode.IsFile() {
		w.Size += e.Stat.Size
	}
	if e.Stat.Links > 1 {
		if s.linked[e.Stat.Inode] {
			return
		}
		if s.linked == nil {
			s.linked = map[uint64]bool{}
		}
		s.linked[e.Stat.Inode] = true
	}
	w.Disk += e.Stat.Disk
}

// Weight returns the sum. A tree is work if any file in it is.
func (s *Scale) Weight() Weight {
	s.weight.Routine = !s.work
	return s.weight
}

// Weigh walks a tree, and weighs as much of it as can be seen.
func (r *Recorder) Weigh(top fsx.Entry) Weight {
	scale := r.NewScale(top.Path)
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		scale.Add(e)
		return true
	}})
	return scale.Weight()
}

// HoldsNoWork is the Routine of a tree's Weight, found without a look into routine folders
// or past the first work.
func (r *Recorder) HoldsNoWork(top fsx.Entry) bool {
	return fsx.Walk(top, fsx.Visitor{
		Enter: func(folder fsx.Entry) bool { return !r.class.routineFolder(folder.Path) },
		Visit: func(e fsx.Entry, err error) bool { return err == nil && (e.Stat.Mode.IsDir() || r.class.routine(e)) },
	})
}
