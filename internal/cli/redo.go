package cli

import (
	"slices"

	"safesh/internal/report"
	"safesh/internal/store"
)

func runRedo(c *call) error {
	c.git = true // it only goes back to where git was
	return c.locked(func(u *undoing) error {
		latest, records := u.history.LatestUndo()
		if latest == nil {
			return refuse(report.NoUndo)
		}
		if u.history.HasExpiredUndoAfter(latest) {
			return refuse(report.UndoExpired)
		}
		u.Redo = true
		u.request.Records = records
		isOf := map[string]bool{}
		for _, name := range latest.Of {
			isOf[store.IDOf(name)] = true
		}
		u.Redone = slices.Collect(u.history.Store.RecordsWhere("", func(id string) bool { return isOf[id] }))
		u.Redone = slices.DeleteFunc(u.Redone, func(r *store.Record) bool { return r.CutShort })
		return u.takeBack()
	})
}
