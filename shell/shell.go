// Package shell holds the front ends: the prompt, -c, piped input and script
// files. Each one behaves as bash does, because the real bash does the work.
//
// The guarantee is that bash never reads a command that the gate has not seen.
// For -c, safesh asks the gate and then replaces itself with bash, or stays as its
// parent if files may be lost. The prompt and piped input keep one bash running, and
// are in internal/repl.
//
// # Differences from bash
//
// docs/shells.md has those that most users meet. The others, in every front end:
//
//   - A -c line that starts bash -l gets a BASH_ENV, unless it has one, which puts the guard
//     back after the profile.
//   - Of the signals that the caller ignores, SIGHUP, SIGINT and the job-control signals stay
//     ignored. The Go runtime resets the others, unblocks those that end a process, and opens
//     /dev/null on a closed standard stream.
//   - When start-up files are read, a -c line has a prelude that puts the guard back on PATH. It
//     shows in $_, $BASH_EXECUTION_STRING, syntax errors and a DEBUG trap.
//   - The line of -ic runs through eval, so bash does not become its last program: it ignores
//     SIGTERM, ends with status 1 at Ctrl-C, and ends at Ctrl-Z. An ERR trap fires for the eval too.
//   - A function stands in for a watched file tool, which shows in set -x, $BASH_COMMAND and the
//     text of a stopped job.
//   - The guard and the stand-ins are Go programs, so GODEBUG and GOMEMLIMIT apply to them.
//   - Where safesh stands in under the name bash, as below wrap, a bash that is too old for the
//     gate reads its input without it, as one step.
//
// At the prompt and on a pipe:
//
//   - Bash has validate_rm, and functions and variables named __safesh*. Removing those ends the
//     shell, and so does a read-only or inherited function named builtin. set -v shows them.
//   - exec <FILE, and exec 10>FILE in a sourced file, last only until the end of the command.
//   - The gate does not see an alias that is defined and used by the same command.
//   - On a pipe, a DEBUG trap also fires on safesh's commands, and a function named return makes
//     $? 0. If one command sets FUNCNEST out of sight and exceeds it, bash reads the rest of the
//     input without the gate.
//
// At the prompt:
//
//   - SIGTERM ends the shell as a hang-up does, and suspend does nothing.
//   - PROMPT_COMMAND is an array, so it is not exported. Its last element is safesh's, and is put
//     back if it is removed.
//   - trap -p shows a DEBUG trap inside a case, which keeps it from firing on safesh's commands.
//   - HISTIGNORE has one more pattern, histchars is set, and cmdhist stays on. fc and bind are
//     functions, and what fc picks runs after the rest of its line.
//   - tmux and ps -t take safesh for the running command. It does not borrow that command's name,
//     or pkill would end the shell with it.
//   - $LINENO counts one more for each command. set -o shows emacs and vi as off.
//   - A job that ends while the user types is announced before the next command's output.
//   - Ctrl-C while typing runs no INT trap, and TMOUT logs out without its message.
//   - Each command of a paste gets its own history entry and its own run of PROMPT_COMMAND.
//   - Traps between commands, and a system-wide rc file, do not have the terminal as their input.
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
	readsRcFirst := in.Command && in.Interactive
	switch {
	case in.Informs:
		return in.Replace()
	case readsRcFirst && in.TakesFunctions() && serves(bashcode.LateNeeds):
		return runInteractiveCommand(in, gate)
	case in.Command:
		return runCommand(in, gate)
	case in.HasScript() && os.Getenv(state.WrapVar) != "" && standsIn:
		// Under wrap, every #!/usr/bin/env bash comes here. It is part of the line that runs it.
		return in.Replace()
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
