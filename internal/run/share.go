package run

import (
	"errors"
	"slices"
	"time"

	"safesh/internal/checkpoint"
	"safesh/internal/env/places"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// outsideCommand is what the steps of nobody's changes are called.
const outsideCommand = "(outside safesh)"

// share hands out what a scan has found: to the step that is ending, if there is one, to the
// other running steps, and the rest to a step of its own.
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
	claimants = withoutStrayRuns(claimants)
	slices.SortFunc(claimants, func(a, b *history.Claimant) int { return b.Began.Compare(a.Began) })
	if ending != nil {
		claimants = slices.Insert(claimants, 0, ending)
	}
	outside := history.Share(s, project, result.Changes, c.Newest, claimants)
	var failures []error
	for _, other := range claimants {
		// A step that has no checkpoint here has it all in its events.
		needsThem := other.Kind == store.Run || other.Covers(project)
		if other != ending && len(other.Found) > 0 && needsThem {
			failures = append(failures, giveTo(s, other))
		}
	}
	if project != named {
		failures = append(failures, saveOutside(s, project, outside))
	}
	c.Newest = max(c.Newest, s.NewestName())
	return errors.Join(failures...)
}

// withoutStrayRuns leaves out the other runs of an agent whose hooks see all that it does.
// Claude Code prepares its shell before it names a conversation, which so becomes a run too.
func withoutStrayRuns(claimants []*history.Claimant) []*history.Claimant {
	isHooked := map[string]bool{}
	for _, c := range claimants {
		if c.Kind == store.Run && c.Exact {
			isHooked[c.Process] = true
		}
	}
	return slices.DeleteFunc(claimants, func(c *history.Claimant) bool {
		return c.Kind == store.Run && !c.Exact && isHooked[c.Process]
	})
}

// giveTo records a running step's changes at once, so that the history has them in order
// with those of others. If the step has events, they have to be folded together.
func giveTo(s *store.Store, other *history.Claimant) error {
	defer other.Close()
	if other.HasEvents() {
		return other.Add(other.FoundEvents()...)
	}
	h, changes := other.Header, history.Classify(s, other.Found, history.NamedBy(other.Start))
	if h.Kind != store.Run {
		return saveFound(s, h, changes)
	}
	h.Kind = store.Between
	h.Command = text.Raw(h.Agent + " (between commands)")
	return saveByTime(s, h, changes)
}

// saveOutside records changes that are nobody's.
func saveOutside(s *store.Store, project string, changes []store.Change) error {
	if len(changes) == 0 {
		return nil
	}
	h := s.NewHeader(store.Outside)
	h.Session = ""
	h.Command = outsideCommand
	h.Dir = text.Raw(project)
	if project != s.Project {
		h.Project = text.Raw(project)
		h.ProjectID = ""
	}
	return saveByTime(s, h, history.Classify(s, changes, nil))
}

// saveByTime makes a step of each burst of changes, dated by when that was.
func saveByTime(s *store.Store, h store.Header, changes []store.Change) error {
	for _, burst := range history.Bursts(changes) {
		h.ID = places.NewID()
		h.Began = burst.Ended
		if err := saveFound(s, h, burst.Changes); err != nil {
			return err
		}
	}
	return nil
}

func saveFound(s *store.Store, h store.Header, changes []store.Change) error {
	history.Judge(s, &h, changes)
	_, err := s.Save(h, changes)
	return err
}
