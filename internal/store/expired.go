package store

import (
	"encoding/json"
	"slices"
	"time"

	"safesh/internal/text"
)

// expiredName is a file that says whose steps have been released. Without it, an undo of a run
// or of a stretch of time would take what is left for the whole.
const expiredName = "expired"

// mostExpired bounds the entries of that file. The oldest go first.
const mostExpired = 200

// Expired stands for the released steps that have a session, a turn and a project in common.
type Expired struct {
	Format  int      `json:"format"`
	Session string   `json:"session,omitempty"`
	Run     string   `json:"run,omitempty"`
	Turn    string   `json:"turn,omitempty"`
	Project text.Raw `json:"project"`
	// IsUndo is set if they were undos, which only a redo misses.
	IsUndo bool `json:"undo,omitempty"`
	// Newest is the name of the latest one's record, and Began is when that step began.
	Newest string    `json:"newest"`
	Began  time.Time `json:"began"`
}

// Expired returns what is known of the released steps that had changed work.
func (s *Store) Expired() []Expired { return s.expired(false) }

// ExpiredUndos returns the same of undos.
func (s *Store) ExpiredUndos() []Expired { return s.expired(true) }

func (s *Store) expired(undos bool) (all []Expired) {
	for _, a := range s.areas() {
		all = append(all, readExpired(a)...)
	}
	return slices.DeleteFunc(all, func(e Expired) bool { return e.IsUndo != undos })
}

func readExpired(a area) (all []Expired) {
	data, _ := readFile(a.path(expiredName))
	for _, payload := range frames(data) {
		var e Expired
		if json.Unmarshal(payload, &e) == nil && e.Format == Format {
			all = append(all, e)
		}
	}
	return all
}

// noteExpired is for the holder of the lock of tidying.
func (s *Store) noteExpired(records []*Record) {
	a, found := s.firstWritable()
	if len(records) == 0 || !found {
		return
	}
	all := readExpired(a)
	slices.SortFunc(records, NewestFirst)
	for _, r := range slices.Backward(records) {
		e := Expired{
			Format: Format, Session: r.Session, Run: r.Run, Turn: r.Turn, Project: r.Project, IsUndo: r.IsUndo(),
			Newest: r.Name, Began: r.Began,
		}
		if i := slices.IndexFunc(all, e.isLike); i >= 0 {
			if all[i].Newest > e.Newest {
				e = all[i]
			}
			all = slices.Delete(all, i, i+1)
		}
		all = append(all[max(len(all)-mostExpired+1, 0):], e)
	}
	var data []byte
	for _, e := range all {
		data = append(data, jsonFrame(e)...)
	}
	_ = replaceFile(a.path(expiredName), data, false) // the log has them in any case
}

func (e Expired) isLike(other Expired) bool {
	other.Newest = e.Newest
	other.Began = e.Began
	return e == other
}
