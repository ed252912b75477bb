package keep

import (
	"errors"
	"iter"
	"slices"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/text"
)

// A Purge is the outcome of freeing space.
type Purge struct {
	Lines int
	// Size is the length of the files, and Disk their bytes on disk.
	Size, Disk int64
	Failures   []error
}

// A Scope says which files of a line a purge takes. The zero value is all.
type Scope struct {
	// Path is "" for any.
	Path    string
	Routine bool
}

// Purge erases what some lines hold, for good. progress may be nil.
func (s *Store) Purge(lines iter.Seq[*Line], scope Scope, progress func(done int64)) Purge {
	var p Purge
	var keys []Key
	for line := range lines {
		keys = append(keys, line.Key)
	}
	areas := s.areas(everywhere)
	for _, key := range keys {
		line, unlock, err := s.hold(areas, key, unix.LOCK_EX)
		if err == nil {
			err = s.purgeLine(line, scope, &p)
			unlock()
		}
		if err != nil && !errors.Is(err, ErrNotKept) {
			p.Failures = append(p.Failures, err)
		}
	}
	var done int64
	p.Failures = append(p.Failures, s.erase(areas, func() bool {
		if done++; progress != nil && done%1024 == 0 {
			progress(done)
		}
		return true
	})...)
	return p
}

// PurgeAll is Purge for all lines, also those that have nothing to show.
func (s *Store) PurgeAll(progress func(done int64)) Purge {
	return s.Purge(func(yield func(*Line) bool) {
		areas := s.areas(everywhere)
		var keys []Key
		for _, b := range s.legacyBundles(areas) {
			keys = append(keys, legacyKey(b.id))
		}
		for _, a := range areas {
			keys = append(keys, keysIn(a)...)
		}
		for _, key := range slices.Compact(keys) {
			if !yield(&Line{Header: Header{Key: key}}) {
				return
			}
		}
	}, Scope{}, progress)
}

func (s *Store) purgeLine(line *Line, scope Scope, p *Purge) error {
	changes := line.Changes()
	if scope.Path != "" {
		changes = line.Touching(scope.Path)
	}
	entry := journal.Entry{Event: journal.Purged, Deletion: line.ID}
	chosen := map[*Change]bool{}
	var failures error
	for _, c := range changes {
		if scope.Routine && !line.isRoutine(c) {
			continue
		}
		// A file that was moved into a tree before that went has no slot of its own.
		inner := c.Kept() && !c.isWhole() || c.kind == moveBack && c.stored && scope.Path != ""
		if chosen[c] = !inner; inner {
			c.Weigh()
			failures = errors.Join(failures, discardSlot(c.op.part, c.source), c.op.part.append(c.appendLess(nil)))
		}
		if c.Kept() || inner {
			entry.Roots = append(entry.Roots, text.Raw(c.Path))
			entry.Bytes, p.Disk = entry.Bytes+c.Size, p.Disk+c.Disk
		}
	}
	whole := scope == Scope{}
	if whole {
		failures = s.rescueMoved(line)
	}
	if failures == nil && (whole || len(chosen) > 0) {
		_, failures = s.letGo(line, whole, func(c *Change) bool { return chosen[c] })
	}
	if len(entry.Roots) > 0 || whole && len(line.Damage) > 0 {
		p.Lines, p.Size = p.Lines+1, p.Size+entry.Bytes
		s.Log(entry)
	}
	return failures
}

// rescueMoved returns the files that a killed undo had on their way, and that were
// never deleted, to where they were.
func (s *Store) rescueMoved(line *Line) error {
	for _, c := range line.Changes() {
		if c.kind == moveBack && c.op.staged != nil && c.source == c.op.staged.slotPath() {
			if fsx.RenameNew(fsx.Cwd, c.source, fsx.Cwd, c.op.to) != nil {
				return errors.New("line " + line.ID + " is half undone, and holds a file that was only moved: undo it first")
			}
		}
	}
	return nil
}
