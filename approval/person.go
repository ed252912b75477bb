package approval

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/presence"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/journal"
	"safesh/internal/text"
)

// personWait is the least time for which a request waits for a person.
const personWait = time.Hour

// A Waiting request is one that a person may approve or reject.
type Waiting struct {
	ID           ID
	Session      session.ID
	Command, Dir string
	Created      time.Time
	// Validated is set if its retry is armed already; OverCap if it is too large for that.
	Validated, OverCap bool
}

// Pending lists the requests of all sessions that are still open, oldest first. Of
// other sessions' it leaves out those that no answer could help.
func (g *Gate) Pending() (list []Waiting) {
	for _, dir := range state.RequestDirs(state.WorkDir()) {
		for _, r := range store(dir).all() {
			unanswered := r.Status == statusPending || (r.Status == statusValidated && !r.ByPerson)
			if !unanswered || r.expired() {
				continue
			}
			if r.Session == g.Session || !g.isObsolete(r, dir) {
				list = append(list, Waiting{r.ID, r.Session, string(r.Command), string(r.Dir), r.Created, r.armed(), r.OverCap})
			}
		}
	}
	slices.SortFunc(list, func(a, b Waiting) int { return a.Created.Compare(b.Created) })
	return list
}

// isObsolete reports whether a request's prompt has closed, or what it names is gone.
func (g *Gate) isObsolete(r *request, store string) bool {
	if _, err := os.Stat(string(r.Dir)); errors.Is(err, fs.ErrNotExist) || presence.Ended(store, string(r.Session)) {
		return true
	}
	p := g.replan(r)
	return p.Fault == nil && p.Verdict != Deny && len(p.roots)+len(p.Reviewed) == 0
}

// Inspect shows a request to a person: it walks past max_entries, takes any
// session's request, and arms nothing.
func (g *Gate) Inspect(ctx context.Context, id ID, progress func(entries int64)) Summary {
	s, r := openRequest(id, state.WorkDir())
	if r == nil || s.markIfOver(r) {
		return s
	}
	s.Own = g.Shell && r.Session == g.Session
	if r.Hook {
		s.HookOf = r.Session
	}
	g.survey(ctx, &s, r, false, progress)
	if s.State == StateValidated {
		s.State = StateNeedsPerson
		s.Inspected = true
	}
	if s.Denial != nil {
		s.Denial.ForPerson = true
	}
	return s
}

// errSettled is returned for an answer to a request that no longer waits for one.
var errSettled = errors.New("the request has expired, or has been answered or used meanwhile")

// Approve arms one retry for exactly what a person was shown.
func (g *Gate) Approve(s Summary) error {
	if !s.Approvable() {
		return errSettled
	}
	return answer(s.store, s.ID, journal.Approved, "", func(r *request) { s.arm(r, true) })
}

// Reject refuses a request. Its line is denied, with the reason, until it expires.
func (g *Gate) Reject(id ID, reason string) error {
	_, store, err := lookup(id, state.WorkDir())
	if err != nil {
		return errors.Join(errSettled, err)
	}
	return answer(store, id, journal.Rejected, reason, func(r *request) {
		r.Status = statusRejected
		r.Roots = nil
		r.Reason = text.Raw(reason)
		r.Expires = time.Now().Add(config.Load(string(r.Dir)).TTL)
		if reason != "" || r.OverCap {
			r.Expires = r.Expires.Add(personWait)
		}
	})
}

// answer applies a person's answer to a request, and logs it.
func answer(store store, id ID, event journal.Event, reason string, change func(*request)) error {
	entry := journal.Entry{Event: event, Request: string(id), Reason: reason}
	err := store.update(id, func(r *request) error {
		// A person who takes their time over the summary is not too late.
		if r.Status == statusSpent || r.Status == statusRejected {
			return errSettled
		}
		change(r)
		entry.Session = string(r.Session)
		entry.Dir = r.Dir
		entry.Command = r.Command
		return store.save(r)
	})
	if err == nil {
		_ = journal.Append(entry)
	}
	return err
}
