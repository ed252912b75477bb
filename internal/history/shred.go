package history

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// dropShredded leaves of the changes to each file that the step has given to shred only that it is lost.
func (f *folding) dropShredded() {
	// shredded has what was at each path before the step, as far as that is known.
	shredded, byInode := map[string]store.Version{}, map[uint64]store.Version{}
	for _, event := range slices.Backward(f.Events) {
		if event.Kind != store.Shredded {
			continue
		}
		wasSeen := !event.Flags.Has(store.Doubtful)
		if wasSeen || (!f.Exact && !f.isRewrittenAsText(event.Path) && !f.wasMovedUnharmed(event.Path)) {
			shredded[event.Path] = cmp.Or(event.Before, shredded[event.Path])
			byInode[event.Before.Inode] = event.Before
		}
	}
	if len(shredded) == 0 {
		return
	}
	f.Shredded = true
	isShredded := func(c store.Change) bool {
		_, found := shredded[c.Path]
		return found
	}
	for _, c := range slices.Backward(f.Changes) {
		if isShredded(c) || c.Before.SameInode(byInode[c.Before.Inode]) { // under whatever name
			shredded[c.Path] = c.Before
		}
	}
	f.Changes = store.Without(f.Changes, isShredded)
	f.Outside = store.Without(f.Outside, isShredded)
	f.Undecided = slices.DeleteFunc(f.Undecided, func(event store.Event) bool { return isShredded(event.Change) })
	for _, path := range slices.Sorted(maps.Keys(shredded)) {
		if was := shredded[path]; was.Mode.IsFile() && was.Size > 0 {
			f.Changes = append(f.Changes, f.lossOf(path, was))
		}
	}
}

// lossOf returns the change for a shredded file. It has no hash, by which a secret could be guessed.
func (f *folding) lossOf(path string, was store.Version) store.Change {
	c := store.Change{Path: path, Flags: store.Announced, Missed: store.WasShredded}
	c.Before = was.WithContentOf(store.Version{Size: was.Size})
	if now, err := fsx.EntryAt(path); err == nil {
		c.After = store.VersionOf(now)
	}
	f.classify(&c)
	return c
}

// wasMovedUnharmed is a sign that the line never came to its shred: the file is now at another path, as it was.
func (f *folding) wasMovedUnharmed(path string) bool {
	i, isFound := f.firstFound[path]
	return isFound && slices.ContainsFunc(f.found, func(c store.Change) bool {
		return c.Path != path && c.After.IsUntouched(f.found[i].Before)
	})
}

// isRewrittenAsText is another, as shred leaves noise or zeros.
func (f *folding) isRewrittenAsText(path string) bool {
	head := headOf(path)
	isText := len(head) > 0 && utf8.Valid(head) && !bytes.ContainsRune(head, 0)
	return isText && slices.ContainsFunc(f.Changes, func(c store.Change) bool { return c.Path == path && c.After.SameInode(c.Before) })
}
