package cover

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/keep"
	"safesh/internal/parent"
	"safesh/internal/places"
	"safesh/internal/report"
	"safesh/internal/session"
	"safesh/internal/state"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// toolsName is the folder of the stand-ins, inside the guard's. It is on no PATH.
const toolsName = "tools"

// standIns returns a link to safesh for each tool that the line runs and that is
// installed. One that the line also looks up is left alone, so that it finds the real
// one, except in a live shell, which sees to that.
func (r *Reading) standIns() (links []string) {
	if len(r.tools) == 0 || !parent.Possible {
		return nil
	}
	guardDir, _ := state.GuardDir()
	for _, name := range r.tools {
		if r.find(name) == "" || !r.live && r.LookUpsOf(name) != nil || r.getenv("BASH_FUNC_"+name+"%%") != "" {
			continue
		}
		if link, err := LinkIn(guardDir, toolsName, name); err == nil {
			links = append(links, link)
		}
	}
	return links
}

// WouldWatchTool reports whether a tool is sure to run under a watch of its own,
// wherever the line names it as a command.
func WouldWatchTool(line *Reading, dir, tool string) bool {
	switch {
	case line.optsOut, line.forgets, config.Watch(line.getenv(Var)) == config.WatchOff, slices.Contains(line.functions, tool):
		return false
	case tool == "git" && mayNameProgram(strings.Fields(line.Command)):
		return false
	case extentFor(places.Own().Settings(dir), line) != Tools:
		return false
	}
	isTool := func(link string) bool { return filepath.Base(link) == tool }
	return slices.ContainsFunc(line.standIns(), isTool) && watch.Try() == nil
}

// LookUpsOf returns the builtins with which the line prints where a tool is.
func (r *Reading) LookUpsOf(tool string) (builtins []string) {
	for _, l := range r.lookUps {
		// An empty name is one that is not known, and hash alone lists them all.
		if slices.Contains(l.names, tool) || slices.Contains(l.names, "") || l.builtin == "hash" {
			builtins = appendNew(builtins, l.builtin)
		}
	}
	return builtins
}

// NeedsFunction reports whether a tool's stand-in has to be a function, because bash's
// table of commands is not in use or may be emptied. A job never gets one: its $! would
// be a subshell's.
func (r *Reading) NeedsFunction(tool string, hashing bool) bool {
	return (r.forgets || !hashing) && !slices.Contains(r.inJobs, tool)
}

// LinkIn returns a link to safesh under some name, in a folder inside the guard's.
func LinkIn(guardDir, folder, name string) (link string, err error) {
	if guardDir == "" {
		return "", errors.New("there is no folder for safesh's links")
	}
	if link = filepath.Join(guardDir, folder, name); isExecutable(link) {
		return link, nil
	}
	if err = state.MakePrivate(filepath.Dir(link)); err == nil {
		err = os.Symlink("../safesh", link)
	}
	if errors.Is(err, fs.ErrExist) && isExecutable(link) { // another line was quicker
		err = nil
	}
	return link, err
}

// StandIn runs a file tool, under a watch of its own if it may lose a file. It returns
// the exit status.
func StandIn(argv []string) int {
	name := filepath.Base(argv[0])
	path, found := state.Program(name)
	if !found {
		return failToRun(name, fs.ErrNotExist)
	}
	env := places.Environment(os.Environ())
	env.Set("_", path)
	tool := parent.Program{Path: path, Argv: append([]string{name}, argv[1:]...), Env: env}
	origin, inside := state.CurrentOrigin()
	if !inside || config.Watch(os.Getenv(Var)) == config.WatchOff || !mayLose(path, name, argv[1:]) {
		return failToRun(name, tool.Exec())
	}
	line := places.Resolve(places.Inherited(), origin, string(session.Current(origin.Dir)))
	c := &Cover{Extent: Whole, config: watch.Config{Role: watch.OneLine, Line: line, Command: commandIn}}
	ended, err := c.supervise(parent.Manner{}, tool.Start, func(error) { _ = tool.Exec() })
	if err != nil {
		return failToRun(name, err)
	}
	if c.own != nil {
		c.leave(tool.Argv)
	}
	return parent.EndAs(ended)
}

// mayLose is the table's test, now that the tool at path can be asked.
func mayLose(path, name string, args []string) bool {
	if name == "git" {
		return gitDiscardsByAlias(path, args)
	}
	return tools()[name](args)
}

// leave leaves the end of the line to its front end, if that is still waiting for it.
func (c *Cover) leave(argv []string) {
	origin := c.config.Line.Origin
	var outcome watch.Outcome
	if isAwaited(origin) {
		outcome = c.own.Leave(origin)
		fmt.Fprint(os.Stderr, report.Notice(keep.Ending{Missed: outcome.Missed}, origin.Dir))
	} else {
		outcome = c.own.End(origin)
	}
	if outcome.Unprivileged != "" {
		fmt.Fprint(os.Stderr, report.Unprivileged(outcome.Unprivileged, text.ShowAll(argv), true))
	}
	c.own.Close()
}

// isAwaited is false for a job: its front end has gone, or it does not have the terminal.
func isAwaited(origin state.Origin) bool {
	if origin.Owner <= 0 || errors.Is(unix.Kill(origin.Owner, 0), unix.ESRCH) {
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

// failToRun returns the status that bash would have.
func failToRun(name string, err error) int {
	const statusCannotRun, statusNotFound = 126, 127
	fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("cannot run %s: %w", name, err)))
	if errors.Is(err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotRun
}
