// Package run owns the life of a step. It takes the checkpoints before a line, starts the
// watch or joins one, folds what the three sources know into a record when the line ends,
// says what was lost, and has the store tidied. It does the same for a step whose
// processes were killed, and for an undo.
//
// The watch stops setuid programs such as sudo for whoever is not root. So such a
// user's line is watched whole only if a coding agent sent it, and it names no such
// program. Otherwise each file tool in it is watched by itself, for the sake of what
// lies outside the project.
//
// A file tool is not watched in a script, a sourced file or a nested bash -c, when it is named
// by its path in a longer line, or where safesh could not stand in for it unnoticed: in a line
// that ignores a signal, or under a ulimit in which Go's runtime might not start.
//
// safesh never runs sudo outside the watch on a line's behalf: that would be a way out of an
// agent's sandbox.
package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// Var overrides the watch setting.
const Var = "SAFESH_WATCH"

// An Extent is how much is watched.
type Extent uint8

// The extents.
const (
	// Nothing is watched.
	Nothing Extent = iota
	// Tools is the file tools, one command at a time.
	Tools
	// Whole is every process.
	Whole
)

// lines is a watch, ours or an outer one.
type lines interface {
	Begin(state.Origin, watch.Scope)
	End(state.Origin) watch.Outcome
}

// A Runner goes with one process, and all the lines that it runs.
type Runner struct {
	Extent Extent
	config watch.Config
	// AtPrompt is set if a person types the lines.
	AtPrompt bool

	own   *watch.Watch
	lines lines
	// step is the line that is running, if there is no watch to see to it.
	step *Step
	// beginning is under way while the watch and bash start, which is as far as they get without it.
	beginning   sync.WaitGroup
	isBeginning atomic.Bool
}

// setting returns the watch setting in force.
func setting(settings config.Settings) (config.Watch, error) {
	value := config.Watch(os.Getenv(Var))
	switch {
	case settings.Keep == 0:
		return config.WatchOff, nil
	case value == config.WatchOff, value == config.WatchAuto, value == config.WatchOn:
		return value, nil
	case value != "":
		return settings.Watch, fmt.Errorf("%s is %q, and is ignored: it can be auto, on or off", Var, value)
	}
	return settings.Watch, nil
}

// extentFor applies the table of who is watched. line is nil for a shell, which has
// yet to be given its lines.
func extentFor(settings config.Settings, line *Reading) Extent {
	mode, err := setting(settings)
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
	}
	switch {
	case mode == config.WatchOff:
		return Nothing
	case !watch.TakesPrivileges():
		return Whole
	case line != nil && line.optsOut():
		return Tools
	case mode == config.WatchOn, os.Geteuid() == 0:
		return Whole
	case line != nil && session.UnderAgent() && !line.needsPrivileges():
		return Whole
	}
	return Tools
}

// WouldWatch reports whether all of a line would run under a watch.
func WouldWatch(line *Reading, dir string) bool {
	if _, watched := (watch.Outer{}).Line(); watched {
		return true
	}
	return extentFor(places.Own().Settings(dir), line) == Whole && watch.Try() == nil
}

// ForLine returns the runner for a process that runs one line.
func ForLine(origin state.Origin, session string, line *Reading) *Runner {
	return newRunner(watch.OneLine, origin, session, line)
}

// ForShell returns the runner for a bash that is given one line after another.
func ForShell(origin state.Origin, session string) *Runner {
	return newRunner(watch.Shell, origin, session, nil)
}

func newRunner(role watch.Role, origin state.Origin, session string, line *Reading) *Runner {
	r := &Runner{config: watchConfig(role, places.Resolve(places.Own(), origin, session))}
	r.Extent = extentFor(r.config.Line.Settings, line)
	// wrap watches whatever the setting says, and would take the bash that runs this line for another.
	isBelowWrap := os.Getenv(state.WrapVar) != "" && r.config.Line.Settings.Keep > 0
	if (r.Extent != Nothing || isBelowWrap) && r.join() {
		r.Extent = Whole
	}
	return r
}

func watchConfig(role watch.Role, line places.Line) watch.Config {
	return watch.Config{Role: role, Line: line, Command: commandIn, Begin: beginWatched}
}

// Inherit is the process that takes over a watch whose listener has gone.
func Inherit() (status int) { return watch.Inherit(beginWatched) }

func (r *Runner) join() bool {
	if outer := (watch.Outer{}); outer.Join(r.config) {
		r.lines = outer
	}
	return r.lines != nil
}

// Start calls fork, under the watch if the extent is Whole. If there can be none, it
// lowers the extent, and first calls otherwise with the reason.
func (r *Runner) Start(fork func() (int, error), otherwise func(error)) (pid int, err error) {
	if r.Extent != Whole || r.lines != nil {
		return fork()
	}
	config := r.config
	if step := r.step; step != nil {
		config.Step = func() watch.Step {
			r.beginning.Wait()
			return step
		}
	}
	r.own, pid, err = watch.Start(config, fork)
	if _, refused := errors.AsType[*watch.UnavailableError](err); refused {
		r.Extent = Nothing
		otherwise(err)
		r.beginning.Wait()
		if r.step != nil {
			r.step.coverNames(r.config.Scope)
		}
		return fork()
	}
	if err != nil {
		r.beginning.Wait()
		return 0, err
	}
	r.lines = r.own
	r.step = nil
	return pid, nil
}

// Watches reports whether the Runner has a watch for all that it runs.
func (r *Runner) Watches() bool { return r.lines != nil }

// Begin prepares for a line. It returns what is to stand in for its file tools.
func (r *Runner) Begin(origin state.Origin, line *Reading) []StandIn {
	scope := line.Scope()
	scope.AtPrompt = r.AtPrompt
	scope.IsPart = !r.AtPrompt && r.isInScript(origin)
	if outer, inside := state.CurrentOrigin(); inside && outer.ID != origin.ID && scope.MayWrite && !r.AtPrompt {
		r.foldOuterLine(origin, outer.ID)
		if scope.IsPart {
			scope.PartOf = outer.ID
		}
	}
	if r.lines != nil {
		r.lines.Begin(origin, scope)
		return nil
	}
	r.config.Scope = scope
	if scope.MayWrite {
		r.beginStep(r.lineOf(origin), scope)
	}
	if r.Extent == Tools {
		return line.standIns()
	}
	return nil
}

func (r *Runner) beginStep(line places.Line, scope watch.Scope) {
	if line.Settings.Keep <= 0 {
		return
	}
	step := Join(line, store.Line)
	r.step = step
	begin := func() {
		step.begin(scope)
		step.openRun(session.Caller, false)
	}
	if r.Extent == Whole { // the watch has yet to start
		r.isBeginning.Store(true)
		r.beginning.Go(func() {
			defer r.isBeginning.Store(false)
			begin()
		})
		return
	}
	begin()
	step.coverNames(scope)
}

// foldOuterLine records what the line that has started this one has done so far. Otherwise that
// would come after this line in the history. It cannot while that line has a file open, as no
// watch would see what it goes on to write there.
func (r *Runner) foldOuterLine(origin state.Origin, outerID string) {
	s := store.Open(r.lineOf(origin))
	defer s.Release()
	isOpen := func(event store.Event) bool { return fsx.IsOpenForWriting(cmp.Or(event.To, event.Path)) }
	for _, j := range s.Journals() {
		if j.ID == outerID && j.HasEvents() && canFoldSoFar(j, outerID) && !slices.ContainsFunc(j.Events(), isOpen) {
			foldFor(s, j, goingOn)
		}
	}
}

// isInScript reports whether a line is a script's own, whose changes the checkpoints of the
// line that runs the script will find. An agent's command is always a step with its own.
func (r *Runner) isInScript(origin state.Origin) bool {
	outer, inside := state.CurrentOrigin()
	if !inside || outer.ID == origin.ID || session.UnderAgent() {
		return false
	}
	line := r.lineOf(origin)
	j := store.Open(line).Journal(store.Start{Header: store.Header{ID: outer.ID}})
	return j.Exists() && slices.Contains(j.Projects, text.Raw(line.Project))
}

// lineOf has the settings of now, as a shell outlives those that it began with.
func (r *Runner) lineOf(origin state.Origin) places.Line {
	if line := r.config.Line; origin.ID != line.ID {
		return places.Resolve(line.User, origin, line.Session)
	}
	return r.config.Line
}

// End marks the end of a line, and returns what there is to say about it. typed is
// the line as it would have to be repeated.
func (r *Runner) End(origin state.Origin, typed string) (notice string) {
	var outcome watch.Outcome
	switch {
	case r.lines != nil:
		outcome = r.lines.End(origin)
	case r.step != nil:
		outcome.Notice = r.step.End(false)
		r.step = nil
	default:
		return ""
	}
	line := r.lineOf(origin)
	notice = noticeText(outcome.Notice, line, r.AtPrompt)
	if outcome.Recorded && (r.own != nil || r.lines == nil) {
		Tidy(store.Open(line))
	}
	if outcome.Unprivileged != "" {
		canOptOut := r.own != nil && r.config.Role == watch.OneLine
		notice += report.Unprivileged(outcome.Unprivileged, typed, canOptOut)
	}
	return notice
}

// noticeText words what there is to say after a line.
func noticeText(notice history.Notice, line places.Line, atPrompt bool) (message string) {
	if announces(line.Settings, atPrompt) {
		message = report.Notice(notice, line.Dir)
	}
	if notice.Tight != nil {
		message += report.TightDisk(*notice.Tight, session.UnderAgent())
	}
	if notice.TooSlow != "" {
		message += report.TooSlow(string(notice.TooSlow))
	}
	return message
}

func announces(settings config.Settings, atPrompt bool) bool {
	isListening := atPrompt || session.UnderAgent()
	return settings.Notice == config.NoticeAlways || (settings.Notice == config.NoticeAuto && isListening)
}

// Reap collects the orphans that the watch has adopted.
func (r *Runner) Reap() {
	if r.own != nil {
		r.own.Reap()
	}
}

// Close is the last thing before safesh ends.
func (r *Runner) Close() {
	if r.own != nil {
		r.own.Close()
	}
}
