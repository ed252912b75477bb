package run

import (
	"slices"

	"safesh/approval"
	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/journal"
	"safesh/internal/oldformat"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// CatchUp brings the history up to date, for a command that is about to read it. The line
// that runs the command is folded as far as it has come, and so are the jobs of others.
// The command may be about some paths in other projects. It returns what could not be imported of an older format.
func CatchUp(s *store.Store, paths []string) (failures []error) {
	own := s.ID
	if origin, watched := (watch.Outer{}).Line(); watched && origin.ID != "" {
		own = origin.ID
	}
	s.LookEverywhere()
	if oldformat.Present(s) {
		failures = oldformat.Import(s)
	}
	for _, j := range s.Journals() {
		switch {
		case claimIfAbandoned(j):
			endAbandoned(s, j)
		case canFoldSoFar(j, own), isLeftByHook(s, j):
			foldFor(s, j, goingOn)
		}
	}
	checkpointProjects(s, append(projectsOf(s, nil), fsx.Outermost(checkpointedAbove(s, paths))...))
	return failures
}

// checkpointedAbove returns the nearest project around each of some paths that has a checkpoint, though it may have gone.
func checkpointedAbove(s *store.Store, paths []string) (projects []string) {
	for _, path := range paths {
		for dir := range fsx.Upwards(path) {
			isSeenAnyway := fsx.Within(dir, s.Project) && !checkpoint.IsBroad(s.Line, s.Project)
			if isSeenAnyway && fsx.Exists(dir) {
				break
			}
			if s.HasCheckpoint(dir) {
				projects = append(projects, dir)
				break
			}
		}
	}
	return projects
}

// canFoldSoFar reports whether what a running step has done can be told by now. own is the ID of
// this process's line.
func canFoldSoFar(j *store.Journal, own string) bool {
	// It may only just have been begun when it was listed. Its head is complete before its first event.
	hasEvents := j.HasEvents()
	if !j.Exists() || !j.IsWritable() || j.IsUndo() {
		return false
	}
	return j.ID == own || (hasEvents && (j.Exact || len(j.Projects) == 0))
}

// isLeftByHook is true of a step of this shell's whose hook may have been interrupted before it could
// end that. What only its projects' checkpoints tell is put on record in any case.
func isLeftByHook(s *store.Store, j *store.Journal) bool {
	isOfShell := j.Session == s.Session && j.Process != "" && j.Run == ""
	return isOfShell && (j.HasEvents() || j.HasScratch) && canFoldSoFar(j, j.ID)
}

// TakeBack carries out a plan, as a step of its own that is named by its arguments. progress may be nil.
func TakeBack(s *store.Store, plan *history.Plan, kind store.Kind, args []string, progress func(done int64)) history.Outcome {
	command := text.ShowAll(append([]string{"safesh", string(kind)}, args...))
	st := Join(places.ResolveWith(s.User, places.Begin("", command, s.Dir), s.Session, s.Settings), kind)
	if s.Unreachable == nil {
		st.store.LookEverywhere()
	}
	j := st.recorder.Journal
	j.Command = text.Raw(command) // a redo advises it, so it is neither masked nor cut. The record has its paths in any case
	j.Partial = plan.IsPartial
	j.CutShort = true // as its journal is to say
	for _, r := range plan.Records {
		j.Of = append(j.Of, r.Name)
	}
	s.Release()
	st.begin(watch.Scope{})
	outcome := history.Apply(st.store, st.recorder, plan, progress)
	for reopened := history.Reopened(outcome.Done); len(reopened) > 0; {
		reopened = history.Reopened(st.takeBackInside(reopened, plan, &outcome))
	}
	j.CutShort = false
	j.LeftSome = len(plan.Stays) > 0 || plan.LeavesGit
	isAllLeft := len(plan.Stays) > 0 && len(outcome.Done) == 0
	j.Finished = plan.IsComplete() && len(outcome.Failed) == 0 && !isAllLeft
	if !st.End(false).Recorded && len(outcome.Done) > 0 {
		outcome.Unrecorded = true
	}
	logUndo(s, plan, outcome, kind)
	return outcome
}

// takeBackInside goes on with a plan, in folders that its steps had left unreadable. What they did
// there could not be seen until now, so no diff has it. It adds to the plan's outcome, and returns what it has done.
func (st *Step) takeBackInside(folders []string, plan *history.Plan, outcome *history.Outcome) []history.Action {
	s := st.store
	closed := plan.Records[0].Ended
	for later := range s.RecordsWhere(plan.Records[0].Name, nil) {
		if later.Kind == store.Redo { // which has left them so again
			closed = later.Ended
			break
		}
	}
	known := s.NewestName()
	checkpointNow(s, folders...)
	found := slices.DeleteFunc(slices.Collect(s.RecordsWhere(known, nil)), func(r *store.Record) bool {
		return r.Kind != store.Outside || r.Began.After(closed)
	})
	if len(found) == 0 {
		return nil
	}
	inside := history.New(s).Plan(history.Request{Records: found, Paths: folders})
	more := history.Apply(s, st.recorder, inside, nil)
	plan.Missed = append(plan.Missed, inside.Missed...)
	outcome.Failed = slices.Concat(outcome.Failed, inside.Conflicts, more.Failed)
	outcome.Done = append(outcome.Done, more.Done...)
	return more.Done
}

func logUndo(s *store.Store, plan *history.Plan, outcome history.Outcome, kind store.Kind) {
	entry := journal.Entry{Event: journal.Restored, Deletion: plan.Records[0].ID}
	if of := plan.Records[len(plan.Records)-1].Of; kind == store.Redo && len(of) > 0 {
		entry.Event = journal.Redone
		entry.Deletion = store.IDOf(of[0])
	}
	var paths []string
	for _, action := range outcome.Done {
		if action.Want.Exists() || kind == store.Redo {
			paths = append(paths, action.Path)
		}
	}
	entry.Roots = text.Raws(fsx.Outermost(paths))
	if len(paths) > 0 {
		s.Log(entry)
	}
}

// Tidy applies the store's limits and clears old requests away, for a process that has done with it.
func Tidy(s *store.Store) { tidy(s, true) }

func tidy(s *store.Store, waits bool) {
	s.Release()
	approval.Sweep(s.Dir)
	switch {
	case !s.IsDue():
	case waits && !oldformat.Present(s):
		s.Settings = s.User.Settings(s.Dir) // the limits may have been raised while the line ran
		s.Tidy()
	default:
		s.SweepInBackground()
	}
}

// Sweep is what that background process does. What older releases kept expires too.
func Sweep(s *store.Store) {
	if oldformat.Present(s) {
		oldformat.Import(s) // the next command that reads the history names any failure
	}
	s.Sweep()
}
