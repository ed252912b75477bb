package store

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// lockFolder opens a folder of an area, and locks it until it is closed.
func lockFolder(a area, path string, how int, limit time.Duration) (int, error) {
	dir, err := fsx.OpenDir(fsx.Cwd, path)
	if err != nil {
		return -1, fsx.PathError("lock", a.root, err)
	}
	if err := fsx.LockWithin(dir, how, limit); err != nil {
		unix.Close(dir)
		return -1, fsx.PathError("lock", a.root, err)
	}
	return dir, nil
}

// awaitFolder waits until nobody holds a folder of an area exclusively.
func awaitFolder(a area, name string, limit time.Duration) error {
	dir, err := lockFolder(a, a.path(name), unix.LOCK_SH, limit)
	if err == nil {
		unix.Close(dir)
	}
	return err
}

func lockArea(a area, how int, limit time.Duration) (int, error) {
	return lockFolder(a, a.history(), how, limit)
}

// lockToCompact takes an area for this process alone. Flock gives it no preference, so it
// first locks the trash, which those wait for who would come to hold the area.
func lockToCompact(a area, limit time.Duration) (int, error) {
	if trash, err := lockFolder(a, a.path(trashDir), unix.LOCK_EX, limit); err == nil {
		defer unix.Close(trash)
	}
	return lockArea(a, unix.LOCK_EX, limit)
}

// heldInProcess counts the areas that all of this process's stores hold.
var heldInProcess atomic.Int32

// noteHeld keeps the lock of an area until Release.
func (s *Store) noteHeld(a area, lock int) {
	s.held[a] = lock
	heldInProcess.Add(1)
}

// hold keeps an area that exists from being compacted or removed, until Release.
func (s *Store) hold(a area) error {
	if _, ok := s.held[a]; ok {
		return nil
	}
	// A compaction that waits goes first, but only for a moment: it may be waiting for this
	// process's parent. If it may be waiting for this process, it does not go first at all.
	if heldInProcess.Load() == 0 {
		_ = awaitFolder(a, trashDir, 500*time.Millisecond)
	}
	lock, err := lockArea(a, unix.LOCK_SH, lockLimit)
	if err != nil {
		return err
	}
	// It may have been removed meanwhile, and even made again.
	if _, err := fsx.StatAt(lock, trashDir); err != nil {
		unix.Close(lock)
		return fsx.PathError("lock", a.root, unix.ENOENT)
	}
	s.noteHeld(a, lock)
	return nil
}

// LockUndo lets one undo run at a time, and nothing be released, until unlock is called.
func (s *Store) LockUndo() (unlock func(), err error) {
	endUndo, err := s.lockOwnFolder(stepsDir, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	endTidying, err := s.lockTidying(math.MaxInt64)
	if err != nil {
		endUndo()
		return nil, err
	}
	return func() { endTidying(); endUndo() }, nil
}

// isUndoing reports whether an undo runs. It is no use to wait for that: it may want the waiter's checkpoint.
func (s *Store) isUndoing() bool {
	a, found := s.firstWritable()
	return found && errors.Is(awaitFolder(a, stepsDir, 0), fsx.ErrLocked)
}

// lockTidying is for a process that releases or compacts.
func (s *Store) lockTidying(limit time.Duration) (unlock func(), err error) {
	return s.lockOwnFolder(openDir, limit)
}

func (s *Store) lockOwnFolder(name string, limit time.Duration) (unlock func(), err error) {
	a, found := s.firstWritable()
	if !found {
		return func() {}, nil
	}
	s.Release() // its holder may be waiting for this process
	dir, err := lockFolder(a, a.path(name), unix.LOCK_EX, limit)
	if fsx.IsMissing(err) { // the area was empty
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	return func() { unix.Close(dir) }, nil
}
