package history

import (
	"cmp"
	"slices"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// This file takes back the steps' own renames, where files have been edited along with them or since.

// joinRenamedFolders makes one move of each folder that a checkpoint has found gone from one
// path and new at another. It stays the same folder for the programs that work in it, and
// brings along what has been done in it since. What the round itself changed in it is returned as inside.
func (p *planner) joinRenamedFolders(round Round) (inside, rest Round) {
	renamed := p.renamedFolders(round)
	if len(renamed) == 0 {
		return nil, round
	}
	tops := fsx.PathSet{}
	for from, to := range renamed {
		tops[from] = true
		tops[to] = true
	}
	byPath := map[string]Change{}
	for _, c := range round {
		top, isInTop := tops.Covering(c.Path)
		switch {
		case !isInTop:
			rest = append(rest, c)
		case top == c.Path:
			c.Before.Whole = c.Before.Exists()
			c.After.Whole = c.After.Exists()
			c.Missed = ""
			rest = append(rest, c)
		case renamed[top] != "":
			c.Path = fsx.Rebase(c.Path, top, renamed[top])
			c.After = byPath[c.Path].After
			byPath[c.Path] = c
		case c.Before.Exists(): // a later rename has brought this change into the folder
			return nil, round
		default:
			if old, wasThere := byPath[c.Path]; wasThere {
				old.After = c.After
				old.Record = c.Record
				old.Flags |= c.Flags & store.Doubtful
				c = old
			}
			byPath[c.Path] = c
		}
	}
	for _, c := range byPath {
		if !isChange(c.Change) {
			continue
		}
		if !c.Before.IsKept() { // it may have to come from where it was moved to
			return nil, round
		}
		inside = append(inside, c)
	}
	slices.SortFunc(inside, func(a, b Change) int { return fsx.ComparePaths(a.Path, b.Path) })
	return inside, rest
}

// carryLaterEdits is for the files that a round has renamed, and that have been edited since. Each
// is to come back under its old name with those edits, if they can be merged.
func (p *planner) carryLaterEdits(round Round) {
	edited := map[string]*Change{}
	for i, c := range round {
		if c.After.Mode.IsFile() && !c.Before.Exists() && !p.Force {
			if now := p.view.at(c.Path); now.Mode.IsFile() && !now.IsUntouched(c.After) {
				edited[c.Path] = &round[i]
			}
		}
	}
	if len(edited) == 0 {
		return
	}
	renamedHere := renamedBy([][]Change{round}) // a later round may have renamed it again
	for i := range round {
		gone := &round[i]
		arrival := cmp.Or(edited[p.renamed()[gone.Path]], edited[renamedHere[gone.Path]])
		if arrival == nil || !gone.Before.Mode.IsFile() || gone.After.Exists() || p.view.at(gone.Path).Exists() {
			continue
		}
		edit, now := *arrival, p.view.hashedAt(arrival.Path)
		edit.Before = gone.Before
		if now.SameContent(edit.After) || !p.hasMostLines(edit.Path, now, edit.After) {
			continue
		}
		if merged, ok := p.mergeText(edit, now, edit.Before); ok {
			merged.Mode = p.withLaterMode(gone.Before, edit).Mode
			gone.Before = merged
			gone.isMerged = !merged.SameContent(now)
			arrival.After = now
			p.rewrites = true
		}
	}
}

// keepRenamed leaves a file that was renamed and edited where it is, if a conflict keeps it from its old name.
func (p *planner) keepRenamed(round Round, decided [][]Action) {
	if len(p.Conflicts) == 0 {
		return
	}
	blocked := setOf(p.Conflicts, func(o Obstacle) string { return o.Path })
	for i, c := range round {
		isNewFile := !c.Before.Exists() && c.After.Mode.IsFile()
		if from, hasMoved := p.origins()[c.Path]; isNewFile && hasMoved && blocked[from] {
			decided[i] = nil
		}
	}
}

// renamedFolders returns the new path of each outermost one that is still there, by its old path.
func (p *planner) renamedFolders(round Round) map[string]string {
	arrivals := map[uint64]Change{}
	for _, c := range round {
		if c.After.IsFolder() && !c.Before.Exists() {
			arrivals[c.After.Inode] = c
		}
	}
	renamed, tops, aboveTops := map[string]string{}, fsx.PathSet{}, fsx.PathSet{}
	for _, c := range round {
		arrival := arrivals[c.Before.Inode]
		if c.After.Exists() || !c.Before.SameInode(arrival.After) || c.Before.Mode != arrival.After.Mode {
			continue
		}
		isApart := !tops.Covers(c.Path) && !tops.Covers(arrival.Path) && !aboveTops[arrival.Path]
		if isApart && p.view.at(arrival.Path).SameInode(arrival.After) && !p.view.at(c.Path).Exists() {
			renamed[c.Path] = arrival.Path
			tops[c.Path] = true
			tops[arrival.Path] = true
			aboveTops.AddAbove(c.Path)
			aboveTops.AddAbove(arrival.Path)
		}
	}
	return renamed
}

// carriers has the folders that some batches have renamed, by both names, and which can go back by one rename.
type carriers struct {
	folders fsx.PathSet
	// changed has the paths in them at which more has happened than that.
	changed fsx.PathSet
}

func (p *planner) foldersGoingBack(batches [][]Change) carriers {
	all := carriers{fsx.PathSet{}, fsx.PathSet{}}
	for _, batch := range batches {
		renamed := p.renamedFolders(batch)
		carried := fsx.PathSet{}
		for from, to := range renamed {
			all.folders[from] = true
			all.folders[to] = true
		}
		if len(renamed) > 0 {
			for from, to := range Round(batch).Moves() {
				carried[batch[from].Path] = true
				carried[batch[to].Path] = true
			}
		}
		for _, c := range batch {
			if !carried[c.Path] && !c.Before.IsFolder() && !c.After.IsFolder() {
				all.changed[c.Path] = true
			}
		}
	}
	return all
}

func (c carriers) isOnlyCarrying(path string) bool {
	return c.folders.Covers(fsx.Parent(path)) && !c.changed[path]
}
