package history

import (
	"iter"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// walk yields each entry of a tree, with its path below the top. A folder comes after its entries.
func walk(top fsx.Entry) iter.Seq2[string, fsx.Entry] {
	return func(yield func(string, fsx.Entry) bool) {
		fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool { return yield(e.Path[len(top.Path):], e) }})
	}
}

// walkKept is walk for a tree in the store. One that is no longer there has no entries.
func walkKept(s *store.Store, tree store.Version) iter.Seq2[string, fsx.Entry] {
	if top, err := s.Item(tree); err == nil {
		return walk(top)
	}
	return func(func(string, fsx.Entry) bool) {}
}

// changesSince yields the changes of the records after a name that pass a test, newest first.
// It passes over those that cannot be read.
func changesSince(s *store.Store, after string, wanted func(*store.Record) bool) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for r := range s.RecordsWhere(after, nil) {
			if !wanted(r) {
				continue
			}
			changes, _ := r.ReadChanges()
			for _, c := range slices.Backward(changes) {
				if !yield(Change{Change: c, Record: r}) {
					return
				}
			}
		}
	}
}

// changesFromFirst yields those of a request's first record and of every later one, newest first.
func (r Request) changesFromFirst(s *store.Store) iter.Seq[Change] {
	itsTime := strings.TrimSuffix(r.oldest().Name, r.oldest().ID)
	return changesSince(s, itsTime, func(*store.Record) bool { return true })
}

// byPath gathers changes by their paths, in the order in which they come.
func byPath(changes iter.Seq[Change]) map[string][]Change {
	all := map[string][]Change{}
	for c := range changes {
		all[c.Path] = append(all[c.Path], c)
	}
	return all
}
