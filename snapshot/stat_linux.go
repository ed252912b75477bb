package snapshot

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// measure is lstat for a name that fsx.ReadSome returned. A walk is little else than
// this call, so it skips the copy of the name, which has its NUL behind it still,
// and the scheduler's bookkeeping. It fails on a kernel without statx.
func measure(fd int, name string) (f facts, ok bool) {
	const wanted = unix.STATX_TYPE | unix.STATX_SIZE | unix.STATX_MTIME | unix.STATX_BLOCKS | unix.STATX_NLINK
	var stat unix.Statx_t
	_, _, errno := unix.RawSyscall6(unix.SYS_STATX, uintptr(fd), uintptr(unsafe.Pointer(unsafe.StringData(name))),
		unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, wanted, uintptr(unsafe.Pointer(&stat)), 0)
	kind, modified := kindOf(uint32(stat.Mode)), time.Unix(stat.Mtime.Sec, int64(stat.Mtime.Nsec))
	f = facts{kind, int64(stat.Size), modified, int64(stat.Blocks), kind == File && stat.Nlink > 1}
	return f, errno == 0 && stat.Mask&wanted == wanted
}
