package history

import (
	"slices"
	"time"

	"safesh/internal/store"
)

// isOfAgent reports whether a record is taken back with its run or its turn. An agent's own
// logs and caches are not.
func isOfAgent(r *store.Record) bool { return r.Changes > 0 && r.Kind != store.Unattended }

// OfRun returns the records of a run or a turn, newest first. It looks no further back than a time.
func (h *History) OfRun(id string, since time.Time) (records []*store.Record) {
	for r := range h.Store.RecordsWhere(store.RecordName(since, id), nil) {
		if (r.Run == id || r.Turn == id) && isOfAgent(r) {
			records = append(records, r)
		}
	}
	return withoutWholeUndos(records)
}

// From returns all the records in this project, of anyone, that began at a time or later.
// With after, they are those that were made after that one, too.
func (h *History) From(since time.Time, after string) (records []*store.Record) {
	for r := range h.Records() {
		if r.Name < after || (after == "" && r.Ended.Before(since)) {
			break
		}
		if isOfAgent(r) && h.InProject(r) && (after != "" || !r.Began.Before(since)) {
			records = append(records, r)
		}
	}
	return withoutWholeUndos(records)
}

// withoutWholeUndos leaves out each undo that took back the whole of some of the records:
// those then count as undone.
func withoutWholeUndos(records []*store.Record) []*store.Record {
	names := map[string]bool{}
	for _, r := range records {
		names[r.Name] = true
	}
	return slices.DeleteFunc(records, func(r *store.Record) bool {
		return r.Finished && !r.Partial && !slices.ContainsFunc(r.Of, func(name string) bool { return !names[name] })
	})
}

// StepsOf gathers records into their steps. Both come newest first.
func StepsOf(records []*store.Record) (steps []Step) {
	index := map[string]int{}
	for _, r := range records {
		if _, seen := index[r.ID]; !seen {
			index[r.ID] = len(steps)
			steps = append(steps, Step{})
		}
		steps[index[r.ID]].Records = append(steps[index[r.ID]].Records, r)
	}
	return steps
}
