package cli

import (
	"fmt"
	"os"
	"slices"

	"safesh/internal/report"
	"safesh/internal/text"
	"safesh/shell/hooks"
)

// runInit prints a shell's hook. That calls it again around each line, with --begin and --end.
func runInit(c command, args []string) int {
	flags := c.flags()
	begins := flags.Int("begin", 0, "")
	ends := flags.Bool("end", false, "")
	operands, status, ok := c.parse(flags, args, 1, 1)
	if !ok {
		return status
	}
	shell := hooks.Named(operands[0])
	switch {
	case shell == nil:
		return c.misuse("there is no hook for " + text.Show(operands[0]))
	case *ends:
		fmt.Fprint(os.Stderr, hooks.End())
	case *begins != 0:
		typed, err := hooks.ReadTyped(os.Stdin)
		if err != nil {
			fmt.Fprint(os.Stderr, report.Error(err))
			return 1
		}
		fmt.Print(shell.Begin(*begins, typed))
	default:
		code, err := shell.Init()
		if err != nil {
			fmt.Fprint(os.Stderr, report.Error(fmt.Errorf("this shell is not guarded: %w", err)))
			return 1
		}
		fmt.Print(code)
	}
	return 0
}

// runAnySetup tells the set-up of a shell from that of an agent.
func runAnySetup(c command, args []string) int {
	if slices.ContainsFunc(args, func(arg string) bool { return hooks.Named(arg) != nil }) {
		return runShellSetup(c, args)
	}
	return runSetup(c, args)
}

func runShellSetup(c command, args []string) int {
	flags := c.flags()
	dryRun := flags.Bool("dry-run", false, "")
	remove := flags.Bool("remove", false, "")
	operands, status, ok := c.parse(flags, args, 1, 1)
	if !ok {
		return status
	}
	shell := hooks.Named(operands[0])
	plan := shell.Add
	if *remove {
		plan = shell.Remove
	}
	edit, err := plan()
	if err == nil && !*dryRun {
		err = edit.Apply()
	}
	outcome := report.ShellSetup{
		Shell: shell.Name, Path: edit.Path, Line: edit.Line, ByHand: edit.ByHand, Removes: *remove, DryRun: *dryRun,
		Profile: shell.ProfileInTheWay(),
	}
	if err != nil {
		fmt.Fprint(os.Stderr, outcome.Failed(err))
		return 1
	}
	fmt.Print(outcome)
	return 0
}
