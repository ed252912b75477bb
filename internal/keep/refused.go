package keep

import "safesh/internal/fsx"

// An operation is written down before its call is made, and the call may then fail,
// or do nothing as under `mv -n`. It counts only if its file is not found in place
// afterwards: by the next operation on that place, at the line's end, or else now.

// maxReplays bounds the search. One refused call may hide another, but rarely does.
const maxReplays = 8

// A departure is an operation that took a node from a place.
type departure struct {
	op   *Op
	node *node
	from place
}

// replay applies the operations that happened.
func (l *Line) replay() *replay {
	refused := map[*Op]bool{}
	for round := 1; ; round++ {
		known := len(refused)
		n := len(l.ops)
		t := &replay{
			touched: make([]*node, 0, n), departures: make([]departure, 0, n),
			byInode: make(map[uint64]*node, n), departed: make(map[place]*Op, n), refused: refused,
		}
		for _, op := range l.ops {
			if op.kind == opWrite && op.fate == 0 && l.ended == 0 && l.isStillThere(op, op.path) {
				continue
			}
			if !refused[op] {
				t.apply(op)
			}
		}
		for _, d := range t.departures {
			if d.op.fate == 0 && l.stayed(d) {
				refused[d.op] = true
			}
		}
		if len(refused) == known || round == maxReplays {
			return t
		}
	}
}

// meet notices an operation on a file that an earlier one should have taken away.
func (t *replay) meet(op *Op, at place) {
	earlier := t.departed[at]
	if earlier == nil || earlier.fate != 0 || op.kind == opPlace || !earlier.isAbout(op.stat) {
		return
	}
	var arrival *Op
	if n := at.parent.children[at.name]; n != nil {
		arrival = n.lastMove()
	}
	if arrival != nil && arrival.isAbout(op.stat) {
		return // it went, and came back
	}
	if t.refused[earlier] = true; arrival != nil {
		t.refused[arrival] = true
	}
}

func (t *replay) depart(op *Op, n *node, from place) {
	t.departures, t.departed[from] = append(t.departures, departure{op, n, from}), op
	from.put(nil)
}

// stayed reports whether a file is where it would be without its departure.
func (l *Line) stayed(d departure) bool {
	folder := d.from.parent.location()
	path := fsx.Join(folder.path, d.from.name)
	switch left := l.left[path]; {
	case folder.path == "":
		return false
	case l.ended != 0 && path == d.op.path && (left == nil || left.isAfter(d.op)):
		return left != nil && d.op.isAbout(left.stat) && d.node.location().path != path
	}
	return !d.op.flags.Has(Fresh) && l.isStillThere(d.op, path) && d.node.location().path != path
}

// isAfter reports whether a note on what the line left was made when an operation's call was over.
func (op *Op) isAfter(earlier *Op) bool { return op.order >= earlier.order && !op.flags.Has(Awaited) }

// isStillThere reports whether an operation's file is at a path now, as it was.
func (l *Line) isStillThere(op *Op, path string) bool {
	if !l.store.mayTouch(path, everywhere) {
		return false
	}
	now, err := fsx.Lstat(path)
	was := op.stat
	same := err == nil && now.Inode == was.Inode && now.Born == was.Born && now.Mode.Type() == was.Mode.Type()
	return same && (op.kind != opWrite || now.Modified == was.Modified && now.Size == was.Size)
}
