package store

import (
	"slices"
	"strings"
	"time"

	"safesh/internal/fsx"
)

const (
	// oftenRewritten is in how many steps a file is replaced before its versions count for less than other work.
	oftenRewritten = 4
)

// An inventory is all that keeps content in the store.
type inventory struct {
	holders []*holder
	records int
	// damaged has the IDs of the records that cannot be read. Their items stay.
	damaged map[string]bool
}

// A holder is a holding, with what it stands for: a checkpoint, a running step, or the
// routine or the other changes of a record.
type holder struct {
	holding
	record     *Record
	checkpoint string
	versions   []kept
}

// kept is as much of a version as says what it takes in the store.
type kept struct {
	hash       Hash
	size, disk int64
	item       string
}

func (h *holder) add(v Version) {
	if v.Item != "" {
		h.versions = append(h.versions, kept{disk: v.Disk, item: itemTop(v.Item)})
	}
	if v.Packed && v.Size > 0 {
		h.versions = append(h.versions, kept{hash: v.Hash, size: v.Size})
	}
}

func (inv *inventory) holdings() (holdings []*holding) {
	for _, h := range inv.holders {
		holdings = append(holdings, &h.holding)
	}
	return holdings
}

// takeInventory lists the holders in the order of release, and says what each would free.
// Content moves from a checkpoint to a journal to a record, so it reads them in that order.
func (s *Store) takeInventory() *inventory {
	s.known = nil
	inv := &inventory{damaged: map[string]bool{}}
	inv.addCheckpoints(s)
	for _, j := range s.Journals() {
		h := &holder{holding: holding{class: inUse}}
		for _, event := range j.Events() {
			h.add(event.Before)
		}
		inv.holders = append(inv.holders, h)
	}
	inv.addRecords(s)
	slices.SortStableFunc(inv.holders, func(a, b *holder) int { return inOrderOfRelease(&a.holding, &b.holding) })
	seen := s.newLiveSet()
	for _, h := range slices.Backward(inv.holders) {
		h.disks = map[uint64]int64{}
		for _, v := range h.versions {
			seen.add(v, h.disks)
		}
	}
	return inv
}

func (inv *inventory) addCheckpoints(s *Store) {
	needed := map[string]bool{checkpointName(s.Project): true}
	for _, j := range s.Journals() {
		for _, project := range j.Projects {
			needed[checkpointName(string(project))] = true
		}
	}
	for _, a := range s.areas() {
		for _, path := range checkpointPaths(a) {
			stat, _ := fsx.Lstat(path + lockSuffix)
			h := &holder{holding: holding{age: time.Since(time.Unix(0, stat.Modified))}, checkpoint: path}
			if needed[path[strings.LastIndexByte(path, '/')+1:]] {
				h.class = inUse
			}
			readCheckpoint(path).eachVersion(func(_ string, v Version) { h.add(v) })
			inv.holders = append(inv.holders, h)
		}
	}
}

func (inv *inventory) addRecords(s *Store) {
	rewritten := map[*holder][]string{}
	rewrites := map[string]int{}
	oldest := map[string]*holder{}
	hasLatest := false
	for r := range s.Records() {
		inv.records++
		changes, err := r.ReadChanges()
		rest := &holder{holding: holding{class: rewrite, age: r.Age(), promised: r.Keep}, record: r}
		routine := &holder{holding: rest.holding, record: r}
		routine.class = routineFiles
		if err != nil && !fsx.IsMissing(err) {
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
			if isRewrite(c) {
				rewritten[rest] = append(rewritten[rest], c.Path)
				rewrites[c.Path]++
				oldest[c.Path] = rest
			} else if c.Before.Exists() && r.Loss {
				rest.class = max(rest.class, work)
			}
		}
		if r.Loss && !hasLatest {
			rest.latest = true
			hasLatest = true
		}
		if onlyRoutine || len(routine.versions) > 0 {
			inv.holders = append(inv.holders, routine)
		}
		if !onlyRoutine {
			inv.holders = append(inv.holders, rest)
		}
	}
	for h, paths := range rewritten {
		isRare := func(path string) bool { return rewrites[path] < oftenRewritten || oldest[path] == h }
		if h.record.Loss && slices.ContainsFunc(paths, isRare) {
			h.class = max(h.class, work)
		}
	}
}

// isRewrite is false for a file that was emptied.
func isRewrite(c Change) bool {
	return c.Before.Mode.IsFile() && c.After.Mode.IsFile() && c.After.Size > 0
}

// A liveSet has the blobs and items that some versions need.
type liveSet struct {
	store *Store
	blobs map[Hash]bool
	items map[string]bool
	// devices has that of each folder of packs.
	devices map[*packs]uint64
}

func (s *Store) newLiveSet() *liveSet {
	live := &liveSet{store: s, blobs: map[Hash]bool{}, items: map[string]bool{}, devices: map[*packs]uint64{}}
	for p := range s.eachPacks() {
		p.refresh()
		stat, _ := fsx.Lstat(p.dir)
		live.devices[p] = stat.Volume.Device
	}
	return live
}

// add counts, by device, the bytes of a version that no earlier one has needed.
func (live *liveSet) add(v kept, disks map[uint64]int64) {
	if v.item != "" {
		if a, found := live.store.itemArea(v.item); found && !live.items[v.item] && takesRoom(a, v.item) {
			disks[deviceOf(a)] += v.disk
		}
		live.items[v.item] = true
		return
	}
	if live.blobs[v.hash] && v.size <= maxSingleBlob {
		return
	}
	hashes, _ := live.store.blobsOf(Version{Hash: v.hash, Size: v.size})
	for _, hash := range append(hashes, v.hash) {
		if live.blobs[hash] {
			continue
		}
		live.blobs[hash] = true
		for p, device := range live.devices {
			if at, found := p.index.find(hash); found {
				disks[device] += int64(at.size)
			}
		}
	}
}

// takesRoom is false for a checkpoint's link to a file that is still in its repository.
func takesRoom(a area, item string) bool {
	if itemOwner(item) != checkpointOwner {
		return true
	}
	stat, _ := fsx.Lstat(a.path(itemsDir, item))
	return stat.Links == 1
}

// live returns what the holders that stay need.
func (inv *inventory) live(s *Store) *liveSet {
	live := s.newLiveSet()
	uncounted := map[uint64]int64{}
	for _, h := range inv.holders {
		for _, v := range h.versions {
			live.add(v, uncounted)
		}
	}
	return live
}
