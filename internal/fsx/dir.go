package fsx

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Open is openat for a descriptor that no child inherits, and never opens a link. An absolute
// path may be of any length.
func Open(dir int, name string, flags int, perm uint32) (fd int, err error) {
	if len(name) >= unix.PathMax && name[0] == '/' {
		var parent Cursor
		defer parent.Close()
		if dir, name, err = parent.At(name); err != nil {
			return -1, err
		}
	}
	err = Retry(func() error {
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, perm)
		return err
	})
	return fd, err
}

// OpenDir opens a folder for reading.
func OpenDir(parent int, name string) (int, error) {
	return Open(parent, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
}

// errLinkInPath says that a folder on the way is a symbolic link.
var errLinkInPath = errors.New("it is now a link, which undo does not follow")

// OpenPhysical opens the folder at an absolute path that has no link in it, to
// name entries by. The path may be of any length.
func OpenPhysical(path string) (int, error) {
	dir, err := Open(Cwd, "/", pathOnly|unix.O_DIRECTORY, 0)
	reached := "/"
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		parent := dir
		reached = Join(reached, name)
		if dir, err = Open(parent, name, pathOnly|unix.O_DIRECTORY, 0); err != nil {
			if stat, _ := StatAt(parent, name); stat.Mode.IsLink() {
				err = errLinkInPath
			}
		}
		unix.Close(parent)
	}
	if err != nil {
		return -1, PathError("open", reached, err)
	}
	return dir, nil
}

// A Cursor is OpenPhysical for one path after another, most of them neighbours.
type Cursor struct {
	path string
	dir  int
}

// At returns the open folder of path, and its last name. The folder stays open
// until the next call.
func (c *Cursor) At(path string) (dir int, name string, err error) {
	if parent := Parent(path); parent != c.path {
		c.Close()
		if c.dir, err = OpenPhysical(parent); err != nil {
			return -1, "", err
		}
		c.path = parent
	}
	return c.dir, path[strings.LastIndexByte(path, '/')+1:], nil
}

// Stat is Lstat through folders that are no links.
func (c *Cursor) Stat(path string) (Stat, error) {
	dir, name, err := c.At(path)
	if err != nil {
		return Stat{}, err
	}
	return StatAt(dir, name)
}

// Close lets go of the folder, which is also how to notice that it has moved.
func (c *Cursor) Close() {
	if c.path != "" {
		unix.Close(c.dir)
		c.path = ""
	}
}

// ReadNames lists an open folder from its start, in the order that rm sees.
func ReadNames(dir int) (names []string, err error) {
	if _, err := unix.Seek(dir, 0, 0); err != nil {
		return nil, err
	}
	return readNames(dir, nil)
}

// List is ReadNames for a folder that is not open yet.
func List(parent int, name string) ([]string, error) {
	dir, err := OpenDir(parent, name)
	if err != nil {
		return nil, err
	}
	defer unix.Close(dir)
	return ReadNames(dir)
}

// ReadSmall returns a short file, such as one of /proc, or "". Package os would
// set up the poller first, at a cost to every line.
func ReadSmall(dir int, name string) string {
	fd, err := Open(dir, name, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var data []byte
	var buffer [4096]byte
	for {
		n, _ := unix.Read(fd, buffer[:])
		if n <= 0 {
			return string(data)
		}
		data = append(data, buffer[:n]...)
	}
}

// CanChange reports whether this user may add and remove a folder's entries.
func CanChange(parent int, name string) bool {
	return unix.Faccessat(parent, name, unix.W_OK|unix.X_OK, unix.AT_EACCESS) == nil
}

// RenameNew moves an entry to a name that must not exist.
func RenameNew(dir int, name string, toDir int, toName string) error {
	err := Retry(func() error { return renameExclusive(dir, name, toDir, toName) })
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	// NFS and others cannot do it in one step. A link never replaces anything,
	// and a folder can replace only an empty folder.
	if _, err := StatAt(toDir, toName); err == nil {
		return unix.EEXIST
	}
	switch err := unix.Linkat(dir, name, toDir, toName, 0); {
	case err == nil:
		return unix.Unlinkat(dir, name, 0)
	case IsOccupied(err):
		return err
	}
	return unix.Renameat(dir, name, toDir, toName)
}

// ReadLink returns the target of a link.
func ReadLink(dir int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(dir, name, buffer[:])
	if err != nil {
		return "", err
	}
	return string(buffer[:n]), nil
}

// ReplaceLink points a symbolic link at target in one step: a reader finds the old
// target or the new.
func ReplaceLink(target, path string) error {
	draft := filepath.Join(filepath.Dir(path), ".new-"+strconv.FormatUint(rand.Uint64(), 36))
	if err := os.Symlink(target, draft); err != nil {
		return err
	}
	err := os.Rename(draft, path)
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}
