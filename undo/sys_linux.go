package undo

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func statAt(dir int, name string) (status, error) {
	var x unix.Statx_t
	err := retry(func() error {
		return unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT,
			unix.STATX_BASIC_STATS|unix.STATX_BTIME|unix.STATX_MNT_ID, &x)
	})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return plainStatAt(dir, name) // an old kernel, or an old container's filter
	}
	s := status{
		volume:   volume{unix.Mkdev(x.Dev_major, x.Dev_minor), x.Mnt_id},
		inode:    x.Ino,
		mode:     uint32(x.Mode),
		owner:    int(x.Uid),
		size:     int64(x.Size),
		modified: time.Unix(x.Mtime.Sec, int64(x.Mtime.Nsec)),
		pinned:   x.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0,
	}
	if x.Mask&unix.STATX_BTIME != 0 {
		s.born = time.Unix(x.Btime.Sec, int64(x.Btime.Nsec))
	}
	return s, err
}

func plainStatAt(dir int, name string) (status, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	return status{volume: volume{device: s.Dev}, inode: s.Ino, mode: s.Mode, owner: int(s.Uid), size: s.Size}, err
}

func renameExclusive(dir int, name, path string) error {
	return unix.Renameat2(dir, name, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
}

// endWithParent makes a signal that ends the guard end the real rm too.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
