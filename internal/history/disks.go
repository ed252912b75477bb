package history

import (
	"errors"
	"slices"
	"sync"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

var errNotMounted = errors.New("the disk that was there is not mounted. Mount it, and repeat this")

// leaveAbsentDisks takes out of some batches the changes on a disk that is not mounted. What came back
// there would lie in the bare folder, and be hidden by the next mount.
func (p *planner) leaveAbsentDisks(batches [][]Change) [][]Change {
	mounts := sync.OnceValue(func() []fsx.Mount {
		table, _ := fsx.Mounts() // a record has disks only where there is a table
		return table
	})
	// A sandbox may have only the folder of the disk that a path is in.
	isMounted := func(disk, path string) bool { return fsx.Within(fsx.MountOf(mounts(), path).Point, disk) }
	for _, r := range p.Records {
		for _, disk := range text.Strings(r.Disks) {
			if p.Force || isMounted(disk, disk) {
				continue
			}
			isAbsent := func(c store.Change) bool { return c.Path != "" && fsx.Within(c.Path, disk) && !isMounted(disk, c.Path) }
			changes, _ := r.ReadChanges() // also those at paths that are not asked for
			for _, c := range changes {
				if isAbsent(c) && !c.After.Exists() {
					p.blocked.add(c.Before)
				}
			}
			for i, batch := range batches {
				batches[i] = slices.DeleteFunc(batch, func(c Change) bool { return c.Record == r && isAbsent(c.Change) })
				if conflict := (Obstacle{disk, errNotMounted}); len(batches[i]) < len(batch) && !slices.Contains(p.Conflicts, conflict) {
					p.Conflicts = append(p.Conflicts, conflict)
				}
			}
		}
	}
	return slices.DeleteFunc(batches, func(batch []Change) bool { return len(batch) == 0 })
}
