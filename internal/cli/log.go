package cli

import (
	"cmp"
	"math"
	"slices"

	"safesh/internal/history"
	"safesh/internal/journal"
	"safesh/internal/report"
	"safesh/internal/store"
)

const (
	// shortLog is more entries than the short log has room for.
	shortLog = 40
	// shortLogRecords is how far back in the history the short log reads.
	shortLogRecords = 2000
	// newestInLog is how many kept steps follow the log.
	newestInLog = 5
)

func runLog(c *call) error {
	entries := shortLog
	records := shortLogRecords
	if c.all || c.json {
		entries = math.MaxInt
		records = math.MaxInt
	}
	reading, err := journal.ReadEnd(entries)
	ids := map[string]bool{}
	for _, entry := range reading.Entries[max(len(reading.Entries)-entries, 0):] {
		if entry.Event == journal.Kept {
			ids[entry.Deletion] = true
		}
	}
	h := openHistory()
	defer h.Store.Release()
	if c.json {
		book := report.Logbook{Reading: reading, Held: h.WithIDs(ids), Unreachable: h.Store.Unreachable}
		err = cmp.Or(printResult(report.LogJSON(book)), err)
	} else {
		book := keptNow(h, ids, records)
		book.Reading = reading
		err = cmp.Or(printResult(report.Log(book, c.all)), err)
	}
	if reading.Unreadable > 0 {
		warn(report.LogDamage(reading.Unreadable))
	}
	return err
}

// keptNow returns what so many of the latest records say: of the steps with some IDs, and in total.
func keptNow(h *history.History, ids map[string]bool, most int) (book report.Logbook) {
	var recent []*store.Record
	counted := map[string]bool{}
	for r := range h.Records() {
		if len(recent) == most {
			book.HasOlder = true
			break
		}
		recent = append(recent, r)
		if r.Files > 0 || r.Bytes > 0 || r.Damage != nil {
			counted[r.ID] = true
			book.Usage.Disk += r.Bytes
		}
	}
	book.Usage.Steps = len(counted)
	// Asking for no more steps than these records have keeps the search from going past them.
	among := func(limit int, wanted func(*store.Record) bool) []history.Found {
		matches := slices.DeleteFunc(slices.Clone(recent), func(r *store.Record) bool { return !wanted(r) })
		return first(h.Where(wanted), min(len(history.StepsOf(matches)), limit))
	}
	book.Held = among(len(ids), func(r *store.Record) bool { return ids[r.ID] })
	book.Newest = among(newestInLog, func(r *store.Record) bool { return r.Files > 0 && !h.IsUndone(r) })
	book.Unreachable = h.Store.Unreachable
	return book
}
