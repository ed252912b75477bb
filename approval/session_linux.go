package approval

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func findProcess(pid int) (process, bool) {
	stat := procFile(pid, "stat")
	// The name stands in parentheses, and may hold them too.
	left, right := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if left < 0 || right < left {
		return process{}, false
	}
	const parentField, sessionField, startField = 1, 3, 19 // counted from the state; see proc(5)
	fields := strings.Fields(stat[right+1:])
	if len(fields) <= startField {
		return process{}, false
	}
	parent, err := strconv.Atoi(fields[parentField])
	return process{
		pid: pid, parent: parent, name: stat[left+1 : right],
		started: fields[startField], leader: fields[sessionField] == strconv.Itoa(pid),
	}, err == nil
}

func (p process) arguments() []string   { return procList(p.pid, "cmdline") }
func (p process) environment() []string { return procList(p.pid, "environ") }

func procList(pid int, name string) []string {
	return strings.FieldsFunc(procFile(pid, name), func(r rune) bool { return r == 0 })
}

// procFile returns "" for a process that is gone or that we may not read.
func procFile(pid int, name string) string {
	// Package os would set up the poller first, at a cost to every -c line.
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var data []byte
	for buffer := make([]byte, 1024); ; {
		n, _ := unix.Read(fd, buffer)
		if n <= 0 {
			return string(data)
		}
		data = append(data, buffer[:n]...)
	}
}
