package undo

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// A volume is a stretch of the tree within which rename works. Two bind mounts
// of one file system share a device, and are two volumes all the same.
type volume struct{ device, mount uint64 }

// status is what lstat says about an entry, and a little more.
type status struct {
	volume   volume
	inode    uint64
	mode     uint32
	owner    int
	size     int64
	modified time.Time
	born     time.Time // zero if the file system does not say
	pinned   bool      // immutable or append-only
}

func (s status) isDir() bool  { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s status) isLink() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }

func lstat(path string) (status, error) { return statAt(unix.AT_FDCWD, path) }

// isMissing reports whether err says that a path leads nowhere.
func isMissing(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
}

// isFull reports whether err says that a disk or a quota has no room.
func isFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

// isOccupied reports whether err says that a name is taken or a folder not empty.
func isOccupied(err error) bool {
	return errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOTEMPTY)
}

// retry repeats a system call that a signal has interrupted, as happens on
// network file systems.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// openDir opens a folder, and never a link to one.
func openDir(parent int, name string) (fd int, err error) {
	err = retry(func() error {
		fd, err = unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// readNames lists an open folder from its start, in the order that rm sees.
func readNames(dir int) (names []string, err error) {
	if _, err := unix.Seek(dir, 0, 0); err != nil {
		return nil, err
	}
	var buffer [8192]byte
	for {
		var n int
		err := retry(func() (err error) {
			n, err = unix.ReadDirent(dir, buffer[:])
			return err
		})
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// listDir is readNames for a path.
func listDir(path string) ([]string, error) {
	dir, err := openDir(unix.AT_FDCWD, path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(dir)
	return readNames(dir)
}

// renameToNew moves an entry to a path that must not exist.
func renameToNew(dir int, name, path string) error {
	err := retry(func() error { return renameExclusive(dir, name, path) })
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	// NFS and others cannot do it in one step. A link never replaces anything,
	// and a folder can replace only an empty folder.
	if _, err := lstat(path); err == nil {
		return unix.EEXIST
	}
	switch err := unix.Linkat(dir, name, unix.AT_FDCWD, path, 0); {
	case err == nil:
		return unix.Unlinkat(dir, name, 0)
	case isOccupied(err):
		return err
	}
	return unix.Renameat(dir, name, unix.AT_FDCWD, path)
}
