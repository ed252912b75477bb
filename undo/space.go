package undo

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A disk is nearly full with less than a twentieth of it free, and less than this.
const ampleSpace = 1 << 30

// shortfall returns how many bytes the disk that holds dir lacks, to be no
// longer nearly full.
func shortfall(dir string) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil {
		return 0
	}
	block := uint64(disk.Bsize)
	want, have := min(disk.Blocks/20*block, ampleSpace), disk.Bavail*block
	return int64(want - min(have, want))
}

// bundlesBeside lists the bundles on the disk that holds dir, oldest first.
func (s Store) bundlesBeside(dir string) []bundle {
	here, err := lstat(dir)
	return bundlesIn(slices.DeleteFunc(s.areas(), func(area string) bool {
		there, _ := lstat(area)
		return err != nil || there.volume.device != here.volume.device || unix.Access(area, unix.W_OK) != nil
	})...)
}

// reclaimable returns how much is kept on the disk that holds dir.
func (s Store) reclaimable(dir string) (bytes int64) {
	for _, b := range s.bundlesBeside(dir) {
		bytes += b.size()
	}
	return bytes
}

// couldMakeRoom forecasts makeRoom, and releases nothing.
func (s Store) couldMakeRoom(dir string) bool {
	lack := shortfall(dir)
	return lack == 0 || lack <= s.reclaimable(dir)
}

// makeRoom releases deletions other than spared, oldest first, for as long as
// the disk that holds dir is nearly full. It reports whether that was enough.
func (s Store) makeRoom(dir, spared string) bool {
	// Some file systems show freed space only later, so it is counted here too.
	for lack := shortfall(dir); lack > 0; {
		bytes, released := s.releaseOldest(dir, spared)
		if !released {
			return false
		}
		lack = min(lack-bytes, shortfall(dir))
	}
	return true
}

// releaseOldest erases one bundle on the disk that holds dir, if there is one.
func (s Store) releaseOldest(dir, spared string) (bytes int64, released bool) {
	bundles := s.bundlesBeside(dir)
	for _, b := range bundles {
		if b.released && s.erase(b, wait, never) == nil {
			return max(b.bytes, 0), true
		}
	}
	for _, b := range bundles {
		if !b.released && b.id != spared && s.expireBundle(&b, errNearlyFull.Error()) && s.erase(b, wait, never) == nil {
			return max(b.bytes, 0), true
		}
	}
	return 0, false
}
