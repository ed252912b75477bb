package keep

import (
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// RecordAs is Record for one hour of the store's line.
func (s *Store) RecordAs(key Key, kind Kind) *Recorder {
	return s.recorderFor(Header{Key: key, Kind: kind, Time: time.Unix(0, key.Began), Command: s.Command, owner: s.Owner})
}

// IsRoutine reports whether a tool makes the operation's file again.
func (op *Op) IsRoutine() bool { return op.flags.Has(Routine) }

// Churn returns a test for the places that programs keep for themselves.
func (s *Store) Churn() func(path string) bool {
	class := &classifier{line: &s.Line}
	return func(path string) bool {
		for above := range fsx.Upwards(path) {
			if !fsx.Within(s.Project, above) && class.isCache(above) {
				return true
			}
		}
		return class.isChurn(path)
	}
}

// HasAreaInGit reports whether there is one in the git folder of top.
func (s *Store) HasAreaInGit(top string) bool { return fsx.Exists(s.gitArea(top).root) }

// Vacate is MakeWay for a git folder that another program is deleting, and reports
// whether an area had to move. That program may have listed the area already, so an
// empty folder takes its place.
func (r *Recorder) Vacate(top string) bool {
	moves := r.store.HasAreaInGit(top)
	if r.MakeWay(fsx.Join(top, ".git")); moves {
		_ = unix.Mkdir(r.store.gitArea(top).root, 0o700)
	}
	return moves
}

// IsVacated reports whether path is an area in a git folder. Only an empty one can be removed.
func (s *Store) IsVacated(path string) bool { return s.isGitArea(path) }

// Unkeep erases what a line has kept at a path.
func (s *Store) Unkeep(key Key, path string) {
	for _, p := range s.partsOf(s.areas(nearby), key) {
		var marks []byte
		before := p.read(func(op *Op) {
			if op.kind.isOp() && op.fate == 0 && op.path == path && op.slot != "" && unix.Unlink(op.slotPath()) == nil {
				marks = op.appendMark(marks, markVoid)
			}
		})
		if len(marks) > 0 {
			_ = p.append(marks) // an empty slot says the same
			after := p.summarise()
			s.retally(p, before, &after)
		}
	}
}
