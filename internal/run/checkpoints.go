package run

import (
	"errors"
	"slices"
	"strings"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/fsx"
	"safesh/internal/monitor"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	// A project is too slow to scan if so many checks in a row, apart from their copying, each
	// took longer than a person at a prompt, or anyone, should wait. It is tried again after slowFor.
	slowChecks               = 3
	slowAtPrompt, slowAnyway = 200 * time.Millisecond, time.Second
	slowFor                  = time.Hour
)

// checkpointBefore brings a project's checkpoint up to date and returns it locked, or
// returns nil if the step cannot go by it.
func (st *Step) checkpointBefore(project string, deadline time.Time) *store.Checkpoint {
	c, err := st.store.LockCheckpoint(project, time.Until(deadline))
	if errors.Is(err, fsx.ErrLocked) {
		return nil
	}
	if err != nil { // it can still tell what is lost
		c = store.NewCheckpoint()
	}
	if st.isTooSlow(c) {
		c.Close()
		return nil
	}
	show, done := st.progress()
	onlyLooks := st.recorder.Kind == ""
	result := st.scanProject(project, c, checkpoint.Options{Deadline: deadline, KeepsAll: onlyLooks, Progress: show})
	done()
	noteSpeed(c, result.Checked)
	if c.Slow == slowChecks && st.isTooSlow(c) {
		st.tooSlow = text.Raw(project)
	}
	err = st.share(project, c, result, nil)
	if err != nil || c.Save() != nil {
		st.keepInMemory(project, c)
	}
	if result.Incomplete {
		c.Close()
		return nil
	}
	return c
}

// checkpointStepsInside gives the running steps whose projects lie inside some others what they have
// changed so far. A scan of the outer one would give that to another step, or to none.
func (st *Step) checkpointStepsInside(projects []string, deadline time.Time) {
	inside := fsx.PathSet{}
	for _, j := range st.store.Journals() {
		for _, inner := range text.Strings(j.Projects) {
			holdsIt := func(outer string) bool { return fsx.Within(inner, outer) }
			if !j.Exact && !slices.Contains(projects, inner) && slices.ContainsFunc(projects, holdsIt) {
				inside[inner] = true
			}
		}
	}
	for inner := range inside {
		if c := st.checkpointBefore(inner, deadline); c != nil {
			c.Close()
		}
	}
}

// keepInMemory is for a checkpoint that could not be saved.
func (st *Step) keepInMemory(project string, c *store.Checkpoint) {
	c.Load()
	st.unsaved[project] = c
}

// foldersTouched says in which folders an exact step can have changed something, which is in
// any if a file had several names. It returns nil if more has to be looked at: a checkpoint must
// not pass over what a record from meanwhile explains.
func (st *Step) foldersTouched(c *store.Checkpoint, events []store.Event) func(dir string) bool {
	var paths []string
	for _, event := range events {
		if event.Before.Linked && !strings.Contains(event.Path, "/.git/") {
			return func(string) bool { return true }
		}
		paths = append(paths, event.Path, event.To)
	}
	if st.store.NewestName() > max(c.Newest, store.RecordName(st.recorder.Began, "")) {
		return nil
	}
	return monitor.Reaching(nil, paths)
}

func (st *Step) isTooSlow(c *store.Checkpoint) bool {
	limit := slowAnyway
	if st.atPrompt {
		limit = slowAtPrompt
	}
	return c.Slow >= slowChecks && time.Duration(c.SlowFor) > limit && time.Since(time.Unix(0, c.SlowAt)).Abs() < slowFor
}

func noteSpeed(c *store.Checkpoint, took time.Duration) {
	if took <= slowAtPrompt {
		c.Slow = 0
		c.SlowFor = 0
		return
	}
	c.Slow++
	if c.Slow == 1 || int64(took) < c.SlowFor {
		c.SlowFor = int64(took)
	}
	c.SlowAt = time.Now().UnixNano()
}
