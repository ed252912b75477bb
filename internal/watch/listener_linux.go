package watch

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	// tickInterval is how often the listener looks up while there are calls.
	tickInterval = 200 * time.Millisecond
	// stuckAfter is how long one call may hold up the others, as on a mount whose
	// server is gone. They then go on unkept.
	stuckAfter = 15 * time.Second
)

// A timedLock is a lock that can be given up on.
type timedLock struct {
	free chan struct{}
	// since is when it was taken, counted from started, or 0.
	since atomic.Int64
}

// acquire reports false if the holder seems stuck, or if exempt says not to wait.
func (t *timedLock) acquire(exempt func() bool) bool {
	select {
	case <-t.free:
		t.since.Store(int64(time.Since(started)) + 1)
		return true
	default:
	}
	for wait := time.Millisecond; t.heldFor() < stuckAfter; wait = tickInterval {
		select {
		case <-t.free:
			t.since.Store(int64(time.Since(started)) + 1)
			return true
		case <-time.After(wait):
		}
		if exempt != nil && exempt() {
			break
		}
		exempt = nil // it is asked once
	}
	return false
}

// started gives locks a clock that takes no system call.
var started = time.Now()

func (t *timedLock) release() {
	t.since.Store(0)
	t.free <- struct{}{}
}

func (t *timedLock) heldFor() time.Duration {
	if since := t.since.Load(); since != 0 {
		return time.Since(started) - time.Duration(since)
	}
	return 0
}

// listen answers calls, one at a time while that holds nobody up.
func (w *Watch) listen() {
	askForShortSlices()
	for s := w.queue.receive(); s != nil; s = w.queue.receive() {
		if w.isConcurrent.Load() {
			go w.serve(s)
			continue
		}
		w.serve(s)
		spare := w.extraListeners.Load()
		if spare > 0 && !w.isConcurrent.Load() && w.extraListeners.CompareAndSwap(spare, spare-1) {
			return // another listener is left
		}
	}
}

func (w *Watch) serve(s *slot) {
	n := &s.notification
	c := &call{Watch: w, trap: trapOf(n), n: n, root: "root"}
	if c.action == actExec && !w.isSuccessor && w.firstPID.CompareAndSwap(0, int64(n.tid)) {
		w.queue.reply(s, proceed)
		return
	}
	w.serving.Add(1)
	defer w.serving.Add(-1)
	w.scheduleTick()
	// Even a look at a file may wait for this call, if it is by the server of that file's mount.
	if w.folders.anyServed.Load() && c.action != actExec && servesMount(n) {
		w.hasServer.Store(true)
		w.isConcurrent.Store(true)
		w.queue.reply(s, proceed)
		return
	}
	exempt := false
	if !w.lock.acquire(func() bool { exempt = c.mayBeWaitedFor(); return exempt }) {
		if !exempt && c.action != actExec {
			w.skipped.Add(1)
		}
		w.queue.reply(s, proceed)
		return
	}
	// The answer goes out under the lock, so that a recorded call is never left waiting.
	w.queue.reply(s, c.handle())
	w.lock.release()
}

// mayBeWaitedFor reports whether the call in hand may need this one to go on first: it
// is by a safesh, which may hold a lock of the store, or by the server of a mount.
func (c *call) mayBeWaitedFor() bool {
	if programAt(fsx.Cwd, fsx.ProcFile(int(c.n.tid), "")).isSafesh {
		return c.action != actExec && !c.isQuestion() && !c.isGuardsUnlink()
	}
	return servesMount(c.n)
}

// servesMount reports whether a call is by a FUSE server. What that does is another process's call.
func servesMount(n *notification) bool { return fsx.WritesTo(int(n.tid), "/dev/fuse") }

var errFailed = errors.New("the watch failed on this call")

// handle prepares for a call. Whatever goes wrong, the call goes on.
func (c *call) handle() (a answer) {
	defer func() {
		if recover() != nil {
			a = proceed
			c.lineAt(c.rootTree).miss(errFailed)
		}
	}()
	if int64(c.n.tid) != c.firstPID.Load() {
		c.ensureSupervisor()
	}
	c.dropFinishedCalls(int(c.n.tid))
	return c.prepare()
}

// scheduleTick makes sure of a tick. There are none while there is nothing to look after.
func (w *Watch) scheduleTick() {
	if !w.ticking.Load() && w.ticking.CompareAndSwap(false, true) {
		time.AfterFunc(tickInterval, w.tick)
	}
}

func (w *Watch) tick() {
	// A second listener steps in while the first is held up.
	for !w.lock.acquire(func() bool { return true }) {
		if w.lock.heldFor() > tickInterval/10 && w.isConcurrent.CompareAndSwap(false, true) {
			w.extraListeners.Add(1)
			go w.listen()
		}
		time.Sleep(tickInterval / 20)
	}
	defer w.lock.release()
	w.isConcurrent.Store(w.hasServer.Load())
	w.ticking.Store(false)
	if w.serving.Load() > 0 { // that call has counted on this tick to step in, should it be held up
		w.scheduleTick()
	}
	w.ensureSupervisor()
	if busy := w.cleanUp(); busy {
		w.scheduleTick()
	}
}

var errSkipped = errors.New("the watch was waiting for a file system that did not answer")

// cleanUp does what no call waits for, and reports whether there will be more of it.
func (w *Watch) cleanUp() (busy bool) {
	w.dropFinishedCalls(0)
	// What is open would keep a disk from being unmounted, and paths go stale.
	w.folders.forget()
	w.freer.rest()
	w.forgetProcesses()
	if w.skipped.Swap(0) > 0 {
		w.lineAt(w.rootTree).miss(errSkipped)
	}
	for _, l := range w.lines {
		busy = w.finishIfOver(l) || busy
	}
	return busy || len(w.pending) > 0
}

// askForShortSlices has the calling goroutine run as soon as it wakes, from Linux 6.12 on, which
// lets a thread ask for short turns on the processor. Until the listener has taken a
// call up, a signal can make that call fail.
func askForShortSlices() {
	runtime.LockOSThread()
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil && attributes.Policy == unix.SCHED_NORMAL {
		attributes.Runtime = uint64(100 * time.Microsecond)
		attributes.Flags |= unix.SCHED_FLAG_RESET_ON_FORK
		_ = unix.SchedSetAttr(0, attributes, 0) // without it, the listener is only later
	}
}
