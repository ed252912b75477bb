package history

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// burstPause is how long nothing changes between two bursts.
const burstPause = time.Minute

// A Burst is changes that nobody saw being made, and that came at about one time.
type Burst struct {
	Changes []store.Change
	Ended   time.Time
}

// Bursts divides what one scan has found by when it happened, oldest first.
func Bursts(changes []store.Change) []Burst { return divide(changes, timesOf(changes)) }

// timesOf dates some changes, which are in the order of their paths.
func timesOf(changes []store.Change) []int64 {
	times := make([]int64, len(changes))
	arrivals, newFolders := map[uint64]int64{}, map[string]int64{}
	var cursor fsx.Cursor
	defer cursor.Close()
	for i, c := range changes {
		times[i] = min(changedAt(&cursor, c), time.Now().UnixNano())
		times[i] = max(times[i], newFolders[fsx.Parent(c.Path)]) // what is moved with its folder keeps its ctime
		if c.After.IsFolder() && !c.Before.Mode.IsDir() {
			newFolders[c.Path] = times[i]
		}
		arrivals[c.After.Inode] = times[i]
	}
	// A move is one. So is all that git does to its own folder, and all that is written to a database and its logs.
	unitOf := func(path string) string {
		if isInGit(path) {
			return ".git"
		}
		return databaseOf(path)
	}
	latest := map[string]int64{}
	for i, c := range changes {
		if at, isMoved := arrivals[c.Before.Inode]; isMoved && !c.After.Exists() {
			times[i] = at
		}
		latest[unitOf(c.Path)] = max(latest[unitOf(c.Path)], times[i])
	}
	for i, c := range changes {
		times[i] = latest[unitOf(c.Path)]
	}
	return times
}

// divide leaves the changes of each burst in their order.
func divide(changes []store.Change, times []int64) (bursts []Burst) {
	sorted := slices.Sorted(slices.Values(times))
	for i, at := range sorted {
		if i == len(sorted)-1 || sorted[i+1]-at > int64(burstPause) {
			bursts = append(bursts, Burst{Ended: time.Unix(0, at)})
		}
	}
	for i, c := range changes {
		n, _ := slices.BinarySearchFunc(bursts, times[i], func(b Burst, at int64) int { return cmp.Compare(b.Ended.UnixNano(), at) })
		bursts[n].Changes = append(bursts[n].Changes, c)
	}
	for i := range bursts {
		bursts[i].Changes = appendBatch(nil, bursts[i].Changes)
	}
	return bursts
}

// changedAt goes by ctime, which for what has gone is that of the nearest folder. That of a
// new folder tells of its latest entry, so there it is the folder's birth.
func changedAt(cursor *fsx.Cursor, c store.Change) int64 {
	for path := range fsx.Upwards(c.Path) {
		stat, err := cursor.Stat(path)
		switch {
		case err != nil:
		case path == c.Path && stat.Mode.IsDir() && !c.Before.Mode.IsDir() && stat.Born > 0 && stat.Changed == stat.Modified:
			return stat.Born
		default:
			return stat.Changed
		}
	}
	return time.Now().UnixNano()
}
