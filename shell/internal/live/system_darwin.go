package live

import (
	"encoding/binary"
	"os"
	"strings"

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

// Children returns the processes that bash has started, and has not seen the end of.
func (p *Bash) Children() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range all {
		if int(all[i].Eproc.Ppid) == p.PID {
			pids = append(pids, int(all[i].Proc.P_pid))
		}
	}
	return pids
}
