package history

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"safesh/internal/store"
)

// checkLastCopy says why something that was made may be the last copy of work.
func (p *planner) checkLastCopy(made Change) error {
	switch {
	case made.Flags.Has(store.Routine):
		return nil
	case p.losses.mayBeIn(made):
		return ErrMayHoldLoss
	case p.cameFromElsewhere(made):
		return ErrMovedIn
	}
	return nil
}

// losses are what some steps took of work that was not kept.
type losses struct {
	// deletedBy has the IDs of the steps that did more than write over it.
	deletedBy map[string]bool
	// newest is the name of the latest record with any, and newestOfSize that with a file of each size.
	newest       string
	newestOfSize map[int64]string
}

// lossesIn leaves out what the steps had made themselves.
func lossesIn(batches [][]Change) losses {
	l := losses{deletedBy: map[string]bool{}, newestOfSize: map[int64]string{}}
	final := sync.OnceValue(func() map[string]store.Version { return oldestVersions(batches) })
	finalInodes := sync.OnceValue(func() map[uint64]bool {
		inodes := map[uint64]bool{}
		for _, v := range final() {
			inodes[v.Inode] = true
		}
		return inodes
	})
	for _, batch := range batches {
		for _, c := range batch {
			isLostWork := c.Missed != "" && c.Before.Exists() && !c.Flags.Has(store.Routine) && !c.Record.IsUndo()
			if !isLostWork || (!final()[c.Path].Exists() && !finalInodes()[c.Before.Inode]) {
				continue
			}
			if c.Before.Mode.Type() != c.After.Mode.Type() {
				l.deletedBy[c.Record.ID] = true
			}
			l.newest = max(l.newest, c.Record.Name)
			l.newestOfSize[c.Before.Size] = max(l.newestOfSize[c.Before.Size], c.Record.Name)
		}
	}
	return l
}

var archiveSuffixes = [...]string{".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z", ".gpg", ".age", ".bundle"}

// mayBeIn reports whether something that was made may hold any of them. Anything may hold what its
// own step deleted. Otherwise it has to look like an archive or a copy, and be no later than the loss.
func (l losses) mayBeIn(made Change) bool {
	began := store.RecordName(made.Record.Began, "")
	isArchive := made.After.Whole || slices.Contains(archiveSuffixes[:], filepath.Ext(made.Path))
	return l.deletedBy[made.Record.ID] || l.newestOfSize[made.After.Size] > began || (isArchive && l.newest > began)
}

// cameFromElsewhere reports whether a file that a line seems to have made is older, and from none of the steps. It
// was then moved in from where no source sees, and nothing brings it back there.
func (p *planner) cameFromElsewhere(made Change) bool {
	v := made.After
	if made.Record.Kind != store.Line || !v.Mode.IsFile() || !v.KeepsBirth || v.Linked {
		return false
	}
	born := time.Unix(0, v.Born)
	isOlder := func(r *store.Record) bool { return born.Before(r.Began.Add(-clockLag)) }
	mayHaveMadeIt := func(r *store.Record) bool { return !isOlder(r) && !born.After(r.Ended) }
	if !isOlder(made.Record) || slices.ContainsFunc(p.Records, mayHaveMadeIt) {
		return false
	}
	// A file whose place an equal copy has taken is known only by its content.
	_, wasThere := p.knownFiles().isKept[v.Inode]
	return !wasThere && !p.knownFiles().contents[v.Hash]
}

// knownFiles are those that some changes can account for.
type knownFiles struct {
	// isKept has each that was there before a change, by its inode.
	isKept map[uint64]bool
	// contents has all that the project is to have once they are taken back.
	contents map[store.Hash]bool
}

func knownFilesOf(s *store.Store, batches [][]Change) knownFiles {
	known := knownFiles{map[uint64]bool{}, map[store.Hash]bool{}}
	for _, batch := range batches {
		for _, c := range batch {
			known.isKept[c.Before.Inode] = known.isKept[c.Before.Inode] || c.Before.IsKept()
		}
	}
	final := oldestVersions(batches)
	for _, v := range final {
		known.contents[v.Hash] = true
	}
	eachProjectFile(s, func(path string, e store.Entry) {
		if _, isChanged := final[path]; !isChanged {
			known.contents[e.Hash] = true
		}
	})
	delete(known.contents, store.Hash{})
	return known
}
