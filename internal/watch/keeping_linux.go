package watch

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// harms reports whether taking a target would damage the store.
func (c *call) harms(t target) bool {
	if !c.baseStore().Guards(t.Path) || c.process.runs().isSafesh {
		return false
	}
	// A process may still be at work in a tree that the guard has taken.
	return c.line().made.ageOf(t) == notMade
}

// overwrite keeps the content of a regular file that is about to be written to.
func (c *call) overwrite(t target) error {
	if c.harms(t) {
		return errHarm
	}
	name := c.process.runs().name
	if name == "shred" {
		shredded := store.Change{Path: t.Path}
		if c.line().made.ageOf(t) == notMade {
			shredded.Before = store.VersionOf(t.Entry)
		}
		_ = c.line().open().Note(store.Event{Kind: store.Shredded, Change: shredded})
	}
	if c.process.isExempt() || (name == "touch" && !c.destroys) {
		return nil
	}
	l := c.line()
	flags, wanted := l.wants(t)
	if l.copies.get(fileKey(t.Stat)) || (!wanted && !l.made.isLink(t)) {
		return nil
	}
	if first, ok := l.made.linkedFrom(t); ok {
		t.Entry = first
		flags = 0
	}
	fate := store.Opened
	if c.destroys {
		fate = store.Emptied
	}
	c.addPending(&pending{line: l, source: t, writes: true, mayNotShow: !c.destroys})
	l.copies.put(fileKey(t.Stat), true)
	l.keep(t, fate, flags)
	return nil
}

// keep has the store keep a target, or write down that it could not.
func (l *line) keep(t target, fate store.Fate, flags store.Flags) {
	if t.in.kind == foreignFolder {
		l.open().Miss(fsx.Entry{Path: t.Path}, store.Weight{}, flags, errForeignMount)
	} else {
		_ = l.open().KeepOrMiss(t.Entry, fate, flags)
	}
	l.noteKept(t)
}

// setMode writes down the mode and owner of what is about to get others.
func (c *call) setMode(t target, err error) error {
	if err != nil || !t.exists() {
		return err
	}
	if t.in.kind == foreignFolder || c.process.isExempt() || c.baseStore().Owns(t.Path) {
		return nil
	}
	l, file := c.line(), fileKey(t.Stat)
	if first, ok := l.made.linkedFrom(t); ok {
		t.Entry = first
	}
	if !l.copies.get(file) && !l.noted.get(file) && l.made.ageOf(t) == notMade {
		l.noted.put(file, true)
		_ = l.open().Note(store.Event{Kind: store.Kept, Change: store.Change{Path: t.Path, Before: store.VersionOf(t.Entry)}})
		l.noteWork(t)
		c.addPending(&pending{line: l, source: t, mayNotShow: true})
	}
	return nil
}

func (c *call) remove(folder bool) error {
	c.destroys = true
	t, err := c.source(false)
	isMissingFile := err == nil && !t.exists() && !folder
	if isMissingFile && t.in.kind != servedFolder && fsx.CanChange(t.in.theirs, ".") {
		return errNothingThere
	}
	if err != nil || !t.exists() || t.Stat.Mode.IsDir() != folder {
		return err
	}
	if c.makeWay(t) {
		t, err = c.source(false)
		if err != nil || !t.exists() {
			return err
		}
	}
	switch {
	case folder && c.baseStore().IsGitArea(t.Path):
	case c.harms(t):
		return errHarm
	case !c.process.isExempt():
		l := c.line()
		c.keepEntry(l, t)
		c.freer.hold(t)
		c.addPending(&pending{line: l, source: t})
	}
	return nil
}

// makeWay gets the store out of a git folder that is being deleted, and reports
// whether it had to move.
func (c *call) makeWay(t target) bool {
	top, _, found := strings.Cut(t.Path, "/.git/")
	if !found || strings.HasSuffix(t.Name, ".lock") || c.process.isExempt() {
		return false
	}
	l := c.line()
	if l.made.ageOf(t) != notMade || slices.Contains(l.doomed, top) || c.process.isGit() {
		return false
	}
	l.doomed = append(l.doomed[max(len(l.doomed)-8, 0):], top)
	for _, other := range c.lines {
		other.releaseStore()
	}
	moved := l.open().Vacate(top)
	if moved {
		c.folders.forget()
	}
	return moved
}

// keepEntry keeps what is about to be removed or replaced, if there is need.
func (c *call) keepEntry(l *line, t target) {
	flags, wanted := l.wants(t)
	l.made.forget(t)
	l.newFolders.drop(pathKey(t.Path))
	if wanted && t.Stat.Mode.Type() != unix.S_IFSOCK {
		l.keep(t, store.Removed, flags|c.process.runs().flags|c.placeholderFlags(t))
		l.noted.put(pathKey(t.Path), true)
		l.results.await(t.Path, true)
	}
}

func (c *call) rename(how uint64) error {
	c.destroys = how&unix.RENAME_NOREPLACE == 0
	from, err := c.source(false)
	if err != nil || !from.exists() {
		return err
	}
	to, err := c.destination()
	if c.isChurn != nil && !c.isChurn(from.Path) { // to move older work to a cache is no churn
		c.subject = from.Path
		if c.line().made.ageOf(from) != notMade {
			c.subject = to.Path
		}
	}
	switch {
	case err != nil:
		return err
	case willNotRename(from, to, how):
		return nil
	case c.harms(from), to.exists() && c.harms(to):
		return errHarm
	}
	p := &pending{source: from, to: to.Path, movesFolder: from.Stat.Mode.IsDir() || to.Stat.Mode.IsDir()}
	defer c.addPending(p)
	// Whatever moves something into the store is a safesh, under whatever name.
	if c.process.isExempt() || c.baseStore().Guards(to.Path) {
		for _, l := range c.lines {
			l.made.cancel(to) // undo may be putting an old file there
		}
		return nil
	}
	l := c.line()
	p.line = l
	if how&unix.RENAME_EXCHANGE != 0 {
		aside := to
		aside.Path += ".exchanged"
		l.noteMove(to, aside.Path)
		l.noteMove(from, to.Path)
		l.noteMove(aside, from.Path)
	} else {
		c.move(l, from, to)
	}
	l.made.rename(from, to)
	if p.movesFolder {
		l.forgetPaths()
	}
	return nil
}

// move writes down a rename. That of something which the line made, and which cannot hold
// anything older, only makes the new name.
func (c *call) move(l *line, from, to target) {
	isDir := from.Stat.Mode.IsDir()
	isNew := l.made.ageOf(from) != notMade || l.made.isLink(from) || c.isProgramsNewFile(from)
	if to.exists() {
		c.keepEntry(l, to)
	}
	switch {
	case !isNew, isDir && l.hasMoved:
		l.noteMove(from, to.Path)
		l.notePassing(from)
		l.notePassing(to)
		l.passed.put(folderKey(from.Stat.Volume, from.Stat.Inode), isDir)
	case isDir:
		l.noteMade(to, newTree)
	case !to.exists():
		l.noteMade(to, newFile)
	}
}

func (l *line) noteMove(from target, to string) {
	if from.in.kind == foreignFolder || from.Stat.Mode.Type() == unix.S_IFSOCK {
		return
	}
	l.hasMoved = true
	l.results.await(from.Path, true)
	moved := store.Change{Path: from.Path, Before: store.VersionOf(from.Entry)}
	if s := l.open().Store(); from.Stat.Mode.IsDir() { // no checkpoint can follow a tool's folder
		moved.Before.Whole = !isListedByCheckpoint(s, from.Path) || !isListedByCheckpoint(s, to)
	}
	_ = l.open().Note(store.Event{Kind: store.Moved, Change: moved, To: to}) // it loses nothing
	l.noteWork(from)
}

// willNotRename foresees the failures that are routine, so that nothing is recorded for them.
func willNotRename(from, to target, how uint64) bool {
	switch {
	case from.in.id.volume.Mount != to.in.id.volume.Mount:
		return true
	case !to.exists():
		return how&unix.RENAME_EXCHANGE != 0
	case how&unix.RENAME_NOREPLACE != 0, from.Stat.Same(to.Stat):
		return true
	case how&unix.RENAME_EXCHANGE != 0:
		return false
	case from.Stat.Mode.IsDir() && to.Stat.Mode.IsDir():
		names, _ := fsx.List(to.Dir, to.Name)
		return len(names) > 0
	}
	return from.Stat.Mode.IsDir() != to.Stat.Mode.IsDir()
}

// link notes a new name. Removing that loses nothing, but writing through it does.
func (c *call) link(how uint64) error {
	if c.process.runs().isSafesh {
		return nil
	}
	to, err := c.destination()
	if err != nil || to.exists() {
		return err
	}
	l := c.line()
	l.noteMade(to, newFile)
	defer c.addPending(&pending{line: l, source: to})
	from, err := c.source(how&unix.AT_SYMLINK_FOLLOW != 0)
	switch {
	case err != nil: // a file without a name, as a rule
		l.made.expect(to)
	case from.exists() && l.made.ageOf(from) == notMade:
		l.made.link(from, to)
		l.notePassing(to)
	}
	return nil
}
