package guard

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"safesh/approval"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/snapshot"
)

// Why an approved call is stopped, besides a failure to keep.
var (
	errChanged   = errors.New("it has changed since the review, and could not be put back")
	errElsewhere = errors.New("a link above it now leads somewhere else")
	errUnseen    = errors.New("no review has shown it")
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

// runApproved removes the roots of a grant, or what the call's own operands name by now. If undo was
// promised it keeps them all or none. If not, it checks them against the review first. The error
// is a *Stop if the call was not carried out.
func (g guard) runApproved(origin state.Origin, grant approval.Grant) (outcome Outcome, err error) {
	g.Line = g.lineFor(origin, grant)
	g.leftToWatch = g.Watch != nil && !store.Open(g.Line).Writable()
	g.quiet = grant.Keep <= 0
	g.terms = termsOf(grant, g.Call.Operands[:min(grant.Terms.Scratch, len(g.Call.Operands))])
	var unseen error
	if grant.Terms.Written {
		// The earlier part of the line may have made more for them to name than the roots.
		g.Call.Operands, _ = withoutStore(g.joinStep().Recorder().Store(), withoutOwnTemp(g.Call.Operands))
		g.Line.Review = false // it has had its review
		if decision := g.screen(false); decision.Verdict != approval.Allow {
			return Outcome{}, &Stop{Cause: Refusal{decision}}
		}
		g.Call.Operands, unseen = g.terms.asReviewed(g.Call.Operands, grant.Terms.Late)
	} else {
		g.Call.Operands = nil
		for _, root := range grant.Roots {
			g.Call.Operands = append(g.Call.Operands, string(root.Path))
		}
	}
	if err = cmp.Or(g.checkRoots(grant), unseen); err != nil {
		err = &Stop{Cause: err}
	} else {
		outcome, err = g.run()
	}
	if stop, ok := errors.AsType[*Stop](err); ok {
		g.log(journal.Entry{Event: journal.Aborted, Request: g.terms.request, Reason: stop.Error()}, g.Call.Operands)
	}
	shown := slices.ContainsFunc(grant.Roots, func(root approval.ReviewedRoot) bool { return root.Entries > 0 })
	outcome.Reviewed = shown && grant.Undo && len(outcome.Roots) > 0
	outcome.ForAgent = grant.Session.Agent() != nil
	return outcome, err
}

// asReviewed returns the operands with each root of the review under the name that it had
// there. The error is for the first that names something else which may not go.
func (t terms) asReviewed(operands []string, late approval.Late) (named []string, unseen error) {
	var resolver snapshot.Resolver
	dir := workDir()
	for _, operand := range operands {
		root, err := resolver.Resolve(dir, operand)
		path := root.Path
		if gone := filepath.Join(dir, operand); errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(operand) && !fsx.Exists(gone) {
			path = gone
			err = nil
		}
		isRefused := late != approval.LateKept && t.isUnseen(root.Path)
		switch {
		case err == nil && (t.promised[path] || t.waived[path]):
			operand = path
		case isRefused && fsx.Exists(operand) && !errors.Is(err, snapshot.ErrDotName):
			unseen = cmp.Or(unseen, fsx.PathError("check", operand, errUnseen))
		}
		named = append(named, operand)
	}
	return named, unseen
}

// checkRoots catches what the earlier part of the line has done to the roots.
func (g guard) checkRoots(grant approval.Grant) error {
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
		if err == nil && !grant.Undo && hasChanged(root, granted) {
			err = errChanged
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

// hasChanged reports whether a root is no longer what was reviewed, or cannot be compared.
func hasChanged(root snapshot.Root, was approval.ReviewedRoot) bool {
	if root.Identity != was.Identity {
		return true
	}
	if was.Entries == 0 { // it needed no review
		return false
	}
	tree, err := snapshot.Walk(context.Background(), root, snapshot.WalkOptions{})
	return err != nil || tree.Parts[0].Fingerprint != was.Fingerprint || tree.Parts[0].Entries != was.Entries
}
