package cli

import (
	"fmt"
	"os"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/config"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/text"
)

func runSetup(c command, args []string) int {
	set := c.flags()
	dryRun := set.Bool("dry-run", false, "")
	remove := set.Bool("remove", false, "")
	byHook := set.Bool("hook", false, "")
	byShell := set.Bool("shell", false, "")
	operands, status, ok := c.parse(set, args, 1, 1)
	if !ok {
		return status
	}
	a := agents.Named(strings.ToLower(operands[0]))
	switch {
	case a == nil:
		return c.misuse("unknown agent or shell " + text.Show(operands[0]) + "; `safesh wrap PROGRAM` runs any")
	case !a.CanSetUp():
		return c.misuse(a.Title + " has no set-up of its own, but runs the hooks of `safesh setup claude --hook`")
	case *byHook && *byShell:
		return c.misuse("--hook and --shell exclude each other")
	case *byHook && !a.CanHook():
		return c.misuse("there is no hook for the commands of " + a.Title)
	case *byShell && a.Shell.From == agents.Fixed:
		return c.misuse("the shell of " + a.Title + " cannot be changed; start it with `safesh wrap " + a.Command() + "`")
	}

	var plan *setup.Plan
	var err error
	switch {
	case *remove:
		plan, err = setup.Remove(a)
	case *byHook || *byShell:
		plan, err = setup.Add(a, setup.Ways{Shell: *byShell, Hook: *byHook})
	default:
		plan, err = setup.Add(a, setup.Preferred(a))
	}
	if err == nil && !*dryRun {
		err = plan.Apply()
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.SetupFailed(plan, err))
		return 1
	}
	fmt.Print(report.Setup(plan, *dryRun))
	if !*remove {
		fmt.Print(report.SetupNext(plan, setup.Obstacles(a, plan.Ways, state.WorkDir()), config.Path()))
	}
	return 0
}
