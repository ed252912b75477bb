package cli

import (
	"fmt"
	"os"

	"safesh/internal/report"
	"safesh/internal/store"
)

func runRedo(c command, args []string) int {
	var u undoing
	u.Redo = true
	u.request.Git = true // it only goes back to where git was
	flags := c.flags()
	flags.BoolVar(&u.request.Force, "force", false, "")
	flags.BoolVar(&u.yes, "yes", false, "")
	flags.BoolVar(&u.Preview, "dry-run", false, "")
	if _, status, ok := c.parse(flags, args, 0, 0); !ok {
		return status
	}
	return u.locked(func() int {
		latest := u.history.LatestUndo()
		if latest == nil {
			fmt.Fprint(os.Stderr, report.NoUndo)
			return 1
		}
		u.request.Records = []*store.Record{latest}
		isOf := map[string]bool{}
		for _, name := range latest.Of {
			isOf[store.IDOf(name)] = true
		}
		for r := range u.history.Store.RecordsWhere("", func(id string) bool { return isOf[id] }) {
			u.Redone = append(u.Redone, r)
		}
		return u.takeBack()
	})
}
