package watch

import (
	"cmp"
	"os"
	"strconv"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/parent"
	"safesh/internal/store"
)

// betweenLines names what happens in a shell while no line is running.
const betweenLines = "(between commands)"

// A seat says which line the calls of some processes belong to.
type seat struct {
	role    Role
	session string
	// origin is the line that runs there. Without one, calls fall into lines by their
	// pauses, of which group is the latest.
	origin state.Origin
	scope  Scope
	group  *line
	// A Wrapped program has a name for those, and a seat apart for its churn.
	name  string
	churn *seat
	// run is shared by all the seats below a wrapped program.
	run *run
	// pid is the process that it is for, if not all, and started tells that from a later one.
	pid     int
	started string
	// isJob is set if the line may have ended, and endsAtExit if nobody will say when it does.
	isJob, endsAtExit bool
	// unattended is set if nobody has asked for its line.
	unattended bool
}

func (s *seat) isAlive() bool {
	p, ok := session.Find(s.pid)
	return ok && p.Started == s.started
}

// seatAt gives a process, with all that is below it, a seat of its own.
func (w *Watch) seatAt(pid int, s *seat) {
	const worthPruning = 256
	if len(w.seats) >= worthPruning && len(w.seats)%(worthPruning/4) == 0 {
		for pid, other := range w.seats {
			if !other.isAlive() {
				delete(w.seats, pid)
			}
		}
	}
	p, _ := session.Find(pid)
	s.pid = pid
	s.started = p.Started
	w.seats[pid] = s
	for _, p := range w.processes {
		p.seat = nil
	}
}

// seatOf goes up from a process to the first that has a seat, or that a front end has
// told its line.
func (w *Watch) seatOf(p *process) *seat {
	if p.seat != nil {
		return p.seat
	}
	p.seat = w.home
	if len(w.seats) == 0 && w.config.Role == OneLine && !w.isHeir {
		return p.seat
	}
	for q := range session.Lineage(threadGroup(p)) {
		if s := w.seats[q.PID]; s != nil && s.started == q.Started {
			p.seat = s
			break
		}
		if q.PID == os.Getpid() {
			break
		}
		if s := w.seatNamedIn(session.Lookup(q.Environment())); s != nil {
			p.seat = cmp.Or(w.seatInRun(q), s)
			break
		}
	}
	return p.seat
}

func (w *Watch) seatNamedIn(getenv func(string) string) *seat {
	origin, ok := state.ParseOrigin(getenv(state.OriginVar))
	if !ok || origin.Command == "" || !places.IsID(origin.ID) || getenv(places.StateVar) != w.config.Line.StateDir {
		return nil
	}
	if origin.ID == w.home.origin.ID {
		return w.home
	}
	for _, s := range w.seats {
		if s.origin.ID == origin.ID {
			return s
		}
	}
	return &seat{origin: origin, session: getenv(session.Var), isJob: true}
}

// threadGroup returns the process that a thread is part of.
func threadGroup(p *process) int {
	if pid, err := strconv.Atoi(statusField(p, "Tgid")); err == nil {
		return pid
	}
	return p.tid
}

// lineAt returns the line that a call from a seat is part of.
func (w *Watch) lineAt(s *seat) *line {
	now := time.Now()
	l := s.group
	if s.origin.ID != "" {
		l = w.lines[s.origin.ID]
	}
	if l != nil && now.Sub(l.since) > longest && !w.awaits(l) {
		w.finishLater(l)
		l = nil
	}
	if w.latest != nil && w.latest != l {
		w.finishOthers(l)
	}
	switch {
	case l != nil:
	case s.origin.ID != "" && (s.isJob || s.unattended):
		// Nobody is waiting for the later hours of a job.
		kind := store.Line
		if s.unattended || now.Sub(s.origin.Began) >= longest {
			kind = store.Unattended
		}
		l = w.newLine(s.origin, s.session, kind, Scope{IsPart: true, Names: s.scope.Names})
		if !s.isJob {
			l.seat = s
		}
	case s.origin.ID != "":
		l = w.newLine(s.origin, s.session, store.Line, s.scope)
		l.seat = s
	default:
		kind := store.Unattended
		if s.role == Wrapped {
			kind = store.Edit
		}
		origin := places.Begin("", cmp.Or(s.name, betweenLines), w.dirOf(s))
		l = w.newLine(origin, s.session, kind, Scope{IsPart: kind == store.Unattended})
		l.seat = s
		s.group = l
	}
	w.latest = l
	l.last = now
	return l
}

// finishOthers notes what the lines that are over have left, before another changes it.
func (w *Watch) finishOthers(next *line) {
	for _, l := range w.lines {
		if l != next && !w.awaits(l) && (w.isOver(l) || l.isQuietJob()) {
			w.finishLater(l)
		}
	}
}

func (w *Watch) dirOf(s *seat) string {
	pid := s.pid
	if pid == 0 {
		pid = int(w.leader.Load())
	}
	if dir, err := fsx.ReadLink(fsx.Cwd, fsx.ProcFile(pid, "cwd")); err == nil && fsx.Exists(dir) {
		return dir
	}
	return w.config.Line.Dir
}

// begin also ends what the seats had been doing without a line.
func (w *Watch) begin(s *seat, origin state.Origin, scope Scope) {
	w.settle(0)
	for _, l := range w.lines {
		isGroup := l.seat != nil && l.seat.group == l
		if !w.awaits(l) && (isGroup || w.isOver(l) || l.isQuietJob()) {
			w.finishLater(l)
		}
	}
	s.origin = origin
	s.scope = scope
	for _, p := range w.processes {
		p.seat = nil
	}
	if scope.MayWrite {
		w.lineAt(s).open()
	}
}

func (w *Watch) end(s *seat, origin state.Origin) (outcome Outcome) {
	w.settleAll()
	w.folders.forget()
	if w.skipped.Swap(0) > 0 {
		w.lineAt(s).miss("", errSkipped)
	}
	if l := w.lines[origin.ID]; l != nil {
		outcome = w.finish(l)
	}
	switch s.role {
	case OneLine:
		s.isJob = true
	case Shell:
		s.origin = state.Origin{}
		s.scope = Scope{}
	case Wrapped:
		w.endRun(s.run)
	}
	w.forgetProcesses()
	return outcome
}

// seatJobs leaves the shell's new jobs with the line that started them.
func (w *Watch) seatJobs(origin state.Origin) {
	leader := int(w.leader.Load())
	for _, pid := range append(parent.Children(leader), w.reap()...) {
		if s := w.seats[pid]; s == nil || !s.isAlive() {
			w.seatAt(pid, &seat{origin: origin, scope: w.home.scope, session: w.home.session, isJob: true})
		}
	}
}
