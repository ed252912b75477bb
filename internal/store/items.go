package store

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// An item is a tree or a large file that was moved or linked into an area as it was. Its
// name is that of its owner, a step's ID as a rule, and a number.

// ErrAltered says that an item is no longer what was kept.
var ErrAltered = errors.New("it was written to while it was kept, by another name or a program that had it open")

func newItemName(owner string) string { return owner + "-" + places.NewID() + places.NewID() }

// itemTop returns the name of the item that has a path in it.
func itemTop(item string) string {
	top, _, _ := strings.Cut(item, "/")
	return top
}

func itemOwner(item string) string {
	owner, _, _ := strings.Cut(item, "-")
	return owner
}

func (s *Store) itemArea(item string) (area, bool) {
	if item == "" {
		return area{}, false
	}
	for _, a := range s.areas() {
		if fsx.Exists(a.path(itemsDir, itemTop(item))) {
			return a, true
		}
	}
	return area{}, false
}

// Item returns the file or tree that a version names. No link is followed to it.
func (s *Store) Item(v Version) (fsx.Entry, error) {
	a, found := s.itemArea(v.Item)
	if !found || s.hold(a) != nil {
		return fsx.Entry{}, ErrLost
	}
	cursor := &s.items
	if v.Item != itemTop(v.Item) { // a folder in a tree may be moved at any time
		cursor = &fsx.Cursor{}
		defer cursor.Close()
	}
	path := a.path(itemsDir, v.Item)
	stat, err := cursor.Stat(path)
	if err != nil || stat.Mode.Type() != v.Mode.Type() {
		return fsx.Entry{}, ErrLost
	}
	return fsx.Entry{Dir: fsx.Cwd, Name: path, Path: path, Stat: stat}, nil
}

// IntactItem is Item for a file that has to be as it was kept. A checkpoint's item is a
// clone, or one of git's objects, whose dates git renews.
func (s *Store) IntactItem(v Version) (fsx.Entry, error) {
	e, err := s.Item(v)
	if err != nil || !v.Mode.IsFile() {
		return e, err
	}
	if e.Stat.Size != v.Size || (e.Stat.Modified != v.Modified && itemOwner(v.Item) != checkpointOwner) {
		return e, ErrAltered
	}
	return e, nil
}

// InTree returns the version of an entry of a kept tree, given by its path below the top.
func InTree(tree Version, below string, e fsx.Entry) Version {
	v := VersionOf(e)
	v.Whole = e.Stat.Mode.IsDir()
	v.Item = tree.Item + below
	return v
}

// copyItem gives the copy its name last, so that an item is whole or missing.
func copyItem(e fsx.Entry, path string, copyBy func(fsx.Entry, int, string) error) error {
	draft := path + draftSuffix
	err := copyBy(e, fsx.Cwd, draft)
	if err == nil {
		err = unix.Rename(draft, path)
	}
	if err != nil {
		_ = erase(draft)
	}
	return err
}

// discardItem moves an item to the trash, from which Sweep erases it.
func (s *Store) discardItem(a area, item string) error {
	trash := a.path(trashDir, newItemName("item"))
	err := fsx.RenameNew(fsx.Cwd, a.path(itemsDir, item), fsx.Cwd, trash)
	if err == nil || fsx.IsMissing(err) {
		return nil
	}
	// A read-only folder cannot be moved, and a full disk may have no room for the name.
	return erase(a.path(itemsDir, item))
}

// EntryInTree returns an entry of a kept tree, given by its path below the top. No link is followed to it.
func (s *Store) EntryInTree(tree Version, below string) (fsx.Entry, bool) {
	top, err := s.Item(tree)
	if err != nil {
		return fsx.Entry{}, false
	}
	var cursor fsx.Cursor
	defer cursor.Close()
	path := top.Path + below
	stat, err := cursor.Stat(path)
	return fsx.Entry{Dir: fsx.Cwd, Name: path, Path: path, Stat: stat}, err == nil
}
