package tty

import (
	"time"

	"golang.org/x/sys/unix"
)

// Forever is no timeout.
const Forever time.Duration = -1

// Await blocks until one of read can be read or one of write can be written, or until
// the timeout. It returns those that can be read, as one can at the end of its input.
func Await(timeout time.Duration, read []int, write ...int) (readable []int) {
	var wanted []unix.PollFd
	for _, fd := range read {
		wanted = append(wanted, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	for _, fd := range write {
		wanted = append(wanted, unix.PollFd{Fd: int32(fd), Events: unix.POLLOUT})
	}
	if !poll(wanted, timeout) {
		return nil
	}
	for i, fd := range read {
		if wanted[i].Revents != 0 {
			readable = append(readable, fd)
		}
	}
	return readable
}

// Readable reports whether one descriptor becomes readable before the timeout.
func Readable(fd int, timeout time.Duration) bool { return len(Await(timeout, []int{fd})) > 0 }
