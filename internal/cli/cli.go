// Package cli is the command line: a file for each subcommand, and the choice
// between them.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/monitor"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/text"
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
		return runRm(argv)
	case store.SweepName:
		return runSweep(argv)
	case monitor.Name:
		return runMonitor(argv)
	case store.ProbeName:
		return runProbe(argv)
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
		return runHelpOn(args)
	case name == "help", name == "-h" && len(args) == 0:
		name = "--help"
	}
	for _, c := range commands() {
		if c.name == name {
			return c.run(c, args)
		}
	}
	if meant := meantBy(name); meant != "" && !fsx.Exists(name) {
		fmt.Fprintf(os.Stderr, "safesh: there is no command %s, and no script of that name here. Did you mean: safesh %s\n", name, meant)
		return statusUsage
	}
	return runShell(argv)
}

// meantBy returns the command that people are after when they guess a name, or "".
func meantBy(guess string) string {
	switch guess {
	case "restore", "rewind", "revert", "rollback", "recover", "undelete":
		return "undo"
	case "ls", "history", "runs", "steps":
		return "list"
	case "status":
		return "doctor"
	case "version":
		return "--version"
	case "install":
		return "setup"
	case "uninstall":
		return "setup --remove"
	}
	return ""
}

// flags returns an empty flag set for parse.
func (c command) flags() *flag.FlagSet {
	set := flag.NewFlagSet(c.name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return set
}

// parse reads flags, which may stand before or after the operands, and checks
// the number of operands. If ok is false it has printed the usage, and status
// is the exit status.
func (c command) parse(set *flag.FlagSet, args []string, least, most int) (operands []string, status int, ok bool) {
	for len(args) > 0 {
		err := set.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			c.describe()
			return nil, 0, false
		}
		if err != nil {
			return nil, c.misuse(withTwoDashes(err)), false
		}
		rest := set.Args()
		if used := len(args) - len(rest); len(rest) == 0 || (used > 0 && args[used-1] == "--") {
			operands = append(operands, rest...)
			break
		}
		operands = append(operands, rest[0])
		args = rest[1:]
	}
	switch {
	case len(operands) < least:
		return nil, c.misuse("an argument is missing"), false
	case len(operands) > most:
		return nil, c.misuse("unexpected argument " + text.Show(operands[most])), false
	}
	return operands, 0, true
}

// withTwoDashes spells a long flag in one of package flag's errors as the manual does.
func withTwoDashes(err error) string {
	message := err.Error()
	if at := strings.LastIndex(message, " -"); at >= 0 && len(message)-at > len(" -x") {
		return message[:at] + " -" + message[at+1:]
	}
	return message
}

// misuse reports a wrong command line and returns its exit status.
func (c command) misuse(cause string) int {
	fmt.Fprintf(os.Stderr, "safesh %s: %s\nusage: %s\n", c.name, text.Escape(cause), c.synopsis())
	return statusUsage
}
