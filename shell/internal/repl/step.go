package repl

import (
	"slices"
	"sync"
	"time"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/judge"
)

// hooksOrigin returns the line of what the user's hooks and widgets run. It is past
// its first hour from the start, so nobody is taken to wait for it, and undo passes it over.
func hooksOrigin() state.Origin {
	origin := places.Begin("", "(prompt hooks)", state.LiveDir())
	origin.Began = origin.Began.Add(-time.Hour)
	origin.Owner = 0
	return origin
}

// runAsStep runs a command as one line of the store.
func (s *session) runAsStep(c judge.Clearance, in input, line approval.Input) (err error) {
	s.console.Say(s.endJobs())
	if err := s.announce(); err != nil {
		return err
	}
	reading, err := s.read(line, c.Trace)
	if err != nil {
		return err
	}
	s.warnOfPanes(reading)
	standIns := s.runner.Begin(c.Origin, reading)
	if s.console.WasInterrupted() {
		s.console.Say("^C\n")
		s.runner.End(c.Origin, in.Typed) // it has done nothing to tell of
		return s.send(s.failure(statusInterrupted))
	}
	for _, standIn := range standIns {
		s.putInPlace(standIn, reading)
	}
	s.endLine = sync.OnceValue(func() string { return s.runner.End(c.Origin, in.Typed) })
	err = s.sendCommand(c, in)
	notice := s.endLine() // bash may have asked for that already
	s.endLine = nil
	if err == nil && mayLeaveJob(line.Text, s.state.status) {
		if c.Trace.Shape == intercept.Jobs {
			notice = "" // a file that is empty now may not be when the job has ended
		}
		s.noteJobs(c.Origin, notice != "")
	}
	s.console.Say(notice + s.endJobs())
	return err
}

// announces reports whether PS0 has commands that the watch would take for the line's.
func (s *session) announces() bool {
	substitutes := containsAny(s.state.Vars.Get("PS0"), "$(", "`", "${ ", "${\t", "${\n", "${|")
	return substitutes && s.runner.AtPrompt && s.runner.Watches()
}

// announce prints such a PS0 in bash's stead, before the line begins.
func (s *session) announce() error {
	if !s.announces() {
		return nil
	}
	s.console.Lend()
	announcement, err := s.askText("__safesh_announce")
	s.console.Reclaim()
	s.console.Say(announcement)
	return err
}

// read reads a line, and the functions that it calls.
func (s *session) read(line approval.Input, trace *intercept.Trace) (reading *run.Reading, err error) {
	env := places.Environment(line.Env)
	reading = run.Read(line.Text, line.Dir, nil, func(name string) string { return env.Get(name) }, trace) // env grows below
	reading.Follow(func(names []string) (code string) {
		if err == nil {
			code, err = s.askText("__safesh_functions", names...)
		}
		if err == nil && code != "" {
			var values []string
			values, err = s.variablesFor(code)
			env = append(values, env...)
		}
		return code
	})
	reading.RunsIn(s.bash.PID)
	return reading, err
}

// watchesTool reports whether a tool is sure to get its stand-in in the coming line.
func (s *session) watchesTool(trace *intercept.Trace, tool string) bool {
	if s.runner.Extent != run.Tools || !s.state.Has("hashall") {
		return false
	}
	line := s.state.Line(trace.Text)
	var err error
	if line.Env, err = s.variablesFor("$" + run.Var + " " + trace.Text); err != nil {
		return false
	}
	reading, err := s.read(line, trace)
	return err == nil && run.WouldWatchTool(reading, line.Dir, tool)
}

// againstPathFunctions are the options under which a function that is named by a path is
// refused, is exported, or fires traps.
var againstPathFunctions = [...]string{"posix", "allexport", "errtrace", "functrace"}

// putInPlace has bash run a stand-in in place of its tool, during the coming line.
func (s *session) putInPlace(in run.StandIn, reading *run.Reading) {
	link := s.bash.Link
	needsFunction := !slices.ContainsFunc(againstPathFunctions[:], s.state.Has)
	if !in.ByPath() {
		link.AddCall("__safesh_stand_in", in.Link)
		needsFunction = reading.NeedsFunction(in.Tool, s.state.Has("hashall"), s.interactive)
	}
	if needsFunction {
		link.AddCall("__safesh_define", in.Tool, bashcode.Fragment("run_link", "@LINK@", in.Command()))
	}
	for _, builtin := range reading.LookUpsOf(in.Tool) {
		link.AddCall("__safesh_define", builtin, bashcode.Fragment("look_up", "@BUILTIN@", builtin))
	}
}
