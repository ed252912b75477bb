package run

import (
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/store"
)

// EndJobs is End for a line whose last job has now ended, while the shell is between
// lines. It returns the notice for the whole line.
func (c *Runner) EndJobs(origin state.Origin) (notice string) {
	if c.lines != nil {
		c.lines.End(origin)
	} else {
		Join(c.lineOf(origin), store.Line).End(false)
	}
	if !announces(c.config.Line.Settings, c.AtPrompt) {
		return ""
	}
	s := store.Open(c.lineOf(origin))
	defer s.Release()
	return report.JobNotice(recordedNotice(s, s.NewHeader(store.Line)), origin.Command, origin.Dir)
}
