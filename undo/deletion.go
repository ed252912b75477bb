package undo

import (
	"errors"
	"slices"
	"time"

	"safesh/internal/text"
)

// errNotKept is the answer to an ID under which nothing is kept.
var errNotKept = errors.New("nothing is kept under that ID")

// A Deletion is what one line removed and can still be put back.
type Deletion struct {
	ID    string
	Time  time.Time
	Roots []string
	Bytes int64
}

// Deletions lists all that is kept, newest first.
func (s Store) Deletions() []Deletion {
	var list []Deletion
	position := map[string]int{}
	for _, b := range slices.Backward(bundlesIn(s.areas()...)) {
		c, ok := b.restorable()
		if !ok {
			continue
		}
		if _, seen := position[b.id]; !seen {
			position[b.id] = len(list)
			list = append(list, Deletion{ID: b.id, Time: b.made})
		}
		d := &list[position[b.id]]
		d.Roots, d.Bytes = append(d.Roots, text.Strings(c.paths())...), d.Bytes+c.bytes()
	}
	return list
}

// Latest returns the ID of this session's newest deletion.
func (s Store) Latest() (id string, found bool) {
	session := digest(s.Session)
	for _, b := range slices.Backward(bundlesIn(s.areas()...)) {
		if b.session != session {
			continue
		}
		if _, ok := b.restorable(); ok {
			return b.id, true
		}
	}
	return "", false
}

// restorable reads a bundle, and reports whether it still holds anything.
func (b bundle) restorable() (contents, bool) {
	if b.released {
		return contents{}, false
	}
	c := b.read()
	return c, len(c.items) > 0 || c.damage != nil
}
