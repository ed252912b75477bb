package undo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"safesh/approval"
	"safesh/internal/journal"
	"safesh/snapshot"
)

// Why an approved call is stopped, besides a failure to keep.
var (
	errChanged   = errors.New("it has changed since the review, and could not be put back")
	errElsewhere = errors.New("a link above it now leads somewhere else")
	errHolds     = errors.New("it now holds a mount point or kept files")
)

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

// Redeem removes the roots of a grant. If undo was promised it keeps them all
// or none, and does not look inside them. If not, it checks them against the
// review first. The error is a *Stop if the call was not carried out.
func (g Guard) Redeem(grant approval.Grant) (Outcome, error) {
	g.Settings.Keep, g.Settings.KeepMax = grant.Keep, grant.KeepMax
	g.Call.Operands = nil
	for _, root := range grant.Roots {
		g.Call.Operands = append(g.Call.Operands, string(root.Path))
	}
	var outcome Outcome
	present, missing, err := g.recheck(grant)
	switch {
	case err != nil:
		err = &Stop{Cause: err}
	case grant.Undo:
		if g.Call.Interactive {
			present = slices.DeleteFunc(present, func(root approval.GrantedRoot) bool { return !g.Confirm(string(root.Path)) })
		}
		outcome.Kept, err = g.keepAll(present, string(grant.Request))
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

// recheck catches what the earlier part of the line has done to the roots.
func (g Guard) recheck(grant approval.Grant) (present []approval.GrantedRoot, missing []string, err error) {
	var resolver snapshot.Resolver
	doomed := pathSet{}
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
			if changed, err = granted.Changed(context.Background()); changed {
				err = errChanged
			}
		}
		if err != nil {
			return nil, nil, &fs.PathError{Op: "check", Path: path, Err: err}
		}
		present, doomed[path] = append(present, granted), true
	}
	mounts, _ := snapshot.MountPoints()
	for _, place := range append(mounts, g.Store.areas()...) {
		if root, found := doomed.covering(place); found {
			return nil, nil, &fs.PathError{Op: "check", Path: root, Err: errHolds}
		}
	}
	return present, missing, nil
}

func (g Guard) keepAll(roots []approval.GrantedRoot, request string) (Deletion, error) {
	doomed, roomy := pathSet{}, pathSet{}
	for _, root := range roots {
		doomed[string(root.Path)] = true
	}
	k := g.Store.newKeeping(cmp.Or(request, g.lineID()), g.Settings.Keep, doomed)
	listings := make([][]entry, len(roots))
	for i, root := range roots {
		path, s := string(root.Path), survey{listing: g.Call.Verbose}
		if root.Entries == 0 || g.Call.Verbose {
			s.walk(path, false)
			root.Bytes = s.bytes
		}
		if dir := filepath.Dir(path); !roomy[dir] {
			roomy[dir] = true
			g.Store.makeRoom(dir, k.id) // the promise holds even if this is not enough
		}
		err := k.keep(path, root.Bytes)
		if err == nil {
			listings[i] = s.entries
		} else if _, statErr := lstat(path); !isMissing(statErr) {
			stop := &Stop{Cause: err, Keeping: true}
			if k.putBack() != nil {
				stop.Stranded = k.id
			}
			k.end()
			return Deletion{}, stop
		}
	}
	kept := g.conclude(k, request)
	for i, root := range roots {
		printRemoved(string(root.Path), listings[i])
	}
	return kept, nil
}

func (g Guard) removeAll(roots []approval.GrantedRoot, request string) (status int, err error) {
	if len(roots) == 0 {
		return 0, nil
	}
	paths := make([]string, len(roots))
	var bytes int64
	for i, root := range roots {
		paths[i], bytes = string(root.Path), bytes+root.Bytes
	}
	g.Unkept(nil)
	g.log(journal.Entry{Event: journal.Removed, Request: request, Reason: "it was approved without undo", Bytes: bytes}, paths)
	g.Store.expire(g.Settings, "")
	return g.runRm(paths)
}
