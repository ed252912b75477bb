// Package cover decides how much of a line runs under the watch, and sees it through:
// it starts the watch or joins one, and says afterwards what the line has lost.
//
// The watch stops setuid programs such as sudo for whoever is not root. So such a
// user's line is watched whole only if a coding agent sent it, and it names no such
// program. Otherwise each file tool in it is watched by itself, and the files that
// it names after > are copied beforehand.
package run

import (
	"errors"
	"fmt"
	"os"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/keep"
	"safesh/internal/report"
	"safesh/internal/watch"
)

// Var overrides the watch setting.
const Var = "SAFESH_WATCH"

// An Extent is how much is watched.
type Extent uint8

// The extents.
const (
	// Nothing is watched, and only the guard keeps files.
	Nothing Extent = iota
	// Redirections is what remains where the filter is refused.
	Redirections
	// Tools adds the file tools, one command at a time.
	Tools
	// Whole is every process.
	Whole
)

// lines is a watch, ours or an outer one.
type lines interface {
	Begin(state.Origin)
	End(state.Origin) watch.Outcome
}

// A Cover goes with one process, and all the lines that it runs.
type Cover struct {
	Extent Extent
	config watch.Config
	// AtPrompt is set if a person types the lines.
	AtPrompt bool

	own   *watch.Watch
	lines lines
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
	case line != nil && line.optsOut:
		return Tools
	case mode == config.WatchOn, os.Geteuid() == 0, line != nil && session.UnderAgent() && !line.needsPrivileges():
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

// ForLine returns the cover for a process that runs one line.
func ForLine(origin state.Origin, session string, line *Reading) *Cover {
	return newCover(watch.OneLine, origin, session, line)
}

// ForShell returns the cover for a bash that is given one line after another.
func ForShell(origin state.Origin, session string) *Cover {
	return newCover(watch.Shell, origin, session, nil)
}

func newCover(role watch.Role, origin state.Origin, session string, line *Reading) *Cover {
	c := &Cover{config: watch.Config{Role: role, Line: places.Resolve(places.Own(), origin, session), Command: commandIn}}
	if c.Extent = extentFor(c.config.Line.Settings, line); c.Extent != Nothing && c.join() {
		c.Extent = Whole
	}
	return c
}

func (c *Cover) join() bool {
	if outer := (watch.Outer{}); outer.Join(c.config) {
		c.lines = outer
	}
	return c.lines != nil
}

// Start calls fork, under the watch if the extent is Whole. If there can be none, it
// lowers the extent, and first calls otherwise with the reason.
func (c *Cover) Start(fork func() (int, error), otherwise func(error)) (pid int, err error) {
	if c.Extent != Whole || c.lines != nil {
		return fork()
	}
	c.own, pid, err = watch.Start(c.config, fork)
	if _, refused := errors.AsType[*watch.UnavailableError](err); refused {
		c.Extent = Redirections
		otherwise(err)
		return fork()
	}
	if err == nil {
		c.lines = c.own
	}
	return pid, err
}

// Watches reports whether the Cover has a watch for all that it runs.
func (c *Cover) Watches() bool { return c.lines != nil }

// Begin prepares for a line. It returns what is to stand in for its file tools.
func (c *Cover) Begin(origin state.Origin, read func() *Reading) []StandIn {
	if c.lines != nil {
		c.lines.Begin(origin)
		return nil
	}
	if c.Extent == Redirections || c.Extent == Tools {
		c.copyTargets(origin, read())
	}
	if c.Extent == Tools {
		return read().standIns()
	}
	return nil
}

func (c *Cover) store(origin state.Origin) *keep.Store {
	if line := c.config.Line; origin.ID != line.ID {
		return keep.Open(places.ResolveWith(line.User, origin, line.Session, line.Settings))
	}
	return keep.Open(c.config.Line)
}

// End marks the end of a line, and returns what there is to say about it. typed is
// the line as it would have to be repeated.
func (c *Cover) End(origin state.Origin, typed string) (notice string) {
	var outcome watch.Outcome
	if c.lines != nil {
		outcome = c.lines.End(origin)
	} else {
		outcome.Ending = c.conclude(origin)
	}
	forAgent := session.UnderAgent()
	if c.announces(forAgent) {
		if c.own != nil || c.lines == nil {
			outcome.LeaveOutWhatGitHas()
		}
		notice = report.Notice(outcome.Ending, origin.Dir)
	}
	if outcome.Recorded && (c.own != nil || c.lines == nil) {
		c.store(origin).Tidy(outcome.Key)
	}
	if outcome.Tight != nil {
		notice += report.TightDisk(*outcome.Tight, forAgent)
	}
	if outcome.Unprivileged != "" {
		canOptOut := c.own != nil && c.config.Role == watch.OneLine
		notice += report.Unprivileged(outcome.Unprivileged, typed, canOptOut)
	}
	return notice
}

// conclude finishes each hour of a line that had no watch to do so.
func (c *Cover) conclude(origin state.Origin) (ending keep.Ending) {
	store := c.store(origin)
	for at, now := origin.Began, time.Now(); ; at = at.Add(time.Hour) {
		if hour := store.Finish(keep.KeyAt(store.Line, at)); hour.Recorded {
			ending = hour
		}
		if !at.Add(time.Hour).Before(now) {
			return ending
		}
	}
}

func (c *Cover) announces(forAgent bool) bool {
	notice := c.config.Line.Settings.Notice
	return notice == config.NoticeAlways || notice == config.NoticeAuto && (c.AtPrompt || forAgent)
}

// Reap collects the orphans that the watch has adopted.
func (c *Cover) Reap() {
	if c.own != nil {
		c.own.Reap()
	}
}

// Close is the last thing before safesh ends.
func (c *Cover) Close() {
	if c.own != nil {
		c.own.Close()
	}
}
