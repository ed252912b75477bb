package store

import (
	"cmp"
	"errors"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// TempName is the name under which undo makes a file before it moves that into place. It is
// always the same, so that an undo which is run again after a kill takes it away.
const TempName = ".safesh-undo.tmp"

// Create makes a copy of a version under a name that is free, and leaves the store as it
// is. A folder is made empty. If it fails, part of the copy may be left.
func (s *Store) Create(dir int, name string, v Version) error {
	if item, err := s.Item(v); err == nil {
		return fsx.Copy(item, dir, name)
	}
	if !v.IsKept() || v.Whole {
		return ErrLost
	}
	return fsx.Make(dir, name, v.Stat(), v.Target, func(file *os.File) error {
		err := s.WriteContent(file, v)
		if v.IsHashed() { // or they were never read
			fsx.SetAttributes(int(file.Fd()), v.Attributes)
		}
		return err
	})
}

// MoveOut gives the item of a version back, by a rename that the caller makes. An entry of a kept
// tree leaves a copy in its place, as the record still stands for the whole tree.
func (s *Store) MoveOut(v Version, item fsx.Entry, rename func() error) error {
	if v.Item == itemTop(v.Item) {
		return withRightsToMove(item, rename)
	}
	spare := strings.TrimSuffix(item.Path, v.Item) + newItemName("spare") + draftSuffix
	defer func() { _ = erase(spare) }() // or compaction erases it

	// If there can be no spare, the entry comes back all the same.
	isCopied := copySpare(item, spare, s.largestSpareCopy(item)) || copySpare(item, spare, 0)
	return withRightsToMove(item, func() error {
		err := rename()
		if err == nil && isCopied {
			_ = moveSpare(spare, item)
		}
		return err
	})
}

// largestSpareCopy is the size above which a file is linked instead, and so changes with the
// one that has come back. That is only for an entry that is too large to copy.
func (s *Store) largestSpareCopy(item fsx.Entry) int64 {
	space, _ := fsx.SpaceAt(fsx.Parent(item.Path))
	if s.Weigh(item).Disk <= min(s.Settings.CopyMax, space.Free/2) {
		return math.MaxInt64
	}
	return cheapCopy
}

// copySpare links the files above some size, which takes neither room nor the right to read them.
func copySpare(item fsx.Entry, spare string, largest int64) bool {
	_ = erase(spare) // or the copy fails
	return fsx.CopyOrLink(item, fsx.Cwd, spare, largest) == nil
}

func moveSpare(spare string, item fsx.Entry) error {
	if !item.Stat.Mode.IsDir() {
		return unix.Rename(spare, item.Path)
	}
	mode := item.Stat.Mode.Perm()
	return errors.Join(fsx.Chmod(fsx.Cwd, spare, mode|0o700), unix.Rename(spare, item.Path), fsx.Chmod(fsx.Cwd, item.Path, mode))
}

// withRightsToMove opens up the read-only folders that keep an item from being renamed.
func withRightsToMove(item fsx.Entry, rename func() error) error {
	err := rename()
	if !errors.Is(err, unix.EACCES) {
		return err
	}
	parent, _ := fsx.EntryAt(fsx.Parent(item.Path))
	if item.Stat.Mode.IsDir() {
		_ = fsx.Chmod(fsx.Cwd, item.Path, item.Stat.Mode.Perm()|0o700)
	}
	_ = fsx.Chmod(fsx.Cwd, parent.Path, parent.Stat.Mode.Perm()|0o700)
	return cmp.Or(rename(), fsx.Chmod(fsx.Cwd, parent.Path, parent.Stat.Mode.Perm()))
}
