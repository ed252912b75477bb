package inherit

import (
	"os"

	"golang.org/x/sys/unix"
)

// anonymousFile needs no writable folder, which a sandbox may not have.
func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("safesh", unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedFile()
	}
	return os.NewFile(uintptr(fd), "safesh"), nil
}
