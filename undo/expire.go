package undo

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"safesh/internal/config"
	"safesh/internal/journal"
	"safesh/snapshot"
)

// SweepName is the program name under which safesh erases what has expired, in
// the background. Its arguments are a Store's DataDir and WorkDir.
const SweepName = "safesh-sweep"

const (
	// A command erases expired files for this long, and leaves the rest, and
	// any large bundle, to a process of its own.
	quickSweep = 20 * time.Millisecond
	quickBytes = 64 << 20
	// A sandbox kills that process with the command. What it left gets this long.
	patientSweep = time.Second
	// One command releases this many bundles at most.
	quickBundles = 200
)

// Expire releases the deletions that are too old or too many for the settings.
// It returns quickly however large they are.
func (s Store) Expire(settings config.Settings) { s.expire(settings, "") }

// expire spares the deletion that is being made.
func (s Store) expire(settings config.Settings, spared string) {
	bundles := bundlesIn(s.areas()...)
	sizes := make([]int64, len(bundles))
	var leftover, released []bundle
	var total int64
	for i, b := range bundles {
		if b.released {
			leftover = append(leftover, b)
		} else {
			sizes[i] = b.size()
			total += sizes[i]
		}
	}
	now := time.Now()
	for i, b := range bundles {
		// With a fault the limits are the defaults, which may be lower than the user's.
		if settings.Fault != nil || len(released) == quickBundles {
			break
		}
		if b.released || b.id == spared && now.Sub(b.made) < lineSpan {
			continue
		}
		var reason string
		switch {
		case now.Sub(b.made) > settings.Keep && b.overdue(now):
			reason = "older than keep"
		case total > settings.KeepMax:
			reason = "more than keep_max is kept"
		default:
			continue
		}
		if s.expireBundle(&b, reason) {
			total -= sizes[i]
			released = append(released, b)
		}
	}
	if finished := s.sweep(leftover, patientSweep); !s.sweep(released, quickSweep) || !finished {
		s.sweepInBackground()
	}
}

// size returns the bytes in a bundle.
func (b bundle) size() int64 {
	if b.bytes == unsealed {
		return b.read().bytes()
	}
	return b.bytes
}

// overdue reports whether the time that was promised for a bundle is over.
func (b bundle) overdue(now time.Time) bool {
	h, err := b.hold(noWait)
	if err != nil {
		return false
	}
	defer h.close()
	return now.After(h.read().Until)
}

// expireBundle releases a bundle, unless it is in use, or holds something that
// only a person can judge.
func (s Store) expireBundle(b *bundle, reason string) bool {
	h, err := b.hold(noWait)
	if err != nil {
		return false
	}
	defer h.close()
	c := h.read()
	if h.released || c.damage != nil || h.release() != nil {
		return false
	}
	*b = h.bundle
	if len(c.items) > 0 {
		s.log(journal.Entry{Event: journal.Expired, Deletion: b.id, Reason: reason, Roots: c.paths(), Bytes: c.bytes()})
	}
	return true
}

// sweep erases released bundles for a while, and reports whether that was long enough.
func (s Store) sweep(bundles []bundle, limit time.Duration) (finished bool) {
	deadline := time.Now().Add(limit)
	finished = true
	for _, b := range bundles {
		if limit == quickSweep && b.bytes > quickBytes {
			finished = false
		} else if errors.Is(s.erase(b, noWait, deadline), errOutOfTime) {
			return false
		}
	}
	return finished
}

// Sweep erases every released bundle that no other process is erasing.
func (s Store) Sweep() {
	for _, b := range slices.DeleteFunc(bundlesIn(s.areas()...), func(b bundle) bool { return !b.released }) {
		_ = s.erase(b, noWait, never)
	}
}

// sweepInBackground starts Sweep in a process that holds none of the caller's
// descriptors, so that nobody waits for it. If it fails, the next expiry carries on.
func (s Store) sweepInBackground() {
	self, err := os.Executable()
	inherited, listErr := listDir(snapshot.Physical("/dev/fd"))
	if err != nil || listErr != nil {
		return
	}
	for _, name := range inherited {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	sweeper := exec.Cmd{Path: self, Args: []string{SweepName, s.DataDir, s.WorkDir}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if sweeper.Start() == nil {
		go func() { _ = sweeper.Wait() }()
	}
}
