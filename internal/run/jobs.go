package run

import (
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/store"
)

// EndJobs is End for a line whose last job has now ended, while the shell is between
// lines. It returns the notice for the whole line.
func (r *Runner) EndJobs(origin state.Origin) (notice string) {
	if r.lines != nil {
		r.lines.End(origin)
	} else {
		Join(r.lineOf(origin), store.Line).End(false)
	}
	if !announces(r.config.Line.Settings, r.AtPrompt) {
		return ""
	}
	s := store.Open(r.lineOf(origin))
	defer s.Release()
	return report.JobNotice(recordedNotice(s, s.NewHeader(store.Line)), origin.Command, origin.Dir)
}
