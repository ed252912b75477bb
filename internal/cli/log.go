package cli

import (
	"fmt"
	"math"
	"os"

	"safesh/internal/journal"
	"safesh/internal/report"
	"safesh/internal/store"
)

// shortLog is more entries than the short log has room for.
const shortLog = 40

// newestInLog is how many kept steps follow the log.
const newestInLog = 5

func runLog(c command, args []string) int {
	flags := c.flags()
	all, asJSON := flags.Bool("all", false, ""), flags.Bool("json", false, "")
	if _, status, ok := c.parse(flags, args, 0, 0); !ok {
		return status
	}
	most := shortLog
	if *all || *asJSON {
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
	if *asJSON {
		fmt.Print(report.LogJSON(book))
	} else {
		book.Newest = first(h.Where(func(r *store.Record) bool { return r.Files > 0 && !h.IsUndone(r) }), newestInLog)
		book.Usage = h.Store.Usage()
		fmt.Print(report.Log(book, *all))
	}
	if book.Unreadable > 0 {
		fmt.Fprint(os.Stderr, report.LogDamage(book.Unreadable))
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return 1
	}
	return 0
}
