package history

import (
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// No record says what has moved. That is read from the changes: by a file's identity, by its
// name in a folder that has moved, or as git does by its text.

const (
	// mostCompared bounds the files that have gone, and those that have come, among which like texts are looked for.
	mostCompared = 200
	// largestCompared bounds the size of each.
	largestCompared = 1 << 20
	// Two texts are alike if they share more than half of their lines, and at least so many.
	leastShared = 3
)

// Moves pairs each change whose Before went to another path with the change there, by index.
func (r Round) Moves() map[int]int {
	arrivals := map[uint64][]int{}
	for i, c := range r {
		if c.After.Exists() && !c.After.IsFolder() && !c.After.SameInode(c.Before) {
			arrivals[c.After.Inode] = append(arrivals[c.After.Inode], i)
		}
	}
	moves := map[int]int{}
	for i, c := range r {
		if c.Before.IsFolder() || c.After.SameInode(c.Before) {
			continue
		}
		others := arrivals[c.Before.Inode]
		if n := slices.IndexFunc(others, func(to int) bool { return r[to].After.IsUntouched(c.Before) }); n >= 0 {
			moves[i] = others[n]
			arrivals[c.Before.Inode] = slices.Delete(others, n, n+1)
		}
	}
	return moves
}

// addEditedMoves adds to some moves what has gone from one path and is new at another, with other
// content: the same file or folder, or a file of the same name in a folder that has moved.
func (r Round) addEditedMoves(moves map[int]int) {
	byInode, byPath := map[uint64]int{}, map[string]int{}
	for i, c := range r {
		if c.After.Exists() && !c.Before.Exists() {
			byInode[c.After.Inode] = i
			byPath[c.Path] = i
		}
	}
	folders, movedTo := fsx.PathSet{}, map[string]string{}
	for i, c := range r { // a folder comes before its entries
		if _, isPaired := moves[i]; isPaired || !c.Before.Exists() || c.After.Exists() {
			continue
		}
		to, found := byInode[c.Before.Inode]
		found = found && r[to].After.SameInode(c.Before)
		if folder, isInMoved := folders.Covering(c.Path); isInMoved && !found {
			to, found = byPath[fsx.Rebase(c.Path, folder, movedTo[folder])]
		}
		if !found {
			continue
		}
		moves[i] = to
		if c.Before.IsFolder() {
			folders[c.Path] = true
			movedTo[c.Path] = r[to].Path
		}
	}
}

// renames is Moves, with the files that were edited too. Texts are compared only if a path
// that has gone or come passes a test.
func (h *History) renames(r Round, matters func(path string) bool) map[int]int {
	moves := r.Moves()
	r.addEditedMoves(moves)
	isPaired := map[int]bool{}
	for from, to := range moves {
		isPaired[from] = true
		isPaired[to] = true
	}
	var gone, come []int
	anyMatters := false
	for i, c := range r {
		switch {
		case isPaired[i], c.Flags.Has(store.Routine), isInGit(c.Path):
			continue
		case c.Before.Mode.IsFile() && !c.After.Exists():
			gone = append(gone, i)
		case c.After.Mode.IsFile() && !c.Before.Exists():
			come = append(come, i)
		default:
			continue
		}
		anyMatters = anyMatters || matters(c.Path)
	}
	if anyMatters && min(len(gone), len(come)) > 0 && max(len(gone), len(come)) <= mostCompared {
		maps.Copy(moves, h.pairByText(r, gone, come))
	}
	return moves
}

// pairByText pairs the files that are alike. One that is like several others is paired with none.
func (h *History) pairByText(r Round, gone, come []int) map[int]int {
	arrivals := map[int]lineSet{}
	for _, to := range come {
		arrivals[to] = h.linesOf(r[to].Path, r[to].After)
	}
	pairs, likenesses := map[int]int{}, map[int]int{}
	for _, from := range gone {
		lines := h.linesOf(r[from].Path, r[from].Before)
		for to, other := range arrivals {
			if lines.isLike(other) {
				pairs[from] = to
				likenesses[from]++
				likenesses[to]++
			}
		}
	}
	maps.DeleteFunc(pairs, func(from, to int) bool { return likenesses[from] > 1 || likenesses[to] > 1 })
	return pairs
}

// A lineSet has the different lines of a text.
type lineSet map[string]bool

// linesOf finds none in a file that is large, or cannot be read.
func (h *History) linesOf(path string, v store.Version) lineSet {
	lines := lineSet{}
	if v.Size <= largestCompared {
		content, _ := h.Content(path, v)
		for line := range strings.Lines(string(content)) {
			lines[strings.TrimSpace(line)] = true
		}
	}
	return lines
}

func (lines lineSet) isLike(other lineSet) bool {
	needed := max(max(len(lines), len(other))/2+1, leastShared)
	mayMiss := len(lines) - needed
	for line := range lines {
		if !other[line] {
			mayMiss--
		}
		if mayMiss < 0 {
			break
		}
	}
	return mayMiss >= 0
}
