// Package cli is the command line: a file for each subcommand, and the choice
// between them.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/monitor"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/watch"
)

// statusUsage is the exit status for a wrong command line.
const statusUsage = 2

// Main picks the role from argv[0] and the arguments, and returns the exit status.
func Main(argv []string) int {
	role := strings.TrimPrefix(filepath.Base(argv[0]), "-")
	if len(argv) == 2 && argv[1] == watch.SuccessorFlag {
		return run.Inherit()
	}
	switch role {
	case "rm":
		return finish(runRm(argv))
	case store.SweepName, store.ProbeName, monitor.Name:
		return runBackground(role, argv[1:])
	case "bash":
		return runShell(argv)
	case "validate_rm":
		argv = slices.Insert(slices.Clone(argv), 1, "validate")
	}
	if run.IsTool(role) {
		return run.RunTool(role, argv[1:])
	}
	if role == run.ByPathName && len(argv) > 1 {
		return run.RunTool(argv[1], argv[2:])
	}
	if len(argv) < 2 || argv[1] == "-c" {
		return runShell(argv)
	}
	name, args := argv[1], argv[2:]
	switch {
	case name == "help" && len(args) > 0:
		return finish(runHelpOn(args))
	case name == "help", name == "-h" && len(args) == 0:
		name = "--help"
	}
	if c, ok := commandNamed(name); ok {
		return finish(c.start(args))
	}
	if meant := meantBy(name); meant != "" && !fsx.Exists(name) {
		fmt.Fprintf(os.Stderr, "safesh: there is no command %s, and no script of that name here. Did you mean: safesh %s\n", name, meant)
		return statusUsage
	}
	return runShell(argv)
}

// meantBy returns the command that people are after when they guess a name, or "".
func meantBy(guess string) string {
	return map[string]string{
		"restore": "undo", "rewind": "undo", "revert": "undo", "rollback": "undo", "recover": "undo", "undelete": "undo",
		"ls": "list", "history": "list", "runs": "list", "steps": "list",
		"status": "doctor", "version": "--version", "install": "setup", "uninstall": "setup --remove",
	}[guess]
}

// An exit ends a command with a status, and with a message for standard error if it has one.
type exit struct {
	status  int
	message string
}

func (e exit) Error() string { return e.message }

// errReported ends a command that has already said what went wrong.
var errReported = exit{status: 1}

// refuse ends a command with a message that package report has worded.
func refuse(message string) error { return exit{1, message} }

// finish prints what a command has ended with, and returns the exit status.
func finish(err error) int {
	if err == nil {
		return 0
	}
	end, ok := errors.AsType[exit](err)
	if !ok {
		end = exit{1, report.Error(err)}
	}
	warn(end.message)
	return end.status
}

func warn(message string) {
	if message != "" {
		fmt.Fprint(os.Stderr, message)
	}
}

// printResult is for a command that is run for its output, and so has failed if that cannot be written.
func printResult(output string) error {
	if _, err := fmt.Print(output); err != nil {
		return fmt.Errorf("write the output: %w", fsx.Cause(err))
	}
	return nil
}
