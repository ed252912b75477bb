package run

import (
	"errors"
	"slices"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A folding says what becomes of a step once its events have been folded.
type folding uint8

const (
	ending folding = iota
	// goingOn is for a step that still runs. What it does later is another record.
	goingOn
)

// named is the key of the checkpoint of the paths that a step names, among those of its projects.
const named = ""

// fold takes the checkpoints after a step, and makes a record of all that is known of it.
// The record is written before the checkpoints are, so a kill between them loses nothing.
func (st *Step) fold(how folding) (notice history.Notice) {
	s, j := st.store, st.recorder.Journal
	if !j.Exact {
		st.checkpointStepsInside(text.Strings(j.Projects), time.Now().Add(scanLimit))
	}
	checkpoints := st.lockCheckpoints()
	deadline := time.Now().Add(scanLimit)
	for _, c := range checkpoints {
		defer c.Close()
	}
	if j.HasEvents() || len(checkpoints) > 0 {
		_ = j.Freeze() // without room for a journal, it has no events
	}
	alone := how == ending && j.IsAlone()
	sources := history.Sources{
		Start: j.Start, Events: j.Events(), Named: history.NamedBy(j.Start), Foreign: fsx.PathSet{}, Opened: fsx.PathSet{},
		Busy: !alone || st.busy, GoesOn: how == goingOn, IsLate: !st.isOwner,
	}
	shareErr := st.addScans(&sources, checkpoints, deadline)
	st.hasOtherRecords = st.isOwner && len(recordsOf(s, j.Header)) > 0

	folded := history.Fold(s, sources)
	_ = saveOutside(s, s.Project, folded.Outside) // the step's own record has what it found there
	if s.Settings.Checkpoint && !j.IsUndo() {
		st.recorder.KeepResults(folded.Changes)
	}
	h, judgement := st.judge(folded)
	record, err := j.Fold(h, folded.Changes, folded.Undecided)
	if err != nil {
		return unrecorded(judgement.Operations, err) // the next command tries again
	}
	st.recorder.Unrecorded = slices.DeleteFunc(st.recorder.Unrecorded, func(lost store.Change) bool {
		return slices.ContainsFunc(folded.Changes, func(c store.Change) bool { return c.Path == lost.Path })
	})
	for project, c := range checkpoints {
		if record != nil {
			c.Newest = max(c.Newest, record.Name)
		}
		isStillNeeded := project != named || how == goingOn
		isAllOnRecord := shareErr == nil && !folded.IsOvertaken
		if isStillNeeded && isAllOnRecord && st.unsaved[project] == nil {
			_ = c.Save() // or the next scan finds the same, and that it is on record
		}
		c.Close()
	}
	if how == ending {
		j.End(alone)
	}
	st.noteOpenFiles(folded.Changes)
	if st.isOwner && !h.IsUndo() {
		notice = judgement.Notice()
		leftNoRecord := record == nil && !st.hasOtherRecords
		if leftNoRecord && !sources.Exact && h.Kind == store.Line {
			s.NoteQuiet(h)
		}
	}
	notice.Recorded = record != nil
	notice.Loss = h.Loss
	if folded.Shredded {
		_ = s.Scrub() // or the next compaction erases it
	}
	return notice
}

// addScans brings a step's checkpoints up to date, and adds to its sources what they find of
// its doing. The error says that not all that others did could be recorded.
func (st *Step) addScans(sources *history.Sources, checkpoints map[string]*store.Checkpoint, deadline time.Time) (err error) {
	j := st.recorder.Journal
	self := history.NewClaimant(j, sources.Events)
	sources.Exact = self.IsExact()
	seen := 0
	var all checkpoint.Result
	for _, project := range append(text.Strings(j.Projects), named) {
		c := checkpoints[project]
		if c == nil {
			continue
		}
		options := checkpoint.Options{Deadline: deadline, AfterStep: true}
		if sources.Exact {
			options.Only = st.foldersTouched(c, sources.Events)
		}
		result := st.scanAfter(project, c, options, sources.Foreign)
		if project != named && !result.IsFirst && !result.Incomplete {
			seen++
		}
		for _, change := range result.Changes {
			sources.Foreign[change.Path] = true
		}
		all.Replaced = append(all.Replaced, result.Replaced...)
		all.Opened = append(all.Opened, result.Opened...)
		err = errors.Join(err, st.share(project, c, result, self))
		if isStale := result.Incomplete && sources.Exact; !isStale { // or it would say that the events came to nothing
			sources.Checkpoints = append(sources.Checkpoints, c)
		}
	}
	if seen < len(j.Projects) && !sources.Exact {
		missed := store.Change{Missed: "the project's checkpoint was lost, too slow or of another disk, so what changed is not known"}
		sources.Events = append(sources.Events, store.Event{Kind: store.Kept, Change: missed})
	}
	if checkpoints[named] != nil {
		st.adopt(self.Found, checkpoints[named])
	}
	if all.Changes = self.Found; len(checkpoints) > 1 { // a tree may have moved from one to another
		all.JoinMovedTrees()
	}
	sources.Found = all.Changes
	for _, folder := range all.Opened {
		sources.Opened[folder] = true
	}
	return err
}

// judge returns the header of the step's record.
func (st *Step) judge(folded history.Folded) (store.Header, history.Judgement) {
	h := st.recorder.Header
	h.Aliases = slices.DeleteFunc(slices.Concat(h.Aliases, folded.Aliases), func(id string) bool { return id == h.ID })
	judgement := history.Judge(st.store, &h, folded.Changes)
	if st.store.ProjectID() != h.ProjectID { // then its paths must not be taken for those under the new name
		h.Project = text.Raw(history.ProjectAfter(string(h.Project), judgement.Operations))
		h.ProjectID = ""
	}
	return h, judgement
}

// isLeftToProjects reports whether their checkpoints tell of a path, rather than that of the named paths.
// One of those may hold a project, or lie in a folder that a project's checkpoint does not list.
func (st *Step) isLeftToProjects(path string, ofNames *store.Checkpoint) bool {
	isInProjects := func(path string) bool {
		return slices.ContainsFunc(st.recorder.Projects, func(project text.Raw) bool { return fsx.Within(path, string(project)) })
	}
	return isInProjects(path) && !slices.ContainsFunc(ofNames.Entries(""), func(root store.Entry) bool {
		return fsx.Within(path, root.Name) && isInProjects(root.Name)
	})
}

// lockCheckpoints returns those that the step began with, by project.
func (st *Step) lockCheckpoints() map[string]*store.Checkpoint {
	const patience = 2 * scanLimit
	j := st.recorder.Journal
	checkpoints := map[string]*store.Checkpoint{}
	for _, project := range text.Strings(j.Projects) {
		if c := st.unsaved[project]; c != nil {
			checkpoints[project] = c
		} else if c, err := st.store.LockCheckpoint(project, patience); err == nil {
			checkpoints[project] = c
		}
	}
	if c := st.unsaved[named]; c != nil {
		checkpoints[named] = c
	} else if j.HasScratch {
		checkpoints[named] = j.Scratch()
	}
	return checkpoints
}

// scanAfter is given the paths that the scans before it have found changed.
func (st *Step) scanAfter(project string, c *store.Checkpoint, options checkpoint.Options, found fsx.PathSet) checkpoint.Result {
	show, done := st.progress()
	defer done()
	options.Progress = show
	if project != named {
		result := st.scanProject(project, c, options)
		for _, inner := range text.Strings(st.recorder.Projects) {
			if inner != project && fsx.Within(inner, project) { // it has its own checkpoint
				result.Changes = slices.DeleteFunc(result.Changes, func(change store.Change) bool { return fsx.Within(change.Path, inner) })
			}
		}
		return result
	}
	result := checkpoint.Named(st.store, c, st.recorder.ID, nil, options)
	result.Changes = slices.DeleteFunc(result.Changes, func(change store.Change) bool {
		return st.isLeftToProjects(change.Path, c) || found.Covers(change.Path)
	})
	result.Changes = history.WithDatabases(c, result.Changes)
	// Records since the step began may tell of these paths too.
	c.Newest = store.RecordName(st.recorder.Began, st.recorder.ID)
	return result
}

// adopt keeps for good the content of the named paths that have changed.
func (st *Step) adopt(changes []store.Change, ofNames *store.Checkpoint) {
	for i := range changes {
		c := &changes[i]
		if st.isLeftToProjects(c.Path, ofNames) {
			continue
		}
		if err := st.store.Adopt(st.recorder.ID, c.Before); err != nil {
			c.Before.Packed = false
			c.Missed = err.Error()
		}
	}
}

// unrecorded is the notice for a step whose record could not be written.
func unrecorded(operations []history.Operation, cause error) (notice history.Notice) {
	for _, o := range operations {
		if o.Takes() && !o.Flags.Has(store.Routine) && !o.Before.IsFolder() {
			notice.AddMiss(o.Path, "there is no room for a record of this line: "+fsx.Cause(cause).Error())
		}
	}
	return notice
}
