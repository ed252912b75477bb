package watch

import (
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
)

const (
	// pause ends a line that has no other end.
	pause = time.Second
	// lull is how long a line that is still running keeps its part of the store open.
	lull = time.Second
	// tidyEvery is how often a line that runs on has the store's limits applied.
	tidyEvery = 10 * time.Second
)

// A line is what the watch knows of one, for an hour at most.
type line struct {
	origin state.Origin
	kind   keep.Kind
	key    keep.Key
	// seat is set while the line runs there, and nil for the jobs of one that has ended.
	seat    *seat
	resolve func() places.Line
	store   *keep.Store
	// recorder is nil while the line is at rest.
	recorder *keep.Recorder

	made made
	// copies has the files whose content is kept, and taken the paths of which any version is.
	copies, taken table[struct{}]
	// doomed has the latest repositories whose git folders are being deleted.
	doomed []string
	// unfinished is set while the store has operations whose outcome it has not noted.
	unfinished, hasMoved, missedUnseen bool
	// unsettled is set if one of its calls was still under way when the watch gave up waiting.
	unsettled bool
	// last is the time of its latest call, and lastWork of the latest that kept work.
	last, lastWork, tidied time.Time
	unrecorded             []keep.Miss
	unprivileged           string
}

func (w *Watch) newLine(origin state.Origin, session string, unattended bool) *line {
	now := time.Now()
	l := &line{origin: origin, lastWork: now, tidied: now}
	l.key = keep.KeyAt(places.Line{Origin: origin}, now)
	if unattended || l.key.Began != origin.Began.UnixNano() { // nobody is waiting for its later hours
		l.kind = keep.Unattended
	}
	l.resolve = func() places.Line {
		if origin.ID == w.config.Line.ID {
			return w.config.Line
		}
		return places.Resolve(w.config.Line.User, origin, session)
	}
	w.lines[origin.ID] = l
	return l
}

func (w *Watch) baseStore() *keep.Store {
	if w.store == nil {
		w.store = keep.Open(w.config.Line)
	}
	return w.store
}

func (l *line) inStore() *keep.Store {
	if l.store == nil {
		l.store = keep.Open(l.resolve())
	}
	return l.store
}

func (l *line) open() *keep.Recorder {
	if l.recorder == nil {
		l.recorder = l.inStore().RecordAs(l.key, l.kind)
		for _, top := range l.doomed {
			l.recorder.Avoid(top)
		}
	}
	l.unfinished = true
	return l.recorder
}

// record has one operation written down.
func (l *line) record(flags keep.Flags, write func(*keep.Recorder, keep.Flags) *keep.Op) *keep.Op {
	op := write(l.open(), flags)
	if !op.IsRoutine() {
		l.lastWork = l.last
	}
	return op
}

// wants reports whether a target's present version is to be kept.
func (l *line) wants(t target) (flags keep.Flags, wanted bool) {
	if l.made.isLink(t) {
		return keep.Fresh, t.Stat.Links < 2
	}
	age := l.made.ageOf(t)
	if age == notMade {
		return 0, true
	}
	if age < keep.Young || t.Stat.Mode.IsDir() || l.inStore().TempAround(t.Path) != "" {
		return keep.Fresh, false
	}
	_, later := l.taken.get(pathKey(t.Path))
	return keep.Fresh, !later
}

// forgetVersions lets go of what a line has kept of a file that it now shreds.
func (w *Watch) forgetVersions(l *line, t target) {
	if _, ok := l.taken.get(pathKey(t.Path)); ok {
		w.rest(l)
		l.inStore().Unkeep(l.key, t.Path)
		l.taken.drop(pathKey(t.Path))
	}
}

func (l *line) miss(path string, cause error) {
	l.open().Miss(fsx.Entry{Dir: fsx.Cwd, Name: path, Path: path}, keep.Weight{}, 0, cause)
}

// missUnseen records once that a process has done something that could not be seen.
// An heir sees no process at all under Yama, which must not make each daemon a loss.
func (l *line) missUnseen(routine bool) {
	if !l.missedUnseen {
		l.missedUnseen = true
		l.open().Miss(fsx.Entry{}, keep.Weight{Routine: routine}, 0, errUnreadable)
	}
}

// rest closes a line's part of the store until its next operation.
func (w *Watch) rest(l *line) {
	if l.recorder != nil {
		l.unrecorded = append(l.unrecorded, l.recorder.Unrecorded...)
		l.unrecorded = l.unrecorded[:min(len(l.unrecorded), 100)]
		l.recorder.Close()
		l.recorder = nil
	}
}

// finish has the store note what a line has left, and forgets the line.
func (w *Watch) finish(l *line) Outcome {
	w.rest(l)
	delete(w.lines, l.origin.ID)
	if w.latest == l {
		w.latest = nil
	}
	if l.seat != nil && l.seat.group == l {
		l.seat.group = nil
	}
	outcome := Outcome{Unprivileged: l.unprivileged}
	if l.unfinished {
		finish := l.inStore().Finish
		if l.unsettled || w.awaits(l) {
			finish = l.inStore().FinishEarly
		}
		outcome.Ending = finish(l.key)
		outcome.Missed = append(outcome.Missed, l.unrecorded...)
	}
	if outcome.Loss {
		w.countLoss(l)
	}
	return outcome
}

// finishLater is finish for a line that nobody waits for, so that nobody tidies after it.
func (w *Watch) finishLater(l *line) {
	if w.finish(l).Recorded && l.store.Due() {
		l.store.InBackground(l.key)
	}
}

func (w *Watch) finishAll() {
	w.settleAll()
	for _, l := range w.lines {
		w.finishLater(l)
	}
}

// lookAfterLine ends a line that is over, and reports whether it needs another look.
func (w *Watch) lookAfterLine(l *line) (busy bool) {
	quiet := time.Since(l.last)
	switch {
	case w.awaits(l):
	case l.seat == nil && quiet > keep.Young, w.isOver(l):
		w.finishLater(l)
		return false
	case l.seat == nil && l.unfinished && quiet > beat:
		// What its jobs have made stays known for as long as that counts.
		w.rest(l)
		if l.inStore().Finish(l.key).Loss {
			w.countLoss(l)
		}
		l.unfinished, l.copies = false, table[struct{}]{}
	case quiet > lull:
		w.rest(l)
	}
	if l.recorder != nil {
		l.recorder.Flush()
	}
	if l.store != nil && time.Since(l.tidied) > tidyEvery {
		if l.tidied = time.Now(); l.store.Due() {
			l.store.InBackground(l.key)
		}
	}
	return l.recorder != nil || l.seat == nil || l.seat.group == l || l.seat.endsAtExit
}

// isOver reports whether a line has ended without anyone saying so.
func (w *Watch) isOver(l *line) bool {
	switch s := l.seat; {
	case s == nil:
		return false
	case s.group == l:
		return time.Since(l.lastWork) > pause
	default:
		return s.pid != 0 && !s.isAlive()
	}
}
