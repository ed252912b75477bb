package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/parent"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// Wrap runs a program wholly under the watch, and says afterwards what it has lost.
// It returns the status to exit with, unless a signal has ended the program and so safesh.
func Wrap(program parent.Program, name string, origin state.Origin, session string) (status int, err error) {
	line := places.Resolve(places.Own(), origin, session)
	c := &Cover{Extent: Whole, config: watchConfig(watch.Wrapped, line)}
	c.config.Name = name
	unwatched := program
	warn := func(reason error) {
		fmt.Fprint(os.Stderr, report.WrapUnwatched(name, reason))
		program = unwatched
	}
	program.Env = append(slices.Clip(program.Env), state.WrapVar+"=1")
	switch {
	case line.Settings.Keep == 0:
		warn(errKeepsNothing)
		return 0, program.Exec()
	case !parent.Possible:
		warn(watch.Try())
		return 0, program.Exec()
	case !c.join() && watch.TakesPrivileges() && hasSetuid() && watch.Try() == nil:
		fmt.Fprint(os.Stderr, report.WrapTakesSudo(name))
	}
	ended, err := c.supervise(parent.Manner{SignalsAtOnce: true}, func() (int, error) { return program.Start() }, warn)
	if err != nil {
		return 0, err
	}
	if c.lines != nil {
		fmt.Fprint(os.Stderr, summary(name, line, c.lines.End(origin)))
	}
	c.Close()
	return parent.EndAs(ended), nil
}

// summary tells of a run's losses, apart from those that have been undone since.
func summary(name string, line places.Line, outcome watch.Outcome) string {
	if outcome.LossCount == 0 {
		return ""
	}
	ids := map[string]bool{}
	for _, id := range outcome.Losses {
		ids[id] = true
	}
	s := store.Open(line)
	defer Tidy(s)
	h := history.New(s)
	var losses []history.Found
	for step := range h.Steps(func(r *store.Record) bool { return ids[r.ID] && r.Loss }) {
		if !step.Undone {
			losses = append(losses, h.Describe(step))
		}
		if delete(ids, step.Header().ID); len(ids) == 0 {
			break
		}
	}
	return report.WrapLosses(name, fsx.Physical(line.Dir), losses, outcome.LossCount-len(outcome.Losses))
}

// UnderWrap reports whether this process is below a Wrap that has the watch. The
// variable alone may have been carried elsewhere, as into a container.
func UnderWrap() bool {
	if os.Getenv(state.WrapVar) == "" {
		return false
	}
	_, watched := watch.Outer{}.Line()
	return watched
}

// hasSetuid reports whether there is a sudo to speak of, or the like.
func hasSetuid() bool {
	return slices.ContainsFunc([]string{"sudo", "doas", "su", "pkexec"}, func(name string) bool {
		path, found := state.Program(name)
		return found && watch.IsPrivileged(path)
	})
}

// commandIn returns the line that a shell is given with -c, without an agent's wrapper,
// or the script that it is given.
func commandIn(argv []string, dir string, getenv func(string) string) (command string, scope watch.Scope, isLine bool) {
	if !slices.Contains([]string{"bash", "sh", "dash", "ash", "zsh", "ksh", "mksh", "fish"}, filepath.Base(argv[0])) {
		return "", scope, false
	}
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case arg == "--rcfile", arg == "--init-file":
			i++
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"):
			isLine = isLine || strings.Contains(arg, "c")
			i += strings.Count(arg, "o") + strings.Count(arg, "O") // each takes an option's name
		case isLine:
			line := Read(arg, dir, argv[min(i+2, len(argv)):], getenv, nil)
			return line.Command, line.Scope(), true
		default:
			return text.ShowAll(append([]string{filepath.Base(argv[0])}, argv[i:]...)), scope, true
		}
	}
	return "", scope, false
}
