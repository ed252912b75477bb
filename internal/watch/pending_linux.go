package watch

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/keep"
)

// A pending is a call that was let through, and whose result is not known yet.
type pending struct {
	tid    int
	number int32
	since  time.Time
	// line is nil if nothing was recorded.
	line *line
	// source is what the call takes from its name, or with writes, empties or opens to write.
	source              target
	writes, movesFolder bool
	removed             *keep.Op
	moves               []*keep.Op
}

// await has a call's result looked at before the next call. An earlier rename of the
// same file that has had no effect yet would be mistaken for having had this one's.
func (c *call) await(p *pending) {
	p.tid, p.number, p.since = int(c.n.tid), c.n.number, time.Now()
	for _, earlier := range c.pending {
		if earlier.source.Path == p.source.Path && !p.writes && !earlier.happened() {
			earlier.void(earlier.moves...)
			earlier.moves = nil
		}
	}
	c.pending = append(c.pending, p)
}

// settle takes back the records of calls that have failed. The thread back, if it
// is not 0, has just made its next call.
func (w *Watch) settle(back int) {
	w.pending = slices.DeleteFunc(w.pending, func(p *pending) bool { return w.decide(p, p.tid == back) })
}

// settleAll gives the calls that are under way a moment to end. The record of one
// that takes longer stands.
func (w *Watch) settleAll() {
	for deadline := time.Now().Add(beat); len(w.pending) > 0 && time.Now().Before(deadline); {
		if w.settle(0); len(w.pending) > 0 {
			time.Sleep(200 * time.Microsecond)
		}
	}
	for _, p := range w.pending {
		if p.line != nil {
			p.line.unsettled = true
		}
	}
	w.pending = nil
}

// decide reports whether a call's result is known, and acts on it.
func (w *Watch) decide(p *pending, over bool) bool {
	happened := p.happened()
	if !happened && !over && p.threadHasLeft() {
		over, happened = true, p.happened() // it may have succeeded between the two looks
	}
	switch {
	case happened:
		if p.removed != nil {
			p.line.taken.put(pathKey(p.removed.Entry().Path), struct{}{})
		}
		if p.movesFolder {
			w.folders.forget()
		}
		return true
	case over:
		p.void(append(p.moves, p.removed)...)
	}
	return over
}

// happened is true in doubt: a record too many loses nothing.
func (p *pending) happened() bool {
	dir, name, was := p.source.Dir, p.source.Name, p.source.Stat
	if p.source.in.closed {
		dir, name = fsx.Cwd, p.source.Path
	}
	now, err := fsx.StatAt(dir, name)
	if err != nil || now.Inode != was.Inode || now.Born != was.Born {
		return true
	}
	return p.writes && (now.Size != was.Size || now.Modified != was.Modified)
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

func (p *pending) void(ops ...*keep.Op) {
	for _, op := range ops {
		if op != nil {
			p.line.open().Void(op)
		}
	}
}

func (w *Watch) awaits(l *line) bool {
	return slices.ContainsFunc(w.pending, func(p *pending) bool { return p.line == l })
}
