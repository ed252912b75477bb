package guard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"safesh/approval"
	"safesh/internal/fsx"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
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

// Redeem removes the roots of a grant. If undo was promised it keeps them all
// or none. If not, it checks them against the review first. The error is a *Stop
// if the call was not carried out.
func (g Guard) Redeem(grant approval.Grant) (Outcome, error) {
	g.Line.Settings.Keep, g.Line.Settings.KeepMax = grant.Keep, grant.KeepMax
	if grant.Terms.Written {
		return g.redeemWritten(grant)
	}
	g.Call.Operands = pathsOf(grant.Roots)
	var outcome Outcome
	present, missing, err := g.checkRoots(grant)
	switch {
	case err != nil:
		err = &Stop{Cause: err}
	case grant.Undo && g.leftToWatch:
		outcome.Status, err = runRm(g.Name, g.Call.Flags, pathsOf(present), os.Environ())
	case grant.Undo:
		if g.Call.Interactive {
			present = slices.DeleteFunc(present, func(root approval.GrantedRoot) bool { return !g.Confirm(string(root.Path)) })
		}
		outcome, err = g.keepAll(present, string(grant.Request), weightsOf(grant))
	default:
		outcome.Status, err = g.removeAll(present, string(grant.Request))
	}
	if err != nil {
		g.log(journal.Entry{Event: journal.Aborted, Request: string(grant.Request), Reason: err.Error()}, g.Call.Operands)
		return outcome, err
	}
	if !g.Call.Force && len(missing) > 0 {
		status, err := g.runRm(missing) // for its complaint
		outcome.Status = max(outcome.Status, status)
		return outcome, err
	}
	return outcome, nil
}

func pathsOf(roots []approval.GrantedRoot) (paths []string) {
	for _, root := range roots {
		paths = append(paths, string(root.Path))
	}
	return paths
}

// checkRoots catches what the earlier part of the line has done to the roots.
func (g Guard) checkRoots(grant approval.Grant) (present []approval.GrantedRoot, missing []string, err error) {
	var resolver snapshot.Resolver
	doomed := fsx.PathSet{}
	for _, granted := range grant.Roots {
		path := string(granted.Path)
		root, err := resolver.Resolve("/", path)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, path)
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
			return nil, nil, &fs.PathError{Op: "check", Path: path, Err: err}
		}
		present = append(present, granted)
		doomed[path] = true
	}
	mounts, _ := snapshot.MountPoints()
	for _, place := range append(mounts, areasOf(store.Open(g.Line))...) {
		if root, found := doomed.Covering(place); found {
			return nil, nil, &fs.PathError{Op: "check", Path: root, Err: errHolds}
		}
	}
	return present, missing, nil
}

// weightsOf returns the roots that need no second walk.
func weightsOf(grant approval.Grant) map[text.Raw]store.Weight {
	weights := map[text.Raw]store.Weight{}
	for i, root := range grant.Roots {
		if weight, ok := grant.Terms.Weights[i]; ok {
			weights[root.Path] = store.Weight{Files: weight.Files, Size: root.Bytes, Disk: weight.Disk, Routine: weight.Routine}
		}
	}
	return weights
}

func (g Guard) keepAll(roots []approval.GrantedRoot, request string, weights map[text.Raw]store.Weight) (Outcome, error) {
	k := g.startDeletion()
	k.recorder.Promised = true
	k.recorder.Doomed = fsx.PathSet{}
	for _, root := range roots {
		k.recorder.Doomed[string(root.Path)] = true
		if root.Entries > 0 {
			k.flags |= store.Announced
		}
	}
	k.alias(request)
	var taken []store.Taken
	var immovable []fsx.Entry
	listings := make([][]entry, len(roots))
	fail := func(err error) (Outcome, error) {
		stop := &Stop{Cause: err, Keeping: true}
		for _, op := range slices.Backward(taken) {
			if k.recorder.PutBack(op) != nil {
				stop.Stranded = g.Line.ID
			}
		}
		k.endStep()
		return Outcome{}, stop
	}
	for i, root := range roots {
		top, err := fsx.EntryAt(string(root.Path))
		if err != nil {
			continue // another process was quicker
		}
		s := survey{listing: g.Call.Verbose}
		if weight, known := weights[root.Path]; known && !s.listing {
			s.weight = weight
			s.weight.Routine = weight.Routine || k.store.HoldsNoWork(top)
		} else {
			s.walk(top, k.store.NewScale(top.Path))
		}
		switch op, err := k.recorder.Take(top, s.weight, k.flags); {
		case err == nil:
			taken = append(taken, op)
		case errors.Is(err, store.ErrImmovable):
			immovable = append(immovable, top)
		case fsx.Exists(top.Path):
			return fail(err)
		default:
			continue
		}
		listings[i] = s.entries
		k.count(top.Path, s.weight)
	}
	// These come last, because they cannot be put back in one step.
	for i, top := range immovable {
		if err := k.recorder.TakeOneByOne(top, k.flags); err != nil {
			outcome, failure := fail(err)
			if stop, ok := errors.AsType[*Stop](failure); ok && (i > 0 || !errors.Is(err, store.ErrNotAll)) {
				stop.Stranded = g.Line.ID
			}
			return outcome, failure
		}
	}
	outcome := g.finish(k, request)
	for i, root := range roots {
		printRemoved(string(root.Path), listings[i])
	}
	return outcome, nil
}

func (g Guard) removeAll(roots []approval.GrantedRoot, request string) (status int, err error) {
	if len(roots) == 0 {
		return 0, nil
	}
	k := g.startDeletion()
	paths := make([]string, len(roots))
	var bytes int64
	for i, root := range roots {
		paths[i] = string(root.Path)
		bytes = bytes + root.Bytes
		k.recorder.MakeWay(paths[i])
		if top, err := fsx.EntryAt(paths[i]); err == nil && g.Line.Settings.Keep > 0 {
			k.recorder.Miss(top, store.Weight{Files: root.Entries, Size: root.Bytes}, k.flags|store.Announced, errWaived)
		}
	}
	g.warnUnkept(nil)
	g.log(journal.Entry{Event: journal.Removed, Request: request, Reason: errWaived.Error(), Bytes: bytes}, paths)
	defer k.endStep()
	return g.runRm(paths)
}
