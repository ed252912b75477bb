package cli

import (
	"fmt"
	"os"

	"safesh/internal/report"
	"safesh/undo"
)

func runPurge(c command, args []string) int {
	flags := c.flags()
	all := flags.Bool("all", false, "")
	operands, status, ok := c.parse(flags, args, 0, 1)
	if !ok {
		return status
	}
	if *all && len(operands) > 0 {
		return c.misuse("give an ID or --all, not both")
	}
	store := keptFiles()
	var purge undo.Purge
	if *all {
		purge = store.PurgeAll()
	} else {
		id, ok := chooseDeletion(c, store, operands)
		if !ok {
			return 1
		}
		var err error
		if purge, err = store.Purge(id); err != nil {
			fmt.Fprint(os.Stderr, report.NotKept(c.name, id, store.Deletions()))
			return 1
		}
	}
	if len(purge.Failures) > 0 {
		fmt.Fprint(os.Stderr, report.PurgeFailures(purge))
		return 1
	}
	fmt.Print(report.Purge(purge, store.Deletions()))
	return 0
}

// runSweep is the background process that erases what has been released.
func runSweep(argv []string) int {
	if len(argv) != 3 {
		return statusUsage
	}
	undo.Store{DataDir: argv[1], WorkDir: argv[2]}.Sweep()
	return 0
}
