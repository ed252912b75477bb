package snapshot

import "safesh/internal/fsx"

// MountPoints lists where file systems are mounted. Device numbers cannot tell:
// a bind mount from the same file system has the same one.
func MountPoints() (points []string, err error) {
	mounts, err := fsx.Mounts()
	for _, mount := range mounts {
		points = append(points, mount.Point)
	}
	return points, err
}
