package fsx

import (
	"slices"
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

// HasOpen reports whether a process is seen to have a descriptor for a path.
func HasOpen(pid int, path string) bool {
	dir := ProcFile(pid, "fd")
	names, _ := List(Cwd, dir)
	return slices.ContainsFunc(names, func(name string) bool {
		target, _ := ReadLink(Cwd, dir+"/"+name)
		return target == path
	})
}
