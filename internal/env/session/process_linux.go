package session

import (
	"strconv"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/parent"
)

// Find looks a process up. It reports false for one that is gone or hidden.
func Find(pid int) (Process, bool) {
	stat := procFile(pid, "stat")
	// The name stands in parentheses, and may hold them too.
	left, right := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if left < 0 || right < left {
		return Process{}, false
	}
	const parentField, sessionField, startField = 1, 3, 19 // counted from the state; see proc(5)
	fields := strings.Fields(stat[right+1:])
	if len(fields) <= startField {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[parentField])
	return Process{
		PID: pid, Parent: parent, Name: stat[left+1 : right],
		Started: fields[startField], leader: fields[sessionField] == strconv.Itoa(pid), stopped: fields[0] == "T",
	}, err == nil
}

// Program returns the file that the process runs, or "".
func (p Process) Program() string {
	path, _ := fsx.ReadLink(fsx.Cwd, fsx.ProcFile(p.PID, "exe"))
	return path
}

// Arguments returns the command line, or nil if it may not be read.
func (p Process) Arguments() []string { return procList(p.PID, "cmdline") }

// Environment returns the variables that the process was started with, or nil.
func (p Process) Environment() []string { return procList(p.PID, "environ") }

// Dir returns the working directory, or "" if that is not known.
func (p Process) Dir() string {
	dir, _ := fsx.ReadLink(fsx.Cwd, fsx.ProcFile(p.PID, "cwd"))
	return dir
}

// StoppedJobs returns the processes that a shell has started, and that are stopped.
func StoppedJobs(shell int) (jobs []Process) {
	for _, pid := range parent.Children(shell) {
		if p, _ := Find(pid); p.stopped {
			jobs = append(jobs, p)
		}
	}
	return jobs
}

func procList(pid int, name string) []string {
	list := procFile(pid, name)
	if list == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(list, "\x00"), "\x00")
}

// procFile returns "" for a process that is gone or that we may not read.
func procFile(pid int, name string) string { return fsx.ReadSmall(fsx.Cwd, fsx.ProcFile(pid, name)) }
