package undo

import (
	"cmp"
	"errors"
	"time"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/guard"
	"safesh/internal/keep"
	"safesh/internal/state"
)

// ErrTurnedOff is why nothing is kept with keep = "0s".
var ErrTurnedOff = keep.ErrTurnedOff

// A Guard carries out one rm call that the gate has let through.
type Guard struct {
	Store    Store
	Settings config.Settings
	Origin   state.Origin
	// Name is what the real rm calls itself in its messages.
	Name string
	Call intercept.Rm
	// Unkept is called before something that is not the line's own is deleted
	// for good, with the cause. The cause is nil if the review has given it.
	Unkept func(cause error)
	// Confirm stands in for the questions of rm -i, for a root that was promised
	// undo and so goes whole or not at all.
	Confirm func(root string) bool
}

// An Outcome is what a call did.
type Outcome struct {
	// Status is rm's exit status.
	Status int
	// Kept has no roots if nothing was kept.
	Kept Deletion
}

// A Stop is an approved call that was not carried out.
type Stop struct {
	Cause error
	// Keeping is set if the cause is a failure to keep a root.
	Keeping bool
	// Stranded is the ID under which roots are kept that had been moved
	// already and could not be moved back. Without it nothing was deleted.
	Stranded string
}

func (s *Stop) Error() string { return s.Cause.Error() }
func (s *Stop) Unwrap() error { return s.Cause }

func (g Guard) inner() guard.Guard {
	line := g.Store.line(g.Origin, g.Settings)
	return guard.Guard{Line: line, Name: g.Name, Call: g.Call, Unkept: g.Unkept, Confirm: g.Confirm}
}

// Remove deletes as rm would, with rm's output and status, and keeps what goes.
func (g Guard) Remove() (Outcome, error) { return released(g.inner().Remove()) }

// Redeem removes the roots of a grant. If undo was promised it keeps them all
// or none. The error is a *Stop if the call was not carried out.
func (g Guard) Redeem(grant approval.Grant) (Outcome, error) {
	g.Origin.ID = cmp.Or(string(grant.Request), g.Origin.ID)
	return released(g.inner().Redeem(grant))
}

func released(o guard.Outcome, err error) (Outcome, error) {
	if stop, ok := errors.AsType[*guard.Stop](err); ok {
		err = (*Stop)(stop)
	}
	return Outcome{o.Status, Deletion{ID: o.ID, Time: time.Now(), Roots: o.Roots, Bytes: o.Size}}, err
}

// BecomeRm replaces this process with the real rm. It returns only on failure.
func BecomeRm(argv []string) error { return guard.BecomeRm(argv) }

// Keeper tells the gate what can be undone. The zero value is ready to use.
type Keeper struct{}

// Areas implements approval.Keeper.
func (Keeper) Areas() []string { return guard.Keeper{}.Areas() }

// Forecast implements approval.Keeper.
func (Keeper) Forecast(settings config.Settings, roots []string, bytes int64) error {
	return guard.Keeper{}.Forecast(settings, roots, bytes)
}

// MadeSince implements approval.Keeper.
func (Keeper) MadeSince(began time.Time, root string) bool {
	return guard.Keeper{}.MadeSince(began, root)
}
