package watch

import (
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"safesh/internal/fsx"
)

const (
	// beat is how often the listener looks up while there are calls.
	beat = 200 * time.Millisecond
	// patience is how long one call may hold up the others, as on a mount whose
	// server is gone. They then go on unkept.
	patience = 15 * time.Second
)

// A turn is a lock that can be given up on.
type turn struct {
	free chan struct{}
	// since is when it was taken, counted from started, or 0.
	since atomic.Int64
}

// take reports false if the holder seems stuck, or if exempt says not to wait.
func (t *turn) take(exempt func() bool) bool {
	select {
	case <-t.free:
		t.since.Store(int64(time.Since(started)) + 1)
		return true
	default:
	}
	for wait := time.Millisecond; t.held() < patience; wait, exempt = beat, nil {
		select {
		case <-t.free:
			t.since.Store(int64(time.Since(started)) + 1)
			return true
		case <-time.After(wait):
		}
		if exempt != nil && exempt() {
			break
		}
	}
	return false
}

// started gives turns a clock that takes no system call.
var started = time.Now()

func (t *turn) give() {
	t.since.Store(0)
	t.free <- struct{}{}
}

func (t *turn) held() time.Duration {
	if since := t.since.Load(); since != 0 {
		return time.Since(started) - time.Duration(since)
	}
	return 0
}

// listen answers calls, one at a time while that holds nobody up.
func (w *Watch) listen() {
	hasten()
	for p := w.desk.receive(); p != nil; p = w.desk.receive() {
		if w.crowded.Load() {
			go w.serve(p)
			continue
		}
		w.serve(p)
		if spare := w.spare.Load(); spare > 0 && !w.crowded.Load() && w.spare.CompareAndSwap(spare, spare-1) {
			return
		}
	}
}

func (w *Watch) serve(p *place) {
	n := &p.notification
	form := formOf(n.arch, n.number)
	if form.act == actExec && !w.isHeir && w.leader.CompareAndSwap(0, int64(n.tid)) {
		w.desk.reply(p, proceed)
		return
	}
	w.wind()
	// Even a look at a file may wait for this call, if it is by the server of that file's mount.
	if w.folders.anyServed.Load() && form.act != actExec && servesMount(n) {
		w.hasServer.Store(true)
		w.crowded.Store(true)
		w.desk.reply(p, proceed)
		return
	}
	exempt := false
	if !w.turn.take(func() bool { exempt = mayBeWaitedFor(n, form); return exempt }) {
		if !exempt && form.act != actExec {
			w.skipped.Add(1)
		}
		w.desk.reply(p, proceed)
		return
	}
	// The answer goes out within the turn, so that a recorded call is never left waiting.
	w.desk.reply(p, w.consider(n, form))
	w.turn.give()
}

// mayBeWaitedFor reports whether the call in hand may need this one to go on first: it
// is by a safesh, which may hold a lock of the store, or by the server of a mount.
func mayBeWaitedFor(n *notification, f form) bool {
	if programAt(fsx.Cwd, "/proc/"+strconv.Itoa(int(n.tid))+"/").isSafesh {
		return f.act != actExec && !isQuestion(n, f) && !isGuardsUnlink(n, f)
	}
	return servesMount(n)
}

// servesMount reports whether a call is by a FUSE server. What that does is another process's call.
func servesMount(n *notification) bool {
	dir := "/proc/" + strconv.Itoa(int(n.tid))
	names, _ := fsx.List(fsx.Cwd, dir+"/fd")
	return slices.ContainsFunc(names, func(name string) bool {
		target, _ := fsx.ReadLink(fsx.Cwd, dir+"/fd/"+name)
		return target == "/dev/fuse"
	})
}

var errFailed = errors.New("the watch failed on this call")

// consider prepares for a call. Whatever goes wrong, the call goes on.
func (w *Watch) consider(n *notification, form form) (a answer) {
	defer func() {
		if recover() != nil {
			a = proceed
			w.lineAt(w.home).miss("", errFailed)
		}
	}()
	if int64(n.tid) != w.leader.Load() {
		w.keepGuardian()
	}
	w.settle(int(n.tid))
	return (&call{Watch: w, n: n, form: form}).prepare()
}

// wind makes sure of a tick. There are none while there is nothing to look after.
func (w *Watch) wind() {
	if !w.ticking.Load() && w.ticking.CompareAndSwap(false, true) {
		time.AfterFunc(beat, w.tick)
	}
}

func (w *Watch) tick() {
	// A second listener steps in while the first is held up.
	for !w.turn.take(func() bool { return true }) {
		if w.turn.held() > beat/10 && w.crowded.CompareAndSwap(false, true) {
			w.spare.Add(1)
			go w.listen()
		}
		time.Sleep(beat / 20)
	}
	defer w.turn.give()
	w.crowded.Store(w.hasServer.Load())
	w.ticking.Store(false)
	w.keepGuardian()
	if busy := w.lookAfter(); busy {
		w.wind()
	}
}

var errSkipped = errors.New("the watch was waiting for a file system that did not answer")

// lookAfter does what no call waits for, and reports whether there will be more of it.
func (w *Watch) lookAfter() (busy bool) {
	w.settle(0)
	// What is open would keep a disk from being unmounted, and paths go stale.
	w.folders.forget()
	w.forgetProcesses()
	if w.skipped.Swap(0) > 0 {
		w.lineAt(w.home).miss("", errSkipped)
	}
	for _, l := range w.lines {
		busy = w.lookAfterLine(l) || busy
	}
	return busy || len(w.pending) > 0
}
