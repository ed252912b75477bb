package live

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// InheritedText returns a descriptor that bash inherits and can read text from.
func InheritedText(content string) (fd int, err error) {
	file, err := anonymousFile()
	if err != nil {
		return 0, fmt.Errorf("no room for a temporary file: %w", err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte(content), 0); err != nil {
		return 0, err
	}
	return Inheritable(int(file.Fd()))
}

// Inheritable copies a descriptor to a number that scripts do not use, and
// leaves the copy open across exec.
func Inheritable(fd int) (int, error) {
	high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD, 240)
	if err != nil {
		return unix.FcntlInt(uintptr(fd), unix.F_DUPFD, 20)
	}
	return high, nil
}

// socketPair returns two joined sockets that no child inherits.
func socketPair(kind int) (ends [2]int, err error) {
	ends, err = unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

// unlinkedFile returns a private temporary file that has no name.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "safesh-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// unreadBytes returns how much can be read from a pipe or terminal at once.
func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, inputCount)
	return n
}
