package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the folders that are open at once. Deeper ones are moved to
// the top of the bundle and erased from there.
const maxDepth = 64

var (
	never        time.Time
	errOutOfTime = errors.New("out of time")
)

// erase removes a released bundle for good.
func (s Store) erase(b bundle, how int, deadline time.Time) error {
	h, err := b.hold(how)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	if err != nil {
		return err
	}
	defer h.close()
	if !h.released {
		return &fs.PathError{Op: "erase", Path: h.path(), Err: unix.EBUSY}
	}
	e := eraser{top: h.dir, deadline: deadline, raised: true}
	for e.raised && err == nil {
		e.raised = false
		err = e.empty(h.dir, h.path(), 0)
	}
	if err != nil {
		return err
	}
	_ = unix.Unlinkat(h.dir, ignoreName, 0)
	if err := unix.Rmdir(h.path()); err != nil {
		return &fs.PathError{Op: "erase", Path: h.path(), Err: err}
	}
	s.tidy(h.area)
	return nil
}

// An eraser works only through the descriptors of folders that it has opened
// without following a link, so it cannot leave the bundle. Paths are for errors.
type eraser struct {
	top      int
	deadline time.Time
	raised   bool
}

// empty removes what it can from a folder, and returns the first failure.
func (e *eraser) empty(dir int, path string, depth int) (failure error) {
	names, err := readNames(dir)
	if err != nil {
		return &fs.PathError{Op: "erase", Path: path, Err: err}
	}
	if depth == 0 { // git goes on ignoring the bundle to the end
		names = slices.DeleteFunc(names, func(name string) bool { return name == ignoreName })
	}
	for _, name := range names {
		if !e.deadline.IsZero() && time.Now().After(e.deadline) {
			return errOutOfTime
		}
		err := e.remove(dir, name, path+"/"+name, depth)
		if errors.Is(err, errOutOfTime) {
			return err
		}
		failure = cmp.Or(failure, err)
		if err != nil && !canChange(dir) {
			break // another user's folder: the rest would fail too
		}
	}
	return failure
}

func (e *eraser) remove(dir int, name, path string, depth int) error {
	err := retry(func() error { return unix.Unlinkat(dir, name, 0) })
	if errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM) {
		// A mount point answers EBUSY here, and is never entered.
		if dirErr := unix.Unlinkat(dir, name, unix.AT_REMOVEDIR); isOccupied(dirErr) {
			return e.removeFolder(dir, name, path, depth)
		} else if !errors.Is(dirErr, unix.ENOTDIR) {
			err = dirErr
		}
	}
	return eraseError(path, err)
}

func (e *eraser) removeFolder(parent int, name, path string, depth int) error {
	dir, err := openDir(parent, name)
	if errors.Is(err, unix.EACCES) {
		if errors.Is(unix.Fchmodat(parent, name, 0o700, unix.AT_SYMLINK_NOFOLLOW), unix.EOPNOTSUPP) {
			_ = unix.Fchmodat(parent, name, 0o700, 0) // before Linux 6.6; rmdir has just seen a folder
		}
		dir, err = openDir(parent, name)
	}
	if err != nil {
		return eraseError(path, err)
	}
	defer unix.Close(dir)
	if !canChange(dir) {
		_ = unix.Fchmod(dir, 0o700)
	}
	if depth >= maxDepth {
		e.raised = true
		return eraseError(path, unix.Renameat(parent, name, e.top, "deep-"+strconv.FormatUint(rand.Uint64(), 36)))
	}
	if err := e.empty(dir, path, depth+1); err != nil {
		return err
	}
	return eraseError(path, unix.Unlinkat(parent, name, unix.AT_REMOVEDIR))
}

func eraseError(path string, err error) error {
	if err == nil || errors.Is(err, unix.ENOENT) {
		return nil
	}
	return &fs.PathError{Op: "erase", Path: path, Err: err}
}

// canChange reports whether this user may remove entries from an open folder.
func canChange(dir int) bool {
	return unix.Faccessat(dir, ".", unix.W_OK|unix.X_OK, unix.AT_EACCESS) == nil
}
