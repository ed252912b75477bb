package store

import "safesh/internal/fsx"

// A liveSet has the blobs and items that some versions need.
type liveSet struct {
	store *Store
	blobs map[Hash]bool
	items map[string]bool
	// lacksListing is set if the chunks of some file are not known.
	lacksListing bool

	packs   []*packs
	devices map[string]uint64
}

func (s *Store) newLiveSet() *liveSet {
	live := &liveSet{store: s, blobs: map[Hash]bool{}, items: map[string]bool{}, devices: map[string]uint64{}}
	for _, p := range s.allPacks() {
		p.refresh()
		live.packs = append(live.packs, p)
	}
	return live
}

func (live *liveSet) deviceAt(dir string) uint64 {
	device, known := live.devices[dir]
	if !known {
		device = volumeOf(dir).Device
		live.devices[dir] = device
	}
	return device
}

// add counts, by device, the bytes of a version that no earlier one has needed. It returns
// false if some of those are not in the index.
func (live *liveSet) add(v reference, disks map[uint64]int64) (found bool) {
	if v.item != "" {
		if !live.items[v.item] {
			if a, found := live.store.itemArea(v.item); found {
				disks[live.deviceAt(a.root)] += itemSize(a, v)
			}
		}
		live.items[v.item] = true
		return true
	}
	found = true
	if v.size > maxSingleBlob {
		var chunks []Hash
		if chunks, found = live.store.blobsOf(Version{Hash: v.hash, Size: v.size}); !found {
			live.lacksListing = true
		}
		for _, hash := range chunks {
			found = live.addBlob(hash, disks) && found
		}
	}
	return live.addBlob(v.hash, disks) && found
}

func (live *liveSet) addBlob(hash Hash, disks map[uint64]int64) (found bool) {
	if live.blobs[hash] {
		return true
	}
	live.blobs[hash] = true
	for _, p := range live.packs {
		if at, indexed := p.index.find(hash); indexed {
			disks[live.deviceAt(p.dir)] += int64(at.size) + int64(entrySize)
			found = true
		}
	}
	return found
}

// itemSize is what an item takes now, if that is quick to tell: a writer may still have it open.
func itemSize(a area, v reference) (disk int64) {
	const fewFiles = 1000
	top, err := fsx.EntryAt(a.path(itemsDir, v.item))
	switch {
	case err != nil, v.files > fewFiles:
		return v.disk
	case itemOwner(v.item) == checkpointOwner && top.Stat.Links > 1:
		return 0 // it is still in its repository
	}
	seen := map[uint64]bool{}
	fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		if !seen[e.Stat.Inode] {
			seen[e.Stat.Inode] = true
			disk += e.Stat.Disk
		}
		return true
	}})
	return disk
}
