package keep

import (
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// FuzzReplay gives a line any operations on a few names, possible or not. Three bytes
// make one. Each slot must turn up in just one change, or undo could not reach it.
func FuzzReplay(f *testing.F) {
	f.Add([]byte{0, 0, 0, 1, 0, 0, 1, 0, 0})
	f.Add([]byte{2, 0, 1, 0, 4, 0, 2, 1, 0, 3, 2, 0, 4, 2, 0})
	f.Add([]byte{2, 0, 2, 2, 2, 5, 8, 5, 0})
	p := newSandpit(f)
	store, own := p.line(), &part{path: p.path("part")}
	names := []string{"a", "b", "a/a", "a/b", "b/a", "a/a/a", "a-wal"}
	f.Fuzz(func(t *testing.T, program []byte) {
		line := &Line{store: store, ended: 1}
		intoItself := false
		for i, b := range slices.Collect(slices.Chunk(program[:len(program)/3*3], 3)) {
			op := &Op{kind: []rowKind{opRemove, opWrite, opMove, opPlace}[b[0]&3], id: strconv.Itoa(i), part: own}
			op.order, op.path = int64(i), p.path(names[int(b[1])%len(names)])
			op.stat = fsx.Stat{Mode: unix.S_IFREG, Inode: uint64(i)}
			if b[0]&4 != 0 {
				op.flags = Fresh
			}
			if b[0]&8 != 0 {
				op.stat.Mode = unix.S_IFDIR
			}
			if op.kind == opMove {
				op.to = p.path(names[int(b[2])%len(names)])
				intoItself = intoItself || fsx.Within(op.to, op.path)
			} else if op.kind != opPlace {
				op.slot = op.id + slotSuffix
			}
			line.ops = append(line.ops, op)
		}
		reached := map[*Op]int{}
		for _, c := range line.Changes() {
			if reached[c.op]++; !isEntryPath(c.Path) || !fsx.Within(c.Path, p.project) {
				t.Errorf("a change is at %q", c.Path)
			}
		}
		for _, op := range line.ops {
			if op.slot != "" && reached[op] != 1 && !intoItself {
				t.Errorf("operation %s is in %d changes", op.id, reached[op])
			}
		}
		for _, paths := range [][]string{nil, {p.path("a")}, {p.path("a/a"), p.path("b")}} {
			line.choose(Selection{Paths: paths, Newest: true}, false)
		}
	})
}
