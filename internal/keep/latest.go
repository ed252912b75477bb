package keep

import (
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// IsOwn reports whether a line is the one that this process is part of.
func (s *Store) IsOwn(line *Line) bool {
	return line.ID == s.ID && line.Kind != Redoing && !s.Began.IsZero()
}

// A Choice is the line that a bare undo or purge takes.
type Choice struct {
	// Line is nil if there is none.
	Line *Line
	// OnlyGuard is set for the running line itself, of which only its rm calls count.
	OnlyGuard bool
	// Passed is a later loss that was passed over.
	Passed *Line
}

// Latest chooses this session's latest finished loss or recursive rm. In a script a
// recursive rm comes first. With git, a line that has been undone still counts for
// its part in git's folder.
func (s *Store) Latest(inScript, git bool) Choice {
	wanted := Loss | hasRecursive | isRedo
	if git {
		wanted |= wasUndone
	}
	line := s.latest(wanted, func(line *Line) bool { return s.isDue(line, git) })
	if line == nil {
		return Choice{}
	}
	if inScript && !line.KeepsRecursive() {
		if rm := s.latest(hasRecursive, func(l *Line) bool { return s.isDue(l, false) && l.KeepsRecursive() }); rm != nil {
			return Choice{Line: rm, OnlyGuard: s.IsOwn(rm), Passed: line}
		}
	}
	return Choice{Line: line, OnlyGuard: s.IsOwn(line)}
}

// RmAfter returns this session's latest line after another in which rm took something
// that is still kept, or nil. Whoever gives no ID may mean that one.
func (s *Store) RmAfter(earlier *Line) *Line {
	looked := 0
	for line := range s.InSession() {
		if looked++; looked > fewLines || !line.Time.After(earlier.Time) {
			break
		}
		if !line.Traits.Has(isUndo|isUnattended) && !line.Undone() && slices.ContainsFunc(line.Changes(), (*Change).keptByRm) {
			return line
		}
	}
	return nil
}

func (c *Change) keptByRm() bool { return c.Kept() && c.op.flags.Has(ByGuard) }

func (s *Store) isDue(line *Line, git bool) bool {
	has := func(is func(*Change) bool) bool { return slices.ContainsFunc(line.Changes(), is) }
	switch {
	case line.Traits.Has(isUndo | isUnattended):
		return false
	case line.Undone():
		return git && has(func(c *Change) bool { return c.ByGit })
	case !line.Traits.Has(Loss | hasRecursive | isRedo):
		return false
	case s.IsOwn(line):
		return has(func(c *Change) bool {
			return c.keptByRm() && (!c.Routine || c.op.flags.Has(Recursive))
		})
	}
	// A prompt is the owner of each of its lines, and only one of them is running.
	return !line.Running() || line.owner == s.Owner
}

// latest returns the chosen line that finished last. Lines are found by their
// beginning, so it also looks at those that were running around the first one.
func (s *Store) latest(wanted Traits, chosen func(*Line) bool) (best *Line) {
	for line := range where(s.inSession(wanted), chosen) {
		best = line
		break
	}
	if best == nil {
		return nil
	}
	areas, digest, began := s.areas(everywhere), places.Digest(s.Session), best.Time.UnixNano()
	earlier := func(row rawListing) bool {
		return row.time() < began && row.is(atSession, digest) && row.traits().Has(wanted)
	}
	for _, l := range s.leads(areas, earlier, fewLines) {
		parts := s.partsOf(areas, l.key)
		if !slices.ContainsFunc(parts, func(p *part) bool { return p.writtenSince(began) }) {
			continue
		}
		if line := s.assemble(parts); line.finished > best.finished && line.holdsAny() && chosen(line) {
			best = line
		}
	}
	return best
}

func (p *part) writtenSince(time int64) bool {
	record, err := fsx.Lstat(p.path + "/" + recordName)
	return err == nil && record.Modified >= time-clockLag
}

// clockLag bounds how far the clock that stamps files runs behind, in nanoseconds.
const clockLag = 20e6

// KeepsRecursive reports whether the store may hold what a recursive rm of the line took.
func (l *Line) KeepsRecursive() bool {
	return len(l.Damage) > 0 || slices.ContainsFunc(l.Changes(), func(c *Change) bool {
		return c.Kept() && c.op.flags.Has(Recursive)
	})
}
