package watch

import (
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	// manyRemovals is how many come between two ticks before any file is held.
	manyRemovals = 32
	// A freer holds at most heldInBatch files for each of its closers, and none larger than largestHeld.
	heldInBatch, closers = 8, 8
	largestHeld          = 1 << 20
)

// A freer gives back the time that the watch takes from a program which removes many files. Some
// disks take longer to free a file's blocks than the watch takes to keep it, and the last one to
// have the file open waits for that. So the freer is that last one, on other threads, and the space
// may be free only a moment after the name has gone.
type freer struct {
	removals int
	held     []int
	turns    chan struct{}
	closing  sync.WaitGroup
}

// hold is for a target that is about to be removed.
func (f *freer) hold(t target) {
	f.removals++
	isSmallFile := t.Stat.Mode.IsFile() && t.Stat.Disk > 0 && t.Stat.Disk <= largestHeld
	if f.removals <= manyRemovals || !isSmallFile || !canHoldUnnoticed(t.Dir) {
		return
	}
	if len(f.held) == heldInBatch {
		f.letGo()
	}
	if file, err := fsx.Open(t.Dir, t.Name, unix.O_PATH, 0); err == nil {
		f.held = append(f.held, file)
	}
}

// canHoldUnnoticed is false on a disk that is short of room, and on one such as NFS that gives an
// open file another name. Nor may the watch run out of descriptors.
func canHoldUnnoticed(dir int) bool {
	const plentyOfBytes, plentyOfFiles = 1 << 30, 1024
	var disk unix.Statfs_t
	var open unix.Rlimit
	if unix.Fstatfs(dir, &disk) != nil || unix.Getrlimit(unix.RLIMIT_NOFILE, &open) != nil {
		return false
	}
	switch uint32(disk.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return disk.Bavail*uint64(disk.Bsize) > plentyOfBytes && min(disk.Ffree, open.Cur) >= plentyOfFiles
	}
	return false
}

func (f *freer) letGo() {
	if len(f.held) == 0 {
		return
	}
	batch := f.held
	f.held = nil
	f.turns <- struct{}{}
	f.closing.Go(func() {
		for _, file := range batch {
			unix.Close(file)
		}
		<-f.turns
	})
}

// rest lets go of all, and holds nothing again until many more files go.
func (f *freer) rest() {
	f.letGo()
	f.closing.Wait()
	f.removals = 0
}
