package keep

import (
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// Inside returns the change for one entry of a kept tree, if the tree has it.
func (c *Change) Inside(path string) (*Change, bool) {
	tops := []string{c.Path, c.last}
	if c.kind == moveBack && c.stored {
		tops = tops[:1] // by its last name, it is in the tree that it was moved to
	} else if c.kind != bringBack {
		return nil, false
	}
	for _, top := range tops {
		if !c.IsDir || path == top || !fsx.Within(path, top) {
			continue
		}
		inner := c.entry(path[len(top):], fsx.Stat{})
		if e, err := inner.Open(); err == nil {
			return c.entry(path[len(top):], e.Stat), true
		}
	}
	return nil, false
}

// entry returns the change for what is in a kept tree. below begins with a slash.
func (c *Change) entry(below string, stat fsx.Stat) *Change {
	e := *c
	e.kind, e.inner, e.stored = bringBack, true, false
	e.Path, e.last, e.source = c.Path+below, c.last+below, c.source+below
	e.IsDir, e.Files, e.Size, e.Disk = stat.Mode.IsDir(), 1, stat.Size, stat.Disk
	return &e
}

func (c *Change) isWhole() bool { return !c.inner }

// Touching lists the changes at or below a path, by their first or their last name.
// For a path inside a kept tree, it has the change of that entry.
func (l *Line) Touching(path string) (touching []*Change) {
	for _, c := range l.Changes() {
		if fsx.Within(c.Path, path) || fsx.Within(c.last, path) || c.kind == moveBack && fsx.Within(c.source, path) {
			touching = append(touching, c)
		} else if inner, ok := c.Inside(path); ok {
			touching = append(touching, inner)
		} else if c.kind >= missed && c.IsDir && fsx.Within(path, c.Path) {
			touching = append(touching, c)
		}
	}
	return touching
}

// within returns the outermost entries of a kept tree whose paths are chosen.
func (c *Change) within(chosen func(path string) bool) (inner []*Change) {
	if c.kind != bringBack || !c.IsDir {
		return nil
	}
	top, err := c.Open()
	if err != nil {
		return nil
	}
	top.Path = c.Path
	fsx.Walk(top, fsx.Visitor{
		Enter: func(e fsx.Entry) bool { return e.Path == c.Path || !chosen(e.Path) },
		Visit: func(e fsx.Entry, _ error) bool {
			if e.Path != c.Path && chosen(e.Path) {
				inner = append(inner, c.entry(e.Path[len(c.Path):], e.Stat))
			}
			return true
		},
	})
	return inner
}

// Leaves lists the files of a kept tree, or else the change itself.
func (c *Change) Leaves() (leaves []*Change) {
	top, err := c.Open()
	if c.kind != bringBack || !c.IsDir || err != nil {
		return []*Change{c}
	}
	top.Path = c.Path
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if !e.Stat.Mode.IsDir() {
			leaves = append(leaves, c.entry(e.Path[len(c.Path):], e.Stat))
		}
		return true
	}})
	slices.SortFunc(leaves, compareChanges)
	return leaves
}

// NamesIn lists the names in a folder at or below which the line has something to
// put back. One that has more below it ends in a slash.
func (l *Line) NamesIn(dir string) (names []string) {
	for _, c := range l.Touching(dir) {
		switch {
		case c.kind >= missed || c.ByGit || !fsx.Within(c.Path, dir):
		case c.Path == dir && c.kind == bringBack:
			inside, _ := fsx.List(fsx.Cwd, c.source)
			names = append(names, inside...)
		case c.Path != dir:
			name, _, more := strings.Cut(strings.TrimPrefix(c.Path[len(dir):], "/"), "/")
			if more {
				name += "/"
			}
			names = append(names, name)
		}
	}
	return names
}

// Weigh makes the figures of a folder inside a kept tree cover all that is in it.
func (c *Change) Weigh() {
	if !c.inner || !c.IsDir {
		return
	}
	top, err := c.Open()
	if err != nil {
		return
	}
	c.Files, c.Size, c.Disk = 0, 0, 0
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if c.Disk += e.Stat.Disk; !e.Stat.Mode.IsDir() {
			c.Files, c.Size = c.Files+1, c.Size+e.Stat.Size
		}
		return true
	}})
}

// appendLess adds the row which says that an entry has left its kept tree.
func (c *Change) appendLess(rows []byte) []byte {
	mark := &Op{kind: markLess, id: c.op.id, order: fsx.Uptime(), files: c.Files}
	mark.stat.Size, mark.stat.Disk = c.Size, c.Disk
	return mark.appendTo(rows)
}

// removed reports whether the line itself took a folder away.
func (l *Line) removed(dir string) bool { return l.named.Covers(dir) }
