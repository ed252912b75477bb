package history

import (
	"iter"
	"slices"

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

// laterChanges has the changes at each path, newest first.
type laterChanges map[string][]Change

// changesIn reads those at or below a folder, of the records after a name.
func changesIn(s *store.Store, folder, after string) laterChanges {
	all := laterChanges{}
	for c := range changesSince(s, after, func(r *store.Record) bool { return MayTouch(r, folder) }) {
		if fsx.Within(c.Path, folder) {
			all[c.Path] = append(all[c.Path], c)
		}
	}
	return all
}

// after returns those at a path that came after a record, oldest first.
func (later laterChanges) after(r *store.Record, path string) (changes []Change) {
	for _, c := range slices.Backward(later[path]) {
		if c.Record.Name > r.Name {
			changes = append(changes, c)
		}
	}
	return changes
}
