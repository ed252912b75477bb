package watch

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/parent"
	"safesh/internal/store"
)

// A Watch is a listener, and all that it knows of the processes below it.
type Watch struct {
	config Config
	desk   *desk
	// stripped is set if the filter has taken setuid away.
	stripped bool
	isHeir   bool
	// leader is the first watched process, or 0 while it is being started.
	leader atomic.Int64
	// crowded is set while a call holds up the others. spare counts the listeners that
	// have stepped in, and skipped the calls that could wait no longer.
	crowded        atomic.Bool
	spare, skipped atomic.Int64
	// hasServer is set once a FUSE server is among the watched. It is then crowded for good.
	hasServer atomic.Bool
	// ticking is set while a tick is to come.
	ticking atomic.Bool

	// turn guards all that follows.
	turn      turn
	guardian  parent.Helper
	store     *store.Store
	processes map[int]*process
	folders   folders
	// foldersMoved is set if the paths of those may have changed.
	foldersMoved bool
	pending      []*pending
	lines        map[string]*line
	latest       *line
	// isChurn is set once there is a wrapped program.
	isChurn func(path string) bool
	// home is the seat of whatever has no other, and seats are those of some
	// processes with all that is below them.
	home  *seat
	seats map[int]*seat
}

func newWatch(config Config, d *desk) *Watch {
	w := &Watch{
		config: config, desk: d, turn: turn{free: make(chan struct{}, 1)},
		processes: map[int]*process{}, lines: map[string]*line{}, seats: map[int]*seat{},
	}
	w.turn.give()
	w.folders.project = config.Line.Project
	w.home = &seat{role: config.Role, session: config.Line.Session}
	switch config.Role {
	case OneLine:
		w.home.origin = config.Line.Origin
		w.home.scope = config.Scope
	case Wrapped:
		w.wrap(w.home, config.Name)
	}
	return w
}

// Start calls fork on a thread that has the filter, and watches the process that it
// returns. After an *UnavailableError, fork has not been called.
func Start(config Config, fork func() (pid int, err error)) (w *Watch, pid int, err error) {
	memory, err := newPage()
	var d *desk
	if err == nil {
		d, err = openDesk(memory)
	}
	if err != nil {
		return nil, 0, &UnavailableError{err.Error()}
	}
	w = newWatch(config, d)
	w.ticking.Store(true)
	if config.Step != nil {
		w.holdCallsFor(config.Step)
	}
	// Go cannot stop a thread that is forking, and this one waits for the listener to
	// let its child exec. So no collection may begin, and the listener needs a processor.
	// Adding one also waits for the very end of a collection that is under way.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	forked := make(chan struct{})
	go func() {
		runtime.LockOSThread() // for good: nothing else may run with the filter
		if d.listener, w.stripped, err = install(); err == nil {
			// Under Yama only an ancestor may read a process, so orphans have to stay ours.
			_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
			go w.listen()
			pid, err = fork()
		}
		failed := err != nil
		close(forked)
		if !failed {
			select {} // the child may have been told to die with this thread
		}
	}()
	<-forked
	if err != nil {
		return nil, 0, err
	}
	w.leader.Store(int64(pid))
	time.AfterFunc(parent.Brief, w.tick)
	return w, pid, nil
}

// holdCallsFor lets no call go on until the line's step has begun. That has a time limit of its own.
func (w *Watch) holdCallsFor(step func() Step) {
	<-w.turn.free
	go func() {
		defer w.turn.give()
		w.lineAt(w.home).step = step()
	}()
}

// Begin says that the Shell is about to run a line.
func (w *Watch) Begin(origin state.Origin, scope Scope) {
	if w.turn.take(nil) {
		defer w.turn.give()
		w.begin(w.home, origin, scope)
	}
}

// End says that a line is over, though jobs of it may go on.
func (w *Watch) End(origin state.Origin) Outcome {
	if !w.turn.take(nil) {
		return Outcome{}
	}
	defer w.turn.give()
	if w.config.Role == Shell {
		w.seatJobs(origin)
	}
	return w.end(w.home, origin)
}

// Reap collects the orphans that have ended. The caller must have no child of its own
// running, except in its own process group while the watched ones are in another session.
func (w *Watch) Reap() {
	if w.turn.take(nil) {
		defer w.turn.give()
		w.reap()
	}
}

// reap returns the children that are left, apart from the leader and the guardian.
func (w *Watch) reap() (others []int) {
	leader := int(w.leader.Load())
	ours, _ := unix.Getsid(0)
	theirs, err := unix.Getsid(leader)
	apart := w.config.Role == Shell && err == nil && theirs != ours
	if w.guardian.PID() != 0 && !w.guardian.Alive() {
		w.keepGuardian()
	}
	return slices.DeleteFunc(parent.Children(os.Getpid()), func(child int) bool {
		if session, _ := unix.Getsid(child); child == leader || child == w.guardian.PID() || (apart && session == ours) {
			return true
		}
		ended, _ := syscall.Wait4(child, nil, syscall.WNOHANG, nil)
		return ended != 0
	})
}

// Close is for when the leader has ended, and safesh is about to. Watched processes
// that are still running pass to an heir.
func (w *Watch) Close() {
	if !w.turn.take(nil) {
		return // the guardian takes over
	}
	// The turn is not given back: any call from now on is the heir's.
	deserted := len(w.reap()) == 0 && fsx.Exists(parent.ChildrenFile(os.Getpid()))
	w.finishAll()
	if deserted {
		w.guardian.Dismiss()
	} else {
		w.keepGuardian()
	}
}
