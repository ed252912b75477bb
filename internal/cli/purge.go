package cli

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/keep"
	"safesh/internal/report"
)

func runPurge(c command, args []string) int {
	var scope keep.Scope
	age := time.Duration(-1)
	flags := c.flags()
	all := flags.Bool("all", false, "")
	flags.BoolVar(&scope.Routine, "routine", false, "")
	flags.Func("older-than", "", func(value string) (err error) {
		age, err = config.ParseDuration(value)
		return err
	})
	operands, status, ok := c.parse(flags, args, 0, 2)
	if !ok {
		return status
	}
	if slices.Contains(operands, "") {
		return c.misuse("an argument is empty")
	}
	if *all && len(operands) > 0 {
		return c.misuse("give an ID or a path, or --all, not both")
	}
	store, forAgent := openStore(), session.UnderAgent()
	lines := store.All()
	switch {
	case len(operands) > 0:
		t, ok := c.readTarget(store, operands)
		if !ok {
			return 1
		}
		if len(t.paths) > 1 {
			return c.misuse("give one path at a time")
		}
		if lines = slices.Values(t.lines); len(t.paths) == 1 {
			scope.Path = t.paths[0]
		}
		if len(t.lines) == 0 {
			lines = store.AtPath(scope.Path)
		}
		if len(first(lines, 1)) == 0 {
			return notKept(store, operands[0])
		}
		if forAgent && len(t.lines) > 0 && t.lines[0].Session != store.Session {
			fmt.Fprint(os.Stderr, report.NotTheAgents(t.lines[0].ID))
			return 1
		}
	case !*all && !scope.Routine && age < 0:
		latest := store.Latest(inScript(), false).Line
		if latest == nil {
			return c.noLatest(store)
		}
		if later := store.RmAfter(latest); later != nil && !latest.KeepsRecursive() {
			fmt.Fprint(os.Stderr, report.WhichToPurge(latest, later))
			return 1
		}
		lines = slices.Values([]*keep.Line{latest})
	}
	show, done := progress()
	var purge keep.Purge
	if *all && !forAgent && !scope.Routine && age < 0 {
		purge = store.PurgeAll(show)
	} else {
		purge = store.Purge(purgeable(lines, age, forAgent, store.Session), scope, show)
	}
	if done(); len(purge.Failures) > 0 {
		fmt.Fprint(os.Stderr, report.PurgeFailures(purge))
		return 1
	}
	fmt.Print(report.Purge(purge, store.Usage(), forAgent))
	fmt.Fprint(os.Stderr, report.Unreachable(store.Unreachable))
	return 0
}

// purgeable leaves out lines that are too young, and for an agent, those of other sessions.
func purgeable(lines iter.Seq[*keep.Line], age time.Duration, forAgent bool, own string) iter.Seq[*keep.Line] {
	return func(yield func(*keep.Line) bool) {
		for line := range lines {
			if (age < 0 || time.Since(line.Time) > age) && (!forAgent || line.Session == own) && !yield(line) {
				return
			}
		}
	}
}

// runSweep is the background process that tidies the store.
func runSweep(argv []string) int {
	if len(argv) < 3 {
		return statusUsage
	}
	user := places.Own()
	user.StateDir = argv[1]
	store := keep.Open(places.Resolve(user, state.Origin{Dir: argv[2]}, ""))
	if len(argv) > 3 {
		store.CatchUp(keep.ParseKey(argv[3]))
	} else {
		store.Sweep()
	}
	return 0
}

// runProbe is the process that finds out whether a mount answers.
func runProbe(argv []string) int {
	if len(argv) != 2 || keep.Probe(argv[1]) != nil {
		return 1
	}
	return 0
}
