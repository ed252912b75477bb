// Package fsx is the file-system plumbing that the rest shares: status, paths
// and their ancestors, folders by descriptor, walking, copying and erasing.
// Nothing in it follows a link unless its name says so.
package fsx

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Cwd stands for no open folder, where a path is given whole.
const Cwd = unix.AT_FDCWD

// A Volume is a stretch of the tree within which rename and link work. Two bind
// mounts of one file system share a device, and are two volumes all the same.
type Volume struct{ Device, Mount uint64 }

// A Stat is what lstat says about an entry, and a little more.
type Stat struct {
	Volume       Volume
	Inode, Links uint64
	Mode         Mode
	Owner, Group int
	// Size is the length, and Disk the bytes of its blocks.
	Size, Disk int64
	// The times are in Unix nanoseconds. Changed is ctime, which no program can set.
	// Born is 0 if the file system does not say.
	Modified, Changed, Born int64
	// Pinned is set for an immutable or append-only entry.
	Pinned, Encrypted bool
}

// A Mode is a file's type and permissions, as the kernel has them.
type Mode uint32

// Type leaves out the permissions.
func (m Mode) Type() Mode { return m & unix.S_IFMT }

// Perm leaves out the type, and keeps the setuid, setgid and sticky bits.
func (m Mode) Perm() uint32 { return uint32(m & 0o7777) }

// IsDir reports whether it is a folder's.
func (m Mode) IsDir() bool { return m.Type() == unix.S_IFDIR }

// IsFile reports whether it is a regular file's.
func (m Mode) IsFile() bool { return m.Type() == unix.S_IFREG }

// IsLink reports whether it is a symbolic link's.
func (m Mode) IsLink() bool { return m.Type() == unix.S_IFLNK }

// Same reports whether two names lead to one file.
func (s Stat) Same(other Stat) bool {
	return s.Inode == other.Inode && s.Volume.Device == other.Volume.Device
}

// Lstat is StatAt for a path.
func Lstat(path string) (Stat, error) { return StatAt(Cwd, path) }

// Exists reports whether there is an entry at path, if only a dangling link.
func Exists(path string) bool {
	_, err := Lstat(path)
	return err == nil
}

// PathError says what was being done to a path, if that has failed.
func PathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// Cause leaves out what a PathError adds.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// IsMissing reports whether err says that a path leads nowhere.
func IsMissing(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
}

// IsFull reports whether err says that a disk or a quota has no room.
func IsFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
}

// IsOccupied reports whether err says that a name is taken or a folder not empty.
func IsOccupied(err error) bool {
	return errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOTEMPTY)
}

// Retry repeats a system call that a signal has interrupted, as happens on
// network file systems.
func Retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Space is the room on a disk, in bytes.
type Space struct {
	Free, Size int64
	// Reserved is what root has besides Free. It is 0 for other users.
	Reserved int64
}

// SpaceAt returns the room that an ordinary user has on the disk of path.
func SpaceAt(path string) (Space, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	block := uint64(disk.Bsize)
	space := Space{Free: int64(disk.Bavail * block), Size: int64(disk.Blocks * block)}
	if unix.Geteuid() == 0 {
		space.Reserved = int64(disk.Bfree*block) - space.Free
	}
	return space, err
}

// StampClock returns the time that a file made now would get, or less.
func StampClock() int64 { return clock(stampClock) }

// Uptime is a clock that all processes share, and that nobody can set.
func Uptime() int64 { return clock(uptimeClock) }

func clock(id int32) int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // these clocks are older than anything Go runs on
	return now.Nano()
}
