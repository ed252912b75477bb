package shell

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	packetSocket = unix.SOCK_DGRAM
	getModes     = unix.TIOCGETA
	setModes     = unix.TIOCSETA
	inputCount   = 0x4004667f // FIONREAD
)

func anonymousFile() (*os.File, error) { return unlinkedFile() }

// unsentBytes is above zero until the other end of a socket has read everything.
func unsentBytes(fd int) int {
	n, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NWRITE)
	return n
}

// commandLineOf returns a process's arguments, each ended by NUL, or "".
func commandLineOf(pid int) string {
	_, argv := describeProcess(pid)
	return strings.Join(argv, "")
}

// programOf returns the file that a process runs, or "".
func programOf(pid int) string {
	path, _ := describeProcess(pid)
	return path
}

// describeProcess reads a count, the program, padding, and then the arguments.
func describeProcess(pid int) (program string, argv []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return "", nil
	}
	program, rest, _ := strings.Cut(string(data[4:]), "\x00")
	argv = strings.SplitAfter(strings.TrimLeft(rest, "\x00"), "\x00")
	return program, argv[:min(int(binary.NativeEndian.Uint32(data)), len(argv))]
}
