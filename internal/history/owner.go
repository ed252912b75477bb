package history

import (
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A Claimant is a running step, as one to which a checkpoint's changes may belong.
type Claimant struct {
	*store.Journal
	// Found has the changes that it has been given.
	Found []store.Change

	named fsx.PathSet
	// made has the paths that it has made, and touched the others of its events. trees are those that
	// stand for all below them, and inodes the files that have other names too.
	made, touched, trees fsx.PathSet
	inodes               map[uint64]bool
	isExact              bool
	// removed has the trees that it has taken whole.
	removed fsx.PathSet
}

// NewClaimant reads what a step has written down.
func NewClaimant(j *store.Journal, events []store.Event) *Claimant {
	c := &Claimant{
		Journal: j, named: NamedBy(j.Start), isExact: j.Exact,
		made: fsx.PathSet{}, touched: fsx.PathSet{}, trees: fsx.PathSet{}, inodes: map[uint64]bool{}, removed: fsx.PathSet{},
	}
	for _, event := range events {
		switch {
		case event.Kind == store.Found, event.Kind == store.Aliased:
		case event.Missed != "" && !event.Before.Exists(): // something was done that could not be seen
			c.isExact = false
		case event.Kind == store.Moved:
			c.trees[event.Path] = true
			c.trees[event.To] = true
		case event.Kind == store.Placed, event.After.Whole:
			c.trees[event.Path] = true
		case event.Kind == store.Made, event.Kind == store.Touched:
			c.made[event.Path] = true
		case event.Before.Whole:
			c.trees[event.Path] = true
			c.removed[event.Path] = true
		default:
			c.touched[event.Path] = true
			c.inodes[event.Before.Inode] = event.Before.Linked
		}
	}
	return c
}

// IsExact reports whether each path that the step has changed is in an event.
func (c *Claimant) IsExact() bool { return c.isExact }

// NamedBy returns the paths that a step's line pointed at.
func NamedBy(start store.Start) fsx.PathSet { return pathSet(start.Names) }

func (c *Claimant) hasTouched(change store.Change) bool {
	byOtherName := change.Before.Mode.IsFile() && c.inodes[change.Before.Inode]
	byPath := c.made[change.Path] || c.touched[change.Path]
	return byPath || c.trees.Covers(change.Path) || byOtherName
}

// justEditedBy returns the run whose tool wrote a file a moment before a change to it, or nil.
func justEditedBy(claimants []*Claimant, change store.Change) *Claimant {
	for _, c := range claimants {
		for _, e := range c.Edited {
			if string(e.Path) == change.Path && change.After.Mode.IsFile() && change.After.Modified < e.Until.UnixNano() {
				return c
			}
		}
	}
	return nil
}

// Share gives each change of a project's checkpoint to the step that it belongs to, and
// returns those that are nobody's. Claimants come in the order of their claim to a change
// that none of them was seen to make. since is the checkpoint's Newest.
func Share(s *store.Store, project string, changes []store.Change, since string, claimants []*Claimant) (outside []store.Change) {
	recorded := recordedSince(s, project, since)
	guessers := slices.DeleteFunc(slices.Clone(claimants), func(c *Claimant) bool {
		waitsForRun := slices.ContainsFunc(claimants, func(run *Claimant) bool { return run.Kind == store.Run && run.Caller == c.ID })
		worksElsewhere := project != "" && !c.Covers(project)
		return c.isExact || waitsForRun || worksElsewhere
	})
	usesOpenFile := slices.ContainsFunc(guessers, func(c *Claimant) bool { return c.UsesOpenFile })
	movesRefs := slices.ContainsFunc(changes, func(c store.Change) bool {
		return strings.Contains(c.Path, "/.git/logs/") || isTableList(c.Path)
	})
	if len(claimants) > 0 { // as a rule it gets them all
		claimants[0].Found = slices.Grow(claimants[0].Found, len(changes))
	}
	for _, change := range changes {
		if recorded.explain(&change) {
			continue
		}
		isNamed := slices.ContainsFunc(guessers, func(c *Claimant) bool { return c.named[change.Path] })
		owner := slices.IndexFunc(claimants, func(c *Claimant) bool {
			isOnlyWaiting := len(c.Projects) == 0 && c.touched[change.Path] // as a job does that has the file open
			givesWay := isOnlyWaiting && (isNamed || usesOpenFile)
			return c.hasTouched(change) && !givesWay
		})
		if len(claimants) > 1 && !change.After.Exists() { // it went with its tree, whoever had worked there
			if i := slices.IndexFunc(claimants, func(c *Claimant) bool { return c.removed.Covers(change.Path) }); i >= 0 {
				owner = i
			}
		}
		if owner < 0 && !isNamed && change.After.SameInode(change.Before) { // no watch sees a write to an open file
			owner = slices.IndexFunc(claimants, func(c *Claimant) bool { return slices.Contains(c.Open, text.Raw(change.Path)) })
		}
		if owner >= 0 {
			claimants[owner].Found = append(claimants[owner].Found, change)
			continue
		}
		guesser := likeliest(guessers, change.Path)
		if guesser == nil && !movesRefs { // as no formatter does
			guesser = justEditedBy(claimants, change)
		}
		if guesser != nil {
			change.Flags |= store.Doubtful
			guesser.Found = append(guesser.Found, change)
		} else {
			outside = append(outside, change)
		}
	}
	return outside
}

// Covers reports whether a step's checkpoints have a project, or a folder around it.
func (c *Claimant) Covers(project string) bool {
	return slices.ContainsFunc(c.Projects, func(own text.Raw) bool { return fsx.Within(project, string(own)) })
}

// likeliest returns the one of some steps that may have changed a path unseen, or nil.
func likeliest(guessers []*Claimant, path string) *Claimant {
	for _, fits := range []func(*Claimant) bool{
		func(c *Claimant) bool { return c.named.Covers(path) },
		func(c *Claimant) bool { return c.Kind == store.Line },
		func(c *Claimant) bool { return c.mayChange(path) },
	} {
		if i := slices.IndexFunc(guessers, fits); i >= 0 {
			return guessers[i]
		}
	}
	return nil
}

// mayChange is true for a file tool only of its files, and of the folders on the way to them.
func (c *Claimant) mayChange(path string) bool {
	return len(c.OnlyAt) == 0 || slices.ContainsFunc(c.OnlyAt, func(file text.Raw) bool {
		return fsx.Within(path, string(file)) || fsx.Within(string(file), path)
	})
}

// FoundEvents returns the changes that a claimant has been given, as one batch.
func (c *Claimant) FoundEvents() (events []store.Event) {
	for _, change := range appendBatch(nil, c.Found) {
		events = append(events, store.Event{Kind: store.Found, Change: change})
	}
	return events
}

// recorded has the latest change at each path, among those of steps that ended with no
// look at some checkpoint.
type recorded map[string]Change

func recordedSince(s *store.Store, project, since string) recorded {
	all := recorded{}
	if since == "" && project == "" {
		return all
	}
	for c := range changesSince(s, since, func(r *store.Record) bool { return project == "" || MayTouch(r, project) }) {
		if newer, found := all[c.Path]; !found || overtook(c, newer) {
			all[c.Path] = c
		} else if isRemade := c.Before.Whole && c.Before.IsKept() && !newer.Before.Exists(); isRemade || isTableList(c.Path) {
			newer.Before = c.Before
			all[c.Path] = newer
		}
	}
	return all
}

// forestall reports whether another step has changed the version that an event was waiting to see changed.
func (all recorded) forestall(event store.Event, id string) bool {
	c, ok := all[event.Path]
	isWaiting := (event.Kind == store.Kept || event.Kind == store.Expected) && !event.Before.Whole
	return ok && isWaiting && c.Record.ID != id && c.Before.IsUntouched(event.Before)
}

// explain reports whether a change is on record already. If only its beginning is, it leaves the rest.
func (all recorded) explain(change *store.Change) bool {
	if len(all) == 0 {
		return false
	}
	if c, ok := all[change.Path]; ok {
		if isTableList(c.Path) && c.Before.Exists() && isEarlier(change.Before, c.Before) {
			return false // another step wrote to it first. readTables takes out what is on record
		}
		if c.After.Same(change.After) || (c.After.Whole && change.After.Mode.IsDir()) {
			return true
		}
		if c.After.IsKept() && !c.After.Whole && !cameAfter(change.Before, c.After, c.Record.Began) {
			change.Before = c.After
			change.Missed = ""
		}
		return false
	}
	for dir := range fsx.Upwards(fsx.Parent(change.Path)) {
		if c, ok := all[dir]; ok && isTree(c) {
			return !change.After.Exists() || (c.After.Whole && change.After.Modified <= c.ended().UnixNano())
		}
	}
	return false
}

// Classify makes a record's changes of those that a checkpoint alone has found. named is as in Sources.
func Classify(s *store.Store, changes []store.Change, named fsx.PathSet) []store.Change {
	f := folding{store: s, Sources: Sources{Named: named}}
	for i := range changes {
		f.classify(&changes[i])
	}
	f.Changes = appendBatch(nil, changes)
	f.findContent()
	f.markStillOpen()
	f.markMovedAsWork()
	return f.Changes
}
