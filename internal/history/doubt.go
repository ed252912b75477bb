package history

import (
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// longStep is how long a step has to run before others are likely to have worked meanwhile.
const longStep = 10 * time.Second

func leftTimeForOthers(r *store.Record) bool {
	return r.Kind == store.Between || r.Ended.Sub(r.Began) > longStep
}

// mayBeOthers reports whether a Wary request leaves a change.
func mayBeOthers(c Change) bool { return c.Flags.Has(store.Doubtful) && leftTimeForOthers(c.Record) }

// entangledDoubts returns the paths of those that it cannot leave while it takes back the rest, as
// the steps have certainly changed the same files, under whatever name of their folders, or have moved them.
func (p *planner) entangledDoubts(batches [][]Change) (paths []string) {
	if !p.Wary {
		return nil
	}
	certain, trees := fsx.PathSet{}, fsx.PathSet{}
	var doubted []string
	for _, batch := range batches {
		for _, c := range batch {
			switch {
			case c.Flags.Has(store.Routine):
			case mayBeOthers(c):
				doubted = append(doubted, c.Path)
			case isTree(c):
				trees[c.Path] = true
			default:
				certain[c.Path] = true
			}
		}
	}
	for _, path := range doubted {
		if certain[path] || trees.Covers(path) || certain[newPath(path, p.origins())] {
			paths = append(paths, path)
		}
	}
	return paths
}
