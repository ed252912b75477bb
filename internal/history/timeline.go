package history

import (
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A span is what one record did to some files that only have a meaning together.
type span struct {
	record *store.Record
	// changes has the first Before and the last After at each path.
	changes map[string]Change
	// parts has that change in parts, newest first. There are several if others wrote to the file in between.
	parts map[string][]Change
}

// addOlder adds a change to some spans. Both come newest first.
func addOlder(spans []span, c Change) []span {
	if len(spans) == 0 || spans[len(spans)-1].record != c.Record {
		spans = append(spans, span{c.Record, map[string]Change{}, map[string][]Change{}})
	}
	s, part := spans[len(spans)-1], c
	if newer, again := s.changes[c.Path]; again {
		c.After = newer.After
	}
	s.changes[c.Path] = c
	parts := s.parts[c.Path]
	last := len(parts) - 1
	isApart := last < 0 || part.Flags.Has(store.KeepsAfter) || (isTableList(c.Path) && !parts[last].Before.Same(part.After))
	if !isApart {
		parts[last].Before = part.Before
	} else {
		s.parts[c.Path] = append(parts, part)
	}
	return spans
}

// A side is the beginning or the end of a span.
type side bool

const atStart, atEnd side = false, true

// A timeline says what was in a folder at the time of a record, by what later records found there.
type timeline struct {
	store  *store.Store
	folder string
	// oldest is the first record that is asked about. One that is not saved yet has no later ones.
	oldest *store.Record
	// later has the changes since, once they have been read.
	later laterChanges
}

// version returns what was at a path on one side of a span. It is not sure of a file that is
// younger than the span, as that may have been written to unseen.
func (t *timeline) version(s span, side side, path string) (v store.Version, sure bool) {
	if c, changed := s.changes[path]; changed && side == atStart {
		return c.Before, true
	} else if changed {
		return c.After, true
	}
	if since := t.changes().after(s.record, path); len(since) > 0 {
		v = since[0].Before
	} else if e, err := fsx.EntryAt(path); err == nil {
		v = store.VersionOf(e)
	}
	modified := time.Unix(0, v.Modified)
	return v, s.record.Name == "" || !modified.After(s.record.Ended) || modified.After(time.Now())
}

// changes returns those that records after the oldest have made in the folder. One that
// cannot be read leaves a version unsure.
func (t *timeline) changes() laterChanges {
	if t.later == nil && t.oldest.Name != "" {
		t.later = changesIn(t.store, t.folder, t.oldest.Name)
	}
	return t.later
}
