package cli

import (
	"fmt"
	"math"

	"safesh/internal/journal"
	"safesh/internal/report"
	"safesh/internal/store"
)

// shortLog is more entries than the short log has room for.
const shortLog = 40

// newestInLog is how many kept steps follow the log.
const newestInLog = 5

func runLog(c *call) error {
	most := shortLog
	if c.all || c.json {
		most = math.MaxInt
	}
	var book report.Logbook
	var err error
	book.Reading, err = journal.ReadEnd(most)
	ids := map[string]bool{}
	for _, entry := range book.Entries[max(len(book.Entries)-most, 0):] {
		if entry.Event == journal.Kept {
			ids[entry.Deletion] = true
		}
	}
	h := openHistory()
	defer h.Store.Release()
	if len(ids) > 0 {
		book.Held = h.WithIDs(ids)
	}
	book.Unreachable = h.Store.Unreachable
	if c.json {
		fmt.Print(report.LogJSON(book))
	} else {
		book.Newest = first(h.Where(func(r *store.Record) bool { return r.Files > 0 && !h.IsUndone(r) }), newestInLog)
		book.Usage = h.Store.Usage()
		fmt.Print(report.Log(book, c.all))
	}
	if book.Unreadable > 0 {
		warn(report.LogDamage(book.Unreadable))
	}
	return err
}
