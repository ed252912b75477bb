package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/history"
	"safesh/internal/parent"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// Wrap runs a program as a run, wholly under the watch if it can, and says afterwards what
// that has changed. It returns the status to exit with, unless a signal has ended the program
// and so safesh.
func Wrap(program parent.Program, name string, origin state.Origin, who string) (status int, err error) {
	line := places.Resolve(places.Own(), origin, who)
	if line.Settings.Keep == 0 {
		fmt.Fprint(os.Stderr, report.WrapKeepsNothing(name))
		return 0, program.Exec()
	}
	runner := &Runner{Extent: Whole, config: watchConfig(watch.Wrapped, line)}
	runner.config.Name = name
	unavailable := error(nil)
	if !runner.join() {
		unavailable = watch.Try()
	}
	self := Join(line, store.Run)
	self.recorder.Projects = checkpointNow(self.store)
	if caller, isInLine := state.CurrentOrigin(); isInLine {
		self.recorder.Caller = caller.ID
	}
	self.openRun(func() string { return session.Identify(os.Getpid()) }, unavailable == nil)
	warn := func(reason error) { fmt.Fprint(os.Stderr, report.WrapUnwatched(name, reason)) }
	switch {
	case unavailable != nil:
		runner.Extent = Nothing
		warn(unavailable)
	case runner.lines == nil && watch.TakesPrivileges() && hasSetuid():
		fmt.Fprint(os.Stderr, report.WrapTakesSudo(name))
	}
	start := func() (int, error) {
		if runner.Extent == Whole {
			program.Env = append(slices.Clip(program.Env), state.WrapVar+"=1")
		}
		return program.Start()
	}
	ended, err := runner.supervise(parent.Options{SignalsAtOnce: true}, start, warn)
	if err == nil && runner.lines != nil {
		runner.lines.End(origin)
	}
	self.store.Settings = line.User.Settings(line.Dir) // they may have changed in the hours since
	recoverSteps(self.store)
	self.closeRun()
	if err != nil {
		return 0, err
	}
	fmt.Fprint(os.Stderr, summary(self))
	runner.Close()
	return parent.EndAs(ended), nil
}

// summary tells what a run has changed, apart from what has been undone since.
func summary(run *Step) string {
	s, header := run.store, run.recorder.Header
	s.MakeRoomFor(0) // which waits for another process that is releasing some of the run's steps
	Tidy(s)
	defer s.Release()
	h := history.New(s)
	records := h.Standing(h.OfRun(header.Run, header.Began))
	var losses []history.Found
	for _, step := range history.StepsOf(records) {
		if slices.ContainsFunc(step.Records, func(r *store.Record) bool { return r.Loss }) {
			losses = append(losses, h.Describe(step))
		}
	}
	for _, r := range records { // a launcher may have started the agent
		if agents.Named(r.Agent) != nil {
			header.Agent = r.Agent
		}
	}
	operations, _ := h.Operations(records)
	net := history.Found{Step: history.Step{Records: records}, Groups: history.Groups(operations)}
	told := report.WrapSummary(header, net, len(h.GitChanges(operations)) > 0, losses, s.RealDir())
	if h.HasExpiredOf(header.Run) {
		told += report.PartlyExpired
	}
	return told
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
	return slices.ContainsFunc(sudoLike, func(name string) bool {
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
