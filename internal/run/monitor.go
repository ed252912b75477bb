package run

import (
	"os"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/fsx"
	"safesh/internal/monitor"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

const (
	// A project gets a monitor if a scan of at least so many entries took so long.
	monitorEntries = 3000
	monitorAfter   = 5 * time.Millisecond
	// monitorVar is "always" or "never" in tests and benchmarks.
	monitorVar = "SAFESH_TEST_MONITOR"
)

// scanProject is checkpoint.Project, with the help of the project's monitor if it has one.
func (st *Step) scanProject(project string, c *store.Checkpoint, options checkpoint.Options) (result checkpoint.Result) {
	m := monitor.Monitor{Store: st.store.HomeFolder(), Project: project}
	if options.Only != nil {
		result = checkpoint.Project(st.store, c, project, options)
	} else {
		result = st.scanWith(m, c, options)
	}
	if len(result.LinkedIn) > 0 {
		m.Ask("", result.LinkedIn...)
	}
	return result
}

// scanWith starts the monitor, if the scan has shown that there should be one.
func (st *Step) scanWith(m monitor.Monitor, c *store.Checkpoint, options checkpoint.Options) checkpoint.Result {
	answer := m.Ask(c.Monitor)
	hasChanged := !answer.IsKnown || len(answer.Changed) > 0
	// What a line names is looked at in any case: it may have another name outside the project.
	for _, path := range text.Strings(st.recorder.Names) {
		answer.Changed = append(answer.Changed, fsx.Parent(path))
		answer.Unwatched = append(answer.Unwatched, path)
	}
	options.Only = answer.Matters(c.IsListed)
	result := checkpoint.Project(st.store, c, m.Project, options)
	switch {
	case result.Incomplete, time.Now().After(options.Deadline):
		c.Monitor = ""
	case hasChanged && answer.Token != "": // after one missed answer, the last token still holds
		c.Monitor = answer.Token
	}
	if answer.Token == "" && st.wantsMonitor(c, result) && m.IsWanted() {
		store.StartApart([]string{}, monitor.Name, m.Store, m.Project) // with no environment, it is part of no line
	}
	return result
}

// wantsMonitor is false below a watch, which would have to stay for as long as the monitor.
func (st *Step) wantsMonitor(c *store.Checkpoint, result checkpoint.Result) bool {
	isSlow := c.Totals.Entries >= monitorEntries && result.Checked > monitorAfter
	switch wanted := os.Getenv(monitorVar); {
	case wanted == "always":
	case wanted == "never", !isSlow, monitor.IsConfined():
		return false
	}
	_, isWatched := watch.Outer{}.Line()
	return st.store.Writable() && !isWatched
}
