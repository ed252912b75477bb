package history

import (
	"errors"
	"io/fs"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// largestMade is the size above which what a step made stays, unless it is named.
const largestMade = 100 << 20

// madeToStay returns the files and trees of a round that were made and are not to go: one
// that is large, or that someone has worked in since.
func (p *planner) madeToStay(round Round, leaving map[int]bool) fsx.PathSet {
	stays := fsx.PathSet{}
	p.planned = setOf(round, func(c Change) string { return c.Path })
	for i := 0; i < len(round); {
		top, end := round[i], i
		if top.Missed != "" || top.Before.Exists() || leaving[i] {
			i++
			continue
		}
		var size int64
		var cause error
		for ; end < len(round) && fsx.Within(round[end].Path, top.Path); end++ {
			if c := round[end]; !leaving[end] && cause == nil {
				bytes, err := p.checkMade(c)
				size += bytes
				if !c.Flags.Has(store.Routine) || end == i {
					cause = err
				}
			}
		}
		if cause == nil && size > largestMade && !top.Record.IsUndo() {
			cause = ErrLarge
		}
		isForced := p.Force || p.named[top.Path]
		if errors.Is(cause, fs.ErrPermission) || (cause != nil && !isForced) {
			stays[top.Path] = true
			p.leave(top, cause)
		}
		i = end
	}
	return stays
}

// checkMade returns the size of something that was made, and whether it has changed since.
func (p *planner) checkMade(c Change) (size int64, changed error) {
	now := p.current(c)
	switch {
	case !now.Exists():
		return 0, nil
	case p.mayWrite(Action{Path: c.Path, Now: now}) != nil:
		return 0, fs.ErrPermission
	case c.After.Whole && now.Mode.IsDir():
		if e, found := p.view.real(c.Path); found {
			fsx.Walk(e, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
				size += min(e.Stat.Size, e.Stat.Disk)
				return size <= largestMade
			}})
		}
		return size, p.changedInside(c)
	case c.After.IsFolder() && now.Mode.IsDir():
		return 0, p.holdsMore(c)
	case !now.Same(c.After) && !p.isJobsOutput(c, now):
		return 0, ErrChanged
	}
	return min(now.Size, now.Disk), nil
}

// isNewer reports whether a file was written to after a change's step. A date alone may be
// in the future, and undo renews the ctime of what it brings back.
func isNewer(stat fsx.Stat, c Change) bool {
	ended := c.ended().UnixNano()
	return stat.Modified > ended && stat.Changed > ended
}

// changedInside looks for work that has been done since in what a step left whole.
func (p *planner) changedInside(c Change) error {
	top, found := p.view.real(c.Path)
	if !found {
		return nil
	}
	for below, e := range walk(top) {
		if e.Stat.Mode.IsDir() || !isNewer(e.Stat, c) || p.view.isSet(c.Path+below) {
			continue
		}
		if p.isFinal(c.Path+below, store.VersionOf(e)) { // later steps have changed it, and changed it back
			continue
		}
		if c.Flags.Has(store.Routine) || !p.isBookkeeping(c.Path+below, store.VersionOf(e)) {
			return ErrChanged
		}
	}
	return nil
}

// isBookkeeping reports whether a file is one that tools write as they are used.
func (p *planner) isBookkeeping(path string, v store.Version) bool {
	_, rest, inGit := gitFolderOf(path)
	return (inGit && rest == "index") || p.store.IsRoutinePath(path, v)
}

// holdsMore says whether a folder that is to go has anything in it that the round does not
// deal with, and that no tool makes again.
func (p *planner) holdsMore(c Change) error {
	for _, name := range p.view.names(c.Path) {
		path := fsx.Join(c.Path, name)
		if p.planned[path] || name == store.TempName {
			continue
		}
		if v := p.view.at(path); v.Exists() && !p.isBookkeeping(path, v) {
			return ErrChanged
		}
	}
	return nil
}

// findStale looks at the top of the project.
func (p *planner) findStale() {
	project := string(p.Records[0].Project)
	names, _ := fsx.List(fsx.Cwd, project)
	for _, name := range names {
		path := fsx.Join(project, name)
		stat, _ := fsx.Lstat(path)
		wasChangedBy := func(r *store.Record) bool {
			return isAskedFor(r) && r.Began.UnixNano() <= stat.Modified && stat.Modified <= r.Ended.UnixNano()
		}
		if planned, _ := p.view.find(path); planned != nil || !stat.Mode.IsDir() {
			continue
		}
		if slices.ContainsFunc(p.Records, wasChangedBy) && regen.Folder(fsx.Cwd, path) {
			p.Stale = append(p.Stale, path)
		}
	}
}
