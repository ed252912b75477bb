package git

import (
	"os"

	"golang.org/x/sys/unix"
)

// namelessFile returns an empty file that is on no disk, as its content may be secret.
func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("safesh", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "memory"), nil
}
