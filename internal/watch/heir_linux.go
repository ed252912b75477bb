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

// The descriptors that a guardian holds.
const (
	heirListener = 3 + iota
	heirMemory
	heirProgram
)

// A legacy is what an heir has to know.
type legacy struct {
	Role Role
	// These are bytes, as paths need not be UTF-8.
	Origin, Session, Home, StateDir, Config, Temp []byte
}

// keepGuardian makes sure that there is one. Without it, the watched processes would
// fail once this one has gone.
func (w *Watch) keepGuardian() {
	if w.guardian.PID() != 0 || (w.leader.Load() == 0 && !w.isHeir) {
		return
	}
	line, page := w.config.Line, w.desk.page
	if page.version == 0 {
		text, _ := json.Marshal(legacy{ // it has nothing that could fail
			w.config.Role, []byte(line.String()), []byte(line.Session),
			[]byte(line.Home), []byte(line.StateDir), []byte(line.Config), []byte(line.Temp),
		})
		page.legacySize = uint32(copy(page.legacy[:], text))
		page.version = pageVersion
	}
	program, err := unix.Open("/proc/self/exe", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(program)
	// If this fails, the next call tries again.
	w.guardian, _ = parent.StartHelper(parent.Script("guardian"), []int{w.desk.listener, w.desk.memory, program}, true, HeirFlag)
}

// Inherit is the heir. It listens until no watched process is left.
func Inherit(begin Beginner) (status int) {
	d, err := openDesk(heirMemory)
	var left legacy
	if err != nil || d.page.version != pageVersion || json.Unmarshal(d.page.legacy[:d.page.legacySize], &left) != nil {
		return 1
	}
	d.listener = heirListener
	unix.CloseOnExec(heirListener)
	unix.CloseOnExec(heirMemory)
	unix.Close(heirProgram)
	// What ends the watched processes ends the heir, and nothing else should.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	name := []byte("safesh\x00")
	_ = unix.Prctl(unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0, 0, 0)

	origin, _ := state.ParseOrigin(string(left.Origin))
	user := places.User{Home: string(left.Home), StateDir: string(left.StateDir), Config: string(left.Config), Temp: string(left.Temp)}
	if left.Role == Wrapped {
		left.Role = Shell // the program has ended
	}
	w := newWatch(Config{Role: left.Role, Line: places.Resolve(user, origin, string(left.Session)), Begin: begin}, d)
	w.isHeir = true
	w.home.isJob = true
	if !d.isDeserted(0) {
		w.takeOver()
		for !d.isDeserted(-1) {
		}
	}
	if w.turn.take(nil) {
		if left.Role == OneLine {
			w.lineAt(w.home).open() // it may have been cut short
		}
		w.finishAll()
		w.guardian.Dismiss()
	}
	return 0
}

// takeOver answers the calls that the last listener had in hand, and then the new ones.
func (w *Watch) takeOver() {
	w.keepGuardian()
	d := w.desk
	d.unused = len(d.page.places)
	for i := range d.page.places {
		switch p := &d.page.places[i]; {
		case p.id == 0 || !d.isWaiting(&p.notification):
			d.release(p)
		case p.inherited: // it may be what ended the last one
			d.reply(p, proceed)
		default:
			p.inherited = true
			go w.serve(p)
		}
	}
	go w.listen()
}
