package keep

import (
	"cmp"
	"strings"

	"safesh/internal/fsx"
)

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
	// departed has the latest of the departures from each place.
	departures []departure
	departed   map[place]*Op
	refused    map[*Op]bool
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
	t.meet(op, at)
	switch op.kind {
	case opRemove:
		n := t.touch(at.occupant(), op)
		n.gone = op
		t.depart(op, n, at)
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
		t.depart(op, n, at)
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
