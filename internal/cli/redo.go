package cli

import (
	"fmt"
	"os"

	"safesh/internal/keep"
	"safesh/internal/report"
)

func runRedo(c command, args []string) int {
	var options keep.Options
	flags := c.flags()
	flags.BoolVar(&options.Force, "force", false, "")
	flags.BoolVar(&options.DryRun, "dry-run", false, "")
	if _, status, ok := c.parse(flags, args, 0, 0); !ok {
		return status
	}
	store := openStoreForUndo()
	if line := store.LatestUndo(); line != nil {
		if r, err := takeBack(store, []keep.Selection{{Key: line.Key}}, options); err == nil {
			return tell(store, r, options, c.name)
		}
	}
	fmt.Fprint(os.Stderr, report.NoUndo)
	return 1
}
