// Package regen recognises the folders that a tool fills, and can fill again.
package regen

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Folder reports whether a folder is regenerable. Its path is taken from the
// open folder dir, which may be unix.AT_FDCWD.
func Folder(dir int, path string) bool {
	parent, name := filepath.Split(path)
	if name == "node_modules" && hasFile(dir, parent+"package.json") {
		return true
	}
	return hasFile(dir, path+"/CACHEDIR.TAG") || hasFile(dir, path+"/pyvenv.cfg")
}

func hasFile(dir int, path string) bool {
	var stat unix.Stat_t
	return unix.Fstatat(dir, path, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR
}
