package tty

import (
	"time"

	"golang.org/x/sys/unix"
)

func discardInput(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }

// poll waits for events, and reports whether there are any. macOS cannot poll a
// terminal, so it uses select for as long as the descriptors fit.
func poll(wanted []unix.PollFd, timeout time.Duration) bool {
	var readable, writable unix.FdSet
	setFor := func(p unix.PollFd) *unix.FdSet {
		if p.Events == unix.POLLIN {
			return &readable
		}
		return &writable
	}
	count := 0
	for _, p := range wanted {
		if p.Fd >= unix.FD_SETSIZE {
			n, _ := unix.Poll(wanted, milliseconds(timeout))
			return n > 0
		}
		setFor(p).Set(int(p.Fd))
		count = max(count, int(p.Fd)+1)
	}
	var limit *unix.Timeval
	if timeout >= 0 {
		limit = new(unix.NsecToTimeval(timeout.Nanoseconds()))
	}
	n, _ := unix.Select(count, &readable, &writable, nil, limit)
	for i, p := range wanted {
		if setFor(p).IsSet(int(p.Fd)) {
			wanted[i].Revents = p.Events
		}
	}
	return n > 0
}

func milliseconds(timeout time.Duration) int {
	if timeout < 0 {
		return -1
	}
	return int((timeout + time.Millisecond - 1).Milliseconds())
}
