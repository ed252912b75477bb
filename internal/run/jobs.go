package run

import (
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/store"
)

// EndJobs is End for a line whose last job has now ended, while the shell is between
// lines. It returns the notice for the whole line.
func (r *Runner) EndJobs(origin state.Origin) (notice string) {
	line := r.lineOf(origin)
	if r.lines != nil {
		r.lines.End(origin)
	} else {
		Join(line, store.Line).End(false)
	}
	if !announces(line.Settings, r.AtPrompt) {
		return ""
	}
	s := store.Open(line)
	defer s.Release()
	return report.JobNotice(recordedNotice(s, s.NewHeader(store.Line)), origin.Command, origin.Dir)
}
