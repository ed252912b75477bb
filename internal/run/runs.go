package run

import (
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A run that is going on has a journal, with no events. It says which turn the run is in,
// and is Exact if all that the agent changes is in a step. Otherwise the run owns what changes
// in its projects between its steps.

// runJournal returns that of the step's run.
func (st *Step) runJournal() (run *store.Journal, isOpen bool) {
	h := st.recorder.Header
	h.ID = h.Run
	h.Kind = store.Run
	h.Command = ""
	run = st.store.Journal(store.Start{Header: h})
	return run, h.ID != "" && run.Exists()
}

// openRun sees that the step's run has a journal, for as long as a process runs. isExact is
// set if a watch or hooks see all that the agent does.
func (st *Step) openRun(process func() string, isExact bool) {
	run, isOpen := st.runJournal()
	if run.ID == "" || !hasPlaceOutOfSight(st.store) {
		return
	}
	defer st.store.Release()
	defer run.Close()
	becomesExact := isExact && !run.Exact
	changes := !isOpen || becomesExact || st.recorder.Kind == store.Turn
	if !isOpen {
		run.Process = process()
		run.Caller = st.recorder.Caller
	}
	run.Exact = run.Exact || isExact
	if st.recorder.Kind == store.Turn {
		run.Turn = st.recorder.Turn
	}
	for _, project := range st.recorder.Projects {
		if !run.Exact && !slices.Contains(run.Projects, project) && len(run.Projects) <= mostVisited {
			run.Projects = append(run.Projects, project)
			changes = true
		}
	}
	if changes && run.Process != "" {
		_ = run.Begin() // or what changes between its steps is outside
	}
}

// noteOpenFiles brings up to date the files that the step's run has open, given the step's changes.
func (st *Step) noteOpenFiles(changes []store.Change) {
	run, isOpen := st.runJournal()
	if !isOpen {
		return
	}
	defer run.Close()
	open := slices.DeleteFunc(slices.Clone(run.Open), func(path text.Raw) bool { return !fsx.IsOpenForWriting(string(path)) })
	for _, c := range changes {
		if c.Flags.Has(store.StillOpen) && !slices.Contains(open, text.Raw(c.Path)) {
			open = append(open, text.Raw(c.Path))
		}
	}
	if slices.Equal(open, run.Open) {
		return
	}
	if len(open) < len(run.Open) { // what it wrote before it closed them is the run's too
		checkpointNow(st.store)
	}
	run.Open = open
	_ = run.Begin() // or what it writes there is outside
}

// noteEdited is for the step of a file tool, between an agent's hooks.
func (st *Step) noteEdited() {
	const longestFormatter = 5 * time.Second
	run, isOpen := st.runJournal()
	if !isOpen {
		return
	}
	defer run.Close()
	// The checkpoint that has just been taken has settled the older ones.
	run.Edited = slices.DeleteFunc(run.Edited, func(e store.Edited) bool { return time.Now().After(e.Until) })
	for _, path := range st.recorder.OnlyAt {
		run.Edited = append(run.Edited, store.Edited{Path: path, Until: time.Now().Add(longestFormatter)})
	}
	_ = run.Begin() // or what a formatter does is outside
}

// settleEdited is for the end of a turn, for which the agent has waited until its other hooks were done.
func (st *Step) settleEdited() {
	defer st.store.Release()
	if run, isOpen := st.runJournal(); isOpen && len(run.Edited) > 0 {
		defer run.Close()
		checkpointNow(st.store)
		run.Edited = nil
		_ = run.Begin() // or they count for a few seconds more
	}
}

// closeRun gives a run what has changed since its last step, and ends it.
func (st *Step) closeRun() {
	defer st.store.Release()
	if run, isOpen := st.runJournal(); isOpen {
		checkpointNow(st.store, text.Strings(run.Projects)...)
		if run.Claim() {
			run.End(true)
		}
	}
}

// checkpointNow brings up to date the checkpoints of the store's project and those of some
// folders, and returns the projects.
func checkpointNow(s *store.Store, dirs ...string) []text.Raw {
	return checkpointProjects(s, projectsOf(s, dirs))
}

func checkpointProjects(s *store.Store, wanted []string) (projects []text.Raw) {
	if !s.Settings.Checkpoint || s.Settings.Keep <= 0 || !hasPlaceOutOfSight(s) {
		return nil
	}
	st := &Step{store: s, recorder: s.Record(store.Start{}), unsaved: map[string]*store.Checkpoint{}}
	st.checkpointStepsInside(wanted, time.Now().Add(scanLimit))
	for _, project := range wanted {
		if c := st.checkpointBefore(project, time.Now().Add(scanLimit)); c != nil {
			c.Close()
			projects = append(projects, text.Raw(project))
		}
	}
	return projects
}
