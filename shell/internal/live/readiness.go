package live

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Forever is no timeout.
const Forever time.Duration = -1

// awaitReadable reports whether one descriptor becomes readable before the timeout.
func awaitReadable(fd int, timeout time.Duration) bool {
	var ready readiness
	ready.wantRead(fd)
	ready.await(timeout)
	return ready.readable(fd)
}

// A readiness is the descriptors to wait for, and then those that are ready.
type readiness struct{ wanted []unix.PollFd }

func (r *readiness) wantRead(fd int) {
	r.wanted = append(r.wanted, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
}

func (r *readiness) wantWrite(fd int) {
	r.wanted = append(r.wanted, unix.PollFd{Fd: int32(fd), Events: unix.POLLOUT})
}

// await blocks until one is ready or the timeout has passed. A negative timeout is none.
func (r *readiness) await(timeout time.Duration) {
	if !poll(r.wanted, timeout) {
		r.wanted = nil
	}
}

// readable is true at the end of the input too, since a read would not block.
func (r *readiness) readable(fd int) bool {
	return slices.ContainsFunc(r.wanted, func(p unix.PollFd) bool {
		return int(p.Fd) == fd && p.Events == unix.POLLIN && p.Revents != 0
	})
}
