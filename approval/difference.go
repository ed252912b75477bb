package approval

import (
	"context"
	"slices"

	"safesh/internal/config"
	"safesh/snapshot"
)

// Binding is one of the things that an approval is bound to.
type Binding uint8

// The bindings.
const (
	BindingCommand Binding = iota + 1
	BindingDir
	BindingSession
	BindingTime
	BindingRoots    // which roots the operands name
	BindingIdentity // a root's device and inode
	BindingEntries  // the paths and types beneath them
	BindingPerson   // the settings now want a person's approval
)

// A Difference says why an approval does not fit a line.
type Difference struct {
	Binding Binding
	// Was is the command or directory that was approved, or the root that changed.
	Was string
	// Added and Removed are roots or entries. An entry whose type changed is in both.
	Added, Removed []string
	// Before and After count the entries of the root that changed.
	Before, After int64
	// Err is why the snapshot could not be taken again.
	Err error
}

// differences compares an approval with the files as they are now.
func (r *request) differences(p *plan, store store) *Difference {
	if p.settings.Approve == config.ApprovePerson && !r.ByPerson {
		return &Difference{Binding: BindingPerson}
	}
	approved := make([]string, len(r.Roots))
	for i, root := range r.Roots {
		approved[i] = string(root.Path)
	}
	if !slices.Equal(approved, p.Roots) {
		return &Difference{Binding: BindingRoots, Added: without(p.Roots, approved), Removed: without(approved, p.Roots)}
	}
	tree, err := snapshot.WalkAll(context.Background(), p.roots, snapshot.WalkOptions{})
	if err != nil {
		return &Difference{Binding: BindingEntries, Err: err}
	}
	for i, now := range reviewedRoots(tree) {
		was := r.Roots[i]
		if was.Identity != now.Identity {
			return &Difference{Binding: BindingIdentity, Was: approved[i]}
		}
		if !was.same(now) {
			difference := &Difference{Binding: BindingEntries, Was: approved[i], Before: was.Entries, After: now.Entries}
			difference.listChanges(store.loadListing(r.ID), p.roots)
			return difference
		}
	}
	return nil
}

// listChanges finds the entries that changed, if both trees are small enough to list.
func (d *Difference) listChanges(before []snapshot.Entry, roots []snapshot.Root) {
	if len(before) == 0 {
		return
	}
	tree, err := snapshot.WalkAll(context.Background(), roots, snapshot.WalkOptions{List: true})
	if err != nil || len(tree.Entries) == 0 {
		return
	}
	paths := func(entries []snapshot.Entry) (list []string) {
		for _, entry := range entries {
			list = append(list, string(entry.Path))
		}
		slices.Sort(list)
		return list
	}
	d.Added = paths(without(tree.Entries, before))
	d.Removed = paths(without(before, tree.Entries))
}

func without[T comparable](list, others []T) []T {
	drop := make(map[T]bool, len(others))
	for _, other := range others {
		drop[other] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return drop[item] })
}

// nearMiss looks for an approval that a line was probably meant to use.
func (s store) nearMiss(r *request) *Difference {
	for _, key := range r.similarKeys() {
		switch near, ok := s.find(key); {
		case !ok || !near.armed():
		case near.Session != r.Session:
			return &Difference{Binding: BindingSession}
		case near.Place != r.Place:
			return &Difference{Binding: BindingDir, Was: string(near.Dir)}
		case near.Command != r.Command:
			return &Difference{Binding: BindingCommand, Was: string(near.Command)}
		}
	}
	return nil
}
