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

// Compaction erases what no record, journal or checkpoint names. It first copies the live
// blobs out of the packs that are to go, while others use the store. Then it takes each
// area for itself, copies what has come alive meanwhile, and only when the copies are on
// the disk removes the old packs.

// hasWaste reports whether compaction would free more than some bytes, or any item.
func (s *Store) hasWaste(live *liveSet, tolerated int64) bool {
	for p := range s.eachPacks() {
		if len(p.wasteful(live.blobs, tolerated)) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(s.areas(), func(a area) bool {
		return slices.ContainsFunc(list(a.path(itemsDir)), func(item string) bool { return !live.items[item] })
	})
}

// wasteful returns the packs to rewrite so that no more than some dead bytes stay.
func (p *packs) wasteful(live map[Hash]bool, tolerated int64) (chosen []uint32) {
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
		if dead[number] = stat.Size - liveBytes[number]; dead[number] <= 0 {
			delete(dead, number)
		}
		allDead += dead[number]
	}
	for _, number := range slices.SortedFunc(maps.Keys(dead), func(a, b uint32) int { return cmp.Compare(dead[b], dead[a]) }) {
		if allDead > tolerated || dead[number] > liveBytes[number] {
			chosen = append(chosen, number)
			allDead -= dead[number]
		}
	}
	return chosen
}

// evacuate copies the live blobs of some packs to later ones.
func (p *packs) evacuate(numbers []uint32, live map[Hash]bool) error {
	var hashes []Hash
	all := p.index.all()
	for hash, at := range all {
		if live[hash] && slices.Contains(numbers, at.pack) {
			hashes = append(hashes, hash)
		}
	}
	if len(hashes) == 0 {
		return nil
	}
	slices.SortFunc(hashes, func(a, b Hash) int {
		return cmp.Or(cmp.Compare(all[a].pack, all[b].pack), cmp.Compare(all[a].offset, all[b].offset))
	})
	if err := p.locked(func() error { return p.seal(slices.Max(numbers)) }); err != nil {
		return err
	}
	for _, hash := range hashes {
		if payload, ok := p.payload(hash); ok {
			if err := p.putPayload(payload); err != nil {
				return errors.Join(err, p.flush())
			}
		}
	}
	return p.sync()
}

// seal makes sure that a pack grows no more.
func (p *packs) seal(number uint32) error {
	if slices.Max(append(p.numbers(), number)) > number {
		return nil
	}
	file, err := createFile(p.path(number+1), unix.O_WRONLY)
	if err != nil {
		return err
	}
	return file.Close()
}

// drop removes the packs among some that have no live blob.
func (p *packs) drop(numbers []uint32, live map[Hash]bool) error {
	return p.locked(func() error {
		all := p.index.all()
		for hash, at := range all {
			if live[hash] && slices.Contains(numbers, at.pack) && p.has(hash) {
				numbers = slices.DeleteFunc(numbers, func(number uint32) bool { return number == at.pack })
			}
		}
		for _, number := range numbers {
			if err := unix.Unlink(p.path(number)); err != nil {
				return pathError("remove", p.path(number), err)
			}
		}
		p.closeReaders()
		maps.DeleteFunc(all, func(_ Hash, at location) bool { return slices.Contains(numbers, at.pack) })
		return p.index.replace(all)
	})
}

// compact leaves no more than some dead bytes in each area. It waits so long for the
// processes that use the store. The caller holds the lock of tidying.
func (s *Store) compact(tolerated int64, limit time.Duration) error {
	s.Release()
	live := s.takeInventory().live(s)
	for p := range s.eachPacks() {
		_ = p.evacuate(p.wasteful(live.blobs, tolerated), live.blobs) // it is tried again below
		p.added = 0
	}
	s.Release()
	defer s.Release()
	var locked []area
	for _, a := range s.areas() {
		if !fsx.CanChange(fsx.Cwd, a.history()) {
			continue
		}
		lock, err := lockArea(a, unix.LOCK_EX, limit)
		if err != nil {
			return err
		}
		s.held[a] = lock
		locked = append(locked, a)
	}
	inv := s.takeInventory()
	live = inv.live(s)
	var failures []error
	for _, a := range locked {
		// Only from outside a sandbox can one be sure to have seen every record.
		if s.Writable() || fsx.Within(s.Project, a.anchor()) {
			failures = append(failures, s.dropDead(a, inv, live, tolerated))
		}
	}
	return errors.Join(failures...)
}

func (s *Store) dropDead(a area, inv *inventory, live *liveSet, tolerated int64) error {
	var failures []error
	for _, item := range list(a.path(itemsDir)) {
		if !live.items[item] && !inv.damaged[itemOwner(item)] {
			failures = append(failures, s.discardItem(a, item))
		}
	}
	s.dropLeftovers(a)
	p, err := s.packsAt(a.path(packsDir))
	if err != nil {
		return errors.Join(append(failures, err)...)
	}
	// An index that has lost an entry must not cost the blob.
	if s.lacksBlobs(live) {
		failures = append(failures, p.reindex())
		live = inv.live(s)
	}
	if numbers := p.wasteful(live.blobs, tolerated); len(numbers) > 0 {
		// On a full disk, the packs with nothing alive make room for the copies.
		failures = append(failures, p.drop(slices.Clone(numbers), live.blobs))
		numbers = slices.DeleteFunc(numbers, func(number uint32) bool { return !fsx.Exists(p.path(number)) })
		failures = append(failures, p.evacuate(numbers, live.blobs), p.drop(numbers, live.blobs))
	}
	p.added = 0
	return errors.Join(failures...)
}

func (s *Store) lacksBlobs(live *liveSet) bool {
	for hash := range live.blobs {
		if !s.isIndexed(hash) {
			return true
		}
	}
	return false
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
			_ = dropCheckpoint(a.path(checkpointsDir, project), 0)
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
