package store

import (
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A copy with the same date may get the inode of a file that has gone. On an overlay it may be that file, copied up.
func TestAnotherBirthIsAnotherFileExceptOnAnOverlay(t *testing.T) {
	for device, want := range map[uint64]bool{unix.Mkdev(8, 1): false, unix.Mkdev(0, 40): true} {
		stat := fsx.Stat{Volume: fsx.Volume{Device: device}, Mode: unix.S_IFREG, Inode: 7, Modified: 1, Born: 1}
		var e encoder
		e.version(VersionOf(fsx.Entry{Stat: stat}))
		d := decoderOf(e.data)
		stat.Born++
		if got := d.version().SameInode(VersionOf(fsx.Entry{Stat: stat})); got != want {
			t.Errorf("on device %#x, SameInode is %v", device, got)
		}
	}
}
