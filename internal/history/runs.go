package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// shortestID is how much of an ID has to be given, and fullID its length.
const shortestID, fullID = 4, 8

// A Selection is what an ID stands for: a step, a turn or a run.
type Selection struct {
	ID string
	// Kind is store.Run, store.Turn, or that of the step.
	Kind store.Kind
	// Records come newest first. There are none for a turn or a run that has changed nothing.
	Records []*store.Record
	// First is the oldest record that it has, if only that of a prompt.
	First *store.Record
}

// IsStep reports whether it is a single step.
func (s Selection) IsStep() bool { return s.Kind != store.Run && s.Kind != store.Turn }

// LooksLikeID reports whether a word could be an ID, or the start of one.
func LooksLikeID(word string) bool {
	return len(word) >= shortestID && len(word) <= fullID && strings.Trim(word, "0123456789abcdef") == ""
}

// ByID returns what has an ID that begins with a word. A step also has the IDs of its requests.
func (h *History) ByID(word string) (Selection, error) {
	if !LooksLikeID(word) {
		return Selection{}, ErrNotKept
	}
	fits := func(id string) bool { return strings.HasPrefix(id, word) }
	oldest := map[string]*store.Record{}
	for r := range h.Store.RecordsWhere("", fits) {
		oldest[r.ID] = r
	}
	if len(oldest) == 0 || len(word) < fullID {
		for r := range h.Records() {
			if slices.ContainsFunc(r.Aliases, fits) {
				oldest[r.ID] = r
			}
			if fits(r.Run) {
				oldest[r.Run] = r
			}
		}
	}
	if len(oldest) > 1 {
		return Selection{}, &AmbiguousError{slices.Sorted(maps.Keys(oldest))}
	}
	for id, first := range oldest {
		return h.selection(id, first), nil
	}
	return Selection{}, ErrNotKept
}

func (h *History) selection(id string, first *store.Record) Selection {
	s := Selection{ID: id, Kind: first.Kind, First: first}
	if first.Run == id {
		s.Kind = store.Run
	}
	if s.IsStep() {
		s.Records = h.step(id).Records
		s.First = s.Records[len(s.Records)-1]
	} else {
		s.Records = h.OfRun(id, first.Began)
	}
	return s
}

// isDeed reports whether a record is taken back with its run, or with a stretch of time.
// What programs write for themselves, such as an agent's logs, is not.
func isDeed(r *store.Record) bool {
	return r.Kind != store.Unattended && (r.Changes > 0 || r.Damage != nil)
}

// OfRun returns the records that are taken back with a run or a turn, newest first. It looks no further back than a time.
func (h *History) OfRun(id string, since time.Time) []*store.Record {
	return slices.DeleteFunc(h.AllOfRun(id, since), func(r *store.Record) bool { return !isDeed(r) })
}

// AllOfRun is OfRun with the prompts, and with what the agent wrote for itself.
func (h *History) AllOfRun(id string, since time.Time) (records []*store.Record) {
	for r := range h.Store.RecordsWhere(store.RecordName(since, ""), nil) {
		if r.Run == id || r.Turn == id {
			records = append(records, r)
		}
	}
	return records
}

// A Moment is where a stretch of history begins: at a time, or with a record.
type Moment struct {
	Time   time.Time
	Record *store.Record
}

// Precedes reports whether a record belongs to the stretch.
func (m Moment) Precedes(r *store.Record) bool {
	switch {
	case m.Record == nil:
		return !r.Began.Before(m.Time)
	case r.Kind == store.Outside && r.Project != m.Record.Project: // it may only have been found later
		return r.Name >= m.Record.Name && r.Began.After(m.Record.Began.Add(-stampLag))
	}
	return r.Name >= m.Record.Name
}

// From returns the records in this project, of anyone, from a moment on. They come newest first.
func (h *History) From(m Moment) (records []*store.Record) {
	for r := range h.Records() {
		if m.Precedes(r) && isDeed(r) && h.InProject(r) {
			records = append(records, r)
		}
		if r.Ended.Before(m.Time) || (m.Record != nil && r.Name < m.Record.Name) {
			break
		}
	}
	return records
}

// IsOnlyOfHome reports whether a record began in home or above, and changed nothing in this project.
// It counts as the project's for a bare undo, but not for a stretch of time.
func (h *History) IsOnlyOfHome(r *store.Record) bool {
	isFromHome := fsx.Within(h.Store.RealHome(), string(r.Project)) && string(r.Project) != h.Store.Project
	return r.Damage == nil && isFromHome && !changesAt(r, h.Store.Project)
}

// Prompt returns the record that a turn began with, or nil.
func (h *History) Prompt(turn string) *store.Record {
	for r := range h.Store.RecordsWhere("", func(id string) bool { return id == turn }) {
		return r
	}
	return nil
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
