package keep

import "safesh/internal/fsx"

// A file is classed by where it is when it goes. But work that a line moves to where
// files are routine, such as a temporary folder, and then deletes there, is still work.

// stowage follows such work through a line's operations, in their order.
type stowage struct {
	// at holds where it has been moved to, and around the folders above that.
	at, around fsx.PathSet
}

// takesWork reports whether an operation that counts as routine has taken some of it.
func (s *stowage) takesWork(op *Op) bool {
	if op.flags.Has(ByGit) {
		return false
	}
	inside, above := s.at.Covers(op.path), s.around[op.path]
	if op.kind == opMove && (op.flags.Has(stows) || inside || above) {
		s.add(op.to)
	}
	takes := op.kind == opRemove || op.kind == opWrite
	return takes && op.flags.Has(Routine) && !op.flags.Has(Fresh) && op.files > 0 && (inside || above)
}

func (s *stowage) add(path string) {
	if s.at == nil {
		s.at, s.around = fsx.PathSet{}, fsx.PathSet{}
	}
	s.at[path] = true
	for dir := range fsx.Upwards(path) {
		s.around[dir] = true
	}
}
