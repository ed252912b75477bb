package repl

import (
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	sessions "safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/internal/text"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/inherit"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/live"
)

// A launch is a live bash that is about to start.
type launch struct {
	in          *invoke.Invocation
	gate        *approval.Gate
	interactive bool
	// input is what commands read; stdout and stderr are what bash writes to.
	input, stdout, stderr int
	// ownTerminal makes input the controlling terminal of a new session.
	ownTerminal bool
}

// start returns a session that has yet to be given its console.
func (l launch) start() (*session, error) {
	if l.interactive {
		l.gate.Session = sessions.New()
	}
	link, theirs, err := live.NewLink(l.interactive)
	if err != nil {
		return nil, err
	}
	defer unix.Close(theirs)
	input, err := inherit.Copy(l.input)
	if err != nil {
		return nil, err
	}
	defer unix.Close(input)
	inputFD := strconv.Itoa(input)
	files := []uintptr{uintptr(theirs), uintptr(l.stdout), uintptr(l.stderr)}
	// The controlling terminal has to be among these. If neither stream is it, the
	// input goes by the next number instead.
	if l.ownTerminal && !slices.Contains(files, uintptr(l.input)) {
		unix.CloseOnExec(input)
		inputFD = strconv.Itoa(len(files))
		files = append(files, uintptr(l.input))
	}

	env := invoke.NewEnvironment(l.in, l.gate.Session, places.Begin("", "", state.LiveDir()))
	runner := run.ForShell(env.Origin, string(l.gate.Session))
	runner.AtPrompt = l.ownTerminal
	start := l.startup(inputFD, env, runner.Extent == run.Whole)
	scriptFD, err := start.Prepare(env)
	if err != nil {
		return nil, err
	}
	defer unix.Close(scriptFD)

	argv := l.argv(start, scriptFD)
	attributes := &syscall.ProcAttr{Env: env.Environment, Files: files}
	if l.ownTerminal {
		attributes.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: slices.Index(files, uintptr(l.input))}
	}
	fork := func() (int, error) { return syscall.ForkExec(l.in.Bash, argv, attributes) }
	bash, err := live.Start(argv, link, func() (int, error) { return runner.Start(fork, func(error) {}) }, runner.Reap)
	if err != nil {
		return nil, err
	}

	s := &session{bash: bash, gate: l.gate, runner: runner, interactive: l.interactive}
	s.grammar = grammar{bash: l.in.Bash, state: &s.state.Scope}
	l.gate.Watched = func(*intercept.Trace) bool { return runner.Watches() }
	l.gate.WatchesTool = s.watchesTool
	if !l.interactive { // an interactive bash is asked for these
		s.userInput = bashcode.Fragment("piped_input", "@INPUT_FD@", inputFD)
		s.ownInput = s.userInput
		s.closeInputCopy = " " + inputFD + "<&-"
		link.Write(bashcode.Fragment("begin", "@FD@", strconv.Itoa(scriptFD)) + "\n")
		s.writeBetween()
	}
	return s, nil
}

func (l launch) argv(start invoke.Startup, scriptFD int) []string {
	long := []string{"--noprofile"}
	switch {
	case l.interactive && start.Carrier == "":
		long = []string{"--rcfile", invoke.DescriptorPath(scriptFD)}
	case l.interactive, l.in.Posix:
		long = append(long, "--posix")
	}
	var short []string
	if len(l.in.Operands) > 0 {
		short = append(short, "-s") // or bash would take the first for a script
	}
	if l.interactive {
		short = append(short, "-i")
	}
	return l.in.ArgvWith(long, short, l.in.Operands)
}

func (l launch) startup(inputFD string, env *invoke.Environment, watched bool) invoke.Startup {
	fill := []string{
		"@INPUT_FD@", inputFD, "@ORIGIN_VAR@", state.OriginVar, "@GUARD@", text.Quote(env.GuardDir),
		"@UNRECORDED@", unrecorded, "@TRAP_GUARD@", trapGuard,
		"@STEERING@", bashcode.SteeringWords(), "@WATCHED@", strconv.FormatBool(watched),
	}
	if !l.interactive {
		start := invoke.Startup{Profile: l.in.ReadsProfile()}
		start.Functions = bashcode.Script("serve", fill...) + bashcode.Script("tools")
		start.Check = bashcode.PipedNeeds.Check()
		start.Input = "0>&" + inputFD + " " + inputFD + "<&-"
		// Bash would read this file with the link as its input.
		if os.Getenv("BASH_ENV") != "" && !l.in.Posix {
			start.Then = "BASH_ENV"
			start.Before = bashcode.Call("export", "BASH_ENV="+os.Getenv("BASH_ENV"))
			env.Unset("BASH_ENV")
		}
		return start
	}
	start := l.in.InteractiveStartup()
	start.Check = bashcode.PromptNeeds.Check()
	for _, name := range [...]string{"serve", "tools", "hook", "prompt", "editing", "history", "complete"} {
		start.Functions += bashcode.Script(name, fill...)
	}
	start.Before = bashcode.Fragment("before_rc")
	start.After = bashcode.Fragment("after_rc")
	start.Input = bashcode.Fragment("rc_input", fill...)
	return start
}
