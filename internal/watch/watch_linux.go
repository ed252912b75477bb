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
	queue  *queue
	// noNewPrivs is set if the filter has taken setuid away.
	noNewPrivs  bool
	isSuccessor bool
	// firstPID is the first watched process, or 0 while it is being started.
	firstPID atomic.Int64
	// isConcurrent is set while a call holds up the others. extraListeners counts the listeners that
	// have stepped in, and skipped the calls that could wait no longer.
	isConcurrent            atomic.Bool
	extraListeners, skipped atomic.Int64
	// hasServer is set once a FUSE server is among the watched. It is then concurrent for good.
	hasServer atomic.Bool
	// ticking is set while a tick is to come.
	ticking atomic.Bool
	// serving counts the calls that have been taken up, and not yet answered.
	serving atomic.Int32

	// lock guards all that follows.
	lock       timedLock
	supervisor parent.Helper
	store      *store.Store
	processes  map[int]*process
	folders    folders
	freer      freer
	// foldersMoved is set if the paths of those may have changed.
	foldersMoved bool
	pending      []*pending
	lines        map[string]*line
	latest       *line
	// isChurn is set once there is a wrapped program, and tells its logs and caches from work.
	isChurn func(path string) bool
	// rootTree is the tree of whatever has no other, and trees are those of some
	// processes with all that is below them.
	rootTree *processTree
	trees    map[int]*processTree
}

func newWatch(config Config, q *queue) *Watch {
	w := &Watch{
		config: config, queue: q, lock: timedLock{free: make(chan struct{}, 1)},
		processes: map[int]*process{}, lines: map[string]*line{}, trees: map[int]*processTree{},
	}
	w.lock.release()
	w.folders.project = config.Line.Project
	w.freer.turns = make(chan struct{}, closers)
	w.rootTree = &processTree{role: config.Role, session: config.Line.Session}
	switch config.Role {
	case OneLine:
		w.rootTree.origin = config.Line.Origin
		w.rootTree.scope = config.Scope
	case Wrapped:
		w.wrap(w.rootTree, config.Name)
	}
	return w
}

// Start calls fork on a thread that has the filter, and watches the process that it
// returns. After an *UnavailableError, fork has not been called.
func Start(config Config, fork func() (pid int, err error)) (w *Watch, pid int, err error) {
	q, err := newQueue()
	if err != nil {
		return nil, 0, &UnavailableError{err.Error()}
	}
	w = newWatch(config, q)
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
		if q.listener, w.noNewPrivs, err = install(); err == nil {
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
	w.firstPID.Store(int64(pid))
	time.AfterFunc(parent.Brief, w.tick)
	return w, pid, nil
}

// holdCallsFor lets no call go on until the line's step has begun. That has a time limit of its own. Bash opens
// /dev/tty before it runs anything, so this also holds up the writes to its inherited descriptors, which no watch sees.
func (w *Watch) holdCallsFor(step func() Step) {
	<-w.lock.free
	go func() {
		defer w.lock.release()
		w.lineAt(w.rootTree).step = step()
	}()
}

// Begin says that the Shell is about to run a line.
func (w *Watch) Begin(origin state.Origin, scope Scope) {
	if w.lock.acquire(nil) {
		defer w.lock.release()
		w.begin(w.rootTree, origin, scope)
	}
}

// End says that a line is over, though jobs of it may go on.
func (w *Watch) End(origin state.Origin) Outcome {
	if !w.lock.acquire(nil) {
		return Outcome{}
	}
	defer w.lock.release()
	if w.config.Role == Shell {
		w.addJobTrees(origin)
	}
	return w.end(w.rootTree, origin)
}

// Reap collects the orphans that have ended. The caller must have no child of its own
// running, except in its own process group while the watched ones are in another session.
func (w *Watch) Reap() {
	if w.lock.acquire(nil) {
		defer w.lock.release()
		w.reap()
	}
}

// reap returns the children that are left, apart from the first process and the supervisor.
func (w *Watch) reap() (others []int) {
	leader := int(w.firstPID.Load())
	ours, _ := unix.Getsid(0)
	theirs, err := unix.Getsid(leader)
	apart := w.config.Role == Shell && err == nil && theirs != ours
	if w.supervisor.PID() != 0 && !w.supervisor.Alive() {
		w.ensureSupervisor()
	}
	return slices.DeleteFunc(parent.Children(os.Getpid()), func(child int) bool {
		if session, _ := unix.Getsid(child); child == leader || child == w.supervisor.PID() || (apart && session == ours) {
			return true
		}
		ended, _ := syscall.Wait4(child, nil, syscall.WNOHANG, nil)
		return ended != 0
	})
}

// Close is for when the first process has ended, and safesh is about to. Watched processes
// that are still running pass to a successor.
func (w *Watch) Close() {
	if !w.lock.acquire(nil) {
		return // the supervisor takes over
	}
	// The lock is not released: any call from now on is the successor's.
	deserted := len(w.reap()) == 0 && fsx.Exists(parent.ChildrenFile(os.Getpid()))
	w.finishAll()
	if deserted {
		w.supervisor.Dismiss()
	} else {
		w.ensureSupervisor()
	}
}
