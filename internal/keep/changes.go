package keep

import (
	"cmp"
	"slices"
	"strings"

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
}

// Kept reports whether the store holds a slot for it.
func (c *Change) Kept() bool { return c.kind == bringBack || c.kind == rewrite }

// matters reports whether its line is worth keeping for its sake.
func (c *Change) matters() bool { return c.kind < missed || c.kind == missed && !c.Routine }

// Open returns the kept file or tree.
func (c *Change) Open() (fsx.Entry, error) {
	var cursor fsx.Cursor
	defer cursor.Close()
	stat, err := cursor.Stat(c.source)
	return fsx.Entry{Dir: fsx.Cwd, Name: c.source, Path: c.source, Stat: stat}, err
}

// A node is a file or folder that the operations name, followed from name to name.
type node struct {
	now, before place
	children    map[string]*node // nil for a name that the line has cleared
	// fresh is set if the line made it, and again if it stands for a second copy of a file.
	fresh, again          bool
	gone, content, placed *Op
	moves                 []*Op

	origin string
	// visiting stops a record that makes a folder its own ancestor.
	visiting bool
}

type place struct {
	parent *node
	name   string
}

// A replay is the tree of names, as the operations have left it.
type replay struct {
	root    node
	touched []*node
	byInode map[uint64]*node
}

func (t *replay) placeOf(path string) place {
	parent := &t.root
	dir, name := fsx.Parent(path), path[strings.LastIndexByte(path, '/')+1:]
	for step := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		parent = place{parent, step}.occupant()
	}
	return place{parent, name}
}

// occupant returns what is at a place. If the line has not named that before, it
// was there from the start, unless the line has cleared the name or made the folder.
func (p place) occupant() *node {
	n, cleared := p.parent.children[p.name]
	if n == nil {
		n = &node{before: p, fresh: cleared || p.parent.fresh && p.parent.placed == nil}
		p.put(n)
	}
	return n
}

func (p place) put(n *node) {
	if p.parent.children == nil {
		p.parent.children = map[string]*node{}
	}
	if p.parent.children[p.name] = n; n != nil {
		n.now = p
	}
}

func (t *replay) touch(n *node, op *Op) *node {
	if n.gone == nil && n.content == nil && n.placed == nil && n.moves == nil {
		t.touched = append(t.touched, n)
	}
	if n.fresh = n.fresh || op.flags.Has(Fresh); !n.fresh && op.stat.Mode.IsFile() {
		t.byInode[op.stat.Inode] = n
	}
	return n
}

func (t *replay) apply(op *Op) {
	if op.path == "" {
		t.touched = append(t.touched, &node{gone: op})
		return
	}
	at := t.placeOf(op.path)
	switch op.kind {
	case opRemove:
		t.touch(at.occupant(), op).gone = op
		at.put(nil)
	case opWrite:
		n := at.occupant()
		if older := t.byInode[op.stat.Inode]; older != nil && op.flags.Has(Fresh) {
			n, op.flags = older, op.flags&^Fresh // it is written through a link that the line made
		}
		if n.content != nil { // only the first version counts
			n = &node{now: at, fresh: true, again: true}
		}
		t.touch(n, op).content = op
	case opMove:
		n, to := t.touch(at.occupant(), op), t.placeOf(op.to)
		n.moves = append(n.moves, op)
		at.put(nil)
		to.put(n)
	case opPlace:
		n := &node{before: at}
		t.touch(n, op).placed = op
		at.put(n)
	}
}

// originOf returns where a node was before the line. What the line made stays in
// its folder, wherever that goes. The result is "" for a record that makes no sense.
func (n *node) originOf() string {
	from := n.before
	if n.fresh {
		from = n.now
	}
	if from.parent == nil || n.origin != "" {
		return cmp.Or(n.origin, "/")
	}
	if n.visiting {
		return ""
	}
	n.visiting = true
	if dir := from.parent.originOf(); dir != "" {
		n.origin = fsx.Join(dir, from.name)
	}
	n.visiting = false
	return n.origin
}

// wasPlaced reports whether the node came with something that an undo put there.
// It goes with that again, whatever the undo has done to it since.
func (n *node) wasPlaced() bool {
	for n != nil && n.placed == nil {
		n = n.before.parent
	}
	return n != nil
}

// A location is where a node is now. path is "" if it is nowhere.
type location struct {
	path string
	// in is the part whose slot it is in, or nil.
	in *part
}

func (n *node) lastMove() *Op {
	if len(n.moves) == 0 {
		return nil
	}
	return n.moves[len(n.moves)-1]
}

func (n *node) location() location {
	last := cmp.Or(n.gone, n.lastMove())
	switch {
	case n.now.parent == nil:
		return location{path: "/"}
	case last != nil && last.fate == markBack:
		return location{path: n.originOf()}
	case n.gone != nil && (n.gone.slot == "" || n.gone.reason != "" || n.gone.fate != 0), n.visiting:
		return location{}
	case n.gone != nil:
		return location{n.gone.slotPath(), n.gone.part}
	case last != nil && last.staged != nil && last.staged.slot != "":
		return location{last.staged.slotPath(), last.staged.part}
	}
	n.visiting = true
	at := n.now.parent.location()
	if n.visiting = false; at.path != "" {
		at.path = fsx.Join(at.path, n.now.name)
	}
	return at
}

// Changes returns all that is left to undo, and what was missed, in the order of the paths.
func (l *Line) Changes() []*Change {
	if l.built {
		return l.changes
	}
	t := replay{byInode: map[uint64]*node{}}
	for _, op := range l.ops {
		if l.ended != 0 || op.fate != 0 || happened(op) {
			t.apply(op)
		}
	}
	first := map[string]*Op{} // the operation that took what was at a path before the line
	for _, n := range t.touched {
		if op := cmp.Or(n.gone, n.lastMove()); op != nil && !n.fresh {
			first[n.originOf()] = op
		}
	}
	ownFolders := fsx.PathSet{} // that the line made, and removed again
	for _, n := range t.touched {
		for _, c := range l.changesOf(n) {
			removed := n.fresh && n.gone == c.op
			superseded := n.fresh && isLater(c, first) || removed && ownFolders[c.Path]
			c.Later = c.kind != takeAway && (n.again || n.wasPlaced() || superseded)
			if removed && !c.Later && c.IsDir {
				ownFolders[c.Path] = true
			} else if removed && !c.Later {
				first[c.Path] = c.op
			}
			l.changes = append(l.changes, c)
		}
	}
	slices.SortStableFunc(l.changes, compareChanges)
	l.built = true
	return l.changes
}

func compareChanges(a, b *Change) int {
	return cmp.Or(fsx.ComparePaths(a.Path, b.Path), cmp.Compare(a.kind, b.kind))
}

// happened checks an operation that nobody saw the end of, against its file.
func happened(op *Op) bool {
	if op.kind == opPlace || op.flags.Has(Fresh) {
		return true
	}
	now, err := fsx.Lstat(op.path)
	same := err == nil && now.Inode == op.stat.Inode && now.Born == op.stat.Born && now.Mode.Type() == op.stat.Mode.Type()
	if op.kind == opWrite {
		return !same || now.Modified != op.stat.Modified || now.Size != op.stat.Size
	}
	return !same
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
