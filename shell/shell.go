// Package shell holds the front ends: the prompt, -c, piped input and script
// files. Each one behaves as bash does, because the real bash does the work.
//
// The guarantee is that bash never reads a command that the gate has not seen.
// For -c, safesh asks the gate and then replaces itself with bash, or stays as its
// parent if files may be lost. At the prompt and on a pipe, one bash lives on and reads its commands from a socket
// that only safesh writes to; the user's keys reach the running command, never
// bash's parser.
package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/state"
)

// Exit statuses of safesh's own, chosen as bash chooses its.
const (
	statusUsage     = 2
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignal    = 128 // plus the signal's number
)

// Main runs the shell with bash's command line, and returns its exit status.
// It does not return if it has become bash, or if a signal has ended bash.
func Main(argv []string, gate *approval.Gate) int {
	if lineFD, ok := takeVariable(lateGateVar); ok {
		return runLateGate(lineFD, argv[1:], gate)
	}
	in, err := parseInvocation(argv)
	if err != nil {
		return fail(err, statusUsage)
	}
	if in.bash, err = state.Bash(); err != nil {
		return fail(err, statusNotFound)
	}
	gate.Ask = gate.Ask || in.ask
	switch {
	case in.informs:
		return in.replace(in.argv(in.operands...), os.Environ())
	case in.command:
		return runCommand(in, gate)
	case in.hasScript() && os.Getenv(state.WrapVar) != "" && filepath.Base(argv[0]) == "bash":
		// Under wrap, every #!/usr/bin/env bash comes here. It is part of the line that runs it.
		return in.replace(in.argv(in.operands...), os.Environ())
	case in.hasScript():
		return runScript(in, gate)
	case in.restricted:
		return fail(errors.New("a restricted shell takes its commands only from -c or a file"), statusUsage)
	case term.IsTerminal(0) && (in.interactive || term.IsTerminal(2)):
		return runPrompt(in, gate, argv)
	}
	return runPiped(in, gate)
}

// takeVariable reads a variable that one safesh has set for another, and keeps
// it from any children.
func takeVariable(name string) (value string, ok bool) {
	if value, ok = os.LookupEnv(name); ok {
		os.Unsetenv(name)
	}
	return value, ok
}

// fail prints an error and returns status.
func fail(err error, status int) int {
	fmt.Fprint(os.Stderr, report.Error(err))
	return status
}

// failToStart reports that bash could not be run.
func failToStart(bash string, err error) int {
	status := statusCannotRun
	if errors.Is(err, fs.ErrNotExist) {
		status = statusNotFound
	}
	return fail(fmt.Errorf("cannot run %s: %w", bash, err), status)
}
