package history

import (
	"slices"

	"safesh/internal/env/session"
	"safesh/internal/store"
)

// HasExpiredOf reports whether a step of a run or a turn is no longer kept.
func (h *History) HasExpiredOf(id string) bool {
	return slices.ContainsFunc(h.Store.Expired(), func(e store.Expired) bool { return e.Run == id || e.Turn == id })
}

// HasExpiredSince reports whether a step of this project from a moment on is no longer kept.
func (h *History) HasExpiredSince(m Moment) bool {
	return slices.ContainsFunc(h.Store.Expired(), func(e store.Expired) bool {
		return string(e.Project) == h.Store.Project && m.Precedes(&store.Record{Name: e.Newest, Header: store.Header{Began: e.Began}})
	})
}

// HasExpiredAfter reports whether this session had a step here after some records, that is no longer kept.
func (h *History) HasExpiredAfter(records []*store.Record) bool {
	return slices.ContainsFunc(h.Store.Expired(), func(e store.Expired) bool {
		isLater := len(records) == 0 || e.Newest > records[0].Name
		return isLater && h.isOfThisSession(e) && string(e.Project) == h.Store.Project
	})
}

// HasExpiredUndoAfter reports whether this session had an undo after a record, that is no longer kept.
func (h *History) HasExpiredUndoAfter(r *store.Record) bool {
	return slices.ContainsFunc(h.Store.ExpiredUndos(), func(e store.Expired) bool { return h.isOfThisSession(e) && e.Newest > r.Name })
}

func (h *History) isOfThisSession(e store.Expired) bool {
	return e.Session != "" && session.ID(h.Store.Session).Includes(session.ID(e.Session))
}
