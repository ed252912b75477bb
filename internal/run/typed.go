package run

import (
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/watch"
)

// A watch above a hooked shell takes all that the shell does for the line that started it,
// unless it is told of the typed ones. It then owns their steps, as it does a prompt's.

// BeginTyped is Begin for a line that was typed at the shell that is its Owner.
func (h Hook) BeginTyped(scope watch.Scope) {
	if outer := (watch.Outer{For: h.Line.Owner}); outer.Join(watchConfig(watch.Shell, h.Line)) {
		outer.Begin(h.Line.Origin, scope)
		return
	}
	h.Begin(store.Line, scope)
}

// EndTyped is End after BeginTyped.
func (h Hook) EndTyped() (notice string) {
	outcome := watch.Outer{For: h.Line.Owner}.End(h.Line.Origin)
	notice = noticeText(outcome.Notice, h.Line, true)
	if outcome.Unprivileged != "" {
		notice += report.Unprivileged(outcome.Unprivileged, h.Line.Command, false)
	}
	return notice + h.End()
}
