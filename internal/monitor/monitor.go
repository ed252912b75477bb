// Package monitor spares a checkpoint most of its scan. A process for each large project
// follows its folders with inotify, and answers one question: which have changed since a
// token. It runs nothing and writes no file of the project, so whoever reaches it gains nothing.
//
// No answer is ever needed. Without one, or with a token that it no longer knows, all is scanned.
package monitor

import "safesh/internal/fsx"

// Name is the program name under which safesh calls Serve. Its arguments are those of Start.
const Name = "safesh-monitor"

// An Answer says what may have changed since a token.
type Answer struct {
	// Token is for the next question. It is "" if there was no answer.
	Token string
	// IsKnown is false if anything may have changed.
	IsKnown bool
	// Changed has the folders in which an entry has. Unwatched has those about which, and about
	// all below which, nothing is known.
	Changed, Unwatched []string
}

// Matters returns a test for the folders that a scan has to go into, or nil for all.
// isListed says whether the checkpoint has a folder's entries.
func (a Answer) Matters(isListed func(dir string) bool) func(dir string) bool {
	if !a.IsKnown {
		return nil
	}
	onTheWay, trees := fsx.PathSet{}, fsx.PathSet{}
	lead := func(to string) {
		for dir := range fsx.Upwards(to) {
			if onTheWay[dir] {
				break
			}
			onTheWay[dir] = true
		}
	}
	for _, dir := range a.Changed {
		lead(dir)
	}
	for _, dir := range a.Unwatched {
		if isListed(dir) {
			lead(dir)
			trees[dir] = true
		}
	}
	return func(dir string) bool { return onTheWay[dir] || (len(trees) > 0 && trees.Covers(dir)) }
}
