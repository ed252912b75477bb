package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// current returns what is at a change's path, read as closely as comparing needs.
func (p *planner) current(c Change) store.Version {
	now := p.view.at(c.Path)
	mayEqual := func(v store.Version) bool { return v.IsHashed() && v.Size == now.Size }
	if now.Mode.IsFile() && (mayEqual(c.After) || mayEqual(c.Before)) {
		return p.view.hashedAt(c.Path)
	}
	if now.Mode.IsDir() {
		now.Whole = c.After.Whole && !c.Before.IsFolder()
	}
	return now
}

// decide returns the actions that take one change back. source is where its Before is now, if
// it was moved, and leaving is set if its After is to be moved back elsewhere.
func (p *planner) decide(c Change, source string, leaving bool) []Action {
	now := p.current(c)
	if leaving && now.Mode.IsDir() {
		now.Whole = true
	}
	if source == "" && !leaving && !p.Force {
		c = withLaterWork(c, now)
	}
	cameToNothing := c.isRetraced && !isChange(c.Change)
	if cameToNothing && now.Exists() && !p.Force && !leaving { // whatever has been done to it since
		p.noteAlready(c, now)
		return nil
	}
	isRewrite := c.Before.Exists() && c.After.Exists() && !c.Before.IsFolder() && !cameToNothing
	if isRewrite && !c.Flags.Has(store.Routine) && !p.rewrites && !isServersOutput(c) {
		p.rewrites = true
	}
	if p.isAsBefore(c, now) && !leaving {
		p.noteAlready(c, now)
		return nil
	}
	if !now.Exists() && c.After.Exists() {
		if cause := p.putAside(c, now); cause != nil {
			p.report(&p.Conflicts, c, cause)
			return nil
		}
	}
	inPlace := now.SameInode(c.Before) && hasOlderWriter(c)
	if p.named.Covers(c.Path) {
		c.Flags &^= store.Doubtful | store.Unconfirmed
	}
	if p.Wary && mayBeOthers(c) {
		if !c.Flags.Has(store.Routine) {
			p.Doubted = append(p.Doubted, c.Path)
		}
		return nil
	}
	action := Action{Path: c.Path, Now: now, Want: c.Before, From: source, Flags: c.Flags, Merged: c.isMerged, inPlace: inPlace}
	action.unlinks = now.Linked && c.Before.IsKept() && c.After.IsOtherInode(c.Before) && now.IsOtherInode(c.Before)
	if source == "" && !p.findWanted(c, &action) {
		return nil
	}
	if source != "" {
		action.Want.Item = "" // it is there, though it may have passed through the store
	}
	isKeptTree := action.Want.Whole && action.Want.Item != ""
	existsAgain := now.Mode.IsDir() && !c.After.Exists()
	if isKeptTree && existsAgain && !p.Force {
		return p.fillFolder(c, action)
	}
	return p.displace(c, action, leaving)
}

// displace returns an action if it may replace what is at its path, and has anything to do.
func (p *planner) displace(c Change, action Action, leaving bool) []Action {
	now := action.Now
	cause := p.conflict(c, &action, leaving)
	isOfRights := errors.Is(cause, fs.ErrPermission) || hasThirdOwner(c, now)
	if cause != nil && !isOfRights && p.isFinal(c.Path, now) {
		return nil
	}
	isForced := p.Force || (!c.Before.Exists() && p.named[c.Path])
	if cause != nil && isForced && !errors.Is(cause, fs.ErrPermission) {
		action.Now.Whole = now.Mode.IsDir() && !action.Want.IsFolder()
		if action.Now.Whole {
			action.Now.Files = p.filesLeftIn(c.Path)
		}
		cause = nil
	}
	if errors.Is(cause, ErrChanged) && p.hasChangedOnce(c) {
		cause = cmp.Or(p.putAside(c, now), cause)
	}
	if cause != nil {
		p.leave(c, cause)
		return nil
	}
	if action.Merged && action.Want.Same(p.view.hashedAt(c.Path)) {
		p.noteAlready(c, now)
		return nil
	}
	if c.After.Mode.IsFile() && now.Modified != c.After.Modified && !action.Merged {
		p.Overrides = true
	}
	isTreeFromStore := action.Want.Whole && action.From == ""
	if isTreeFromStore && !c.Flags.Has(store.Routine) {
		p.noteAltered(c, action.Want)
	}
	return []Action{action}
}

// isServersOutput reports whether a change is likelier the doing of a program that is still writing there.
func isServersOutput(c Change) bool {
	return c.Flags.Has(store.Doubtful) && c.After.SameInode(c.Before) && fsx.IsOpenForWriting(c.Path)
}

// noteAlready is for a change of which there is nothing to take back here.
func (p *planner) noteAlready(c Change, now store.Version) {
	goesWithItsCommit := c.Record.Name <= p.lastCommit
	if !goesWithItsCommit {
		if cause := p.putAside(c, now); cause != nil {
			p.report(&p.Conflicts, c, cause)
			return
		}
	}
	p.Already++
	if c.Before.Linked {
		p.linksBack = append(p.linksBack, Action{Path: c.Path, Want: c.Before})
	}
}

// isFinal reports whether a file or a tree is already as the last round is to leave it.
func (p *planner) isFinal(path string, now store.Version) bool {
	want := p.final()[path]
	if want.Whole {
		return now.SameInode(want)
	}
	return now.Mode.IsFile() && want.IsHashed() && now.Size == want.Size && p.view.hashedAt(path).Same(want)
}

// leave says why what is at a change's path is not displaced.
func (p *planner) leave(c Change, cause error) {
	tookAll := c.Before.Whole || (c.After.Mode.IsFile() && c.After.Size == 0)
	holdsRefs := isTableList(c.Path + "/tables.list") // which git would not read once its settings are back
	if !c.Before.Exists() && !errors.Is(cause, ErrInUse) && !holdsRefs {
		if c.After.Whole && !p.store.IsRoutinePath(c.Path, c.After) { // it has been given work since
			c.Flags &^= store.Routine
		}
		p.report(&p.Stays, c, cause)
		p.MadeBy[c.Path] = c.Record.ID
	} else if tookAll && c.Flags.Has(store.Recursive|store.Named) && !p.isWorthTelling(c) {
		p.remade = append(p.remade, Obstacle{c.Path, cause})
	} else {
		p.report(&p.Conflicts, c, cause)
	}
}

// report adds an obstacle to one of the plan's lists. A routine file is only counted, unless it was asked for.
func (p *planner) report(list *[]Obstacle, c Change, cause error) {
	if p.isWorthTelling(c) {
		*list = append(*list, Obstacle{c.Path, cause})
	} else {
		p.Skipped++
		p.skipped = append(p.skipped, c.Path)
	}
}

func (p *planner) isWorthTelling(c Change) bool {
	isAskedFor := p.named.Covers(c.Path) || (c.Flags.Has(store.Recursive|store.Named) && !c.After.Exists())
	return isAskedFor || !c.Flags.Has(store.Routine)
}

func (p *planner) isAsBefore(c Change, now store.Version) bool {
	if c.Before.Whole {
		return now.SameInode(c.Before)
	}
	isReplacement := (now.SameInode(c.After) || now.Same(c.After)) && !now.SameInode(c.Before)
	if isReplacement && now.Mode.IsFile() && !c.Before.IsHashed() {
		return false // another file with that size and date
	}
	now.Whole = false
	wasGivenAway := c.After.Exists() && !c.After.SameOwner(c.Before)
	return now.Same(c.Before) && (now.SameOwner(c.Before) || !wasGivenAway)
}

// findWanted makes sure that an action's Want can be had, or says why not.
func (p *planner) findWanted(c Change, action *Action) bool {
	want := &action.Want
	onlyMode := action.hasContent()
	isInRecord := want.IsKept() && !want.Mode.IsFile() && !want.Whole
	if !want.Exists() || onlyMode || isInRecord {
		return true
	}
	_, cause := p.store.IntactItem(*want)
	if cause == nil || (errors.Is(cause, store.ErrAltered) && p.Force) {
		return true
	}
	isPacked := want.Packed || want.Size == 0
	if want.Mode.IsFile() && isPacked && p.store.HasContent(*want) {
		want.Item = ""
		return true
	}
	if p.isSetAside(*want) { // an earlier round may have taken it out of the store
		want.Item = ""
		want.Packed = false
		return true
	}
	if again, found := p.displaced().find(p.store, *want, ""); found {
		*want = want.WithContentOf(again)
		return true
	}
	if final, isKnown := p.final()[c.Path]; isKnown && !final.Exists() && c.Missed == "" {
		return false // it only passed through. If it came from another path, that is where it is missed
	}
	if c.Missed != "" {
		cause = errors.New(c.Missed)
	} else if !want.IsKept() {
		cause = ErrMovedOn
	}
	if isToolsFolder := c.Before.Whole && !p.isWorthTelling(c); isToolsFolder && fsx.Within(c.Path, p.store.Project) {
		p.Stale = append(p.Stale, c.Path)
	} else {
		p.report(&p.Missed, c, cause)
	}
	return false
}

// fillFolder brings back the entries of a tree whose folder exists again, one by one.
func (p *planner) fillFolder(tree Change, whole Action) []Action {
	if len(p.view.names(tree.Path)) == 0 {
		whole.Now.Whole = false
		return []Action{whole}
	}
	if tree.Flags.Has(store.Routine) && !p.named.Covers(tree.Path) { // it comes back whole or not at all
		p.leave(tree, fs.ErrExist)
		return nil
	}
	var actions []Action
	tree.Before = whole.Want
	for _, c := range Entries(p.store, tree) {
		if c.Before.Mode.IsFile() && p.view.at(c.Path).Size == c.Before.Size {
			c.Before = withItemsHash(p.store, c.Before)
		}
		actions = append(actions, p.decide(c, "", false)...)
	}
	return actions
}

// conflict says why an action may not displace what is there, or returns nil.
func (p *planner) conflict(c Change, action *Action, leaving bool) error {
	now := action.Now
	if err := p.mayWrite(*action); err != nil {
		return err
	}
	switch {
	case !now.Exists(), leaving:
		return nil
	case c.Before.IsFolder() && now.Mode.IsDir() && !c.After.Whole:
		// An undo that was cut short leaves the folders that it works in open to their owner.
		opened := now.Mode | ownersRights
		isKnownMode := opened == c.After.Mode|ownersRights || opened == c.Before.Mode|ownersRights
		if !c.After.IsFolder() || isKnownMode {
			return nil
		}
		return ErrChanged
	case c.After.Whole:
		// The entry of a tree that took another's place has no inode on record.
		action.Now.Whole = now.Mode.IsDir()
		if !action.Now.Whole && c.After.Inode != 0 {
			return ErrChanged
		}
		return p.changedInside(c)
	case now.Mode.IsDir() && c.After.IsFolder():
		return p.holdsMore(c.Path)
	case hasThirdOwner(c, now):
		return ErrChanged
	case now.Same(c.After), p.isJobsOutput(c, now):
		return nil
	case now.Mode.IsDir() && len(p.view.names(c.Path)) == 0:
		return nil
	case !c.After.Exists():
		return fs.ErrExist
	}
	return p.merge(c, action)
}

// isJobsOutput reports whether what a file has gained since is the doing of the step's own job:
// no other step was seen to write to it, and nothing was written after it was found closed.
func (p *planner) isJobsOutput(c Change, now store.Version) bool {
	if !c.Flags.Has(store.StillOpen) || !now.SameInode(c.After) || now.Mode != c.After.Mode {
		return false
	}
	isOpen := fsx.IsOpenForWriting(c.Path)
	if c.Record.Run != "" && !isOpen { // a run has on record all that it wrote
		return false
	}
	isLatest := true
	for _, later := range p.later()[c.Path] {
		if later.Record.Name <= c.Record.Name || later.Record.ID == c.Record.ID {
			continue
		}
		isAnothers := later.Record.Kind != store.Outside && later.Record.Kind != store.Between && !later.Flags.Has(store.Doubtful)
		wasClosed := !isOpen && !isLatest && !later.Flags.Has(store.StillOpen)
		if isAnothers || wasClosed {
			return false
		}
		isLatest = false
	}
	return true
}

// mayWrite foresees the lack of a right that the user cannot grant themselves.
func (p *planner) mayWrite(a Action) error {
	if a.Now.Exists() && a.Now.SameContent(a.Want) {
		if a.Now.Owner != os.Geteuid() && os.Geteuid() != 0 {
			return fs.ErrPermission
		}
		return nil
	}
	for dir := range fsx.Upwards(fsx.Parent(a.Path)) {
		stat, err := fsx.Lstat(dir)
		if err != nil || p.view.isAltered(dir) {
			continue
		}
		if !stat.Mode.IsDir() || stat.Owner == os.Geteuid() || fsx.CanChange(fsx.Cwd, dir) {
			return nil
		}
		break
	}
	if a.Now.Mode.IsFile() && a.Want.Mode.IsFile() && unix.Faccessat(fsx.Cwd, a.Path, unix.W_OK, unix.AT_EACCESS) == nil {
		return nil
	}
	return fs.ErrPermission
}

// noteAltered finds the files of a kept tree that a program has written to in the store.
func (p *planner) noteAltered(c Change, tree store.Version) {
	for below, e := range walkKept(p.store, tree) {
		if e.Stat.Mode.IsFile() && (isNewer(e.Stat, c) || p.wasWrittenByLink(c, below, store.VersionOf(e))) {
			p.Altered = append(p.Altered, c.Path+below)
		}
	}
}
