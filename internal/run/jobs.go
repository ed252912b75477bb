package run

import (
	"time"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/watch"
)

// EndJobs is End for a line whose last job has now ended, while the shell is between
// lines. It returns the notice for the whole line.
func (c *Cover) EndJobs(origin state.Origin) (notice string) {
	if c.lines != nil {
		c.lines.End(origin)
	}
	outcome := watch.Outcome{Ending: c.store(origin).Revisit(time.Unix(0, 0))}
	if !c.announces(session.UnderAgent()) {
		return ""
	}
	outcome.LeaveOutWhatGitHas()
	return report.JobNotice(outcome.Ending, origin.Command, origin.Dir)
}
