package history

import (
	"slices"

	"safesh/internal/store"
)

// displaced is what undos have taken away since the steps of a plan, and what other steps have copied. An item
// that has come back is there once its undo has been taken back.
type displaced struct {
	byInode versionsByInode
	// placed has the changes that brought trees back, by inode, and trees those that took any, by path.
	placed map[uint64][]Change
	trees  map[string][]Change
}

func readDisplaced(s *store.Store, since *store.Record) *displaced {
	d := &displaced{byInode: versionsByInode{}, placed: map[uint64][]Change{}, trees: map[string][]Change{}}
	for c := range changesSince(s, since.Name, func(*store.Record) bool { return true }) {
		if !c.Record.IsUndo() && !c.Before.Packed {
			continue
		}
		d.byInode[c.Before.Inode] = append(d.byInode[c.Before.Inode], c.Before)
		if c.After.Whole {
			d.placed[c.After.Inode] = append(d.placed[c.After.Inode], c)
		}
		if c.Before.Whole {
			d.trees[c.Path] = append(d.trees[c.Path], c)
		}
	}
	return d
}

// find looks for a version that is still kept, and has the content that is wanted. An undo may have
// taken a tree apart after it brought it back. Its redo has then made another, and has kept that.
func (d *displaced) find(s *store.Store, want store.Version, after string) (store.Version, bool) {
	for _, v := range d.byInode[want.Inode] {
		if _, err := s.IntactItem(v); v.IsUntouched(want) && (err == nil || (v.Packed && s.HasContent(v))) {
			return v, true
		}
	}
	for _, placed := range d.placed[want.Inode] {
		if placed.Record.Name <= after || !placed.After.SameInode(want) {
			continue
		}
		for _, taken := range d.trees[placed.Path] {
			if !slices.Contains(taken.Record.Of, placed.Record.Name) {
				continue
			}
			if v, found := d.find(s, taken.Before, taken.Record.Name); found {
				return v, true
			}
		}
	}
	return want, false
}
