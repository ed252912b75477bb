package fsx

import (
	"slices"
	"strings"
)

// A Mount is a mounted file system.
type Mount struct {
	Point, Kind string
	// ID is its number on Linux. Device names its file system, and Root is the folder of that which shows at Point.
	ID, Device, Root string
}

// MountOf returns the mount that a clean, absolute path lies on.
func MountOf(mounts []Mount, path string) Mount {
	var best Mount
	for _, mount := range mounts {
		if Within(path, mount.Point) && len(mount.Point) >= len(best.Point) {
			best = mount
		}
	}
	return best
}

// MayStall reports whether a call on it waits for a server, which may never answer.
func (m Mount) MayStall() bool {
	served := []string{"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "ceph", "afs", "lustre", "webdav", "autofs"}
	return strings.Contains(m.Kind, "fuse") || slices.Contains(served, m.Kind)
}

// MountOfPath is MountOf for a caller that has one question.
func MountOfPath(path string) Mount {
	mounts, _ := Mounts() // without a table, every path is on the zero Mount
	return MountOf(mounts, path)
}
