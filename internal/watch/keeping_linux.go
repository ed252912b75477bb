package watch

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/keep"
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
		c.forgetVersions(c.line(), t)
	}
	if c.process.isExempt() || name == "touch" && !c.takes {
		return nil
	}
	l := c.line()
	flags, wanted := l.wants(t)
	if _, done := l.copies.get(fileKey(t.Stat)); done || !wanted && !l.made.isLink(t) {
		return nil
	}
	if first, ok := l.made.linkedFrom(t); ok {
		t.Entry, flags = first, 0
	} else if l.made.isLink(t) {
		flags = keep.Fresh
	}
	if t.Stat.Size == 0 {
		flags |= keep.Routine // there is nothing in it to lose
	}
	if t.in.kind == foreignFolder {
		l.miss(t.Path, errForeignMount)
		return nil
	}
	l.record(flags|c.gitFlags(t), func(r *keep.Recorder, flags keep.Flags) *keep.Op { return r.Copy(t.Entry, flags) })
	l.copies.put(fileKey(t.Stat), struct{}{})
	l.taken.put(pathKey(t.Path), struct{}{})
	c.await(&pending{line: l, source: t, writes: true})
	return nil
}

func (c *call) remove(folder bool) error {
	c.takes = true
	t, err := c.find(c.form.dir, c.form.path, false, "root")
	if err != nil || !t.exists() || t.Stat.Mode.IsDir() != folder {
		return err
	}
	if c.makeWay(t) {
		if t, err = c.find(c.form.dir, c.form.path, false, "root"); err != nil || !t.exists() {
			return err
		}
	}
	switch {
	case folder && c.baseStore().IsVacated(t.Path):
	case c.harms(t):
		return errHarm
	case !c.process.isExempt():
		l := c.line()
		if op := c.keepEntry(l, t); op != nil {
			c.await(&pending{line: l, source: t, removed: op})
		}
	}
	return nil
}

// makeWay gets the store out of a git folder that is being deleted, and reports
// whether it had to move.
func (c *call) makeWay(t target) bool {
	top, _, found := strings.Cut(t.Path, "/.git/")
	if !found || strings.HasSuffix(t.Name, ".lock") || c.process.isExempt() || c.gitFlags(t) != 0 {
		return false
	}
	l := c.line()
	if l.made.ageOf(t) != notMade || slices.Contains(l.doomed, top) {
		return false
	}
	l.doomed = append(l.doomed[max(len(l.doomed)-8, 0):], top)
	for _, other := range c.lines {
		if other != l && c.baseStore().HasAreaInGit(top) {
			c.rest(other)
		}
	}
	moved := l.open().Vacate(top)
	if moved {
		c.folders.forget()
	}
	return moved
}

// keepEntry keeps what is about to be removed or replaced, and returns nil if there is no need.
func (c *call) keepEntry(l *line, t target) *keep.Op {
	flags, wanted := l.wants(t)
	if l.made.forget(t); !wanted || t.Stat.Mode.Type() == unix.S_IFSOCK {
		return nil
	}
	flags |= c.gitFlags(t) | c.rmFlags() | c.placeholderFlags(t)
	return l.record(flags, func(r *keep.Recorder, flags keep.Flags) *keep.Op {
		if t.in.kind == foreignFolder {
			return r.Miss(t.Entry, keep.Weight{Files: 1, Size: t.Stat.Size}, flags, errForeignMount)
		}
		return r.Link(t.Entry, flags)
	})
}

// rmFlags makes a real rm count as it would have through the guard.
func (c *call) rmFlags() keep.Flags {
	program := c.process.runs()
	if program.name == "rm" && program.flags == 0 {
		program.flags = keep.ByGuard
		if hasOption(c.process.arguments(), "rR", "--recursive") {
			program.flags |= keep.Recursive
		}
	}
	return program.flags
}

func (c *call) rename(how uint64) error {
	c.takes = how&unix.RENAME_NOREPLACE == 0
	from, err := c.find(c.form.dir, c.form.path, false, "root")
	if err != nil || !from.exists() {
		return err
	}
	to, err := c.find(c.form.toDir, c.form.to, false, "root")
	swaps := how&unix.RENAME_EXCHANGE != 0
	switch {
	case err != nil:
		return err
	case willNotRename(from, to, how):
		return nil
	case c.harms(from), to.exists() && c.harms(to):
		return errHarm
	}
	p := &pending{source: from, movesFolder: from.Stat.Mode.IsDir() || to.Stat.Mode.IsDir()}
	if c.process.isExempt() {
		for _, l := range c.lines {
			l.made.cancel(to) // undo may be putting an old file there
		}
		if p.movesFolder {
			c.await(p)
		}
		return nil
	}
	p.line = c.line()
	switch {
	case swaps:
		aside := to
		aside.Path += ".exchanged"
		p.moves = slices.Concat(c.move(p.line, to, aside.Path, true), c.move(p.line, from, to.Path, true))
		aside.Stat = to.Stat
		p.moves = append(p.moves, c.move(p.line, aside, from.Path, true)...)
	case to.exists():
		p.removed = c.keepEntry(p.line, to)
		fallthrough
	default:
		p.moves = append(c.move(p.line, from, to.Path, false), c.placeRef(p.line, from, to)...)
	}
	p.line.made.rename(from, to)
	if p.movesFolder || p.removed != nil || len(p.moves) > 0 {
		c.await(p)
	}
	return nil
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
	}
	return how&unix.RENAME_EXCHANGE == 0 && from.Stat.Mode.IsDir() != to.Stat.Mode.IsDir()
}

// move records a rename, unless it is of something that the line made and that
// cannot hold anything older.
func (c *call) move(l *line, from target, to string, always bool) []*keep.Op {
	flags := c.gitFlags(from)
	if l.made.ageOf(from) != notMade || l.made.isLink(from) {
		if flags |= keep.Fresh; !always && (!from.Stat.Mode.IsDir() || !l.hasMoved) {
			return nil
		}
	}
	if from.in.kind == foreignFolder || from.Stat.Mode.Type() == unix.S_IFSOCK {
		return nil
	}
	l.hasMoved = true
	return []*keep.Op{l.record(flags, func(r *keep.Recorder, flags keep.Flags) *keep.Op { return r.Move(from.Entry, to, flags) })}
}

// placeRef records a ref that git is about to add. It would hide the packed one of
// its name, so it has to go when the rest of git's changes are taken back.
func (c *call) placeRef(l *line, from, to target) []*keep.Op {
	if to.exists() || from.Name != to.Name+".lock" || !strings.Contains(to.Path, "/refs/") {
		return nil
	}
	flags := c.gitFlags(to) &^ (keep.Drop | keep.Forced)
	if _, again := l.taken.get(pathKey(to.Path)); flags == 0 || again || strings.Contains(to.Path, "/refs/remotes/") {
		return nil
	}
	l.made.forget(from) // so that its removal is recorded too
	entry := fsx.Entry{Dir: to.Dir, Name: to.Name, Path: to.Path, Stat: from.Stat}
	return []*keep.Op{l.record(flags, func(r *keep.Recorder, flags keep.Flags) *keep.Op { return r.Place(entry, flags) })}
}

// link notes a new name. Removing that loses nothing, but writing through it does.
func (c *call) link(how uint64) error {
	if c.process.runs().isSafesh {
		return nil
	}
	to, err := c.find(c.form.toDir, c.form.to, false, "root")
	if err != nil || to.exists() {
		return err
	}
	l := c.line()
	from, err := c.find(c.form.dir, c.form.path, how&unix.AT_SYMLINK_FOLLOW != 0, "root")
	switch {
	case err != nil: // a file without a name, as a rule
		l.made.expect(to)
	case from.exists() && l.made.ageOf(from) == notMade:
		l.made.link(from, to)
	}
	return nil
}
