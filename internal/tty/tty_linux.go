package tty

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func discardInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }

// poll waits for events, and reports whether there are any.
func poll(wanted []unix.PollFd, timeout time.Duration) bool {
	var limit *unix.Timespec
	if timeout >= 0 {
		limit = new(unix.NsecToTimespec(timeout.Nanoseconds()))
	}
	n, err := unix.Ppoll(wanted, limit, nil)
	// A mere look must not take a signal for the answer.
	for timeout == 0 && errors.Is(err, unix.EINTR) {
		n, err = unix.Ppoll(wanted, limit, nil)
	}
	return n > 0
}
