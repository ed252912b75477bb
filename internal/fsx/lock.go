package fsx

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked says that another process has held a lock for too long.
var ErrLocked = errors.New("another safesh has it locked")

// Flock locks what is open, across processes, until it is closed.
func Flock(fd, how int) error { return Retry(func() error { return unix.Flock(fd, how) }) }

// LockWithin is Flock with a time limit, so that a stopped process holds nobody up for
// good. With a limit of 0 it tries once.
func LockWithin(fd, how int, limit time.Duration) error {
	for waited, pause := time.Duration(0), 100*time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		err := Flock(fd, how|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if waited >= limit {
			return ErrLocked
		}
		time.Sleep(pause)
		waited += pause
	}
}
