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
// first closes a turnstile, at which those wait who would come to hold the area.
func lockToCompact(a area, limit time.Duration) (int, error) {
	if turnstile, err := lockFolder(a, a.path(trashDir), unix.LOCK_EX, limit); err == nil {
		defer unix.Close(turnstile)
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

// passTurnstile waits only a moment, as the compaction may in its turn be waiting for this
// process's parent. If it is waiting for this process, that does not wait at all.
func passTurnstile(a area) {
	const patience = 500 * time.Millisecond
	if heldInProcess.Load() == 0 {
		_ = awaitFolder(a, trashDir, patience)
	}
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
