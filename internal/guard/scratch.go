package guard

import (
	"strings"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

const (
	// clockLag bounds how far the clock that stamps files runs behind the real one.
	clockLag = 20 * time.Millisecond
	// A line can also start an editor or a shell, whose files are nobody's scratch
	// work. So what it made in a temporary folder counts as that for a while only:
	// longer if it looks like mktemp's.
	tempSpan, mktempSpan = 10 * time.Minute, time.Hour
)

// isTempWork reports whether a tree is what the line made in a temporary folder.
// born is the earliest creation time in it.
func isTempWork(line places.Line, path string, born int64) bool {
	temp := line.TempAround(path)
	if temp == "" || line.Began.IsZero() {
		return false
	}
	if !fsx.KnowsBirths(temp) && isFromImage(path) {
		return false
	}
	name, _, _ := strings.Cut(path[len(temp)+1:], "/")
	if top, err := fsx.Lstat(fsx.Join(temp, name)); err == nil && top.Mode&0o077 == 0 {
		// Only this gets the benefit of the doubt if it is stamped a moment before the line began.
		return born >= cutoff(line.Began.Add(-clockLag), mktempSpan)
	}
	return born > cutoff(line.Began, tempSpan)
}

// isFromImage reports whether a file on an overlay may have been born by a copy
// from the lower layer, which keeps its date.
func isFromImage(path string) bool {
	stat, err := fsx.Lstat(path)
	return err != nil || (stat.Mode&0o077 != 0 && stat.Modified < stat.Born)
}

// isYoung reports whether a tree may be something that the line made seconds ago.
// A creation time is no proof of that, so it alone never decides.
func isYoung(line places.Line, born int64) bool {
	return !line.Began.IsZero() && born >= cutoff(line.Began.Add(-clockLag), store.Young)
}

// cutoff returns since, or the time a span ago if that is later.
func cutoff(since time.Time, span time.Duration) int64 {
	return max(since.UnixNano(), time.Now().Add(-span).UnixNano())
}

// MadeSince implements approval.Keeper: all of the tree was made, and last changed, since then.
func (Keeper) MadeSince(began time.Time, root string) bool {
	top, err := fsx.EntryAt(root)
	if top.Stat.Mode&0o077 == 0 {
		began = began.Add(-clockLag)
	}
	since := cutoff(began, mktempSpan)
	return err == nil && fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, err error) bool {
		return err == nil && e.Stat.Born >= since && e.Stat.Modified >= since
	}})
}
