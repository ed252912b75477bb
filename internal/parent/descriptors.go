package parent

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/fsx"
)

// releaseDescriptors closes what only the child should hold, so that a pipe ends when the child
// closes it, and a disk can be unmounted when the child has left it.
func releaseDescriptors() {
	// A terminal multiplexer takes the directory for its next pane from us.
	if !term.IsTerminal(0) {
		_ = unix.Chdir("/")
	}
	for _, fd := range inherited() {
		if fd > unix.Stderr {
			unix.Close(fd)
		}
	}
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Dup2(null, 0)
		_ = unix.Dup2(null, 1)
		_ = unix.Close(null)
	}
}

// inherited lists the descriptors that a child would get.
func inherited() (fds []int) {
	names, _ := fsx.List(fsx.Cwd, ownDescriptors)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}
