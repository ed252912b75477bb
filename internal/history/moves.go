package history

import (
	"cmp"
	"maps"
	"slices"

	"safesh/internal/fsx"
)

// No record says what has moved. That is read from the changes: by a file's identity, or by its
// name in a folder that has moved. That two texts are alike is no proof of it. So without the watch,
// a file that is renamed and replaced between two checkpoints, as by mv and sed -i, counts as two.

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

// allMoves is Moves, with what has been edited too.
func (r Round) allMoves() map[int]int {
	moves := r.Moves()
	r.addEditedMoves(moves)
	return moves
}

// addEditedMoves adds to some moves what has left one path and has come to another, with other
// content: the same file or folder, or a file of the same name in a folder that has moved.
func (r Round) addEditedMoves(moves map[int]int) {
	byInode, byPath := map[uint64]int{}, map[string]int{}
	for i, c := range r {
		if c.After.Exists() && !c.After.SameInode(c.Before) {
			byInode[c.After.Inode] = i
		}
		if c.After.Exists() && !c.Before.Exists() {
			byPath[c.Path] = i
		}
	}
	folders, movedTo := fsx.PathSet{}, map[string]string{}
	for i, c := range r { // a folder comes before its entries
		if _, isPaired := moves[i]; isPaired || !c.Before.Exists() || c.After.SameInode(c.Before) {
			continue
		}
		to, found := byInode[c.Before.Inode]
		found = found && r[to].After.SameInode(c.Before)
		if folder, isInMoved := folders.Covering(c.Path); isInMoved && !found && !c.After.Exists() {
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

// renamedBy returns the last path of what some batches have moved, by the path that it has left
// empty, whatever else they did to it. They come newest first.
func renamedBy(batches [][]Change) map[string]string {
	isTaken := fsx.PathSet{}
	for _, batch := range slices.Backward(batches) {
		for _, c := range batch {
			isTaken[c.Path] = c.After.Exists()
		}
	}
	renamed := map[string]string{}
	for to, from := range originsIn(batches) {
		if !isTaken[from] {
			renamed[from] = to
		}
	}
	return renamed
}

// originsIn returns the first path of what some batches have moved, by its last.
func originsIn(batches [][]Change) map[string]string {
	var rounds []Round
	for _, ofRecord := range splitByRecord(batches) { // the two ends of a move may be in different batches
		rounds = append(rounds, Compose(ofRecord)...)
	}
	origins := map[string]string{}
	for _, round := range slices.Backward(rounds) {
		moves := round.allMoves()
		arrived := map[string]string{}
		for from, to := range moves {
			arrived[round[to].Path] = cmp.Or(origins[round[from].Path], round[from].Path)
		}
		for i, c := range round {
			if _, hasLeft := moves[i]; hasLeft || !c.After.Exists() {
				delete(origins, c.Path)
			}
		}
		maps.Copy(origins, arrived)
	}
	return origins
}
