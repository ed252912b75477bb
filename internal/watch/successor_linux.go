package watch

import (
	"encoding/json"
	"os/signal"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/parent"
)

// The descriptors that a supervisor holds.
const (
	successorListener = 3 + iota
	successorMemory
	successorProgram
)

// A handover is what a successor has to know.
type handover struct {
	Role Role
	// These are bytes, as paths need not be UTF-8.
	Origin, Session, Home, StateDir, Config, Temp []byte
}

// ensureSupervisor makes sure that there is one. Without it, the watched processes would
// fail once this one has gone.
func (w *Watch) ensureSupervisor() {
	if w.supervisor.PID() != 0 || (w.firstPID.Load() == 0 && !w.isSuccessor) {
		return
	}
	if line := w.config.Line; !w.isSuccessor {
		text, _ := json.Marshal(handover{ // it has nothing that could fail
			w.config.Role, []byte(line.String()), []byte(line.Session),
			[]byte(line.Home), []byte(line.StateDir), []byte(line.Config), []byte(line.Temp),
		})
		copy(w.queue.shared.handover[:], text)
	}
	program, err := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(program)
	// If this fails, the next call tries again.
	w.supervisor, _ = parent.StartHelper("supervisor", []int{w.queue.listener, w.queue.memoryFD, program}, true, SuccessorFlag)
}

// Inherit is the successor. It listens until no watched process is left.
func Inherit(begin Beginner) (status int) {
	q, err := openQueue(successorMemory)
	var left handover
	if err != nil || json.Unmarshal([]byte(unix.ByteSliceToString(q.shared.handover[:])), &left) != nil {
		return 1
	}
	q.listener = successorListener
	unix.CloseOnExec(successorListener)
	unix.CloseOnExec(successorMemory)
	unix.Close(successorProgram)
	// What ends the watched processes ends the successor, and nothing else should.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	name := []byte("safesh\x00")
	_ = unix.Prctl(unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0, 0, 0)

	origin, _ := state.ParseOrigin(string(left.Origin))
	user := places.User{Home: string(left.Home), StateDir: string(left.StateDir), Config: string(left.Config), Temp: string(left.Temp)}
	if left.Role == Wrapped {
		left.Role = Shell // the program has ended
	}
	w := newWatch(Config{Role: left.Role, Line: places.Resolve(user, origin, string(left.Session)), Begin: begin}, q)
	w.isSuccessor = true
	w.rootTree.isJob = true
	if !q.hasNoCallers(0) {
		w.takeOver()
		for !q.hasNoCallers(-1) {
		}
	}
	if w.lock.acquire(nil) {
		if left.Role == OneLine {
			w.lineAt(w.rootTree).open() // it may have been cut short
		}
		w.finishAll()
		w.supervisor.Dismiss()
	}
	return 0
}

// takeOver answers the calls that the last listener had in hand, and then the new ones.
func (w *Watch) takeOver() {
	w.ensureSupervisor()
	q := w.queue
	for i := range q.shared.slots {
		switch s := &q.shared.slots[i]; {
		case s.id == 0 || !q.isWaiting(&s.notification):
			q.free <- s
		case s.inherited: // it may be what ended the last one
			q.reply(s, proceed)
		default:
			s.inherited = true
			go w.serve(s)
		}
	}
	go w.listen()
}
