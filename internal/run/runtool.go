package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/parent"
	"safesh/internal/report"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// RunTool runs a file tool, given by name or by path, under a watch of its own if it may
// lose a file. It returns the exit status.
func RunTool(name string, args []string) int {
	path, found := name, true
	if !strings.Contains(name, "/") {
		path, found = state.Program(name)
	}
	if !found {
		return failToRun(name, fs.ErrNotExist)
	}
	env := places.Environment(os.Environ())
	env.Set("_", path)
	tool := parent.Program{Path: path, Argv: append([]string{name}, args...), Env: env}
	origin, inside := state.CurrentOrigin()
	if !inside || config.Watch(os.Getenv(Var)) == config.WatchOff || !mayLose(name, args) {
		return failToRun(name, tool.Exec())
	}
	line := places.Resolve(places.Inherited(), origin, string(session.Current(origin.Dir)))
	c := &Cover{Extent: Whole, config: watch.Config{Role: watch.OneLine, Line: line, Command: commandIn}}
	began := time.Unix(0, fsx.StampClock())
	ended, err := c.supervise(parent.Manner{}, tool.Start, func(error) { _ = tool.Exec() })
	if err != nil {
		return failToRun(name, err)
	}
	if c.own != nil {
		c.leave(tool.Argv, began)
	}
	return parent.EndAs(ended)
}

// mayLose is the table's test, now that git can be asked.
func mayLose(name string, args []string) bool {
	if systemName(name) == "git" {
		return gitDiscardsByAlias(args)
	}
	atWork := testFor(name)
	return atWork != nil && atWork(args)
}

// leave leaves the end of the line to its front end, if that is still waiting for it.
func (c *Cover) leave(argv []string, began time.Time) {
	origin := c.config.Line.Origin
	var outcome watch.Outcome
	if isAwaited(origin) {
		outcome = c.own.Leave(origin)
		fmt.Fprint(os.Stderr, report.Notice(keep.Ending{Missed: outcome.Missed}, origin.Dir))
	} else {
		outcome = c.own.End(origin)
	}
	if !hasFrontEnd(origin) {
		c.store(origin).Revisit(began)
	}
	if outcome.Unprivileged != "" {
		fmt.Fprint(os.Stderr, report.Unprivileged(outcome.Unprivileged, text.ShowAll(argv), true))
	}
	c.own.Close()
}

// isAwaited is false for a job: its front end has gone, or it does not have the terminal.
func isAwaited(origin state.Origin) bool {
	if !hasFrontEnd(origin) {
		return false
	}
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return true
	}
	defer unix.Close(terminal)
	group, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

func hasFrontEnd(origin state.Origin) bool {
	return origin.Owner > 0 && !errors.Is(unix.Kill(origin.Owner, 0), unix.ESRCH)
}

// failToRun returns the status that bash would have.
func failToRun(name string, err error) int {
	const statusCannotRun, statusNotFound = 126, 127
	fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("cannot run %s: %w", name, err)))
	if errors.Is(err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotRun
}
