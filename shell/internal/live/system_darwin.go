package live

import (
	"encoding/binary"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	getModes   = unix.TIOCGETA
	setModes   = unix.TIOCSETA
	inputCount = 0x4004667f // FIONREAD
)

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

// directoryOf returns "": macOS tells another process's directory only through libproc.
func directoryOf(int) string { return "" }

// poll waits for events, and reports whether there are any. macOS cannot poll a
// terminal, so it uses select for as long as the descriptors fit.
func poll(wanted []unix.PollFd, timeout time.Duration) bool {
	var readable, writable unix.FdSet
	setFor := func(p unix.PollFd) *unix.FdSet {
		if p.Events == unix.POLLIN {
			return &readable
		}
		return &writable
	}
	count := 0
	for _, p := range wanted {
		if p.Fd >= unix.FD_SETSIZE {
			n, _ := unix.Poll(wanted, milliseconds(timeout))
			return n > 0
		}
		setFor(p).Set(int(p.Fd))
		count = max(count, int(p.Fd)+1)
	}
	var limit *unix.Timeval
	if timeout >= 0 {
		limit = new(unix.NsecToTimeval(timeout.Nanoseconds()))
	}
	n, _ := unix.Select(count, &readable, &writable, nil, limit)
	for i, p := range wanted {
		if setFor(p).IsSet(int(p.Fd)) {
			wanted[i].Revents = p.Events
		}
	}
	return n > 0
}

func milliseconds(timeout time.Duration) int {
	if timeout < 0 {
		return -1
	}
	return int((timeout + time.Millisecond - 1).Milliseconds())
}

// Children returns the processes that bash has started, and has not seen the end of.
func (p *Bash) Children() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range all {
		if int(all[i].Eproc.Ppid) == p.pid {
			pids = append(pids, int(all[i].Proc.P_pid))
		}
	}
	return pids
}
