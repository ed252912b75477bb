package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"safesh/intercept/reading"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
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
	r := &Runner{Extent: Whole, config: watchConfig(watch.OneLine, line)}
	r.config.Scope.IsPart = true
	ended, err := r.supervise(parent.Options{}, tool.Start, func(error) { _ = tool.Exec() })
	if err != nil {
		return failToRun(name, err)
	}
	if r.own != nil {
		r.endTool(tool.Argv)
	}
	return parent.EndAs(ended)
}

// mayLose is the table's test, now that git can be asked.
func mayLose(name string, args []string) bool {
	if reading.SystemName(name) == "git" {
		return gitDiscardsByAlias(args)
	}
	atWork := testFor(name)
	return atWork != nil && atWork(args)
}

// endTool ends a tool's part in its line. The line's front end folds the step, unless it has gone.
func (r *Runner) endTool(argv []string) {
	origin := r.config.Line.Origin
	outcome := r.own.End(origin)
	if !outcome.Recorded { // then it has only what could not even be written down
		fmt.Fprint(os.Stderr, report.Notice(outcome.Notice, origin.Dir))
	}
	if outcome.Unprivileged != "" {
		fmt.Fprint(os.Stderr, report.Unprivileged(outcome.Unprivileged, text.ShowAll(argv), true))
	}
	r.own.Close()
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
