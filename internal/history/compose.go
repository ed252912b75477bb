package history

import (
	"slices"
	"sync"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A Change is one of a record's, or several that follow each other at a path, joined.
type Change struct {
	store.Change
	// Record has the newest of them.
	Record *store.Record
	// isRetraced is set if that is an undo of others that are being taken back. Though such a change
	// comes to nothing, its file may have gone again since.
	isRetraced bool
	// isMerged is set if Before has been given the edits that came later.
	isMerged bool
	// isMovedIn is set if After came from an unknown place. What was done to it since is taken back apart.
	isMovedIn bool
	// isInTable is set if it is to a ref or a log in a reftable. There is no such file.
	isInTable bool
}

// ended is the time after which a difference is not the step's doing.
func (c *Change) ended() time.Time { return c.Record.Ended }

// A Round is a set of changes that can be taken back together: they are at different paths,
// and none lies in a tree that another stands for.
type Round []Change

// Batches splits a record's changes, and returns the newest batch first.
func Batches(r *store.Record, changes []store.Change) (batches [][]Change) {
	all := make([]Change, len(changes))
	end := len(all)
	for i := range slices.Backward(all) {
		all[i] = Change{Change: changes[i], Record: r}
		if i == 0 || !all[i].Flags.Has(store.WithPrevious) {
			batches = append(batches, slices.Clip(all[i:end]))
			end = i
		}
	}
	return batches
}

// Compose joins batches, which come newest first, into as few rounds as it can. Changes
// that cancel each other are left out. Files in the batches may gain their content.
func Compose(batches [][]Change) (rounds []Round) {
	count := 0
	for _, batch := range batches {
		count += len(batch)
	}
	open := openRound{changes: make(Round, 0, count)}
	open.firstFiles = sync.OnceValue(func() map[uint64]store.Version { return firstFilesOf(batches) })
	kept := keptFiles{}
	for _, ofRecord := range splitByRecord(putBeforeRemovals(batches)) {
		// What a checkpoint has found comes first in a record, though it may have happened last.
		// So a later step's tree must not come between that and the record's other changes.
		if slices.ContainsFunc(ofRecord[len(ofRecord)-1], open.meetsTree) {
			rounds = open.close(rounds)
		}
		for _, batch := range ofRecord {
			kept.complete(batch)
			if slices.ContainsFunc(batch, open.excludes) {
				rounds = open.close(rounds)
			}
			for _, c := range batch {
				open.add(c)
			}
		}
	}
	return open.close(rounds)
}

// splitByRecord returns each stretch of batches that are of one record. It leaves out empty batches.
func splitByRecord(batches [][]Change) (stretches [][][]Change) {
	for _, batch := range batches {
		switch last := len(stretches) - 1; {
		case len(batch) == 0:
		case last >= 0 && batch[0].Record == stretches[last][0][0].Record:
			stretches[last] = append(stretches[last], batch)
		default:
			stretches = append(stretches, [][]Change{batch})
		}
	}
	return stretches
}

// versionsByInode may have several for one, as a file changes and inodes are used again.
type versionsByInode map[uint64][]store.Version

// keptFiles has the versions that later changes have kept.
type keptFiles versionsByInode

// complete gives the files of an older batch their content. The watch keeps none of one that
// is only moved or given another mode, and a later change may have taken it away.
func (kept keptFiles) complete(batch []Change) {
	for i, c := range batch {
		if !c.Before.Mode.IsFile() {
			continue
		}
		later := kept[c.Before.Inode]
		if c.Before.IsKept() {
			kept[c.Before.Inode] = append(later, c.Before)
		} else if n := slices.IndexFunc(later, c.Before.IsUntouched); n >= 0 {
			batch[i].Before = c.Before.WithContentOf(later[n])
			batch[i].Missed = ""
		}
	}
}

// An openRound is one that still takes older changes.
type openRound struct {
	changes Round
	byPath  map[string]int
	// trees has the paths of whole trees, and parents each folder that has a change below it.
	trees, parents fsx.PathSet
	firstFiles     func() map[uint64]store.Version
}

// firstFilesOf returns the files with which some changes began, by inode.
func firstFilesOf(batches [][]Change) map[uint64]store.Version {
	files := map[uint64]store.Version{}
	for _, v := range oldestVersions(batches) {
		files[v.Inode] = v
	}
	return files
}

func isTree(c Change) bool { return c.Before.Whole || c.After.Whole }

// excludes reports whether an older change has to wait for the next round.
func (o *openRound) excludes(older Change) bool {
	if older.Path == "" {
		return false
	}
	if i, taken := o.byPath[older.Path]; taken {
		newer := o.changes[i]
		isAtOnce := overtook(older, newer) || repeats(older, newer) || interleaves(older, newer)
		if (!follows(newer, older) || o.needsLink(newer, older)) && !isAtOnce {
			return true
		}
	}
	return o.meetsTree(older)
}

// meetsTree reports whether an older change lies in a tree of the round, or is a tree with a change of the round in it.
func (o *openRound) meetsTree(older Change) bool {
	inTree := older.Path != "" && len(o.trees) > 0 && o.trees.Covers(fsx.Parent(older.Path))
	return inTree || (isTree(older) && o.parents[older.Path])
}

// needsLink reports whether a change wrote through a hard link that an older one made, to a file whose own
// name is not on record. That link is the only way to take the write back.
func (o *openRound) needsLink(newer, older Change) bool {
	file := newer.Before
	isThroughNewLink := file.Linked && newer.After.SameInode(file) && !older.Before.SameInode(file)
	return isThroughNewLink && !o.firstFiles()[file.Inode].SameInode(file)
}

// follows reports whether a change began where an older one ended, and they can be one.
func follows(newer, older Change) bool {
	switch {
	case older.Missed != "":
		// What can come back of the newer one should. But better a replacement than nothing.
		return older.Before.Exists() && !older.After.Exists() && !newer.Before.Exists()
	case older.isMovedIn:
		return false
	case newer.Before.Whole != older.After.Whole:
		return false
	case newer.After.Whole && older.Before.IsFolder() && !newer.After.SameInode(older.Before):
		return false // another tree has to go before the folder can come back
	case newer.Before.Whole && newer.Record != older.Record:
		return false // anything may have happened in the tree between them
	case newer.Before.IsFolder() && older.After.IsFolder():
		return newer.Before.Mode == older.After.Mode
	}
	return newer.Before.Same(older.After)
}

func (o *openRound) add(c Change) {
	if o.byPath == nil {
		o.byPath = map[string]int{}
		o.trees = fsx.PathSet{}
		o.parents = fsx.PathSet{}
	}
	if c.Path == "" {
		o.changes = append(o.changes, c)
		return
	}
	if isTree(c) {
		o.trees[c.Path] = true
	}
	if i, taken := o.byPath[c.Path]; taken {
		joined := &o.changes[i]
		if overtook(c, *joined) {
			c.Change, joined.Change = joined.Change, c.Change
		} else if interleaves(c, *joined) && isEarlier(joined.Before, c.Before) {
			c.Before = joined.Before
		}
		const either = store.Named | store.Recursive | store.Announced | store.Doubtful | store.Unconfirmed | store.StillOpen
		if !joined.Flags.Has(store.Routine) {
			c.Flags &^= store.Routine
		}
		joined.Flags = c.Flags | joined.Flags&either
		joined.Before = c.Before
		joined.Missed = c.Missed
		return
	}
	o.byPath[c.Path] = len(o.changes)
	o.changes = append(o.changes, c)
	o.parents.AddAbove(c.Path)
}

func (o *openRound) close(rounds []Round) []Round {
	moved, linked := map[uint64]bool{}, map[uint64]store.Version{}
	for _, c := range o.changes {
		if c.Before.Mode.IsFile() && !c.Before.IsKept() {
			moved[c.Before.Inode] = true
		}
		if c.Before.Linked {
			linked[c.Before.Inode] = c.Before
		}
	}
	for i, c := range o.changes { // the name of a file that went last was its only one by then
		if isSameFile(c.Before, linked[c.Before.Inode]) {
			o.changes[i].Before.Linked = true
		}
	}
	round := slices.DeleteFunc(o.changes, func(c Change) bool {
		isArrival := moved[c.After.Inode] && !c.After.SameInode(c.Before) // though it took the place of an equal one
		isWorthALook := c.isRetraced && c.Before.Exists() && !c.Before.IsFolder()
		return c.Missed == "" && !isChange(c.Change) && !isArrival && !isWorthALook
	})
	slices.SortStableFunc(round, func(a, b Change) int { return fsx.ComparePaths(a.Path, b.Path) })
	*o = openRound{changes: round[len(round):], firstFiles: o.firstFiles}
	if len(round) == 0 {
		return rounds
	}
	return append(rounds, slices.Clip(round))
}

// entryOf returns the change to one entry of a kept tree. If another tree took that one's
// place, its After is whatever that had there.
func entryOf(tree Change, path string, e fsx.Entry) Change {
	c := tree
	c.Path = path
	c.Before = store.InTree(tree.Before, path[len(tree.Path):], e)
	c.After = store.Version{}
	if tree.After.Whole {
		c.After = store.Version{Mode: tree.After.Mode, Whole: true}
	}
	return c
}

// withItemsHash reads a file that is kept as an item or in a tree, and so has no Hash on record.
func withItemsHash(s *store.Store, file store.Version) store.Version {
	if e, err := s.Item(file); err == nil {
		file.Hash = store.Hashed(e).Hash
	}
	return file
}

// Entries opens a change to a kept tree, by one level.
func Entries(s *store.Store, tree Change) (entries []Change) {
	top, err := s.Item(tree.Before)
	if err != nil {
		return nil
	}
	names, _ := fsx.List(top.Dir, top.Name)
	slices.Sort(names)
	for _, name := range names {
		if e, err := fsx.EntryAt(top.Path + "/" + name); err == nil {
			entries = append(entries, entryOf(tree, tree.Path+"/"+name, e))
		}
	}
	return entries
}
