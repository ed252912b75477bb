package keep

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"safesh/internal/env/places"
)

// pages says how many leads a search collects at a time. The last has all the rest.
var pages = [...]int{512, 8192, 0}

// fewLines is as many as can be read without a wait.
const fewLines = 48

// A lead is a line that a listing points to.
type lead struct {
	time int64
	key  Key
	// jump is by how much the clock has been set since.
	jump time.Duration
}

func newestFirst(a, b lead) int {
	return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(b.key.Began, a.key.Began), cmp.Compare(b.key.ID, a.key.ID))
}

// leads returns the lines with a listing that passes, the newest first. If most is
// above 0, it returns no more, and sorts no more.
func (s *Store) leads(areas []area, passes func(rawListing) bool, most int) []lead {
	var found []lead
	// An area that is now mounted elsewhere lists its paths as they were.
	var here string
	visit := func(row rawListing) bool {
		if most > 0 && len(found) == most && row.time() <= found[most-1].time {
			return false
		}
		if hasMoved := here != "" && !row.is(atArea, here); !hasMoved && !passes(row) {
			return true
		}
		l := lead{time: row.time(), key: row.key()}
		if listed, ok := row.parse(); ok {
			l.jump = s.jumpSince(listed.epoch, listed.boot)
		}
		if most == 0 {
			found = append(found, l)
		} else if at, known := slices.BinarySearchFunc(found, l, newestFirst); !known {
			found = slices.Insert(found, at, l)
			found = found[:min(len(found), most)]
		}
		return true
	}
	var row rawListing
	visitListing := func(l listing) {
		row = l.appendTo(row[:0])
		visit(row[:len(row)-1])
	}
	for _, a := range areas {
		if here = ""; !a.legacy && a.site != InStateFolder {
			here = places.Digest(a.root)
		}
		if !a.legacy && !scanCatalogue(a, visit) {
			for _, l := range s.listings(a) {
				visitListing(l)
			}
		}
	}
	here = ""
	for _, b := range s.legacyBundles(areas) {
		if most == 0 || len(found) < most || b.made > found[most-1].time {
			visitListing(b.listing())
		}
	}
	for i := range found {
		found[i].time += int64(found[i].jump)
	}
	slices.SortFunc(found, newestFirst)
	return found
}

// search yields the lines that hold anything and have a listing that passes, the
// newest first. A listing may be out of date, so the caller checks each line.
func (s *Store) search(passes func(rawListing) bool) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		areas := s.areas(everywhere)
		seen := map[Key]bool{}
		for _, most := range pages {
			found := s.leads(areas, passes, most)
			for _, l := range found {
				if seen[l.key] {
					continue
				}
				seen[l.key] = true
				if parts := s.partsOf(areas, l.key); len(parts) > 0 {
					if line := s.read(parts); line.holdsAny() && !yield(line) {
						return
					}
				}
			}
			if len(found) < most {
				return
			}
		}
	}
}

func where(lines iter.Seq[*Line], passes func(*Line) bool) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		for line := range lines {
			if passes(line) && !yield(line) {
				return
			}
		}
	}
}

// All yields every line, the newest first, as do the other searches.
func (s *Store) All() iter.Seq[*Line] { return s.search(func(rawListing) bool { return true }) }

func quoted(path string) []byte {
	row := appendTexts(nil, path)
	return row[2 : len(row)-1]
}

// InProject yields the lines that ran in this project or touched it, and are losses.
func (s *Store) InProject() iter.Seq[*Line] {
	path, digest, id := quoted(s.Project), places.Digest(s.Project), s.projectID()
	return where(s.search(func(row rawListing) bool {
		return row.traits().Has(Loss) && (row.is(atProject, digest) || row.is(atProjectID, id) || row.overlaps(path))
	}), func(line *Line) bool {
		lost := len(line.Damage) > 0 || slices.ContainsFunc(line.Changes(), func(c *Change) bool { return c.matters() && !line.isRoutine(c) })
		here := line.Project == s.Project || line.Project == "" || len(line.Touching(s.Project)) > 0
		return line.Traits.Has(Loss) && lost && here
	})
}

// AtPath yields the lines that touched a path, or something below it.
func (s *Store) AtPath(path string) iter.Seq[*Line] {
	cover, digest, id := quoted(path), places.Digest(s.Project), s.projectID()
	return where(s.search(func(row rawListing) bool {
		// A project that has been renamed is listed under its old path.
		return row.overlaps(cover) || row.is(atProjectID, id) && !row.is(atProject, digest)
	}), func(line *Line) bool { return len(line.Touching(path)) > 0 })
}

// A Found is a kept file, and its line.
type Found struct {
	*Line
	Changes []*Change
}

// ByName yields the kept files that have a name, or match a pattern, in any folder.
// It looks inside kept trees too.
func (s *Store) ByName(pattern string) iter.Seq[Found] {
	matches := func(path string) bool {
		matched, _ := filepath.Match(pattern, filepath.Base(path))
		return matched || filepath.Base(path) == pattern
	}
	literal := string(quoted(pattern))
	if strings.ContainsAny(pattern, `*?[\`) {
		literal = ""
	}
	return func(yield func(Found) bool) {
		lines := s.search(func(row rawListing) bool { return row.traits().Has(hasTree) || row.mentions(literal) })
		for line := range lines {
			found := Found{Line: line}
			for _, c := range line.Changes() {
				if c.kind == takeAway || c.kind == lapsed {
					continue
				}
				if matches(c.Path) || matches(c.last) {
					found.Changes = append(found.Changes, c)
				} else {
					found.Changes = append(found.Changes, c.within(matches)...)
				}
			}
			if len(found.Changes) > 0 && !yield(found) {
				return
			}
		}
	}
}

// MinPrefix is the fewest characters that serve for an ID.
const MinPrefix = 4

// LooksLikeID reports whether text could be an ID, or the start of one.
func LooksLikeID(text string) bool {
	return len(text) >= MinPrefix && len(text) <= 8 && strings.Trim(text, "0123456789abcdef") == ""
}

// An AmbiguousError lists the IDs that begin with a prefix.
type AmbiguousError struct{ IDs []string }

func (e *AmbiguousError) Error() string {
	return "it is the start of " + strconv.Itoa(len(e.IDs)) + " IDs: " + strings.Join(e.IDs[:min(len(e.IDs), 5)], ", ")
}

// ByID returns the line with an ID, or with a prefix of only its ID. A line that ran
// for hours, or was undone in part and redone, comes in pieces, the newest first.
func (s *Store) ByID(prefix string) (lines []*Line, err error) {
	if !LooksLikeID(prefix) {
		return nil, ErrNotKept
	}
	var ids []string
	begins := func(id string) bool { return strings.HasPrefix(id, prefix) }
	for line := range s.search(func(row rawListing) bool {
		return string(row[atID:atID+len(prefix)]) == prefix || string(row[atAlias:atAlias+len(prefix)]) == prefix ||
			row[0] == listedOpen && row.key().Began >= 0
	}) {
		if !begins(line.ID) && !slices.ContainsFunc(line.aliases, begins) {
			continue
		}
		if !slices.Contains(ids, line.ID) {
			ids = append(ids, line.ID)
		}
		// Among very many lines, two may draw the same ID. The newer one has it.
		if len(lines) == 0 || line.Command == lines[0].Command || min(line.Began, lines[0].Began) <= 0 {
			lines = append(lines, line)
		}
	}
	switch {
	case len(ids) == 0:
		return nil, ErrNotKept
	case len(ids) > 1 && len(prefix) < 8:
		return nil, &AmbiguousError{ids}
	}
	return lines, nil
}

// InSession yields this session's lines.
func (s *Store) InSession() iter.Seq[*Line] { return s.inSession(0) }

func (s *Store) inSession(wanted Traits) iter.Seq[*Line] {
	digest := places.Digest(s.Session)
	return where(s.search(func(row rawListing) bool {
		return row.is(atSession, digest) && (row.traits().Has(wanted) || wanted == 0)
	}), func(line *Line) bool { return line.Session == s.Session || line.Session == "" })
}

// LatestUndo returns this session's latest undo that has not been redone, or nil.
func (s *Store) LatestUndo() *Line {
	for line := range s.inSession(isUndo) {
		if line.Kind == Undoing && !line.Undone() {
			return line
		}
	}
	return nil
}

// Usage is what the store holds.
type Usage struct{ Lines, Disk int64 }

// Usage reads the tallies, and counts exactly while that is quick.
func (s *Store) Usage() (u Usage) {
	areas := s.areas(everywhere)
	for _, a := range areas {
		t, _ := tallyOf(a)
		u.Lines, u.Disk = u.Lines+t.lines, u.Disk+t.work+t.routine
	}
	if u.Lines += int64(len(s.legacyBundles(areas))); u.Lines > fewLines {
		return u
	}
	u = Usage{}
	for line := range s.All() {
		if _, disk := line.Totals(); line.Keeps() {
			u.Lines, u.Disk = u.Lines+1, u.Disk+disk
		}
	}
	return u
}

// Keeps reports whether the store holds any file of the line's.
func (l *Line) Keeps() bool {
	return len(l.Damage) > 0 || slices.ContainsFunc(l.Changes(), (*Change).Kept)
}

// Holding reads the lines that have one of some IDs.
func (s *Store) Holding(ids map[string]bool) iter.Seq[*Line] {
	return s.search(func(row rawListing) bool { return ids[string(row[atID:atAlias])] })
}
