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

// mostPrograms bounds the different commands that are looked for.
const mostPrograms = 200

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
func (l *Effects) Follow(define func(names []string) string) {
	const deepest = 8
	var asked []string
	for range deepest {
		names := l.namesOf(func(c intercept.Command) bool { return c.Direct && !slices.Contains(asked, c.Name()) })
		if len(names) == 0 {
			return
		}
		asked = append(asked, names...)
		l.callsFromJob = slices.ContainsFunc(l.Trace.Commands, func(c intercept.Command) bool { return c.InJob })
		if code := define(names); code != "" {
			known := len(l.Trace.Functions)
			l.Trace = l.Trace.With(code, l.getenv)
			l.followed = append(l.followed, l.Trace.Functions[known:]...)
		}
	}
	l.unfollowed = true
}

// Programs returns the name of each command, once.
func (l *Effects) Programs() []string { return l.namesOf(func(intercept.Command) bool { return true }) }

func (l *Effects) namesOf(wanted func(intercept.Command) bool) (names []string) {
	for _, c := range l.Trace.Commands {
		if len(names) == mostPrograms {
			break
		}
		if c.Name() != "" && !slices.Contains(names, c.Name()) && wanted(c) {
			names = append(names, c.Name())
		}
	}
	return names
}

// InJob reports whether a job may run a program.
func (l *Effects) InJob(program string) bool {
	for i, c := range l.Trace.Commands {
		inJob := c.InJob || (l.callsFromJob && i >= l.ownCommands)
		if inJob && c.Name() == program {
			return true
		}
	}
	return false
}

// Assigned returns the values that the line gives to a variable.
func (l *Effects) Assigned(variable string) (values []string) {
	for _, assignment := range l.Trace.Assignments {
		if assignment.Name == variable {
			values = append(values, assignment.Value.Text())
		}
	}
	return values
}

// Find returns the file that bash would run for a name, or "".
func (l *Effects) Find(name string) string {
	if strings.Contains(name, "/") {
		return from(l.Trace.Dir, name)
	}
	for dir := range strings.SplitSeq(l.getenv("PATH"), ":") {
		path := from(l.Trace.Dir, filepath.Join(dir, name))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// from leaves a path uncleaned, since .. may follow a link.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
