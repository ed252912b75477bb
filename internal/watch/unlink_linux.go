package watch

import (
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/store"
)

// guardMark, as the fourth and fifth arguments of an unlinkat, which the kernel ignores,
// says that the guard wants the file kept. No other call of safesh's is.
const guardMark = 0x5afe0002

// Unlink removes a file as the real rm would, unless the watch cannot keep it. It is
// for a process to which Line has given an ID.
func (Outer) Unlink(path string) error {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return err
	}
	dir := unix.AT_FDCWD
	_, _, errno := unix.Syscall6(unix.SYS_UNLINKAT, uintptr(dir), uintptr(unsafe.Pointer(name)), 0, guardMark, guardMark, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func (c *call) isGuardsUnlink() bool {
	return c.name == "unlinkat" && c.n.argument[3] == guardMark && c.n.argument[4] == guardMark
}

// removeForGuard lets the call proceed only if nothing is lost by it. The guard can
// keep more than the watch, as it can move a file that cannot be read.
func (c *call) removeForGuard() answer {
	declined := failWith(unix.EAGAIN)
	if c.attach() != nil {
		return declined
	}
	t, err := c.source(false)
	if err != nil || !t.exists() {
		return declined
	}
	if strings.Contains(t.Path, "/.git/") || t.in.kind == foreignFolder || c.baseStore().Guards(t.Path) {
		return declined
	}
	l := c.line()
	if flags, wanted := l.wants(t); wanted {
		if l.open().Keep(t.Entry, store.Removed, flags) != nil {
			return declined
		}
		l.noteKept(t)
	}
	c.addPending(&pending{line: l, source: t})
	l.made.forget(t)
	return proceed
}
