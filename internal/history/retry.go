package history

import (
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// halfDone returns what earlier tries at a request have left neither as it was nor as it is to
// be, as when one is killed: a folder that was opened to work in, or a file with several names
// that was being written in place. Those are taken back with the batches. Both come newest first.
func (p *planner) halfDone(batches [][]Change) (newer [][]Change) {
	isUnfinishedTry := func(r *store.Record) bool { return !r.Finished && !p.isAsked[r.Name] && takesBackAny(r, p.isAsked) }
	var wanted map[string]store.Version
	for c := range changesSince(p.store, p.oldest().Name, isUnfinishedTry) {
		if wanted == nil {
			wanted = oldestVersions(batches)
		}
		want, isPlanned := wanted[c.Path]
		isOpened := c.Before.IsFolder() && !isPlanned && c.After.Mode == c.Before.Mode|ownersRights
		isCutShort := c.Before.Linked && c.After.Size < want.Size
		if (isOpened || isCutShort) && c.After.SameInode(c.Before) {
			newer = append(newer, []Change{c})
		}
	}
	return newer
}

// takesBackAny reports whether a record is an undo or a redo of one with some name.
func takesBackAny(r *store.Record, names map[string]bool) bool {
	return slices.ContainsFunc(r.Of, func(name string) bool { return names[name] })
}

func oldestVersions(batches [][]Change) map[string]store.Version {
	versions := map[string]store.Version{}
	for _, batch := range batches {
		for _, c := range batch {
			versions[c.Path] = c.Before
		}
	}
	return versions
}

// finalVersions is oldestVersions, less the paths in a tree that an even older change has kept.
func finalVersions(batches [][]Change) map[string]store.Version {
	versions, olderTrees := map[string]store.Version{}, fsx.PathSet{}
	for _, batch := range slices.Backward(batches) {
		for _, c := range batch {
			if _, hasOlder := versions[c.Path]; !hasOlder && !olderTrees.Covers(c.Path) {
				versions[c.Path] = c.Before
			}
			if c.Before.Whole && c.Before.Item != "" {
				olderTrees[c.Path] = true
			}
		}
	}
	return versions
}
