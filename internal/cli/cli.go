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

	"safesh/internal/agent/agents"
	"safesh/internal/fsx"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// statusUsage is the exit status for a wrong command line.
const statusUsage = 2

// A command is one subcommand.
type command struct {
	name    string
	usage   string // what follows the name
	summary string
	run     func(c command, args []string) int
}

// commands lists the subcommands, in the order of the help.
func commands() []command {
	return []command{
		{"check", "[--json] [--] LINE", "Give the verdict on a line without running it. With - for LINE, read it from standard input.", runCheck},
		{"validate", "[--json] ID", "Show what a stopped line would delete, and allow one retry. Also named validate_rm.", runValidate},
		{"review", "[ID]", "As a person in another terminal, approve or reject pending requests.", runReview},
		{
			"list", "[--since WHEN] [--all] [--json] [RUN] [PATH]",
			"List the steps that changed work in this project, under their runs and prompts.", runList,
		},
		{"diff", "[--stat] [--since WHEN] [ID] [PATH...]", "Show what a step, a turn or a run did, as a patch.", runDiff},
		{"show", "[--diff] [--json] [ID [PATH]]", "Show what a step changed, and what was not kept.", runShow},
		{
			"undo", "[--since WHEN] [--to DIR] [--force] [--yes] [--git | --no-git] [--dry-run] [-i] [ID] [PATH...]",
			"Take back a step, a turn or a run, or only some paths. By default it is this session's latest step here.", runUndo,
		},
		{"redo", "[--force] [--yes] [--dry-run]", "Take back this session's latest undo.", runRedo},
		{
			"purge", "[--routine] [--older-than AGE] [--all | [ID] [PATH]]",
			"Erase kept files for good and free their space. By default it is the step that undo would take.", runPurge,
		},
		{"wrap", "PROGRAM [ARG...]", "Run a program, usually an agent, so that all that it deletes or overwrites can be undone.", runWrap},
		{"log", "[--all] [--json]", "Show what was asked, decided and removed, and what can be undone.", runLog},
		{"demo", "", "Try safesh on a throw-away home and project, with a short tour.", runDemo},
		{
			"setup", "[--dry-run] [--remove] [--hook | --shell] " + agents.Names((*agents.Profile).CanSetUp),
			"Change a coding agent's settings so that safesh guards it.", runSetup,
		},
		{
			"hook", "[--files] " + agents.Names((*agents.Profile).CanHook),
			"Answer a coding agent's hook, which `safesh setup` installs.", runHook,
		},
		{"doctor", "", "Prove that the shell that runs this command is guarded, or say what to fix.", runDoctor},
		{"--help", "", "Show this help.", runHelp},
		{"--version", "", "Show the version.", runVersion},
	}
}

// Main picks the role from argv[0] and the arguments, and returns the exit status.
func Main(argv []string) int {
	role := strings.TrimPrefix(filepath.Base(argv[0]), "-")
	if len(argv) == 2 && argv[1] == watch.HeirFlag {
		return run.Inherit()
	}
	switch role {
	case "rm":
		return runRm(argv)
	case store.SweepName:
		return runSweep(argv)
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
	if len(argv) < 2 {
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
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			operands = append(operands, rest...)
			break
		}
		operands, args = append(operands, rest[0]), rest[1:]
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
