package fsx

import (
	"cmp"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Copy copies an entry, or a whole tree, to a new name, with its modes, dates,
// holes, extended attributes and hard links, and with its owner where allowed.
// If it fails, part of the copy may be left.
func Copy(from Entry, dir int, name string) error { return CopyOrLink(from, dir, name, math.MaxInt64) }

// CopyOrLink is Copy that gives a file above some size another name instead, where it may.
func CopyOrLink(from Entry, dir int, name string, largest int64) error {
	c := treeCopy{top: from.Path, topDir: dir, topName: name, dir: dir, largest: largest, first: map[uint64]string{}}
	if !from.Stat.Mode.IsDir() {
		return PathError("copy", from.Path, c.copy(from, name))
	}
	finished := Walk(from, Visitor{Enter: c.enter, Visit: c.visit})
	if c.dir != dir {
		unix.Close(c.dir)
	}
	if !finished {
		return cmp.Or(c.err, PathError("copy", from.Path, ErrStopped))
	}
	return nil
}

// A treeCopy holds one folder of the copy open, and follows the walk with it.
type treeCopy struct {
	top, topName string
	topDir, dir  int
	largest      int64
	first        map[uint64]string // the first copy of each file with several links
	err          error
}

func (c *treeCopy) nameFor(e Entry) string {
	if e.Path == c.top {
		return c.topName
	}
	return e.Name
}

func (c *treeCopy) enter(e Entry) bool {
	err := unix.Mkdirat(c.dir, c.nameFor(e), 0o700)
	if err == nil {
		err = c.goTo(c.nameFor(e))
	}
	c.err = PathError("copy", e.Path, err)
	return err == nil
}

func (c *treeCopy) goTo(name string) error {
	next, err := OpenDir(c.dir, name)
	if err != nil {
		return err
	}
	if c.dir != c.topDir {
		unix.Close(c.dir)
	}
	c.dir = next
	return nil
}

func (c *treeCopy) visit(e Entry, err error) bool {
	switch {
	case c.err != nil:
		return false
	case err != nil:
	case e.Path == c.top:
		SetFolderAttributes(c.topDir, c.topName, FolderAttributes(e))
		err = SetMetadata(c.topDir, c.topName, e.Stat)
	case e.Stat.Mode.IsDir():
		if err = c.goTo(".."); err == nil {
			SetFolderAttributes(c.dir, e.Name, FolderAttributes(e))
			err = SetMetadata(c.dir, e.Name, e.Stat)
		}
	case e.Stat.Links > 1:
		err = c.copyLinked(e)
	default:
		err = c.copy(e, e.Name)
	}
	c.err = PathError("copy", e.Path, err)
	return err == nil
}

func (c *treeCopy) copyLinked(e Entry) error {
	if first, ok := c.first[e.Stat.Inode]; ok && unix.Linkat(c.topDir, first, c.dir, e.Name, 0) == nil {
		return nil
	}
	c.first[e.Stat.Inode] = c.topName + e.Path[len(c.top):]
	return c.copy(e, e.Name)
}

func (c *treeCopy) copy(e Entry, name string) (err error) {
	if e.Stat.Mode.IsFile() {
		if e.Stat.Size > c.largest && unix.Linkat(e.Dir, e.Name, c.dir, name, 0) == nil {
			return nil
		}
		return copyFile(e, c.dir, name, Fill)
	}
	var target string
	if e.Stat.Mode.IsLink() {
		if target, err = ReadLink(e.Dir, e.Name); err != nil {
			return err
		}
	}
	return Make(c.dir, name, e.Stat, target, nil)
}

func copyFile(from Entry, dir int, name string, fill func(target, source *os.File) error) error {
	source, err := OpenFile(from.Dir, from.Name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	return Make(dir, name, from.Stat, "", func(target *os.File) error {
		err := fill(target, source)
		SetAttributes(int(target.Fd()), Attributes(int(source.Fd())))
		return err
	})
}
