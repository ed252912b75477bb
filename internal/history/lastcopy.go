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
	case p.losses.mayBeIn(made), p.blocked.hasContentOf(made.After):
		return ErrMayHoldLoss
	case made.isMovedIn:
		return ErrMovedIn
	}
	return nil
}

// noteBlocked finds the files that a round has deleted, and whose paths are taken or may not be
// written. A move between disks is a deletion and a copy, and that copy has to stay then.
func (p *planner) noteBlocked(round Round) {
	if !slices.ContainsFunc(round, func(c Change) bool { return !c.Before.Exists() }) {
		return
	}
	for _, c := range round {
		if !c.Before.Mode.IsFile() || c.After.Exists() {
			continue
		}
		now := p.current(c)
		if (now.Exists() && !now.SameContent(c.Before)) || (!now.Exists() && p.mayWrite(Action{Path: c.Path}) != nil) {
			p.blocked.add(c.Before)
		}
	}
}

type filesBySize map[int64][]store.Version

func (files filesBySize) add(v store.Version) { files[v.Size] = append(files[v.Size], v) }

func (files filesBySize) hasContentOf(v store.Version) bool {
	return slices.ContainsFunc(files[v.Size], v.SameContent)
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
	own := sync.OnceValue(func() ownFiles { return ownFilesOf(batches) })
	for _, batch := range batches {
		for _, c := range batch {
			if c.Missed == "" || c.Flags.Has(store.Routine) || c.Record.IsUndo() {
				continue
			}
			if c.Path == "" { // it may have deleted anything
				l.deletedBy[c.Record.ID] = true
			}
			if !c.Before.Exists() || own().has(c.Path, c.Before) {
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

// ownFiles are the versions that some changes have left, by path, where there was nothing at first.
// A file that they only moved there is none.
type ownFiles map[string][]store.Version

func ownFilesOf(batches [][]Change) ownFiles {
	oldest := oldestVersions(batches)
	isOlder := map[uint64]bool{}
	for _, v := range oldest {
		isOlder[v.Inode] = true
	}
	own := ownFiles{}
	for _, batch := range slices.Backward(batches) {
		for _, c := range batch {
			if c.isMovedIn {
				isOlder[c.After.Inode] = true
			}
			if !oldest[c.Path].Exists() && !isOlder[c.After.Inode] {
				own[c.Path] = append(own[c.Path], c.After)
			}
		}
	}
	return own
}

func (own ownFiles) has(path string, v store.Version) bool {
	return slices.ContainsFunc(own[path], v.IsUntouched)
}

var archiveSuffixes = [...]string{".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z", ".gpg", ".age", ".bundle"}

// mayBeIn reports whether something that was made may hold any of them. Anything may hold what its
// own step deleted. Otherwise it has to look like an archive or a copy, and be no later than the loss.
func (l losses) mayBeIn(made Change) bool {
	began := store.RecordName(made.Record.Began, "")
	isArchive := made.After.Whole || slices.Contains(archiveSuffixes[:], filepath.Ext(made.Path))
	return l.deletedBy[made.Record.ID] || l.newestOfSize[made.After.Size] > began || (isArchive && l.newest > began)
}

// markMovedIn finds the files that a line seems to have made, though they are older, and from none of
// the steps. They were moved in from where no source sees, and nothing brings them back there.
func (p *planner) markMovedIn(batches [][]Change) {
	contents := sync.OnceValue(func() map[store.Hash]bool { return finalContents(p.store, batches) })
	wasThere := map[uint64]bool{}
	for _, ofRecord := range slices.Backward(splitByRecord(batches)) {
		for _, batch := range ofRecord {
			for _, c := range batch {
				wasThere[c.Before.Inode] = true
			}
		}
		for _, batch := range ofRecord {
			for i, c := range batch {
				isNew := !c.Before.Exists() && !wasThere[c.After.Inode] && !c.Flags.Has(store.Routine)
				// A file whose place an equal copy has taken is known only by its content.
				batch[i].isMovedIn = isNew && p.isOlderThanItsLine(c) && !contents()[c.After.Hash]
			}
		}
	}
}

// isOlderThanItsLine is false for a file that another of the steps may have made.
func (p *planner) isOlderThanItsLine(made Change) bool {
	v := made.After
	if made.Record.Kind != store.Line || !v.Mode.IsFile() || !v.KeepsBirth || v.Linked {
		return false
	}
	born := time.Unix(0, v.Born)
	isOlder := func(r *store.Record) bool { return born.Before(r.Began.Add(-clockLag)) }
	mayHaveMadeIt := func(r *store.Record) bool { return !isOlder(r) && !born.After(r.Ended) }
	return isOlder(made.Record) && !slices.ContainsFunc(p.Records, mayHaveMadeIt)
}

// finalContents returns all that the project is to have once some changes are taken back.
func finalContents(s *store.Store, batches [][]Change) map[store.Hash]bool {
	contents := map[store.Hash]bool{}
	final := oldestVersions(batches)
	for _, v := range final {
		contents[v.Hash] = true
	}
	eachProjectFile(s, func(path string, e store.Entry) {
		if _, isChanged := final[path]; !isChanged {
			contents[e.Hash] = true
		}
	})
	delete(contents, store.Hash{})
	return contents
}

// keptInodes returns those of the files that some changes have kept.
func keptInodes(batches [][]Change) map[uint64]bool {
	kept := map[uint64]bool{}
	for _, batch := range batches {
		for _, c := range batch {
			if c.Before.IsKept() {
				kept[c.Before.Inode] = true
			}
		}
	}
	return kept
}
