package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

var errPutBack = errors.New("an undo has moved it back to its place, from where you can copy it")

// Export puts copies of what a request's steps took into a folder, and replaces nothing.
// Paths that were named have their own names there, unless two have the same. Others keep their path
// from the project, or else from the folder that they share. In the outcome, From is the path that each had.
func (h *History) Export(request Request, to string, dryRun bool) (outcome Outcome, plan *Plan) {
	plan = &Plan{Request: request}
	var batches [][]Change
	batches, plan.Damage = h.readRequest(request)
	changes := exported(Net(batches, len(request.Paths) > 0), request)
	changes = append(changes, h.unchangedParts(changes)...)
	tops := fsx.Outermost(slices.Clone(request.Paths))
	named := pathSet(tops)
	if len(setOf(tops, filepath.Base)) < len(tops) {
		clear(named)
	}
	shared := sharedFolder(string(request.Records[0].Project), changes)
	// ours has the files and trees that have been copied. An older version of one takes its place.
	ours, told := fsx.PathSet{}, fsx.PathSet{}
	var folders []Action
	for _, c := range changes {
		top := shared
		if path, ok := named.Covering(c.Path); ok {
			top = fsx.Parent(path)
		}
		action := Action{Path: fsx.Rebase(c.Path, top, to), Want: c.Before, From: c.Path}
		if c.Missed != "" {
			plan.Missed = append(plan.Missed, Obstacle{c.Path, errors.New(c.Missed)})
			continue
		}
		if err := h.copyOut(action, ours.Covers(action.Path), dryRun); err != nil {
			if errors.Is(err, store.ErrLost) && h.IsUndone(c.Record) {
				err = errPutBack
			}
			outcome.Failed = append(outcome.Failed, Obstacle{action.Path, err})
			continue
		}
		if !told.Covers(action.Path) {
			told[action.Path] = true
			outcome.Done = append(outcome.Done, action)
		}
		if c.Before.IsFolder() {
			folders = append(folders, action)
		} else {
			ours[action.Path] = true
		}
	}
	for _, folder := range slices.Backward(folders) {
		if !dryRun && told.Covers(folder.Path) {
			_ = fsx.SetMetadata(fsx.Cwd, folder.Path, folder.Want.Stat()) // its files are there in any case
		}
	}
	return outcome, plan
}

// exported returns the changes that took something, in the order of taking them back. A folder that
// has gone is wanted whole, with what was moved out of it.
func exported(rounds []Round, request Request) (changes []Change) {
	gone := fsx.PathSet{}
	for _, round := range rounds {
		moves := round.Moves()
		replaced := replacedGitFolders(round)
		for i, c := range round {
			_, isMove := moves[i]
			folder, _, inGit := gitFolderOf(c.Path)
			isAskedFor := request.Git || len(request.Paths) > 0
			isBookkeeping := inGit && !replaced[folder] && !isAskedFor
			wasOnlyMoved := isMove && (!c.After.Exists() || !c.Before.IsKept())
			tookContent := c.Before.Exists() && verbOf(c.Change) != ModeSet
			if tookContent && (!wasOnlyMoved || gone.Covers(c.Path)) && !isBookkeeping {
				changes = append(changes, c)
				gone[c.Path] = c.Before.Mode.IsDir()
			}
		}
	}
	return changes
}

// unchangedParts returns what else it takes to open the databases among some changes, as it was before them.
func (h *History) unchangedParts(changes []Change) (parts []Change) {
	oldest := map[string]*store.Record{}
	for _, c := range changes {
		if !strings.HasSuffix(c.Path, sharedSuffix) { // which a query changes too
			oldest[databaseOf(c.Path)] = c.Record
		}
	}
	isChanged := setOf(changes, func(c Change) string { return c.Path })
	for _, path := range slices.Sorted(slices.Values(partsOf(databasesIn(h.Store, changes)))) {
		record := oldest[databaseOf(path)]
		if record == nil || isChanged[path] || strings.HasSuffix(path, sharedSuffix) {
			continue
		}
		t := timeline{store: h.Store, folder: fsx.Parent(path), oldest: record}
		v, isSure := t.version(span{record: record}, atStart, path)
		if e, err := fsx.EntryAt(path); err == nil && !v.IsKept() && v.IsUntouched(store.VersionOf(e)) {
			v = store.Hashed(e)
			v.Packed = true // as a rule, by the checkpoint
		}
		c := Change{Change: store.Change{Path: path, Before: v}, Record: record}
		if !isSure {
			c.Missed = errDatabaseUnknown.Error()
		}
		if isMain := path == databaseOf(path); v.Exists() && (isMain || v.Born < record.Began.UnixNano()) {
			parts = append(parts, c)
		}
	}
	return parts
}

func sharedFolder(project string, changes []Change) string {
	if !slices.ContainsFunc(changes, func(c Change) bool { return !fsx.Within(fsx.Parent(c.Path), project) }) {
		return project
	}
	shared := fsx.Parent(changes[0].Path)
	for _, c := range changes {
		shared = fsx.Common(shared, fsx.Parent(c.Path))
	}
	return shared
}

func (h *History) copyOut(a Action, replace, dryRun bool) error {
	stat, err := fsx.Lstat(a.Path)
	switch {
	case err == nil && a.Want.IsFolder() && stat.Mode.IsDir():
		return nil
	case err == nil && !replace:
		return fs.ErrExist
	case dryRun:
		return nil
	case a.Want.IsFolder():
		return os.MkdirAll(a.Path, ownersRights)
	}
	_, err = h.Store.IntactItem(a.Want)
	hasItem := err == nil || errors.Is(err, store.ErrAltered)
	if !hasItem && a.Want.Mode.IsFile() && !h.Store.HasContent(a.Want) {
		return err
	}
	if err := os.MkdirAll(fsx.Parent(a.Path), 0o777); err != nil {
		return err
	}
	dir, err := fsx.OpenPhysical(fsx.Parent(a.Path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	name := filepath.Base(a.Path)
	if replace {
		_ = fsx.EraseAt(dir, name, a.Path)
	}
	err = h.Store.Create(dir, name, a.Want)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		_ = fsx.EraseAt(dir, name, a.Path)
	}
	return err
}
