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

// WritesTo reports whether a process is seen to have a path open for writing.
func WritesTo(pid int, path string) bool {
	dir := ProcFile(pid, "fd")
	names, _ := List(Cwd, dir)
	return slices.ContainsFunc(names, func(name string) bool {
		if target, _ := ReadLink(Cwd, dir+"/"+name); target != path {
			return false
		}
		link, _ := Lstat(dir + "/" + name) // whose mode is that in which it was opened
		return link.Mode&0o200 != 0
	})
}
