package shell

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	packetSocket = unix.SOCK_SEQPACKET
	getModes     = unix.TCGETS
	setModes     = unix.TCSETS
	inputCount   = unix.TIOCINQ
)

// anonymousFile needs no writable folder, which a sandbox may not have.
func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("safesh", unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedFile()
	}
	return os.NewFile(uintptr(fd), "safesh"), nil
}

// unsentBytes is above zero until the other end of a socket has read everything.
func unsentBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, unix.SIOCOUTQ)
	return n
}

// commandLineOf returns a process's arguments, each ended by NUL, or "".
func commandLineOf(pid int) string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return string(data)
}

// programOf returns the file that a process runs, or "".
func programOf(pid int) string {
	path, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
	return path
}
