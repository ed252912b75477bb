package store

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

// version describes the entry that has this weight, without its content.
func (w Weight) version(e fsx.Entry) Version {
	v := VersionOf(e)
	if v.Whole = e.Stat.Mode.IsDir(); v.Whole {
		v.Files = w.Files
		v.Size = w.Size
		v.Disk = w.Disk
	}
	return v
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
func (s *Store) NewScale(top string) *Scale {
	return &Scale{class: &s.class, top: top, linked: map[uint64]bool{}}
}

// Add takes each entry of the tree, the top too, in any order.
func (s *Scale) Add(e fsx.Entry) {
	w := &s.weight
	s.entries++
	if s.entries == 1 || e.Stat.Born < w.Born {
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
func (s *Store) Weigh(top fsx.Entry) Weight {
	scale := s.NewScale(top.Path)
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		scale.Add(e)
		return true
	}})
	return scale.Weight()
}

// HoldsNoWork is the Routine of a tree's Weight, found without a look into routine folders
// or past the first work.
func (s *Store) HoldsNoWork(top fsx.Entry) bool {
	return fsx.Walk(top, fsx.Visitor{
		Enter: func(folder fsx.Entry) bool { return !s.class.routineFolder(folder.Path) },
		Visit: func(e fsx.Entry, err error) bool { return err == nil && (e.Stat.Mode.IsDir() || s.class.routine(e)) },
	})
}
