package watch

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A pending is a call that was let through, and may not have happened yet.
type pending struct {
	tid    int
	number int32
	since  time.Time
	// line is nil if nothing was written down.
	line *line
	// source is what the call makes, takes from its name, or with writes, empties. to is where it moves that.
	source              target
	to                  string
	writes, movesFolder bool
	// mayNotShow is set for a call that may change nothing, so that it is no use to wait for it.
	mayNotShow bool
}

func (c *call) addPending(p *pending) {
	p.tid = int(c.n.tid)
	p.number = c.n.number
	p.since = time.Now()
	c.pending = append(c.pending, p)
	if p.line != nil {
		p.line.results.await(cmp.Or(p.to, p.source.Path), false)
	}
}

func (p *pending) isAt(path string) bool { return p.source.Path == path || p.to == path }

// dropFinishedCalls forgets the calls that are over. The thread back, if it is not 0, has just made its next call.
func (w *Watch) dropFinishedCalls(back int) {
	w.pending = slices.DeleteFunc(w.pending, func(p *pending) bool {
		over := p.tid == back || p.happened() || p.threadHasLeft()
		if over && p.movesFolder {
			w.foldersMoved = true
		}
		return over
	})
}

// awaitWhile gives the calls that are under way a moment to end, and reports whether it waited.
func (w *Watch) awaitWhile(matters func(*pending) bool) (waited bool) {
	isAwaited := func(p *pending) bool { return !p.mayNotShow && matters(p) }
	for deadline := time.Now().Add(tickInterval); slices.ContainsFunc(w.pending, isAwaited) && time.Now().Before(deadline); {
		if waited {
			time.Sleep(50 * time.Microsecond)
		}
		w.dropFinishedCalls(0)
		waited = true
	}
	return waited
}

// awaitOthersAt puts a call after those that were let through at its path. Otherwise it
// could take a file that came there after the watch had looked.
func (w *Watch) awaitOthersAt(path string) (waited bool) {
	return w.awaitWhile(func(p *pending) bool { return p.isAt(path) })
}

// awaitAllCalls gives up on a call that takes longer than a moment.
func (w *Watch) awaitAllCalls() {
	w.dropFinishedCalls(0)
	w.awaitWhile(func(*pending) bool { return true })
	for _, p := range w.pending {
		if p.line != nil {
			p.line.hasUnfinishedCall = true
		}
	}
	w.pending = nil
	w.freer.rest()
}

func (p *pending) happened() bool {
	dir, name, was := p.source.Dir, p.source.Name, p.source.Stat
	if p.source.in.closed {
		dir = fsx.Cwd
		name = p.source.Path
	}
	now, err := fsx.StatAt(dir, name)
	if !p.source.exists() {
		return err == nil
	}
	isGone := err != nil || now.Inode != was.Inode || now.Born != was.Born
	isWritten := p.writes && (now.Size != was.Size || now.Modified != was.Modified)
	return isGone || isWritten || now.Mode != was.Mode
}

// threadHasLeft reports whether the thread is known to be past the call.
func (p *pending) threadHasLeft() bool {
	if errors.Is(unix.Kill(p.tid, 0), unix.ESRCH) {
		return true
	}
	overdue := time.Since(p.since) > 2*time.Second
	if overdue && p.writes { // it may be waiting to open something else, such as a pipe
		return true
	}
	now, _, _ := strings.Cut(fsx.ReadSmall(fsx.Cwd, fsx.ProcFile(p.tid, "syscall")), " ")
	if number, err := strconv.Atoi(now); err == nil {
		return int32(number) != p.number
	}
	return overdue // it is running, and no call runs for so long
}

func (w *Watch) hasPendingCall(l *line) bool {
	return slices.ContainsFunc(w.pending, func(p *pending) bool { return p.line == l })
}
