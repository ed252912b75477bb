package live

import (
	"os"

	"golang.org/x/sys/unix"
)

// socketPair returns two joined sockets that no child inherits.
func socketPair(kind int) (ends [2]int, err error) {
	ends, err = unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, os.NewSyscallError("socketpair", err)
}

// unreadBytes returns how much can be read from a pipe or terminal at once.
func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, inputCount)
	return n
}
