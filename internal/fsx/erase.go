package fsx

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"
)

// ErrStopped says that work was given up before its end.
var ErrStopped = errors.New("stopped before the end")

// Erase removes a tree for good, read-only folders too, and returns the first
// failure. It cannot leave the tree or its mount. step, if not nil, is called for
// each entry, and stops the work by returning false.
func Erase(top Entry, step func() bool) error {
	var failure error
	finished := Walk(top, Visitor{
		Enter: func(e Entry) bool {
			if e.Stat.Mode&0o700 != 0o700 {
				_ = Chmod(e.Dir, e.Name, 0o700)
			}
			return true
		},
		Visit: func(e Entry, err error) bool {
			if removeErr := Remove(e); removeErr != nil && !errors.Is(removeErr, unix.ENOENT) && failure == nil {
				failure = PathError("erase", e.Path, cmp.Or(err, removeErr))
			}
			return step == nil || step()
		},
	})
	if !finished {
		return ErrStopped
	}
	return failure
}

// EraseAt is Erase for an entry that may not exist.
func EraseAt(dir int, name, path string) error {
	stat, err := StatAt(dir, name)
	if IsMissing(err) {
		return nil
	}
	return Erase(Entry{dir, name, path, stat}, nil)
}

// Remove unlinks a file, or an empty folder.
func Remove(e Entry) error {
	flags := 0
	if e.Stat.Mode.IsDir() {
		flags = unix.AT_REMOVEDIR
	}
	return Retry(func() error { return unix.Unlinkat(e.Dir, e.Name, flags) })
}

// Chmod changes the permissions of an entry that was just seen to be no link.
func Chmod(dir int, name string, perm uint32) error {
	err := unix.Fchmodat(dir, name, perm, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EPERM) { // before Linux 6.6, or filtered
		if stat, statErr := StatAt(dir, name); statErr == nil && !stat.Mode.IsLink() {
			err = unix.Fchmodat(dir, name, perm, 0)
		}
	}
	return err
}
