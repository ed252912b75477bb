package snapshot

import "golang.org/x/sys/unix"

// MountPoints lists where file systems are mounted.
func MountPoints() ([]string, error) {
	n, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	systems := make([]unix.Statfs_t, n)
	if n, err = unix.Getfsstat(systems, unix.MNT_NOWAIT); err != nil {
		return nil, err
	}
	points := make([]string, n)
	for i := range points {
		points[i] = unix.ByteSliceToString(systems[i].Mntonname[:])
	}
	return points, nil
}
