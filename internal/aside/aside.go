// Package aside carries what safesh's packages tell each other inside a public
// type. Every exported name of such a type is a promise; a Box, embedded under
// an unexported alias, adds none.
package aside

// A Box holds the notes that go with one value.
type Box[T any] struct{ notes T }

func (b *Box[T]) open() *T { return &b.notes }

// Of returns the notes of a value that embeds a Box, to read or to change.
func Of[T any](holder interface{ open() *T }) *T { return holder.open() }

// A Ref is a Box that leaves its holder comparable, whatever is in the notes.
// Of makes them on first use, so whoever only reads calls Read.
type Ref[T any] struct{ notes *T }

func (r *Ref[T]) open() *T {
	if r.notes == nil {
		r.notes = new(T)
	}
	return r.notes
}

// Read returns a copy of the notes, and changes nothing.
func Read[T any](r Ref[T]) (notes T) {
	if r.notes != nil {
		notes = *r.notes
	}
	return notes
}

// Only Of reaches these, which the check for unused code cannot see.
var _, _ = (*Box[int]).open, (*Ref[int]).open
