// Package approval is the one gate that every front end asks about a line.
//
// A line that would delete recursively is stopped and becomes a request.
// Validation walks its roots and arms one retry, bound to the line's bytes, its
// directory, its session, the snapshot and a time. The retry checks all of that
// again and spends the approval, atomically across processes, before bash sees
// the line. Whatever goes wrong, the gate approves nothing; a harmless line
// needs none of its files.
package approval

import (
	"os"
	"slices"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/journal"
	"safesh/internal/text"
	"safesh/internal/tty"
)

// ConfineVar names a folder outside which every rm is denied.
const ConfineVar = "SAFESH_CONFINE"

// A Gate decides for one session.
type Gate struct {
	Session session.ID
	Keeper  Keeper
	// Ask and Recursive tighten the settings to approve = "ask" and
	// guard = "recursive".
	Ask, Recursive bool
	// Shell is set if safesh itself runs the lines, with the rm guard on PATH.
	// Under a hook it does not.
	Shell bool
	// Watched reports whether the watch will see all that a line does. nil means no.
	Watched func(line *intercept.Trace) bool
	// WatchesTool reports whether a file tool, where the line itself names it as a
	// command, will run under a watch of its own. nil means no.
	WatchesTool func(line *intercept.Trace, tool string) bool

	// user is set in the rm guard, whose environment a script may have changed.
	user *places.User
}

// Check returns the verdict on a line. It stores nothing and runs nothing of the line.
func (g *Gate) Check(line Input) Decision {
	return g.decision(g.plan(line))
}

// decision returns the decision of a plan, marked for whoever will read it.
func (g *Gate) decision(p *plan) Decision {
	if p.Denial != nil {
		p.Denial.ForPerson = g.talksToPerson()
	}
	return p.Decision
}

// talksToPerson reports whether the gate's messages go to a person.
func (g *Gate) talksToPerson() bool {
	return g.Ask || (g.Shell && tty.Is(os.Stderr) && !insideAgent())
}

func insideAgent() bool {
	_, inside := session.InsideAgent()
	return inside
}

// Admit decides whether a line runs now. It raises a request for a line that
// needs review, and spends the approval of one that has had it.
func (g *Gate) Admit(line Input) Decision {
	return g.carryOut(g.plan(line))
}

// carryOut does what a plan calls for: a request, a spent approval or grants, and the log.
func (g *Gate) carryOut(p *plan) Decision {
	var err error
	switch {
	case p.Verdict == Review:
		err = g.review(p)
	case p.Verdict == Allow && len(p.deletions) > 0:
		err = g.skipReview(p)
	case p.Verdict == Allow && len(p.rerouted) > 0:
		err = g.grant(p, "", approved{})
	}
	if err == nil && p.Verdict == Allow && p.Runtime {
		// Such a call has no other check than the guard's.
		if _, failure := state.GuardDir(); failure != nil {
			err = StoreError{failure}
		}
	}
	if err != nil {
		p.deny(Denial{Err: err})
	}
	if p.Verdict != Allow {
		p.Run = ""
		p.Grants = nil
		p.Runtime = false
	}
	switch {
	case p.Verdict == Deny:
		g.log(journal.Denied, p, string(p.Reason))
	case p.Verdict == Review:
		g.log(journal.Stopped, p, "")
	case p.ID != "":
		g.log(journal.Spent, p, "")
	}
	return g.decision(p)
}

// log is best effort: a log that cannot be written changes no verdict.
func (g *Gate) log(event journal.Event, p *plan, reason string) {
	_ = journal.AppendIn(p.user.StateDir, journal.Entry{
		Event: event, Session: string(g.Session), Request: string(p.ID), Dir: text.Raw(p.line.Dir),
		Command: text.Raw(p.line.Text), Reason: reason, Roots: text.Raws(p.Roots),
	})
}

// skipReview lets through a line that needs no review. Its roots are to be kept
// all the same, so if that cannot be promised they are reviewed after all.
func (g *Gate) skipReview(p *plan) error {
	undo := len(p.roots) > 0 && p.forecast(0) == nil
	if len(p.roots) > 0 && !undo && p.settings.Keep > 0 {
		p.Verdict = Review
		return g.review(p)
	}
	if len(p.roots) == 0 && !slices.ContainsFunc(p.deletions, deletion.needsGuard) {
		return g.grant(p, "", approved{})
	}
	store, err := openStore(p.line.Dir)
	if err == nil {
		err = store.locked(func() error { store.sweep(); return nil })
	}
	if err != nil && len(p.roots) > 0 {
		return err
	}
	return g.grant(p, store, approved{id: newID(), undo: undo})
}

// review spends the line's approval if it has one that fits, and otherwise
// leaves a request for it.
func (g *Gate) review(p *plan) error {
	store, err := openStore(p.line.Dir)
	if err != nil {
		return err
	}
	fresh := g.newRequest(p)
	if armed, ok := store.find(fresh.key()); ok && armed.armed() && p.Fault == nil {
		// The walk is slow, so it is done before the lock is taken.
		if p.Differs = armed.differences(p, store); p.Differs == nil {
			if spent, err := g.spend(p, store, armed); spent || err != nil {
				return err
			}
		}
	}
	switch {
	case p.Fault != nil, p.settings.Approve == config.ApprovePerson: // a y at the terminal would not be enough
	case p.Midway:
		p.Ask = g.Ask
	default:
		p.Ask = g.asksAtTerminal(p.settings)
	}
	return store.locked(func() error { return p.leaveRequest(store, fresh) })
}

// leaveRequest stores the request of a stopped line, in place of any that the line has
// had before. The caller holds the lock.
func (p *plan) leaveRequest(store store, fresh *request) error {
	old, ok := store.find(fresh.key())
	live := ok && old.live()
	couldSpend := p.Differs == nil && p.Fault == nil
	switch {
	case live && old.Status == statusRejected && !p.Ask:
		p.ID = old.ID
		p.deny(Denial{Rejection: &Rejection{string(old.Reason)}})
		return nil
	case live && old.Status == statusValidated && couldSpend:
		p.ID = old.ID // validated a moment ago, by another process
		return nil
	case live && old.Status != statusRejected:
		fresh.ID = old.ID
		fresh.Created = old.Created
		fresh.OverCap = old.OverCap
	case ok && old.Status == statusValidated:
		p.Differs = &Difference{Binding: BindingTime}
	case !ok || old.Status == statusSpent:
		p.Differs = store.nearMiss(fresh)
	}
	p.ID = fresh.ID
	p.NeedsPerson = fresh.OverCap || p.settings.Approve == config.ApprovePerson
	fresh.makePending(p.settings, p.NeedsPerson)
	store.sweep()
	if err := store.save(fresh); err != nil {
		return err
	}
	return store.index(fresh.key(), fresh.ID)
}

// asksAtTerminal reports whether the question goes to the terminal. The setting is for
// people: an agent that shares their settings is not left waiting on it.
func (g *Gate) asksAtTerminal(settings config.Settings) bool {
	return g.Ask || (settings.Approve == config.ApproveAsk && !insideAgent())
}

// spend uses up an approval, unless another process got there first.
func (g *Gate) spend(p *plan, store store, armed *request) (spent bool, err error) {
	err = store.locked(func() error {
		current, err := store.load(armed.ID)
		if err != nil || !current.armed() || !current.Expires.Equal(armed.Expires) {
			return nil
		}
		if err := g.grant(p, store, current.approved()); err != nil {
			return err
		}
		current.Status = statusSpent
		if err := store.retire(current); err != nil {
			return err
		}
		p.Verdict = Allow
		p.ID = current.ID
		spent = true
		return nil
	})
	return spent, err
}
