package oldformat

import (
	"os"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

const (
	// maxPacked is the size up to which a copy is packed, as the store would have done.
	maxPacked = 16 << 20
	// maxHashed is the size up to which a file that a line left is read.
	maxHashed = 1 << 20
)

// An operation says what was at its path before it. What was there afterwards is told by
// the next one that comes to the same file, or else by the line's end. Until then, the
// versions that wait for that hang in a tree of names, and move with it.
type node struct {
	children map[string]*node
	waiting  []*store.Version
	// last is the latest operation at the node. isMoved is set if that brought something here.
	last    *row
	isMoved bool
}

func (n *node) at(path string) *node {
	for name := range strings.SplitSeq(path[1:], "/") {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[name] == nil {
			n.children[name] = &node{}
		}
		n = n.children[name]
	}
	return n
}

func (n *node) walk(path string, visit func(path string, n *node)) {
	for name, child := range n.children {
		if len(child.waiting) > 0 {
			visit(path+"/"+name, child)
		}
		child.walk(path+"/"+name, visit)
	}
}

// resolve gives the waiting versions their value. What was moved stays what it is.
func (n *node) resolve(v store.Version) {
	if n.isMoved && !v.SameInode(n.last.version) {
		return
	}
	v.Whole = v.Mode.IsDir()
	for _, waiting := range n.waiting {
		*waiting = v
	}
}

// changes turns the operations into changes, oldest first. It packs what is to be packed.
func (l *oldStep) changes(s *store.Store) []store.Change {
	var root node
	var pending []*store.Change
	gitLost := slices.ContainsFunc(l.operations, func(op *row) bool { return op.has(gitDrop) })
	for _, op := range l.operations {
		c := &store.Change{Path: op.path, Flags: flagsOf(op, gitLost), Missed: op.missed}
		switch {
		case op.path == "":
			pending = append(pending, c)
		case op.kind == moved:
			pending = append(pending, move(&root, op, c)...)
		default:
			c.Before = l.versionBefore(s, op)
			apply(root.at(op.path), op, c)
			pending = append(pending, c)
		}
	}
	root.walk("", l.resolveAtEnd)
	changes := make([]store.Change, len(pending))
	for i, c := range pending {
		if c.Before.IsFolder() { // what was in it has changes of its own
			c.After.Whole = false
		}
		changes[i] = *c
		changes[i].After.Item = ""
	}
	return changes
}

func apply(n *node, op *row, c *store.Change) {
	if op.kind != placed {
		n.resolve(c.Before)
	}
	if c.Before.Whole {
		if c.Before.Item != "" {
			n.walk(op.slotPath(), func(path string, inner *node) { inner.resolve(versionAt(path)) })
		}
		n.children = nil
	}
	*n = node{children: n.children, waiting: []*store.Version{&c.After}, last: op}
	switch op.kind {
	case placed:
		c.After = op.version
	case written: // until it is resolved, a version that no file has
		c.After = store.Version{Mode: op.version.Mode, Owner: op.version.Owner, Group: op.version.Group, Size: 1, Modified: -1}
	}
}

func move(root *node, op *row, departure *store.Change) []*store.Change {
	from, to := root.at(op.path), root.at(op.to)
	if op.has(fresh) && len(from.waiting)+len(from.children) == 0 { // it had no place before the line
		to.resolve(op.version)
		return nil
	}
	arrival := &store.Change{Path: op.to, Flags: departure.Flags | store.WithPrevious}
	arrived := node{children: from.children, last: op, isMoved: true}
	if !from.isMoved || op.version.SameInode(from.last.version) {
		arrived.waiting = from.waiting
	}
	arrived.waiting = append(arrived.waiting, &departure.Before, &arrival.After)
	arrived.resolve(op.version)
	*from = node{waiting: []*store.Version{&departure.After}, last: op}
	*to = arrived
	return []*store.Change{departure, arrival}
}

// resolveAtEnd goes by the line's note on a path. There is none if a folder above it was moved
// afterwards, and then what is there now counts only if its times show it to be the line's.
func (l *oldStep) resolveAtEnd(path string, n *node) {
	note := l.noteAfter(n.last, path)
	hasNote := note != nil
	if !hasNote && (n.last.order > l.endOrder || path == n.last.path) {
		return
	}
	e, err := fsx.EntryAt(path)
	now := versionOf(e)
	switch {
	case !hasNote:
		if l.hasLeft(now, n.last) {
			n.resolve(now)
		}
	case err != nil || !now.IsUntouched(note.version) || now.Mode != note.version.Mode:
		n.resolve(note.version)
	case now.Size <= maxHashed && !n.last.has(routine):
		n.resolve(store.Hashed(e))
	default:
		n.resolve(now)
	}
}

func (l *oldStep) hasLeft(now store.Version, op *row) bool {
	isOwn := now.SameInode(op.version) || now.Modified >= l.Began.UnixNano()
	return isOwn && now.Modified <= l.Ended.UnixNano()
}

func (l *oldStep) versionBefore(s *store.Store, op *row) store.Version {
	v := op.version
	switch {
	case op.kind == placed:
		return store.Version{}
	case op.missed != "":
		return v
	case op.slot == "": // an empty folder, whose note has its date from before it was emptied
		if note := l.folders[op.path]; note != nil && note.version.Inode == v.Inode {
			v.Modified = note.version.Modified
		}
		v.Whole = false
		return v
	}
	slot, err := fsx.EntryAt(op.slotPath())
	if v.Mode.IsLink() {
		v.Target, _ = os.Readlink(op.slotPath())
	}
	// A link keeps the size and date of its row, by which undo knows whether it is intact.
	if err == nil && op.has(copied) && slot.Stat.Mode.IsFile() {
		v.Size = slot.Stat.Size
		if content, ok := pack(s, op, slot); ok {
			return v.WithContentOf(content)
		}
		v.Modified = slot.Stat.Modified
	}
	v.Item = op.part.itemName(op.slot)
	return v
}

// pack keeps the copy of a file that was written to by its hash, if there is room. An item
// would come back as another file than the record tells of.
func pack(s *store.Store, op *row, slot fsx.Entry) (content store.Version, ok bool) {
	if op.kind != written || slot.Stat.Size > maxPacked {
		return content, false
	}
	intake, err := s.IntakeAt(op.part.root)
	if err == nil {
		content, err = intake.Pack(slot)
	}
	return content, err == nil
}

// flagsOf counts git's own files as work if git was made to drop something.
func flagsOf(op *row, gitLost bool) (flags store.Flags) {
	isWork := op.kind == placed || (op.has(byGit) && gitLost)
	if op.has(routine) && !isWork {
		flags |= store.Routine
	}
	if op.has(byGuard) {
		flags |= store.Named
	}
	if op.has(recursive) {
		flags |= store.Recursive
	}
	if op.has(announced) {
		flags |= store.Announced
	}
	return flags
}
