package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// Compaction erases what no record, journal or checkpoint names. It takes each area for
// itself, copies the live blobs out of a pack, and removes that only when the copies are on
// the disk. If there is much to copy, it does so beforehand, while others use the store.

// quickCopy is how much is copied while others wait.
const quickCopy = 64 << 20

// hasWaste reports whether compaction would free more than some bytes, or any item.
func (s *Store) hasWaste(live *liveSet, tolerated int64) bool {
	for _, p := range s.allPacks() {
		if numbers, _ := p.wasteful(live.blobs, tolerated); len(numbers) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(s.areas(), func(a area) bool {
		return slices.ContainsFunc(list(a.path(itemsDir)), func(item string) bool { return !live.items[item] })
	})
}

// wasteful returns the packs to rewrite so that no more than some dead bytes stay, and how
// many live bytes they have. Those with the fewest come first: on a full disk they make the room.
func (p *packs) wasteful(live map[Hash]bool, tolerated int64) (chosen []uint32, toCopy int64) {
	liveBytes := map[uint32]int64{}
	for hash, at := range p.index.all() {
		if live[hash] {
			liveBytes[at.pack] += int64(at.size)
		}
	}
	dead := map[uint32]int64{}
	var allDead int64
	for _, number := range p.numbers() {
		stat, _ := fsx.Lstat(p.path(number))
		if stat.Size > liveBytes[number] || stat.Size == 0 {
			dead[number] = stat.Size - liveBytes[number]
			allDead += dead[number]
		}
	}
	for _, number := range slices.SortedFunc(maps.Keys(dead), func(a, b uint32) int { return cmp.Compare(dead[b], dead[a]) }) {
		if allDead > tolerated || dead[number] >= liveBytes[number] {
			chosen = append(chosen, number)
			allDead -= dead[number]
			toCopy += liveBytes[number]
		}
	}
	slices.SortStableFunc(chosen, func(a, b uint32) int { return cmp.Compare(liveBytes[a], liveBytes[b]) })
	return chosen, toCopy
}

// copyLiveBlobs sees that each live blob of a pack has a copy on the disk, outside the doomed packs.
// It goes by the pack itself, so a wrong index costs no blob.
func (p *packs) copyLiveBlobs(number uint32, doomed []uint32, live map[Hash]bool) error {
	data, err := readFile(p.path(number))
	if err != nil {
		return err
	}
	var toCopy [][]byte
	for _, payload := range frames(data) {
		if len(payload) <= len(Hash{}) || !live[Hash(payload)] {
			continue
		}
		at, _ := p.index.find(Hash(payload))
		if slices.Contains(doomed, at.pack) || !p.has(Hash(payload)) {
			toCopy = append(toCopy, payload)
		} else {
			p.unsynced[at.pack] = true // its writer may have been killed
		}
	}
	if len(toCopy) > 0 {
		if err := p.locked(func() error { return p.seal(slices.Max(doomed)) }); err != nil {
			return err
		}
	}
	count := p.count
	p.count = nil // the store does not grow by it
	defer func() { p.count = count }()
	for _, payload := range toCopy {
		if err := p.putPayload(payload); err != nil {
			return errors.Join(err, p.flush())
		}
	}
	return p.sync()
}

// seal makes sure that a pack grows no more.
func (p *packs) seal(number uint32) error {
	p.current = 0
	if slices.Max(append(p.numbers(), number)) > number {
		return nil
	}
	return writeAt(p.path(number+1), nil, 0)
}

// rewrite removes some packs, and keeps their live blobs. Nobody else is using the area.
func (p *packs) rewrite(doomed []uint32, live map[Hash]bool) (failure error) {
	for _, number := range doomed {
		err := p.copyLiveBlobs(number, doomed, live)
		p.closeReaders()
		if err == nil {
			err = fsx.PathError("remove", p.path(number), unix.Unlink(p.path(number)))
		}
		failure = errors.Join(failure, err)
	}
	return errors.Join(failure, p.locked(p.pruneIndex))
}

// pruneIndex drops the entries of the packs that have gone.
func (p *packs) pruneIndex() error {
	numbers, all := p.numbers(), p.index.all()
	maps.DeleteFunc(all, func(_ Hash, at location) bool {
		_, exists := slices.BinarySearch(numbers, at.pack)
		return !exists
	})
	return p.index.replace(all)
}

// compact leaves no more than some dead bytes in each area. live is what was alive a moment
// ago. It waits so long for the processes that use the store. The caller holds the lock of tidying.
func (s *Store) compact(live *liveSet, tolerated int64, limit time.Duration) error {
	for _, p := range s.allPacks() {
		if doomed, toCopy := p.wasteful(live.blobs, tolerated); toCopy > quickCopy {
			for _, number := range doomed {
				_ = p.copyLiveBlobs(number, doomed, live.blobs) // it is tried again below
			}
		}
	}
	s.Release()
	defer s.Release()
	var locked []area
	for _, a := range s.areas() {
		if !fsx.CanChange(fsx.Cwd, a.history()) {
			continue
		}
		lock, err := lockToCompact(a, limit)
		if err != nil {
			return err
		}
		s.noteHeld(a, lock)
		locked = append(locked, a)
	}
	inv := s.takeInventory()
	if inv.live.lacksListing && s.reindex() { // or the chunks of that file would pass for dead
		inv.weigh(s)
	}
	var failures []error
	for _, a := range locked {
		// Only from outside a sandbox can one be sure to have seen every record.
		if s.Writable() || fsx.Within(s.Project, a.anchor()) {
			failures = append(failures, s.dropDead(a, inv, tolerated))
		}
	}
	return errors.Join(failures...)
}

func (s *Store) dropDead(a area, inv *inventory, tolerated int64) (failure error) {
	for _, item := range list(a.path(itemsDir)) {
		if !inv.live.items[item] && !inv.damaged[itemOwner(item)] {
			failure = errors.Join(failure, s.discardItem(a, item))
		}
	}
	s.dropLeftovers(a)
	p, err := s.packsOf(a)
	if err != nil {
		return errors.Join(failure, err)
	}
	if doomed, _ := p.wasteful(inv.live.blobs, tolerated); len(doomed) > 0 {
		err = p.rewrite(doomed, inv.live.blobs)
	}
	return errors.Join(failure, err)
}

// dropLeftovers removes what killed processes have left half made. Nobody else is using the area.
func (s *Store) dropLeftovers(a area) {
	running := map[string]bool{}
	for _, j := range s.Journals() {
		running[j.ID] = true
	}
	for _, id := range list(a.path(scratchDir)) {
		if !running[id] {
			s.dropScratch(id)
		}
	}
	for _, name := range list(a.path(checkpointsDir)) {
		project, isLock := strings.CutSuffix(name, lockSuffix)
		if isLock && !fsx.Exists(a.path(checkpointsDir, project)) {
			_ = s.dropCheckpoint(a.path(checkpointsDir, project), 0)
		}
	}
	for _, folder := range list(a.path(stepsDir)) {
		for _, name := range list(a.path(stepsDir, folder)) {
			if strings.HasSuffix(name, draftSuffix) {
				_ = unix.Unlink(a.path(stepsDir, folder, name))
			}
		}
	}
}
