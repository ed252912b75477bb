package watch

import (
	"hash/maphash"
	"time"

	"safesh/internal/fsx"
)

// A lossyMap forgets its older half when it is full. All of the watch's maps are of
// a kind where forgetting only keeps more. A key that it lacks has the zero value.
type lossyMap[V time.Duration | bool | link | newEntry] struct{ recent, older map[key]V }

const lossyHalf = 40_000

// A key stands for a file, a name in a folder, or a path.
type key uint64

var seed = maphash.MakeSeed()

func fileKey(stat fsx.Stat) key {
	return key(maphash.Comparable(seed, [3]uint64{stat.Volume.Device, stat.Inode, uint64(stat.Born)}))
}

func nameKey(t target) key {
	return key(maphash.Comparable(seed, [3]uint64{t.in.id.volume.Device, t.in.id.inode, maphash.String(seed, t.Name)}))
}

func folderKey(volume fsx.Volume, inode uint64) key {
	return key(maphash.Comparable(seed, [2]uint64{volume.Device, inode}))
}

func pathKey(path string) key { return key(maphash.String(seed, path)) }

func (m *lossyMap[V]) get(k key) V {
	if value, ok := m.recent[k]; ok {
		return value
	}
	return m.older[k]
}

func (m *lossyMap[V]) put(k key, value V) {
	if m.recent == nil || len(m.recent) >= lossyHalf {
		m.older = m.recent
		m.recent = map[key]V{}
	}
	m.recent[k] = value
}

func (m *lossyMap[V]) drop(k key) {
	delete(m.recent, k)
	delete(m.older, k)
}

// made is what the watch has seen one line create.
type made struct {
	// expected has the names that were about to be made, and files what was then
	// found under them. The values are times since the epoch.
	expected, files lossyMap[time.Duration]
	links           lossyMap[link]
}

// A link is a name that the line has given to an older file.
type link struct {
	file key
	from string
}

// notMade is the age of what the line was not seen to make.
const notMade time.Duration = -1

// A file is the one that was expected if it was born within these bounds. Files
// are stamped by a coarse clock.
const (
	bornEarliest = -20 * time.Millisecond
	bornLatest   = 500 * time.Millisecond
)

func sinceEpoch() time.Duration { return time.Duration(time.Now().UnixNano()) }

func (m *made) expect(t target) { m.expected.put(nameKey(t), sinceEpoch()) }

// cancel is for a name that gets its file in another way.
func (m *made) cancel(t target) {
	m.expected.drop(nameKey(t))
	m.links.drop(nameKey(t))
}

// ageOf returns how long ago the line made a target, or notMade.
func (m *made) ageOf(t target) time.Duration {
	if at := m.expected.get(nameKey(t)); at != 0 {
		m.expected.drop(nameKey(t))
		born, modified := time.Duration(t.Stat.Born)-at, time.Duration(t.Stat.Modified)-at
		isBornThen := bornEarliest <= born && born <= bornLatest
		if isBornThen || (t.Stat.Born == 0 && bornEarliest <= modified) {
			m.files.put(fileKey(t.Stat), at)
		}
	}
	if at := m.files.get(fileKey(t.Stat)); at != 0 {
		return max(sinceEpoch()-at, 0)
	}
	return notMade
}

// forget is for a target that is about to go. Its inode may be used again.
func (m *made) forget(t target) {
	m.links.drop(nameKey(t))
	if t.Stat.Links <= 1 || t.Stat.Mode.IsDir() {
		m.files.drop(fileKey(t.Stat))
	}
}

func (m *made) link(from, to target) {
	first := link{fileKey(from.Stat), from.Path}
	if m.isLink(from) {
		first = m.links.get(nameKey(from))
	}
	m.links.put(nameKey(to), first)
}

func (m *made) isLink(t target) bool { return m.links.get(nameKey(t)).file == fileKey(t.Stat) }

// linkedFrom returns the file of a link by its older name, if it still has that.
func (m *made) linkedFrom(t target) (fsx.Entry, bool) {
	if !m.isLink(t) {
		return fsx.Entry{}, false
	}
	e, err := fsx.EntryAt(m.links.get(nameKey(t)).from)
	return e, err == nil && fileKey(e.Stat) == fileKey(t.Stat)
}

// rename follows a name. If the call fails, the file at the new name is not the link's.
func (m *made) rename(from, to target) {
	m.cancel(to)
	if m.isLink(from) {
		m.links.put(nameKey(to), m.links.get(nameKey(from)))
	}
}
