package undo

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func statAt(dir int, name string) (status, error) {
	var s unix.Stat_t
	err := retry(func() error { return unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW) })
	return status{
		volume:   volume{device: uint64(s.Dev)},
		inode:    s.Ino,
		mode:     uint32(s.Mode),
		owner:    int(s.Uid),
		size:     s.Size,
		modified: time.Unix(s.Mtim.Unix()),
		born:     time.Unix(s.Btim.Unix()),
		pinned:   s.Flags&(unix.UF_IMMUTABLE|unix.UF_APPEND|unix.SF_IMMUTABLE|unix.SF_APPEND) != 0,
	}, err
}

func renameExclusive(dir int, name, path string) error {
	return unix.RenameatxNp(dir, name, unix.AT_FDCWD, path, unix.RENAME_EXCL)
}

// endWithParent has no means on macOS to tie the real rm to the guard.
func endWithParent() *syscall.SysProcAttr { return nil }
