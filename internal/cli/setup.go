package cli

import (
	"fmt"
	"os"
	"strings"

	"safesh/agent"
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
	a := agent.Named(strings.ToLower(operands[0]))
	if a == nil {
		return c.misuse("unknown agent " + text.Show(operands[0]))
	}
	method := a.Method
	switch {
	case *byHook && *byShell:
		return c.misuse("--hook and --shell exclude each other")
	case *byHook && !a.HasHook():
		return c.misuse("there is no hook for " + a.Title)
	case *byHook:
		method = agent.ByHook
	case *byShell:
		method = agent.ByShell
	}

	var plan *agent.Plan
	var err error
	if *remove {
		plan, err = a.PlanRemoval()
	} else {
		plan, err = a.PlanSetup(method)
	}
	if err == nil && !*dryRun {
		err = plan.Apply()
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.SetupFailed(plan, err))
		return 1
	}
	fmt.Print(report.Setup(plan, *dryRun))
	return 0
}
