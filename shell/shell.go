// Package shell holds the front ends: the prompt, -c, piped input and script
// files. Each one behaves as bash does, because the real bash does the work.
//
// The guarantee is that bash never reads a command that the gate has not seen.
// For -c, safesh asks the gate and then replaces itself with bash, or stays as its
// parent if files may be lost. The prompt and piped input keep one bash running, and
// are in internal/repl.
package shell

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"safesh/approval"
	"safesh/internal/env/state"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/repl"
)

// Main runs the shell with bash's command line, and returns its exit status.
// It does not return if it has become bash, or if a signal has ended bash.
func Main(argv []string, gate *approval.Gate) int {
	if lineFD, ok := invoke.TakeVariable(lateGateVar); ok {
		return runLateGate(lineFD, argv[1:], gate)
	}
	in, err := invoke.Parse(argv)
	if err != nil {
		return invoke.Fail(err, invoke.StatusUsage)
	}
	if in.Bash, err = state.Bash(); err != nil {
		return invoke.Fail(err, invoke.StatusNotFound)
	}
	gate.Ask = gate.Ask || in.Ask
	// Whoever runs safesh by the name of bash has not asked for it, and so is never refused.
	standsIn := filepath.Base(argv[0]) == "bash"
	serves := func(needs bashcode.Requirement) bool { return !standsIn || needs.IsMetBy(in.Bash) }
	atTerminal := func() bool { return term.IsTerminal(0) && (in.Interactive || term.IsTerminal(2)) }
	switch {
	case in.Informs:
		return in.Replace(in.Argv(in.Operands...), os.Environ())
	case in.Command && in.Interactive && in.TakesFunctions() && serves(bashcode.LateNeeds):
		return runInteractiveCommand(in, gate)
	case in.Command:
		return runCommand(in, gate)
	case in.HasScript() && os.Getenv(state.WrapVar) != "" && standsIn:
		// Under wrap, every #!/usr/bin/env bash comes here. It is part of the line that runs it.
		return in.Replace(in.Argv(in.Operands...), os.Environ())
	case in.HasScript():
		return runScript(in, gate)
	case in.Restricted:
		return invoke.Fail(errors.New("a restricted shell takes its commands only from -c or a file"), invoke.StatusUsage)
	case atTerminal() && serves(bashcode.PromptNeeds):
		return repl.Prompt(in, gate, argv)
	case !atTerminal() && serves(bashcode.PipedNeeds):
		return repl.Piped(in, gate)
	}
	return runUnread(in, gate)
}
