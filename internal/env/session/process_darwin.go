package session

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Find looks a process up. It reports false for one that is gone or hidden.
func Find(pid int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	session, _ := unix.Getsid(pid)
	return Process{
		PID: pid, Parent: int(info.Eproc.Ppid), Name: unix.ByteSliceToString(info.Proc.P_comm[:]),
		Started: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10), leader: session == pid,
	}, true
}

// Program returns the file that the process runs, or "".
func (p Process) Program() string {
	program, _, _ := p.startup()
	return program
}

// Arguments returns the command line, or nil if it may not be read.
func (p Process) Arguments() []string {
	_, args, _ := p.startup()
	return args
}

// Environment returns the variables that the process was started with, or nil.
func (p Process) Environment() []string {
	_, _, env := p.startup()
	return env
}

// Dir returns "", as no sysctl tells the working directory.
func (p Process) Dir() string { return "" }

// StoppedJobs returns the processes that a shell has started, and that are stopped.
func StoppedJobs(shell int) (jobs []Process) {
	const stopped = 4 // SSTOP in sys/proc.h
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, info := range all {
		if int(info.Eproc.Ppid) == shell && info.Proc.P_stat == stopped {
			jobs = append(jobs, Process{PID: int(info.Proc.P_pid)})
		}
	}
	return jobs
}

// startup reads kern.procargs2: a count, the program's path, padding, that many
// arguments, and then the environment.
func (p Process) startup() (program string, args, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil || len(data) < 4 {
		return "", nil, nil
	}
	program, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return program, words[:count:count], slices.DeleteFunc(words[count:], func(word string) bool { return word == "" })
}
