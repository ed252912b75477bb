package keep

import (
	"iter"

	"safesh/internal/fsx"
)

// What an earlier undo did is no change that should hold up the next one.

func (s *Store) undosAt(path string) iter.Seq[*Line] {
	cover := quoted(path)
	return s.search(func(row rawListing) bool { return row.traits().Has(isUndo|isRedo) && row.overlaps(cover) })
}

// undoMade reports whether an undo made a folder, or found it empty and filled it.
func (s *Store) undoMade(path string, stat fsx.Stat) bool {
	for line := range s.undosAt(path) {
		if made := line.made[path]; made != nil && made.stat.Inode == stat.Inode && made.stat.Born == stat.Born {
			return true
		}
	}
	return false
}

// placedByUndos returns the latest undo that put something back, for each path in or above a tree.
func (s *Store) placedByUndos(tree string) map[string]*Line {
	placed := map[string]*Line{}
	for line := range s.undosAt(tree) {
		for _, op := range line.ops {
			if op.kind == opPlace && op.fate == 0 && placed[op.path] == nil {
				placed[op.path] = line
			}
		}
	}
	return placed
}

// cameWith reports whether an entry was born while one of those undos filled its place.
func cameWith(e fsx.Entry, placed map[string]*Line) bool {
	for path := range fsx.Upwards(e.Path) {
		if undo := placed[path]; undo != nil && undo.Began-clockLag <= e.Stat.Born && e.Stat.Born <= undo.ended {
			return true
		}
	}
	return false
}
