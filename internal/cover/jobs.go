package cover

import (
	"time"

	"safesh/internal/keep"
	"safesh/internal/report"
	"safesh/internal/session"
	"safesh/internal/state"
	"safesh/internal/watch"
)

// EndJobs is End for a line whose last job has now ended, while the shell is between
// lines. It returns the notice for the whole line.
func (c *Cover) EndJobs(origin state.Origin) (notice string) {
	if c.lines != nil {
		c.lines.End(origin)
	}
	var outcome watch.Outcome
	store := c.store(origin)
	for at := origin.Began; at.Before(time.Now()); at = at.Add(time.Hour) {
		if hour := store.Revisit(keep.KeyAt(store.Line, at)); hour.Recorded {
			outcome.Ending = hour
		}
	}
	if !c.announces(session.UnderAgent()) {
		return ""
	}
	outcome.LeaveOutWhatGitHas()
	return report.JobNotice(outcome.Ending, origin.Command, origin.Dir)
}
