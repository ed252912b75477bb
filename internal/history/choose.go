package history

import (
	"slices"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// A Choice is the step that an undo with no argument takes.
type Choice struct {
	// Records are those of the step that are not undone yet, newest first. There are none if
	// the session has no step in this project.
	Records []*store.Record
	// Passed has the session's later steps here that were passed over, newest first.
	Passed []*store.Record
	// Elsewhere has those that took work in other projects.
	Elsewhere []*store.Record
}

// InProject reports whether a record belongs to the store's project: it began there, or
// changed something there. Of two folders that are not both repositories, one may lie in the other.
func (h *History) InProject(r *store.Record) bool {
	here, there := h.Store.Project, string(r.Project)
	if here == there || r.Damage != nil {
		return true
	}
	if fsx.Within(here, there) || fsx.Within(there, here) {
		isRepository := func(dir string) bool { return places.Repository(dir) == dir }
		isBelow := fsx.Within(there, here)
		switch {
		case !isRepository(here) && (isBelow || h.isOfSession(r)), isBelow && !isRepository(there):
			return true
		case !isRepository(here), !isRepository(there): // which may hold many others
			return changesAt(r, here)
		}
	}
	return changesProject(r, here)
}

// changesProject reports whether a record that began elsewhere has a change in a project, and
// not in another repository inside it.
func changesProject(r *store.Record, project string) bool {
	repositories := map[string]string{}
	isOwnFolder := func(dir string) bool {
		if _, known := repositories[dir]; !known {
			repositories[dir] = places.Repository(dir)
		}
		return repositories[dir] == "" || fsx.Within(project, repositories[dir])
	}
	wentThere := slices.ContainsFunc(r.WorkDirs(), func(dir string) bool {
		return fsx.Within(dir, project) && isOwnFolder(dir)
	})
	if !wentThere && !MayTouch(r, project) {
		return false
	}
	// A worktree or a submodule has its state in another project.
	_, ourGit := git.Folders(project)
	_, theirGit := git.Folders(string(r.Project))
	isIn := func(path, folder string) bool { return path != "" && folder != "" && fsx.Within(path, folder) }
	changes, _ := r.ReadChanges()
	return slices.ContainsFunc(changes, func(c store.Change) bool {
		switch {
		case wentThere && isIn(c.Path, ourGit):
			return true
		case !isIn(c.Path, project), isIn(c.Path, theirGit):
			return false
		}
		return c.Path == project || isOwnFolder(fsx.Parent(c.Path))
	})
}

// changesAt reports whether a record has a change at, above or below a path.
func changesAt(r *store.Record, path string) bool {
	if !MayTouch(r, path) {
		return false
	}
	changes, _ := r.ReadChanges()
	return slices.ContainsFunc(changes, func(c store.Change) bool {
		return c.Path != "" && (fsx.Within(c.Path, path) || fsx.Within(path, c.Path))
	})
}

func isAskedFor(r *store.Record) bool { return r.Kind == store.Line || r.Kind == store.Edit }

func (h *History) isOfSession(r *store.Record) bool {
	return session.ID(h.Store.Session).Includes(session.ID(r.Session))
}

// Latest chooses this session's latest step in this project that is worth taking back.
func (h *History) Latest() (choice Choice) {
	var latest *store.Record
	var passed, elsewhere []*store.Record
	for r := range h.Records() {
		// A job's record may be newer than those of the lines that began after it.
		if latest != nil && (!r.Ended.After(latest.Began) || r.Began.After(latest.Ended)) {
			break
		}
		isOwn := (h.isOfSession(r) && isAskedFor(r)) || r.Damage != nil
		switch {
		case !isOwn, h.IsUndone(r), h.isOnlyOwnOutput(r):
		case !h.InProject(r):
			if r.Loss {
				elsewhere = append(elsewhere, r)
			}
		case !r.Meant && r.Damage == nil:
			passed = append(passed, r)
		case latest == nil || r.Began.After(latest.Began):
			latest = r
		}
	}
	if latest == nil {
		return Choice{Passed: passed}
	}
	choice.Records = slices.DeleteFunc(h.step(latest.ID).Records, h.IsUndone)
	isNoLater := func(r *store.Record) bool { return r.ID == latest.ID || r.Name < latest.Name }
	choice.Passed = slices.DeleteFunc(passed, isNoLater)
	choice.Elsewhere = slices.DeleteFunc(elsewhere, isNoLater)
	return choice
}

// Since returns the other steps, of anyone, that have changed work in this project since
// the first of some records, or since the line that it is part of began. Both come newest first.
func (h *History) Since(records []*store.Record) (later []*store.Record) {
	own := idsOf(records)
	first := records[len(records)-1]
	others := slices.Collect(h.Store.RecordsWhere(first.Name, func(id string) bool { return !own[id] }))
	if first.PartOf != "" && !own[first.PartOf] {
		others = append(others, slices.DeleteFunc(h.step(first.PartOf).Records, func(r *store.Record) bool { return r.Name > first.Name })...)
	}
	for _, r := range others {
		isWork := r.Meant && r.Kind != store.Unattended && !r.IsUndo()
		if isWork && h.InProject(r) && !h.IsUndone(r) && !h.isOnlyOwnOutput(r) {
			later = append(later, r)
		}
	}
	return later
}

// Beside returns a line among some others that ran while a plan's latest step did, if neither was
// seen to make its changes. Nobody knows which of the two made what.
func Beside(plan *Plan, others []*store.Record) *store.Record {
	step := plan.Records[0]
	isDoubtful := func(c store.Change) bool { return c.Flags&(store.Doubtful|store.Routine) == store.Doubtful }
	for _, r := range others {
		if r.Kind == store.Line && r.Began.Before(step.Ended) && step.Began.Before(r.Ended) && plan.IsDoubtful() {
			if changes, _ := r.ReadChanges(); slices.ContainsFunc(changes, isDoubtful) {
				return r
			}
		}
	}
	return nil
}

// QuietSince returns a line of this session that ran in this project after some records, and
// may have changed what nobody saw. It is nil if there is none.
func (h *History) QuietSince(records []*store.Record) *store.Record {
	r := h.Store.Quiet()
	if r == nil || !h.isOfSession(r) || !h.InProject(r) || r.Began.Before(records[0].Ended) {
		return nil
	}
	for later := range h.Store.RecordsWhere(store.RecordName(r.Began, ""), nil) {
		if later.IsUndo() && h.isOfSession(later) { // which has told of it, or is that very line
			return nil
		}
	}
	return r
}

// LatestUndo returns this session's latest undo that has not been taken back, or nil. records
// are those that a redo has to take back: it, the tries that it finished, and any redo that was cut short.
func (h *History) LatestUndo() (latest *store.Record, records []*store.Record) {
	var redos []*store.Record
	for r := range h.Records() {
		if h.isFoldedAgain(r) {
			continue
		}
		if r.Kind == store.Redo && r.CutShort {
			redos = append(redos, r)
		}
		if r.Kind != store.Undo || !h.isOfSession(r) || h.IsUndone(r) {
			continue
		}
		if tries := h.triesOf(r); r.Changes > 0 || len(tries) > 0 {
			redos = slices.DeleteFunc(redos, func(redo *store.Record) bool { return !slices.Contains(redo.Of, r.Name) })
			return r, slices.Concat(redos, []*store.Record{r}, tries)
		}
	}
	return nil, nil
}

// isFoldedAgain reports whether a record only repeats that of an undo which was killed just as it ended.
func (h *History) isFoldedAgain(r *store.Record) bool {
	return r.CutShort && slices.ContainsFunc(h.step(r.ID).Records, func(other *store.Record) bool { return !other.CutShort })
}

// triesOf returns the earlier undos whose work one has finished: those that were cut short, or
// all if they had left it nothing to do.
func (h *History) triesOf(undo *store.Record) (tries []*store.Record) {
	isOf := pathSet(undo.Of)
	for r := range h.Store.RecordsWhere(slices.Min(append([]string{undo.Name}, undo.Of...)), nil) {
		isTry := r.Kind == store.Undo && isOf[r.Name] && takesBackOnly(r, isOf)
		isFinishedByIt := r.CutShort || undo.Changes == 0
		if isTry && isFinishedByIt && r.Changes > 0 && !h.isFoldedAgain(r) {
			tries = append(tries, r)
		}
	}
	return tries
}
