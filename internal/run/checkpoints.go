package run

import (
	"errors"
	"slices"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	// A project is too slow to scan if so many checks in a row have found nothing, and each
	// took longer than a person at a prompt, or anyone, should wait. It is tried again after slowFor.
	slowChecks               = 3
	slowAtPrompt, slowAnyway = 200 * time.Millisecond, time.Second
	slowFor                  = time.Hour
	// outsideCommand is what the steps of nobody's changes are called.
	outsideCommand = "(outside safesh)"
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
	began := time.Now()
	show, done := st.progress()
	result := checkpoint.Project(st.store, c, project, checkpoint.Options{Deadline: deadline, Progress: show})
	done()
	noteSpeed(c, result, time.Since(began))
	if c.Slow == slowChecks && st.isTooSlow(c) {
		st.tooSlow = text.Raw(project)
	}
	err = st.share(project, c, result, nil)
	if err != nil || c.Save() != nil {
		st.unsaved[project] = c
	}
	if result.Incomplete {
		c.Close()
		return nil
	}
	return c
}

func (st *Step) isTooSlow(c *store.Checkpoint) bool {
	limit := slowAnyway
	if st.atPrompt {
		limit = slowAtPrompt
	}
	return c.Slow >= slowChecks && time.Duration(c.SlowFor) > limit && time.Since(time.Unix(0, c.SlowAt)).Abs() < slowFor
}

func noteSpeed(c *store.Checkpoint, result checkpoint.Result, took time.Duration) {
	switch {
	case took <= slowAtPrompt:
		c.Slow = 0
		c.SlowFor = 0
	case result.Copied == 0:
		if c.Slow++; c.Slow == 1 || int64(took) < c.SlowFor {
			c.SlowFor = int64(took)
		}
		c.SlowAt = time.Now().UnixNano()
	}
}

// share hands out what a scan has found: to the step that is ending, if there is one, to the
// other running steps, and the rest to a step of its own. project is "" for the named paths.
func (st *Step) share(project string, c *store.Checkpoint, result checkpoint.Result, ending *history.Claimant) error {
	s := st.store
	if len(result.Changes) == 0 {
		if c.Newest == "" {
			c.Newest = store.RecordName(time.Now(), places.NewID())
		}
		return nil
	}
	var claimants []*history.Claimant
	for _, j := range s.Journals() {
		if j.ID != st.recorder.ID || ending == nil {
			claimants = append(claimants, history.NewClaimant(j, j.Events()))
		}
	}
	slices.SortFunc(claimants, func(a, b *history.Claimant) int { return b.Began.Compare(a.Began) })
	if ending != nil {
		claimants = slices.Insert(claimants, 0, ending)
	}
	outside := history.Share(s, project, result.Changes, c.Newest, claimants)
	var failures []error
	for _, other := range claimants {
		// One that has no checkpoint here has it all in its events.
		if other != ending && len(other.Found) > 0 && slices.Contains(other.Projects, text.Raw(project)) {
			failures = append(failures, other.Add(other.FoundEvents()...))
			other.Close()
		}
	}
	if project != "" {
		failures = append(failures, saveOutside(s, project, outside, time.Unix(0, result.Latest)))
	}
	c.Newest = max(c.Newest, s.NewestName())
	return errors.Join(failures...)
}

// saveOutside records changes that are nobody's, dated by the latest ctime among them if there is one.
func saveOutside(s *store.Store, project string, changes []store.Change, at time.Time) error {
	if len(changes) == 0 {
		return nil
	}
	if at.UnixNano() <= 0 || at.After(time.Now()) {
		at = time.Now()
	}
	h := s.NewHeader(store.Outside)
	h.ID = places.NewID()
	h.Session = ""
	h.Command = outsideCommand
	h.Began = at
	if h.Dir = text.Raw(project); project != s.Project {
		h.Project = text.Raw(project)
		h.ProjectID = ""
	}
	changes = history.OutsideStep(s, changes)
	history.Judge(s, &h, changes)
	_, err := s.Save(h, changes)
	return err
}
