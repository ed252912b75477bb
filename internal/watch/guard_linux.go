package watch

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/store"
)

// guardMark, as the fourth and fifth arguments of an unlinkat, which the kernel ignores,
// says that the guard wants the file kept. No other call of safesh's is.
const guardMark = 0x5afe0002

// errDeclined is for such a call that is left to the guard after all.
var errDeclined = errors.New("the guard has to see to this file")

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

func isGuardsUnlink(n *notification, f signature) bool {
	return f == sigUnlinkat && n.argument[3] == guardMark && n.argument[4] == guardMark
}

// removeForGuard lets the call proceed only if nothing is lost by it. The guard can
// keep more than the watch, as it can move a file that cannot be read.
func (c *call) removeForGuard() (err error) {
	if c.process, err = c.attach(c.n); err != nil {
		return err
	}
	t, err := c.find(c.signature.dir, c.signature.path, false, "root")
	if err != nil {
		return err
	}
	inGit := strings.Contains(t.Path, "/.git/")
	if !t.exists() || inGit || t.in.kind == foreignFolder || c.baseStore().Guards(t.Path) {
		return errDeclined
	}
	l := c.line()
	if flags, wanted := l.wants(t); wanted {
		if l.open().Keep(t.Entry, store.Removed, flags) != nil {
			return errDeclined
		}
		l.noteKept(t)
	}
	c.addPending(&pending{line: l, source: t})
	l.made.forget(t)
	return nil
}
