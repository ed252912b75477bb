package cli

import (
	"slices"

	"safesh/internal/report"
	"safesh/internal/store"
)

func runRedo(c *call) error {
	c.git = true // it only goes back to where git was
	return c.locked(func(u *undoing) error {
		latest := u.history.LatestUndo()
		if latest == nil {
			return refuse(report.NoUndo)
		}
		u.Redo = true
		u.request.Records = []*store.Record{latest}
		isOf := map[string]bool{}
		for _, name := range latest.Of {
			isOf[store.IDOf(name)] = true
		}
		u.Redone = slices.Collect(u.history.Store.RecordsWhere("", func(id string) bool { return isOf[id] }))
		return u.takeBack()
	})
}
