package keep

import (
	"slices"

	"safesh/internal/fsx"
)

// An undo finds its line, looks for other pieces of it, locks it, and at last sees what
// is left of it. A record only grows, so its size tells whether it has to be read again.

// read is assemble, but a Brief store uses the line that it read last, if that is the same.
func (s *Store) read(parts []*part) *Line {
	samePlace := func(a, b *part) bool { return a.path == b.path }
	if last := s.lastRead; last != nil && slices.EqualFunc(last.parts, parts, samePlace) && last.isCurrent() {
		return last
	}
	line := s.assemble(parts)
	if s.Brief {
		s.lastRead = line
	}
	return line
}

// isCurrent reports whether the line had ended and was whole when it was read, and no
// other process has added to it since.
func (l *Line) isCurrent() bool {
	return l.ended != 0 && !l.lacksSlot && len(l.Damage) == 0 &&
		!slices.ContainsFunc(l.parts, func(p *part) bool { return p.recordSize() != p.knownSize })
}

func (p *part) recordSize() int64 {
	record, _ := fsx.Lstat(p.path + "/" + recordName)
	return record.Size
}

// dropIfAllIsBack discards a locked line of which every change has been taken back by
// so many steps, and reports whether it did.
func (s *Store) dropIfAllIsBack(line *Line, steps int) bool {
	return len(line.parts) == 1 && steps == len(line.Changes()) && line.isCurrent() &&
		s.dropSpent(line.parts[0], line.sums[line.parts[0]], summary{})
}
