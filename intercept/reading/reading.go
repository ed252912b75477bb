// Package reading answers questions about a line before it runs, from the trace that the
// gate's analysis left and from the disk, which it only reads. Where it is wrong, a line
// is covered more or less, and still does what it says.
package reading

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
)

// maxPrograms bounds the different commands that are looked for.
const maxPrograms = 200

// Effects says what a line may do, by its trace and the variables of the shell that is to run it.
type Effects struct {
	Trace  *intercept.Trace
	getenv func(string) string
	// followed are the live shell's functions whose bodies are in the trace.
	followed []string
	// unfollowed is set if the line may call others.
	unfollowed bool
	// callsFromJob is set if a job may be what runs those bodies, which start at
	// these indexes of the trace's commands and redirections.
	callsFromJob                 bool
	ownCommands, ownRedirections int
}

// New returns the effects of a traced line.
func New(trace *intercept.Trace, getenv func(string) string) *Effects {
	return &Effects{Trace: trace, getenv: getenv, ownCommands: len(trace.Commands), ownRedirections: len(trace.Redirections)}
}

// Follow adds a live shell's functions that the line calls, and those that they call.
// define returns the text of those among some names that are functions.
func (e *Effects) Follow(define func(names []string) string) {
	const deepest = 8
	var asked []string
	for range deepest {
		names := e.namesOf(func(c intercept.Command) bool { return c.Direct && !slices.Contains(asked, c.Name()) })
		if len(names) == 0 {
			return
		}
		asked = append(asked, names...)
		e.callsFromJob = slices.ContainsFunc(e.Trace.Commands, func(c intercept.Command) bool { return c.InJob })
		if code := define(names); code != "" {
			known := len(e.Trace.Functions)
			e.Trace = e.Trace.With(code, e.getenv)
			e.followed = append(e.followed, e.Trace.Functions[known:]...)
		}
	}
	e.unfollowed = true
}

// Programs returns the name of each command, once.
func (e *Effects) Programs() []string { return e.namesOf(func(intercept.Command) bool { return true }) }

func (e *Effects) namesOf(wanted func(intercept.Command) bool) (names []string) {
	for _, c := range e.Trace.Commands {
		if len(names) == maxPrograms {
			break
		}
		if c.Name() != "" && !slices.Contains(names, c.Name()) && wanted(c) {
			names = append(names, c.Name())
		}
	}
	return names
}

// InJob reports whether a job may run a program.
func (e *Effects) InJob(program string) bool {
	for i, c := range e.Trace.Commands {
		inJob := c.InJob || (e.callsFromJob && i >= e.ownCommands)
		if inJob && c.Name() == program {
			return true
		}
	}
	return false
}

// Assigned returns the values that the line gives to a variable.
func (e *Effects) Assigned(variable string) (values []string) {
	for _, assignment := range e.Trace.Assignments {
		if assignment.Name == variable {
			values = append(values, assignment.Value.Text())
		}
	}
	return values
}

// Find returns the file that bash would run for a name, or "".
func (e *Effects) Find(name string) string {
	if strings.Contains(name, "/") {
		return absolute(e.Trace.Dir, name)
	}
	for dir := range strings.SplitSeq(e.getenv("PATH"), ":") {
		path := absolute(e.Trace.Dir, filepath.Join(dir, name))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// absolute leaves a path uncleaned, since .. may follow a link.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// SystemName returns the name of a command, less a folder of the system's programs.
func SystemName(command string) string {
	switch dir, name := filepath.Split(command); dir {
	case "/bin/", "/usr/bin/", "/usr/local/bin/":
		return name
	}
	return command
}
