package fsx

import (
	"strconv"
	"strings"
)

// ProcFile is the path of one of a process's files in /proc.
func ProcFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// StatusField returns a field of a process's status file, other than its first, or "".
func StatusField(dir int, file, name string) string {
	_, rest, _ := strings.Cut(ReadSmall(dir, file), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
