package guard

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/snapshot"
)

// Why an approved call is stopped, besides a failure to keep.
var (
	errChanged   = errors.New("it has changed since the review, and could not be put back")
	errElsewhere = errors.New("a link above it now leads somewhere else")
	errHolds     = errors.New("it now holds a mount point or kept files")
)

// A Stop is a call that was not carried out.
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

// Redeem removes the roots of a grant, or what the call's own operands name by now. If undo was
// promised it keeps them all or none. If not, it checks them against the review first. The error
// is a *Stop if the call was not carried out.
func (g Guard) Redeem(grant approval.Grant) (outcome Outcome, err error) {
	g.Line.Settings.Keep = grant.Keep
	g.Line.Settings.KeepMax = grant.KeepMax
	g.terms = termsOf(grant, g.Call.Operands[:min(grant.Terms.Scratch, len(g.Call.Operands))])
	if grant.Terms.Written {
		g.Call.Operands, err = g.screenWritten()
		if err != nil {
			return Outcome{}, &Stop{Cause: err}
		}
	} else {
		g.Call.Operands = nil
		for _, root := range grant.Roots {
			g.Call.Operands = append(g.Call.Operands, string(root.Path))
		}
	}
	if err = cmp.Or(g.checkRoots(grant), g.checkOperands(grant)); err != nil {
		err = &Stop{Cause: err}
	} else {
		outcome, err = g.Remove()
	}
	if stop, ok := errors.AsType[*Stop](err); ok {
		g.log(journal.Entry{Event: journal.Aborted, Request: g.terms.request, Reason: stop.Error()}, g.Call.Operands)
	}
	return outcome, err
}

// checkRoots catches what the earlier part of the line has done to the roots.
func (g Guard) checkRoots(grant approval.Grant) error {
	var resolver snapshot.Resolver
	doomed := fsx.PathSet{}
	for _, granted := range grant.Roots {
		path := string(granted.Path)
		root, err := resolver.Resolve("/", path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && root.Path != path {
			err = errElsewhere
		}
		if err == nil && !grant.Undo {
			var changed bool
			changed, err = granted.Changed(context.Background())
			if changed {
				err = errChanged
			}
		}
		if err != nil {
			return &fs.PathError{Op: "check", Path: path, Err: err}
		}
		doomed[path] = true
	}
	staying := areasOf(store.Open(g.Line))
	mounts, _ := fsx.Mounts()
	for _, mount := range mounts {
		staying = append(staying, mount.Point)
	}
	for _, place := range staying {
		if root, found := doomed.Covering(place); found {
			return &fs.PathError{Op: "check", Path: root, Err: errHolds}
		}
	}
	return nil
}
