package approval

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/journal"
	"safesh/internal/text"
	"safesh/snapshot"
)

// State is the outcome of a validation.
type State string

// The states.
const (
	StateValidated   State = "validated"
	StateNeedsPerson State = "needs_person"
	StateRejected    State = "rejected"
	StateUnknown     State = "unknown_request"
	StateExpired     State = "expired"
	StateConsumed    State = "already_consumed"
	StateForeign     State = "cross_session"
	StateProtected   State = "protected_target"
	StateTooMany     State = "too_many_entries"
	StateNoTargets   State = "no_matching_targets"
	StateFilesystem  State = "filesystem_error"
	StateCancelled   State = "cancelled"
)

// A Summary is what a request would delete, or why that cannot be shown.
type Summary struct {
	State State
	ID    ID
	// Command and Dir are the line's. Midway is as in Decision.
	Command, Dir string
	Midway       bool

	Roots, Missing, Unmatched []string
	Reviewed                  []intercept.Match
	Tree                      snapshot.Tree
	Risk                      snapshot.Risk
	// NoUndo is why the deletion could not be undone, or nil if it could.
	NoUndo error
	// Keep is how long it could be.
	Keep    time.Duration
	Expires time.Time
	// Inspected is set if the summary is for a person who has yet to answer.
	Inspected bool
	// Late is as in Decision.
	Late Late
	// Own is set if the person who is asked has just typed the line.
	Own bool
	// HookOf is the session, if a hook raised the request.
	HookOf session.ID
	// Routine has the roots that would be kept for a day at most.
	Routine []string

	// These go with states that show no tree.
	Denial     *Denial
	Rejection  *Rejection
	MaxEntries int64
	Err        error

	plan  *plan
	store store
	// lineText is given back to a request that was retired while the summary was made or read.
	lineText lineText
}

// Approvable reports whether the summary shows all that would be deleted.
func (s Summary) Approvable() bool { return s.State == StateValidated || s.State == StateNeedsPerson }

// Validate walks the roots of one of this session's requests and, unless that
// takes a person, arms one retry. dir is where to look for the request from. With no
// id it takes the session's latest.
func (g *Gate) Validate(ctx context.Context, id ID, dir string, progress func(entries int64)) Summary {
	if id == "" {
		id = g.latest(dir)
	}
	s, r := openRequest(id, dir)
	if r == nil {
		return s
	}
	if r.Session != g.Session {
		return Summary{State: StateForeign, ID: id}
	}
	if s.markIfOver(r) {
		return s
	}
	wasApproved := r.ByPerson
	approvedMeanwhile := false
	g.survey(ctx, &s, r, !wasApproved, progress)
	err := s.store.update(id, func(r *request) error {
		approvedMeanwhile = r.ByPerson && !wasApproved
		if approvedMeanwhile || s.markIfOver(r) || s.State == StateCancelled {
			return nil
		}
		s.applyTo(r)
		return s.store.save(r)
	})
	if err != nil {
		s.State = StateFilesystem
		s.Err = err
	} else if approvedMeanwhile {
		return g.Validate(ctx, id, dir, progress)
	}
	if s.State == StateValidated {
		g.log(journal.Validated, s.plan, "")
	}
	return s
}

// applyTo arms a request if the survey and the settings allow it, and else leaves it pending.
func (s *Summary) applyTo(r *request) {
	settings := s.plan.settings
	// A person's approval stands for as long as the files are the ones they saw.
	stands := r.armed() && r.ByPerson && slices.EqualFunc(r.Roots, reviewedRoots(s.Tree), ReviewedRoot.same)
	switch {
	case s.State != StateValidated:
	case stands:
		s.Expires = r.Expires
		r.Undo = s.NoUndo == nil
		return
	case s.Tree.Counts.Total-s.Tree.Generated > settings.MaxEntries:
		s.State = StateTooMany
	case settings.Approve == config.ApprovePerson:
		s.State = StateNeedsPerson
	}
	r.OverCap = s.State == StateTooMany
	if s.State == StateValidated {
		s.arm(r, false)
	} else {
		r.lineText = s.lineText
		r.makePending(settings, r.OverCap || s.State == StateNeedsPerson)
	}
}

// latest returns the request that this session has raised or raised again last, or "".
func (g *Gate) latest(dir string) (id ID) {
	var newest time.Time
	for _, place := range state.RequestDirs(dir) {
		for _, r := range store(place).all() {
			if r.Session == g.Session && r.Raised.After(newest) {
				id = r.ID
				newest = r.Raised
			}
		}
	}
	return id
}

// openRequest loads a request. If that fails, the request is nil and the summary says why.
func openRequest(id ID, dir string) (Summary, *request) {
	r, store, err := lookup(id, dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Summary{State: StateUnknown, ID: id}, nil
	case err != nil:
		return Summary{State: StateFilesystem, ID: id, Err: StoreError{err}}, nil
	}
	return Summary{ID: id, Command: string(r.Command), Dir: string(r.Dir), Midway: r.Midway, store: store, lineText: r.lineText}, r
}

// markIfOver gives the summary its state if the request is over.
func (s *Summary) markIfOver(r *request) bool {
	switch {
	case r.Status == statusSpent:
		s.State = StateConsumed
	case r.Status == statusRejected:
		s.State = StateRejected
		s.Rejection = &Rejection{string(r.Reason)}
	case r.expired() && s.plan == nil: // it may run out during a long walk
		s.State = StateExpired
	default:
		return false
	}
	return true
}

// survey finds the request's roots as they are now, and walks them.
func (g *Gate) survey(ctx context.Context, s *Summary, r *request, capped bool, progress func(int64)) {
	p := g.replan(r)
	s.plan = p
	s.Roots = p.Roots
	s.Missing = p.Missing
	s.Unmatched = p.Unmatched
	s.Reviewed = p.Reviewed
	s.Late = p.Late
	s.Keep = p.settings.Keep
	s.MaxEntries = p.settings.MaxEntries
	switch {
	case p.Fault != nil:
		s.State = StateFilesystem
		s.Err = p.Fault
	case p.Reason == ReasonProtected || p.Reason == ReasonRule:
		s.State = StateProtected
		s.Denial = p.Denial
	case p.Verdict == Deny:
		s.State = StateFilesystem
		s.Denial = p.Denial
	case len(p.roots)+len(p.Reviewed) == 0:
		s.State = StateNoTargets
	default:
		s.walk(ctx, capped, progress)
	}
}

// walk fills in what lies beneath the roots, and what would become of it.
func (s *Summary) walk(ctx context.Context, capped bool, progress func(int64)) {
	p := s.plan
	options := snapshot.WalkOptions{Sizes: true, List: true, ExemptGenerated: !p.settings.Strict, Progress: progress}
	if capped {
		options.MaxEntries = p.settings.MaxEntries
	}
	tree, err := snapshot.WalkAll(ctx, p.roots, options)
	if err == nil && len(p.roots) > 0 {
		s.Tree = tree
		s.Risk = snapshot.AskGit(ctx, tree)
		s.NoUndo = p.forecast(max(tree.Bytes, 1)) // 0 would say that there has been no review
		s.Routine = p.routineRoots(tree)
	}
	s.Err = err
	switch {
	case ctx.Err() != nil:
		s.State = StateCancelled
	case errors.Is(err, snapshot.ErrTooMany), errors.Is(err, snapshot.ErrWalkLimit):
		s.State = StateTooMany
	case err != nil:
		s.State = StateFilesystem
	default:
		s.State = StateValidated
	}
}

// replan judges a request's line again, against the files as they are now.
func (g *Gate) replan(r *request) *plan {
	p := g.newPlan(r.line())
	if len(r.Argv) > 0 {
		p.argv = text.Strings(r.Argv)
	}
	p.judge(mode{reviewUnforced: r.Recursive, final: r.Final})
	p.ID = r.ID
	return p
}

// arm records the summary as what the retry must find. The caller holds the lock.
func (s *Summary) arm(r *request, byPerson bool) {
	s.Expires = time.Now().Add(s.plan.settings.TTL)
	r.lineText = s.lineText
	r.Status = statusValidated
	r.Expires = s.Expires
	r.ByPerson = byPerson
	r.Targets = digest(s.Roots...)
	r.Roots = reviewedRoots(s.Tree)
	r.Undo = s.Undoable()
	s.store.saveListing(r.ID, s.Tree.Entries)
	for _, key := range r.similarKeys() {
		_ = s.store.index(key, r.ID) // it only serves to explain a near miss
	}
}

// Undoable reports whether the summary promises undo.
func (s Summary) Undoable() bool { return s.Approvable() && len(s.Roots) > 0 && s.NoUndo == nil }
