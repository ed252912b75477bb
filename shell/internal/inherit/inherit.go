// Package inherit makes descriptors for bash to inherit, on numbers that scripts do not use.
package inherit

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Text returns a descriptor that bash inherits and can read text from.
func Text(content string) (fd int, err error) {
	file, err := anonymousFile()
	if err != nil {
		return 0, fmt.Errorf("no room for a temporary file: %w", err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte(content), 0); err != nil {
		return 0, fmt.Errorf("fill a temporary file for bash: %w", err)
	}
	return Copy(int(file.Fd()))
}

// Copy duplicates a descriptor to a number that scripts do not use, and
// leaves the copy open across exec.
func Copy(fd int) (int, error) {
	high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD, 240)
	if err != nil {
		high, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD, 20)
	}
	return high, os.NewSyscallError("dup", err)
}

// unlinkedFile returns a private temporary file that has no name.
func unlinkedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "safesh-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
