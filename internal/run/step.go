package run

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
	"safesh/internal/watch"
)

// scanLimit is how long a step waits for its checkpoints, when it begins and when it ends.
const scanLimit = 3 * time.Second

// leastScan is the part of that which is left for each later project, and for the named paths.
const leastScan = 100 * time.Millisecond

// A Step is one that this process takes part in.
type Step struct {
	store    *store.Store
	recorder *store.Recorder
	// isOwner is set if this process has begun it, and so ends it.
	isOwner bool
	// unsaved has the checkpoints for which the disk had no room, by project.
	unsaved map[string]*store.Checkpoint
	// atPrompt is set if a person waits for it, and isOutOfSight if its files are out of the project's way.
	atPrompt, isOutOfSight bool
	// These serve while it begins: the paths that its line names, those of them that no checkpoint lists so
	// far, and those of its targets that none holds.
	names, unlisted []string
	unheld          []text.Raw
	deadline        time.Time
	// busy is set if one of its calls may still be under way.
	busy bool
	// hasOtherRecords is set if another process has recorded a part of it.
	hasOtherRecords bool
	// tooSlow is a project that has just been found too slow to scan.
	tooSlow text.Raw
}

// Join returns a step that another process may have begun. If none has, it has no checkpoints.
func Join(line places.Line, kind store.Kind) *Step {
	s := store.Open(line)
	start := store.Start{Header: s.NewHeader(kind), Exact: true}
	start.Run, start.Agent = session.ID(line.Session).Run()
	return &Step{store: s, recorder: s.Record(start), unsaved: map[string]*store.Checkpoint{}}
}

// Recorder is for the source that sees what the step is about to change.
func (st *Step) Recorder() *store.Recorder { return st.recorder }

// beginWatched is how the watch comes by a step.
func beginWatched(line places.Line, kind store.Kind, scope watch.Scope) watch.Step {
	st := Join(line, kind)
	if !scope.IsPart || !st.recorder.Exists() {
		st.begin(scope)
	}
	return st
}

// begin takes the checkpoints of a step's projects. It is then Exact, as for a line that is watched whole.
func (st *Step) begin(scope watch.Scope) {
	s, j := st.store, st.recorder.Journal
	defer st.recorder.Release()
	st.isOwner = true
	st.atPrompt = scope.AtPrompt
	for _, dir := range scope.Dirs[:min(len(scope.Dirs), mostVisited)] {
		j.Visited = append(j.Visited, text.Raw(fsx.Physical(string(dir))))
	}
	j.PartOf = scope.PartOf
	j.UsesOpenFile = scope.UsesOpenFile
	j.Exact = j.Exact && !scope.UsesOpenFile
	st.deadline = time.Now().Add(scanLimit)
	recoverSteps(s)
	if run, isOpen := st.runJournal(); isOpen {
		j.Turn = run.Turn
	}
	st.names = physicalNames(text.Strings(scope.Names))
	st.unlisted = slices.Concat(history.WithLogs(st.names), physicalNames(text.Strings(scope.Searched)))
	st.unheld = slices.Clone(scope.Targets)
	j.Names = text.Raws(pointedAt(s, st.names))
	// In a sandbox with no better place than the project itself, an area is made only for a loss.
	if st.isOutOfSight = hasPlaceOutOfSight(s); !st.isOutOfSight {
		return
	}
	if s.Settings.Checkpoint && !scope.IsPart {
		projects := projectsOf(s, text.Strings(scope.Dirs))
		st.checkpointStepsInside(projects, time.Now().Add(scanLimit/3))
		for i, project := range projects {
			leftForRest := time.Duration(len(projects)-i) * leastScan
			if slices.Contains(projects[i+1:], s.Project) {
				leftForRest += scanLimit / 3
			}
			if c := st.checkpointBefore(project, st.deadline.Add(-leftForRest)); c != nil {
				defer c.Close() // so that no change falls between the checkpoint and the step's beginning
				j.Projects = append(j.Projects, text.Raw(project))
				st.noteHeld(c)
			}
		}
	}
	_ = j.Begin() // on a full disk the step goes on in memory
	for _, path := range physicalNames(text.Strings(scope.Shredded)) {
		_ = st.recorder.Note(store.Event{Kind: store.Shredded, Change: store.Change{Path: path, Flags: store.Doubtful}})
	}
}

// hasPlaceOutOfSight reports whether a step's own files have a place where the project's tools do not see them.
func hasPlaceOutOfSight(s *store.Store) bool { return s.Writable() || s.IsOutOfSight(s.Project) }

// coverNames follows begin, for a line that no watch sees whole. It keeps what that names
// and its projects' checkpoints do not list.
func (st *Step) coverNames(scope watch.Scope) {
	s, j := st.store, st.recorder.Journal
	defer st.recorder.Release()
	var roots []string
	first := st.names
	if s.Settings.Checkpoint && !scope.IsPart && st.isOutOfSight {
		if scope.MayDiscard {
			for _, project := range j.Projects {
				unstaged, staged := editsInToolsFolders(string(project))
				first = slices.Concat(first, unstaged)
				st.unlisted = slices.Concat(st.unlisted, unstaged, staged)
			}
		}
		roots = namedRoots(s, st.unlisted, scope.HasSudo)
	}
	j.Exact = false
	j.HasScratch = len(roots) > 0
	if st.isOutOfSight {
		_ = j.Begin()
	}
	if j.HasScratch {
		c := j.Scratch()
		defer c.Close()
		checkpoint.Named(s, c, j.ID, roots, checkpoint.Options{Deadline: st.deadline, First: first})
		st.noteHeld(c)
		if c.Save() != nil {
			st.keepInMemory(named, c)
		}
	}
	st.keepTargets(scope)
}

func (st *Step) noteHeld(c *store.Checkpoint) {
	st.unlisted = slices.DeleteFunc(st.unlisted, func(path string) bool { return checkpoint.Reaches(c, path) })
	st.unheld = slices.DeleteFunc(st.unheld, func(target text.Raw) bool {
		e, _ := c.Lookup(fsx.Physical(string(target)))
		return e.Packed
	})
}

// keepTargets keeps the files that a line names after >, where no checkpoint has and no watch will.
func (st *Step) keepTargets(scope watch.Scope) {
	for _, target := range scope.Targets {
		e, err := fsx.EntryAt(fsx.Physical(string(target)))
		hasContent := e.Stat.Mode.IsFile() && e.Stat.Size > 0
		if err != nil || !hasContent || st.store.Owns(e.Path) {
			continue
		}
		if slices.Contains(scope.JobTargets, target) { // which may open it after the line's end
			_ = st.recorder.Expect(e, store.Emptied, store.Named)
		} else if slices.Contains(st.unheld, target) {
			_ = st.recorder.KeepOrMiss(e, store.Emptied, store.Named)
		}
	}
}

// End folds the step if this process began it, or is the last of it. busy is set if one of
// its calls may still be under way.
func (st *Step) End(busy bool) (notice history.Notice) {
	s, j := st.store, st.recorder.Journal
	st.busy = busy
	defer s.Release()
	defer st.recorder.Close()
	wasHeld := j.IsHeld() // or another of its processes may have ended it
	switch {
	case st.isOwner && wasHeld && !j.IsThere():
		notice.AddMiss("", "the line has removed safesh's own store, with all that was kept there")
		return notice
	case !st.isOwner:
		j.Close()
		if j.Exists() && claimIfAbandoned(j) {
			notice = st.fold(ending)
		}
	case j.Exact && !j.HasEvents() && !j.Finished:
		j.End(j.IsAlone())
	default:
		notice = st.fold(ending)
	}
	mayHaveOtherRecords := st.hasOtherRecords || !wasHeld
	if st.isOwner && !j.IsUndo() && mayHaveOtherRecords {
		notice = recordedNotice(s, j.Header)
	}
	notice.ID = j.ID
	notice.TooSlow = st.tooSlow
	for _, lost := range st.recorder.Unrecorded {
		if !lost.Flags.Has(store.Routine) {
			notice.AddMiss(lost.Path, lost.Missed)
		}
	}
	if notice.Recorded {
		notice.Tight = s.Tight()
	}
	return notice
}

// recordsOf returns those that a step has by now.
func recordsOf(s *store.Store, h store.Header) []*store.Record {
	return slices.Collect(s.RecordsWhere(store.RecordName(h.Began, h.ID), func(id string) bool { return id == h.ID }))
}

// recordedNotice tells of all those that have not been taken back.
func recordedNotice(s *store.Store, step store.Header) (notice history.Notice) {
	h := history.New(s)
	records := recordsOf(s, step)
	operations, _ := h.Operations(slices.DeleteFunc(slices.Clone(records), h.IsUndone))
	notice = history.JudgementOf(s, operations).Notice()
	notice.ID = step.ID
	notice.Recorded = len(records) > 0
	notice.Loss = slices.ContainsFunc(records, func(r *store.Record) bool { return r.Loss })
	return notice
}

// Tidy applies the store's limits. waits is set if the caller can spare a moment for that.
func (st *Step) Tidy(waits bool) { tidy(st.store, waits) }

// claimIfAbandoned takes over a step whose processes have all gone.
func claimIfAbandoned(j *store.Journal) bool {
	if session.IsRunning(j.Process) || !j.Claim() {
		return false
	}
	if session.IsRunning(j.Process) { // it has been handed over since it was read
		j.Close()
		return false
	}
	return true
}

// resume returns a step that another process began, as this one's settings see it.
func resume(s *store.Store, j *store.Journal) *Step {
	origin := state.Origin{Began: j.Began, Dir: cmp.Or(string(j.Dir), s.Dir), ID: j.ID, Command: string(j.Command)}
	line := places.ResolveWith(s.User, origin, j.Session, s.Settings)
	line.Project = cmp.Or(string(j.Project), line.Project)
	own := s.For(line)
	return &Step{store: own, recorder: own.Resume(j), unsaved: map[string]*store.Checkpoint{}}
}

// recoverSteps folds the steps that were killed, or that nobody was there to end.
func recoverSteps(s *store.Store) {
	for _, j := range s.Journals() {
		if j.ID != s.ID && claimIfAbandoned(j) {
			endAbandoned(s, j)
		}
	}
}

func endAbandoned(s *store.Store, j *store.Journal) {
	if j.Kind == store.Run { // nobody knows when it ended, so it gets no more changes
		j.End(true)
		return
	}
	foldFor(s, j, ending)
}

// foldFor folds another process's step, and tells a store of what could not be saved.
func foldFor(s *store.Store, j *store.Journal, how folding) {
	st := resume(s, j)
	st.fold(how)
	st.recorder.Close()
	s.TakeUnsaved(st.store)
	st.store.Release()
}
