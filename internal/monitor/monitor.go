// Package monitor spares a checkpoint most of its scan. A process for each large project
// follows its folders with inotify, and answers one question: which have changed since a
// token. It runs nothing and writes no file of the project, so whoever reaches it gains nothing.
//
// No answer is ever needed. Without one, or with a token that it no longer knows, all is scanned. So it
// is when the project has over 20,000 hard-linked files or databases, after a mount or most files that came and
// went too quickly to be seen, and every ten minutes.
//
// That last scan finds what inotify does not tell: a write through a memory mapping, except in a database, and one
// through a hard link that was made unseen outside the project or in a tool's folder, or lasted only a moment.
package monitor

import (
	"slices"

	"safesh/internal/fsx"
)

// Name is the program name under which safesh calls Serve. Its arguments are the fields of a Monitor.
const Name = "safesh-monitor"

// A Monitor is the one for a project's checkpoints in a store, which is named by a folder.
type Monitor struct{ Store, Project string }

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
	isUnlisted := func(dir string) bool { return !isListed(dir) }
	return Reaching(a.Changed, slices.DeleteFunc(slices.Clone(a.Unwatched), isUnlisted))
}

// Reaching returns a test for the folders that a scan has to go into to see some folders, and
// all that is in some trees.
func Reaching(folders, trees []string) func(dir string) bool {
	onTheWay, tops := fsx.PathSet{}, fsx.PathSet{}
	for _, path := range slices.Concat(folders, trees) {
		for dir := range fsx.Upwards(path) {
			if onTheWay[dir] {
				break
			}
			onTheWay[dir] = true
		}
	}
	for _, top := range trees {
		tops[top] = true
	}
	return func(dir string) bool { return onTheWay[dir] || tops.Covers(dir) }
}
