package history

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// largestMade is the size above which what a step made stays, unless it is named.
const largestMade = 100 << 20

// stampLag is the longest tick of the kernel's clock, by which files are stamped.
const stampLag = 10 * time.Millisecond

// madeToStay returns the files and trees of a round that were made and are not to go: one
// that is large, or that someone has worked in since.
func (p *planner) madeToStay(round Round, leaving map[int]bool) fsx.PathSet {
	stays := fsx.PathSet{}
	p.noteBlocked(round)
	p.going = fsx.PathSet{}
	for _, c := range round {
		p.going[c.Path] = !c.Before.Exists()
	}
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
				if err == nil && bytes > 0 {
					err = p.checkLastCopy(c)
				}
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
	for _, c := range round { // a submodule that stays needs its git folder
		if filepath.Base(c.Path) == ".git" && stays.Covers(c.Path) {
			own, _ := git.Folders(fsx.Parent(c.Path))
			for dir := range fsx.Upwards(own) {
				stays[dir] = stays[dir] || p.going[dir]
			}
		}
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
				if !e.Stat.Mode.IsDir() {
					size += min(e.Stat.Size, e.Stat.Disk)
				}
				return size <= largestMade
			}})
		}
		return size, p.changedInside(c)
	case c.After.IsFolder() && now.Mode.IsDir():
		return 0, p.holdsMore(c.Path)
	case !now.Same(c.After) && !p.isJobsOutput(c, now):
		return 0, ErrChanged
	case c.Flags.Has(store.Doubtful) && hasOlderWriter(c):
		return 0, errWritten
	}
	return min(now.Size, now.Disk), nil
}

// isNewer reports whether a file was written to after a change's step. A date alone may be
// in the future, and undo renews the ctime of what it brings back.
func isNewer(stat fsx.Stat, c Change) bool {
	ended := c.ended().UnixNano()
	return stat.Modified > ended && stat.Changed > ended
}

// wasPutThere reports whether someone else has moved or copied something with an old date into a
// folder, after a change's step. A checkpoint renews the ctime of git's objects, as it links them.
func (p *planner) wasPutThere(e fsx.Entry, c Change) bool {
	ended := c.ended().UnixNano()
	if e.Stat.Changed <= ended || e.Stat.Modified > ended || isInGit(e.Path) {
		return false
	}
	folder, _ := fsx.Lstat(fsx.Parent(e.Path))
	hasPutItBack := func(r *store.Record) bool {
		isOfEarlierSteps := !p.isAsked[r.Name] && r.IsUndo() && p.latestStepOf(r) < c.Record.Name
		return isDuring(e.Stat.Changed, r) && !isOfEarlierSteps
	}
	return folder.Modified > ended && !slices.ContainsFunc(p.ownRecords(), hasPutItBack)
}

// latestStepOf returns the name of the newest record that an undo or a redo is about, and that is neither.
func (p *planner) latestStepOf(undo *store.Record) string {
	name := slices.Max(append([]string{""}, undo.Of...))
	for _, r := range p.ownRecords() {
		if r.Name == name && r.IsUndo() {
			return p.latestStepOf(r)
		}
	}
	return name
}

// isDuring reports whether a file's time stamp was set while a step ran.
func isDuring(stamp int64, r *store.Record) bool {
	at := time.Unix(0, stamp)
	return at.After(r.Began.Add(-stampLag)) && !at.After(r.Ended)
}

// wasChangedBack reports whether a file in a tree is only newer because the steps changed it, and
// changed it back. If one step did both, it has no record of that.
func (p *planner) wasChangedBack(e fsx.Entry, path, tree string) bool {
	wasAtWork := func(r *store.Record) bool {
		isInTree := func(dir string) bool { return fsx.Within(dir, tree) }
		return isDuring(e.Stat.Changed, r) && !leftTimeForOthers(r) && slices.ContainsFunc(r.WorkDirs(), isInTree)
	}
	return p.isFinal(path, store.VersionOf(e)) || slices.ContainsFunc(p.Records, wasAtWork)
}

// isOnlyNewer reports whether a file in a tree has no content of its own to lose: it has what the
// step left there, as the next change of it shows, or what the tree that is to come back has.
func (p *planner) isOnlyNewer(tree Change, below string) bool {
	now := p.view.hashedAt(tree.Path + below)
	if !now.IsHashed() {
		return false
	}
	if since := p.later().after(tree.Record, tree.Path+below); len(since) > 0 {
		left := since[0].Before
		if left.Modified <= tree.ended().UnixNano() && left.IsHashed() && left.Same(now) {
			return true
		}
	}
	wanted, found := p.store.EntryInTree(tree.Before, below)
	return found && store.Hashed(wanted).Same(now)
}

// isOtherTree reports whether a folder has taken the place of the tree that a step left. The dates
// of its files would not show that, as mv and cp -a keep them. An undo since may have made the tree anew.
func (p *planner) isOtherTree(c Change, now store.Version) bool {
	if !c.After.KeepsBirth || !now.KeepsBirth || now.SameInode(c.After) {
		return false
	}
	return !slices.ContainsFunc(p.ownRecords(), func(r *store.Record) bool { return r.Name > c.Record.Name && isDuring(now.Born, r) })
}

// getsOthersWorkBack reports whether the plan so far brings back into a tree what someone else
// had put there, and a later one of the steps has changed.
func (p *planner) getsOthersWorkBack(tree Change) bool {
	for path, v := range p.view.setBelow(tree.Path) {
		isInOwnStep := func(r *store.Record) bool { return isDuring(v.Modified, r) }
		isDatedSince := tree.ended().UnixNano() < v.Modified && v.Modified < p.Records[0].Ended.UnixNano() // and not in the future
		isUnseenWork := isDatedSince && !slices.ContainsFunc(p.ownRecords(), isInOwnStep)
		isRecordedWork := slices.ContainsFunc(p.later().after(tree.Record, path), func(c Change) bool {
			isOthers := !p.isAsked[c.Record.Name] && !c.Record.IsUndo()
			return isOthers && c.After.IsUntouched(v) && !p.history.IsUndone(c.Record)
		})
		if (isUnseenWork || isRecordedWork) && !p.isBookkeeping(path, v) {
			return true
		}
	}
	return false
}

// isOlderThanItsTree reports whether a file was there before the step that made a tree, and so has been moved into that.
func isOlderThanItsTree(e, top fsx.Entry, tree Change) bool {
	isMadeWork := tree.After.KeepsBirth && isDuring(top.Stat.Born, tree.Record) && !tree.Record.IsUndo() && !tree.Flags.Has(store.Routine)
	// A local clone links git's objects, whose other names may have gone since.
	isOnlyName := !e.Stat.Mode.IsDir() && e.Stat.Links == 1 && !isInGit(e.Path)
	return isMadeWork && isOnlyName && e.Stat.Born < tree.Record.Began.Add(-stampLag).UnixNano()
}

// changedInside looks for work that has been done since in what a step left whole.
func (p *planner) changedInside(c Change) error {
	top, found := p.view.real(c.Path)
	if !found {
		return nil
	}
	if p.isOtherTree(c, store.VersionOf(top)) || p.getsOthersWorkBack(c) {
		return ErrChanged
	}
	isAsRecorded := top.Stat.Born <= c.ended().UnixNano() // in a later copy of it, every ctime is new
	for below, e := range walk(top) {
		isWritten := !e.Stat.Mode.IsDir() && isNewer(e.Stat, c)
		isPutThere := isAsRecorded && below != "" && p.wasPutThere(e, c)
		if isOlderThanItsTree(e, top, c) && !p.view.isSet(c.Path+below) && !p.keptInodes()[e.Stat.Inode] {
			return ErrChanged
		}
		if (!isWritten && !isPutThere) || e.Name == store.TempName || p.view.isSet(c.Path+below) {
			continue
		}
		switch {
		case p.wasChangedBack(e, c.Path+below, c.Path):
		case c.Flags.Has(store.Routine):
			return ErrChanged
		case !p.isBookkeeping(c.Path+below, store.VersionOf(e)) && !p.isOnlyNewer(c, below):
			return ErrChanged
		}
	}
	return nil
}

// isBookkeeping reports whether a file is one that tools write as they are used, and can write again.
// A log, a temporary folder or one of output is routine too, but may have someone's results in it.
func (p *planner) isBookkeeping(path string, v store.Version) bool {
	if _, rest, inGit := gitFolderOf(path); inGit && rest == "index" {
		return true
	}
	switch {
	case regen.Inside(path, p.toolsFolders):
		return true
	case v.Mode.IsDir():
		return regen.Folder(fsx.Cwd, path)
	case regen.IsLog(path):
		return false
	}
	return regen.File(path) || (p.store.IsRoutinePath(path, v) && !isInRoutineFolder(p.store, path))
}

// holdsMore says whether a folder that is to go has anything in it that the round does not
// take away, and that no tool makes again.
func (p *planner) holdsMore(folder string) error {
	for _, name := range p.view.names(folder) {
		path := fsx.Join(folder, name)
		if p.going[path] || name == store.TempName {
			continue
		}
		if v := p.view.at(path); v.Exists() && !p.isBookkeeping(path, v) {
			return ErrChanged
		}
	}
	return nil
}

// filesLeftIn counts those in a folder that go only as it goes whole.
func (p *planner) filesLeftIn(folder string) (files int64) {
	for _, name := range p.view.names(folder) {
		if path := fsx.Join(folder, name); !p.going[path] && p.view.at(path).Exists() {
			if e, found := p.view.real(path); found {
				files += p.store.Weigh(e).Files
			}
		}
	}
	return files
}
