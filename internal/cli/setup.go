package cli

import (
	"fmt"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/config"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/text"
	"safesh/shell/hooks"
)

func runSetup(c *call) error {
	if shell := hooks.Named(c.args[0]); shell != nil {
		return c.setUpShell(shell)
	}
	a := agents.Named(strings.ToLower(c.args[0]))
	switch {
	case a == nil:
		return c.misuse("unknown agent or shell " + text.Show(c.args[0]) + "; `safesh wrap PROGRAM` runs any")
	case !a.CanSetUp():
		return c.misuse(a.Title + " has no set-up of its own, but runs the hooks of `safesh setup claude --hook`")
	case c.hook && c.shell:
		return c.misuse("--hook and --shell exclude each other")
	case c.hook && !a.CanHook():
		return c.misuse("there is no hook for the commands of " + a.Title)
	case c.shell && a.Shell.From == agents.Fixed:
		return c.misuse("the shell of " + a.Title + " cannot be changed; start it with `safesh wrap " + a.Command() + "`")
	}

	var plan *setup.Plan
	var err error
	switch {
	case c.remove:
		plan, err = setup.Remove(a)
	case c.hook || c.shell:
		plan, err = setup.Add(a, setup.Ways{Shell: c.shell, Hook: c.hook})
	default:
		plan, err = setup.Add(a, setup.Preferred(a))
	}
	if err == nil && !c.dryRun {
		err = plan.Apply()
	}
	if err != nil {
		return refuse(report.SetupFailed(plan, err))
	}
	fmt.Print(report.Setup(plan, c.dryRun))
	if !c.remove {
		fmt.Print(report.SetupNext(plan, setup.Obstacles(a, plan.Ways, state.WorkDir()), config.Path()))
	}
	return nil
}

func (c *call) setUpShell(shell *hooks.Shell) error {
	if c.hook || c.shell {
		return c.misuse("--hook and --shell are only for an agent")
	}
	plan := shell.Add
	if c.remove {
		plan = shell.Remove
	}
	edit, err := plan()
	if err == nil && !c.dryRun {
		err = edit.Apply()
	}
	outcome := report.ShellSetup{
		Shell: shell.Name, Path: edit.Path, Line: edit.Line, ByHand: edit.ByHand, Removes: c.remove, DryRun: c.dryRun,
	}
	outcome.Profile, outcome.ProfileLine = shell.ProfileInTheWay()
	if err != nil {
		return refuse(outcome.Failed(err))
	}
	fmt.Print(outcome)
	return nil
}
