package history

import (
	"errors"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/text"
)

var errNotMounted = errors.New("the disk that was there is not mounted. Mount it, and repeat this")

// absentDisk returns the mount point of one that some changes were on and that has gone, or "".
// What came back there would lie in the bare folder, and be hidden by the next mount.
func absentDisk(batches [][]Change) string {
	mounts := sync.OnceValues(fsx.Mounts)
	for _, batch := range batches {
		for _, c := range batch {
			for _, disk := range text.Strings(c.Record.Disks) {
				table, err := mounts()
				if err == nil && fsx.Within(c.Path, disk) && !fsx.Within(fsx.MountOf(table, c.Path).Point, disk) {
					return disk
				}
			}
		}
	}
	return ""
}
