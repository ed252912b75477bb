package store

import (
	"path/filepath"
	"slices"
	"time"

	"safesh/internal/fsx"
)

// An inventory is all that keeps content in the store.
type inventory struct {
	holdings []*holding
	records  int
	// damaged has the IDs of the records that cannot be read. Their items stay.
	damaged map[string]bool
	// live is what the holdings need.
	live *liveSet
}

// A reference is as much of a version as says what it takes in the store.
type reference struct {
	hash              Hash
	size, disk, files int64
	item              string
}

func (h *holding) add(v Version) {
	if v.Item != "" {
		h.versions = append(h.versions, reference{disk: v.Disk, files: v.Files, item: itemTop(v.Item)})
	}
	if v.Packed && v.Size > 0 {
		h.versions = append(h.versions, reference{hash: v.Hash, size: v.Size})
	}
}

func (h *holding) addCheckpoint(path string) {
	c := readCheckpoint(path)
	defer c.Close()
	var entries []Entry
	for _, listing := range c.listings() {
		entries = listing.AppendTo(entries[:0])
		for i := range entries {
			h.add(entries[i].Version)
		}
	}
}

// takeInventory lists the holdings in the order of release, and says what each would free.
// Content moves from a checkpoint to a journal to a record, so it reads them in that order.
func (s *Store) takeInventory() *inventory {
	s.known = nil
	inv := &inventory{damaged: map[string]bool{}}
	inv.addCheckpoints(s)
	inv.addJournals(s)
	inv.addRecords(s)
	slices.SortStableFunc(inv.holdings, inOrderOfRelease)
	inv.weigh(s)
	return inv
}

// weigh counts what several holdings share for the one that would go last.
func (inv *inventory) weigh(s *Store) {
	inv.live = s.newLiveSet()
	for _, h := range slices.Backward(inv.holdings) {
		h.disks = map[uint64]int64{}
		if h.own > 0 {
			h.disks[inv.live.deviceAt(h.dir)] = h.own
		}
		for _, v := range h.versions {
			if !inv.live.add(v, h.disks) {
				h.lacksContent = true
			}
		}
	}
}

func (inv *inventory) addCheckpoints(s *Store) {
	needed := s.neededCheckpoints()
	for _, path := range checkpointPaths(s.areas()...) {
		lock, _ := fsx.Lstat(path + lockSuffix)
		file, _ := fsx.Lstat(path)
		h := &holding{checkpoint: path, own: file.Disk, dir: fsx.Parent(path)}
		h.age = time.Since(time.Unix(0, max(lock.Modified, file.Modified)))
		isNeeded, isOfRun := needed[filepath.Base(path)]
		if isNeeded {
			h.class = inUse
		} else if isOfRun || filepath.Base(path) == checkpointName(s.Project) {
			h.class = ownCheckpoint
		}
		h.addCheckpoint(path)
		inv.holdings = append(inv.holdings, h)
	}
}

// addJournals counts as work what a running step has deleted by now. The rest may come to nothing.
func (inv *inventory) addJournals(s *Store) {
	for _, j := range s.Journals() {
		deleted := &holding{class: work, latest: true, running: true}
		rest := &holding{class: inUse}
		for _, event := range j.Events() {
			isKeptWork := event.Kind == Kept && !event.Flags.Has(Routine)
			if isKeptWork && s.MayTouch(event.Path) && !fsx.Exists(event.Path) {
				deleted.add(event.Before)
			} else {
				rest.add(event.Before)
			}
		}
		inv.holdings = append(inv.holdings, deleted, rest)
	}
}

func (inv *inventory) addRecords(s *Store) {
	all := rewrites{}
	var steps []*holding
	hasLatest := false
	takenBack := TakenBack{}
	for r := range s.Records() {
		inv.records++
		age := r.Age()
		if r.ID == s.ID { // however short keep is, a line does not release itself
			age = 0
		}
		routine := &holding{record: r, class: routineFiles, age: age, promised: r.Keep}
		rest := &holding{record: r, class: rewrite, age: age, promised: r.Keep, isUndo: r.IsUndo()}
		takenBack.Note(r)
		isStepsWork := (r.Meant || r.Loss) && r.Kind != Redo && r.Kind != Unattended
		rest.wouldBeMissed = (isStepsWork || r.Kind == Undo) && !takenBack[r.Name]
		changes, err := r.ReadChanges()
		if err != nil {
			inv.damaged[r.ID] = true
			rest.class = inUse
			routine.class = inUse
		}
		onlyRoutine := len(changes) > 0 && err == nil
		for _, c := range changes {
			if c.Flags.Has(Routine) {
				routine.add(c.Before)
				continue
			}
			onlyRoutine = false
			rest.add(c.Before)
			if c.Flags.Has(KeepsAfter) {
				rest.add(c.After)
			}
			if isRewrite(c) {
				all.add(c, rest)
			} else if takesContent(c) && (r.Loss || r.Meant) { // a move loses nothing, but is not to be forgotten
				rest.class = max(rest.class, work)
			}
		}
		if r.Loss && !hasLatest {
			rest.latest = true
			rest.class = max(rest.class, latestRewrite)
			hasLatest = true
		}
		if onlyRoutine || len(routine.versions) > 0 {
			inv.holdings = append(inv.holdings, routine)
		}
		if onlyRoutine {
			steps = append(steps, routine)
		} else {
			inv.holdings = append(inv.holdings, rest)
			steps = append(steps, rest)
		}
	}
	all.classify(s.Settings.KeepMax)
	// A step that has lost one of its records would be taken back in part.
	isWork := map[string]bool{}
	for _, h := range steps {
		isWork[h.record.ID] = isWork[h.record.ID] || h.class == work
	}
	for _, h := range steps {
		if isWork[h.record.ID] && h.class != routineFiles {
			h.class = max(h.class, work)
		}
		// Thousands of small records add up. One that gives others their meaning must not go for its own size.
		isPlain := !h.record.IsUndo() && h.record.Kind != Turn
		if isPlain && h.class < work && h.record.Path() != "" {
			file, _ := fsx.Lstat(h.record.Path())
			h.own = file.Disk
			h.dir = h.record.copies[0].root
		}
	}
}

// isRewrite is false for a file that was emptied.
func isRewrite(c Change) bool {
	return c.Before.Mode.IsFile() && c.After.Mode.IsFile() && c.After.Size > 0
}

// takesContent is false for what a record alone can make again.
func takesContent(c Change) bool {
	return c.Before.Exists() && (!c.Before.IsFolder() || !c.After.IsFolder())
}

// rewrites has for each path the steps that have rewritten it, newest first.
type rewrites map[string]rewritten

type rewritten struct {
	steps []*holding
	bytes int64
}

func (all rewrites) add(c Change, step *holding) {
	file := all[c.Path]
	if len(file.steps) == 0 || file.steps[len(file.steps)-1] != step {
		all[c.Path] = rewritten{append(file.steps, step), file.bytes + c.Before.Size}
	}
}

// classify makes work of each step that rewrote a file which is not rewritten often. Twice
// is often for a file so large that the budget may never hold more versions.
func (all rewrites) classify(budget int64) {
	const often = 4
	for _, file := range all {
		isOften := len(file.steps) >= often || (len(file.steps) > 1 && file.bytes > budget/4)
		for i, h := range file.steps {
			switch {
			case !h.record.Loss:
			case !isOften:
				h.class = max(h.class, work)
			case i == len(file.steps)-1:
				h.class = max(h.class, firstRewrite)
			}
		}
	}
}
