package shell

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/agent/envelope"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/inherit"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/judge"
)

// runCommand is `safesh -c LINE`.
func runCommand(in *invoke.Invocation, gate *approval.Gate) int {
	if in.Options["noexec"] && !in.Interactive { // a syntax check
		return in.Replace()
	}
	line := approval.Input{Text: in.Operands[0], Dir: state.LiveDir(), Env: os.Environ(), Options: in.OptionsOn()}
	if len(in.Operands) > 2 {
		line.Args = in.Operands[2:]
	}
	read := func(trace *intercept.Trace) *run.Reading {
		return run.Read(line.Text, line.Dir, line.Args, os.Getenv, trace)
	}
	gate.Watched = func(trace *intercept.Trace) bool { return run.WouldWatch(read(trace), line.Dir) }
	gate.WatchesTool = func(trace *intercept.Trace, tool string) bool {
		reading := read(trace)
		// A start-up file or an agent's wrapper may put a function in the way.
		plain := !in.Restricted && !in.ReadsStartupFiles() && !reading.Enveloped
		return plain && run.WouldWatchTool(reading, line.Dir, tool)
	}
	decision := judge.Admit(gate, gate.AdmitWrapped, line, judge.Standard())
	if decision.Verdict != approval.Allow {
		return decision.Verdict.Status()
	}
	reading := read(decision.Trace)
	origin := judge.Origin(reading.Command, line.Dir, decision)
	if id := envelope.GrantedRequest(line.Text); places.IsID(id) { // under which the rm guard will record
		origin.ID = id
	}
	env := invoke.NewEnvironment(in, gate.Session, origin)
	if decision.LoginShell {
		env.GuardLogins(env.GuardDir)
	}
	return runLine(in, decision.Run, env, reading)
}

// runLine has a bash run line.
func runLine(in *invoke.Invocation, line string, env *invoke.Environment, reading *run.Reading) int {
	if strings.Contains(strings.Join(in.Operands, " "), "validate_rm") {
		env.ExportFunction(env.GuardFunctions(), "validate_rm")
	}
	prelude := ""
	if env.GuardDir != "" && in.TakesFunctions() && in.ReadsStartupFiles() {
		env.ExportFunction(env.GuardFunctions(), "__safesh_guard_path")
		prelude = bashcode.Fragment("after_startup") + " "
	}
	harmless := reading.WritesNothing() && !in.ReadsStartupFiles()
	return runBash(in, env, reading, harmless, func(start starter, standIns []run.StandIn) (pid int, err error) {
		prelude := prelude + standIn(in, standIns, reading)
		with := func(code string) (int, error) {
			return start(in.Argv(append([]string{withPrelude(prelude, code, reading.Trace)}, in.Operands[1:]...)...))
		}
		pid, err = with(line)
		if !errors.Is(err, syscall.E2BIG) {
			return pid, err
		}
		// The newline keeps a broken last character from swallowing the NUL.
		fd, err := inherit.Text(line + "\n\x00")
		if err != nil {
			return 0, err
		}
		return with(bashcode.Fragment("long_line", "@FD@", strconv.Itoa(fd)))
	})
}

// withPrelude puts commands before code, on its first line, to keep line numbers as they are.
// Bash becomes the last program of `a && b`, so that signals reach it, but not that of
// `prelude; a && b`. So the prelude of such a list becomes a part of it.
func withPrelude(prelude, code string, trace *intercept.Trace) string {
	if prelude == "" {
		return code
	}
	if trace.Text != code { // it has been rewritten, or is in an agent's wrapper
		trace = intercept.TraceOf(code, intercept.Shell{})
	}
	if trace.Shape != intercept.AndOr {
		return prelude + code
	}
	return "{ " + prelude + bashcode.Fragment("succeed") + " } && " + code
}

// standIn returns code that has bash run each stand-in in place of its tool.
// An agent's wrapper sets PATH, which makes bash forget that, so it gets functions.
func standIn(in *invoke.Invocation, standIns []run.StandIn, reading *run.Reading) (code string) {
	if in.Restricted {
		return ""
	}
	for _, s := range standIns {
		fill := []string{"@TOOL@", s.Tool, "@LINK@", s.Command()}
		if s.ByPath() {
			if !in.ReadsStartupFiles() { // which may leave bash something to do at its end
				code += bashcode.Fragment("stand_in_by_path", fill...) + " "
			}
			continue
		}
		if !reading.Enveloped {
			code += bashcode.Fragment("stand_in", fill...) + " "
		}
		if reading.Enveloped || reading.NeedsFunction(s.Tool, true, in.Interactive) {
			code += bashcode.Fragment("stand_in_function", fill...) + " "
		}
	}
	return code
}
