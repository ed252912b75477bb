package history

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// dropShredded leaves out all changes to the files that the step has given to shred.
func (f *folding) dropShredded() {
	shredded := fsx.PathSet{}
	for _, event := range f.Events {
		if event.Kind != store.Shredded {
			continue
		}
		wasSeen := !event.Flags.Has(store.Doubtful)
		if wasSeen || (!f.Exact && !f.isRewrittenAsText(event.Path)) {
			shredded[event.Path] = true
		}
	}
	if len(shredded) == 0 {
		return
	}
	f.Shredded = true
	isShredded := func(c store.Change) bool { return shredded[c.Path] }
	f.Changes = store.Without(f.Changes, isShredded)
	f.Outside = store.Without(f.Outside, isShredded)
	f.Undecided = slices.DeleteFunc(f.Undecided, func(event store.Event) bool { return isShredded(event.Change) })
}

// isRewrittenAsText is a sign that the line never came to its shred, which leaves noise or zeros.
func (f *folding) isRewrittenAsText(path string) bool {
	head := headOf(path)
	isText := len(head) > 0 && utf8.Valid(head) && !bytes.ContainsRune(head, 0)
	return isText && slices.ContainsFunc(f.Changes, func(c store.Change) bool { return c.Path == path && c.After.SameInode(c.Before) })
}
