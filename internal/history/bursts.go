package history

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// burstPause is how long nothing changes between two bursts. Less is enough between saves of files, which
// cannot be parts of one act, as those of a renamed folder or a checkout can.
const burstPause, savePause = time.Minute, 2 * time.Second

// A Burst is changes that nobody saw being made, and that came at about one time.
type Burst struct {
	Changes []store.Change
	Ended   time.Time
}

// Bursts divides what one scan has found by when it happened, oldest first.
func Bursts(changes []store.Change) []Burst { return divide(changes, timesOf(changes), time.Now()) }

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
	// A move is one, and so is all that git does to its own folder.
	var gitsLatest int64
	for i, c := range changes {
		if at, isMoved := arrivals[c.Before.Inode]; isMoved && !c.After.Exists() {
			times[i] = at
		}
		if isInGit(c.Path) {
			gitsLatest = max(gitsLatest, times[i])
		}
	}
	for i, c := range changes {
		if isInGit(c.Path) {
			times[i] = gitsLatest
		}
	}
	return times
}

// divide leaves the changes of each burst in their order.
func divide(changes []store.Change, times []int64, now time.Time) (bursts []Burst) {
	sorted := slices.Sorted(slices.Values(times))
	var others []int64
	for i, c := range changes {
		if !isSave(c) {
			others = append(others, times[i])
		}
	}
	slices.Sort(others)
	pauseAfter := func(at int64) time.Duration {
		next, _ := slices.BinarySearch(others, at-int64(burstPause))
		if next < len(others) && others[next] <= at+int64(burstPause) {
			return burstPause
		}
		// It grows with age, so that a program which has written for hours makes only some hundreds of steps.
		return min(max(now.Sub(time.Unix(0, at))/100, savePause), burstPause)
	}
	for i, at := range sorted {
		if i == len(sorted)-1 || time.Duration(sorted[i+1]-at) > pauseAfter(at) {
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

// isSave is also true of git's index, which editors refresh.
func isSave(c store.Change) bool {
	_, name, inGit := gitFolderOf(c.Path)
	return c.Before.Mode.IsFile() && c.After.Mode.IsFile() && (!inGit || name == "index")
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
