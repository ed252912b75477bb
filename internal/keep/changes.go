package keep

import (
	"cmp"
	"slices"

	"safesh/internal/fsx"
)

// A Verb names a change by the state at the line's end.
type Verb string

// The verbs. Restored is only for what an undo did.
const (
	Deleted  Verb = "deleted"
	Replaced Verb = "replaced"
	Moved    Verb = "moved"
	Restored Verb = "restored"
)

// A changeKind says how a change is taken back.
type changeKind uint8

// The kinds, in the order in which they apply to one path.
const (
	bringBack changeKind = iota // from its slot
	remake                      // an empty folder
	moveBack
	rewrite // with the content in its slot
	takeAway
	missed
	lapsed // it was kept, and has been released
)

const lapsedReason = "it was kept for a while, and has been released"

// A Change is the net effect of a line on one file or tree. Whatever the line did
// to it on the way, it was at Path before.
type Change struct {
	Verb Verb
	// To is where a moved file is now.
	Path, To          string
	Files, Size, Disk int64
	// Missed is why it is not kept.
	Missed                string
	IsDir, Routine, ByGit bool
	// Later is set if the line had taken something else at this path before.
	Later bool

	kind changeKind
	op   *Op
	// last is its path at the time of op, and source where its slot is, or for a
	// move, where it is itself.
	last, source string
	// file is where the file to rewrite is.
	file location
	// stored is set if a moved file is in the store: its new folder was deleted.
	stored bool
	// inner is set for an entry inside a slot.
	inner bool
	// moves are all the operations that moved it.
	moves []*Op
	// position is its place in the order of the operations.
	position int
}

// Kept reports whether the store holds a slot for it.
func (c *Change) Kept() bool { return c.kind == bringBack || c.kind == rewrite }

// isForOtherNames reports whether a file that redo takes away has to be rewritten first.
func (c *Change) isForOtherNames() bool {
	return c.kind == rewrite && c.op.flags.Has(shared) && c.file.in == nil && c.file.path != ""
}

// matters reports whether its line is worth keeping for its sake.
func (c *Change) matters() bool { return c.kind < missed || c.kind == missed && !c.Routine }

// Open returns the kept file or tree.
func (c *Change) Open() (fsx.Entry, error) {
	var cursor fsx.Cursor
	defer cursor.Close()
	stat, err := cursor.Stat(c.source)
	return fsx.Entry{Dir: fsx.Cwd, Name: c.source, Path: c.source, Stat: stat}, err
}

// Changes returns all that is left to undo, and what was missed, in the order of the paths.
func (l *Line) Changes() []*Change {
	if l.built {
		return l.changes
	}
	t := l.replay()
	first := map[string]*Op{} // the operation that took what was at a path before the line
	madeAny := slices.ContainsFunc(t.touched, func(n *node) bool { return n.fresh })
	for _, n := range t.touched {
		if op := cmp.Or(n.gone, n.lastMove()); madeAny && op != nil && !n.fresh {
			first[n.originOf()] = op
		}
	}
	ownFolders := fsx.PathSet{} // that the line made, and removed again
	var newSidecars, older []*Change
	for _, n := range t.touched {
		for _, c := range l.changesOf(n) {
			if !n.fresh {
				older = append(older, c)
			} else if databaseOf(c.Path) != "" {
				newSidecars = append(newSidecars, c)
			}
			removed := n.fresh && n.gone == c.op
			superseded := n.fresh && isLater(c, first) || removed && ownFolders[c.Path]
			c.Later = c.kind != takeAway && !c.isForOtherNames() && (n.again || n.wasPlaced() || superseded || l.isGitScratch(c))
			if removed && !c.Later && c.IsDir {
				ownFolders[c.Path] = true
			} else if removed && !c.Later {
				first[c.Path] = c.op
			}
			l.changes = append(l.changes, c)
		}
	}
	postponeNewLogs(newSidecars, older)
	for i, c := range l.changes {
		c.position = i
	}
	// This is a stable sort, and much quicker than the library's.
	slices.SortFunc(l.changes, func(a, b *Change) int { return cmp.Or(compareChanges(a, b), a.position-b.position) })
	l.built = true
	return l.changes
}

// isGitScratch reports whether git made a file and removed it again during the line. With
// it back, git would take a rebase or a merge that has ended for one that is under way.
func (l *Line) isGitScratch(c *Change) bool {
	was := c.op.stat
	return c.ByGit && c.op.kind == opRemove && c.Verb == Deleted && !belongsToDrop(c) &&
		l.Began != 0 && min(was.Born, was.Modified) > l.Began
}

func compareChanges(a, b *Change) int {
	return cmp.Or(fsx.ComparePaths(a.Path, b.Path), cmp.Compare(a.kind, b.kind))
}

// isLater reports whether an earlier version was still away when c's operation happened.
func isLater(c *Change, first map[string]*Op) bool {
	for path := range fsx.Upwards(c.Path) {
		if op := first[path]; op != nil && op != c.op && (op.fate != markBack || op.fateAt > c.op.order) {
			return true
		}
	}
	return false
}

func (l *Line) changesOf(n *node) (changes []*Change) {
	if n.gone != nil && n.gone.path == "" {
		return []*Change{newChange(n.gone, "", "")}
	}
	origin, at := n.originOf(), n.location()
	if origin == "" {
		return nil
	}
	switch move := n.lastMove(); {
	case n.gone != nil && n.gone.fate != markBack:
		c := newChange(n.gone, origin, l.verbAt(origin, n.gone.path))
		changes = append(changes, c)
	case n.gone != nil:
	case n.placed != nil && n.placed.fate == 0 && at.path != "" && at.in == nil:
		c := newChange(n.placed, at.path, Restored)
		c.kind, c.source = takeAway, at.path
		changes = append(changes, c)
	case move != nil && move.fate == 0 && !n.fresh && n.placed == nil && n.now != n.before && at.path != "":
		c := newChange(move, origin, Moved)
		c.kind, c.source, c.To, c.last, c.moves, c.stored = moveBack, at.path, at.path, move.to, n.moves, at.in != nil
		if c.file = at; c.stored && move.staged == nil {
			c.Verb, c.To = l.verbAt(origin, origin), ""
		} else if c.stored {
			c.To = move.to
		}
		changes = append(changes, c)
	}
	if n.content != nil && n.content.fate != markBack {
		c := newChange(n.content, origin, Replaced)
		if c.kind == bringBack {
			c.kind, c.file = rewrite, at
		}
		if at.path == "" || at.in != nil {
			c.Verb = l.verbAt(origin, origin)
		}
		changes = append(changes, c)
	}
	return changes
}

func newChange(op *Op, path string, verb Verb) *Change {
	c := &Change{
		Verb: cmp.Or(verb, Deleted), Path: path, Files: op.files, Missed: op.reason, op: op, last: op.path,
		IsDir: op.stat.Mode.IsDir(), Routine: op.flags.Has(Routine), ByGit: op.flags.Has(ByGit),
	}
	switch {
	case op.fate == markReleased:
		c.kind, c.Missed = lapsed, lapsedReason
	case op.reason != "":
		c.kind = missed
	case op.slot == "":
		c.kind = remake
		return c
	default:
		c.source = op.slotPath()
	}
	c.Size, c.Disk = op.stat.Size, op.stat.Disk
	return c
}

func (l *Line) verbAt(origin, last string) Verb {
	if l.left[origin] != nil || l.left[last] != nil && !l.named[origin] {
		return Replaced
	}
	return Deleted
}

// Shown is Changes with one entry for each file that can be put back.
func (l *Line) Shown() []*Change {
	return slices.DeleteFunc(OnePerFile(l.Changes()), func(c *Change) bool { return c.kind >= missed })
}

// OnePerFile lets the content from before a write stand for a file that was then removed.
func OnePerFile(changes []*Change) (shown []*Change) {
	for _, c := range changes {
		i := len(shown) - 1
		if i >= 0 && c.kind == rewrite && !c.Later && shown[i].Path == c.Path && shown[i].kind == bringBack && !shown[i].IsDir {
			shown[i] = c
		} else {
			shown = append(shown, c)
		}
	}
	return shown
}
