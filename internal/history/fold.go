package history

import (
	"cmp"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

const (
	// smallFile is the size up to which a file that a step has made is read, so that a later
	// touch is no conflict.
	smallFile = 1 << 20
	// expectedFor is how long a change that was expected may take to come: an agent's tool
	// may wait for its user's permission.
	expectedFor = 24 * time.Hour
	// clockLag bounds how far the clock that stamps files runs behind the real one.
	clockLag = 2 * time.Second
)

// Sources are all that is known of a step that has ended.
type Sources struct {
	store.Start
	// Events are the journal's, and Found the changes of the last checkpoints that are the step's.
	Events []store.Event
	Found  []store.Change
	// Checkpoints are those that were taken before it and now.
	Checkpoints []*store.Checkpoint
	// Opened has the folders of whose entries those knew nothing before it.
	Opened fsx.PathSet
	// Foreign has the paths whose changes those have given to others.
	Foreign fsx.PathSet
	// Named has the paths that the line pointed at, with all below them.
	Named fsx.PathSet
	// IsLate is set if other steps may have run since its events were written down.
	IsLate bool
	// Busy is set if a process of the step may be about to do what it has written down.
	Busy bool
	// GoesOn is set if the step itself still runs.
	GoesOn bool
}

// Folded is what a step did.
type Folded struct {
	// Changes are the step's, oldest first.
	Changes []store.Change
	// Outside are those that someone else made while it ran, before it came to the same paths.
	Outside []store.Change
	// Undecided are the events that have had no effect yet, and still may.
	Undecided []store.Event
	Aliases   []string
	// Shredded is set if content has to be erased from the store.
	Shredded bool
	// IsOvertaken is set if the checkpoints have changes that came after the step's, and are not on record.
	IsOvertaken bool
}

// A folding goes through a step's events from the last to the first.
type folding struct {
	Sources
	Folded
	store *store.Store
	view  view
	// batches are the changes so far, newest first.
	batches [][]store.Change
	// found has the checkpoints' changes, and firstFound the first at each path.
	found      []store.Change
	firstFound map[string]int
	// leftToCheckpoint has the paths whose events say nothing that the checkpoints do not.
	leftToCheckpoint fsx.PathSet
	// movedIn has the paths to which something came from where no checkpoint sees.
	movedIn fsx.PathSet
	// made counts the events that make each path, among those that are not rewound yet.
	made map[string]int
	// placed has the trees that came out of the store, by inode. They may have gone in from another path.
	placed map[uint64]node
}

// Fold works out what a step did, from its sources and the disk as it is now.
func Fold(s *store.Store, sources Sources) Folded {
	f := &folding{
		Sources: sources, store: s, view: view{store: s, checkpoints: sources.Checkpoints, opened: sources.Opened},
		firstFound: map[string]int{}, leftToCheckpoint: fsx.PathSet{}, movedIn: fsx.PathSet{},
		made: map[string]int{}, placed: map[uint64]node{},
	}
	defer f.view.close()
	f.findMovedIn()
	for _, event := range f.Events {
		switch event.Kind {
		case store.Found:
			f.found = append(f.found, event.Change)
		case store.Made:
			f.made[event.Path]++
		case store.Aliased:
			f.Aliases = append(f.Aliases, event.To)
		}
	}
	f.found = appendBatch(f.found, f.Found)
	for i := range slices.Backward(f.found) {
		f.firstFound[f.found[i].Path] = i
	}
	var others recorded
	if f.IsLate && len(f.Events) > 0 {
		others = recordedSince(s, "", store.RecordName(f.Began, ""))
	}
	for _, event := range slices.Backward(f.Events) {
		if !others.forestall(event, f.ID) {
			f.rewind(event)
		}
	}
	slices.Reverse(f.Undecided)
	f.Changes = slices.Grow(f.reconcile(), len(f.batches))
	for _, batch := range slices.Backward(f.batches) {
		f.Changes = appendBatch(f.Changes, batch)
	}
	f.leaveOutOvertaking()
	f.dropShredded()
	f.findContent()
	f.markStillOpen()
	f.markWorkInRepositories()
	f.markWorkInToolsFolders()
	f.markMovedAsWork()
	f.markOthersFilesAsWork()
	return f.Folded
}

// findMovedIn goes through the events twice, as a path that something comes to later may have been passed before.
func (f *folding) findMovedIn() {
	holdsAny := fsx.PathSet{}
	for range 2 {
		for _, event := range f.Events {
			isFromUnseen := event.Kind == store.Moved && (!f.isCovered(event.Path) || holdsAny[event.Path] || event.Before.Whole)
			if isFromUnseen || event.Kind == store.Placed {
				path := cmp.Or(event.To, event.Path)
				f.movedIn[path] = true
				holdsAny.AddAbove(path)
			}
		}
		if len(f.movedIn) == 0 {
			return
		}
	}
}

func appendBatch(changes, batch []store.Change) []store.Change {
	changes = slices.Grow(changes, len(batch))
	for i, c := range batch {
		c.Flags |= store.WithPrevious
		if i == 0 {
			c.Flags &^= store.WithPrevious
		}
		changes = append(changes, c)
	}
	return changes
}

func (f *folding) add(batch ...store.Change) {
	for i := range batch {
		f.classify(&batch[i])
	}
	f.batches = append(f.batches, batch)
}

// isChange is false if only dates differ, or an equal copy has taken a file's place, be it a hard link.
func isChange(c store.Change) bool {
	if c.Before.Whole && c.Before.Item != "" && !c.After.SameInode(c.Before) {
		return true
	}
	// Two files may well have one size and date.
	areHashed := c.Before.IsHashed() && c.After.IsHashed()
	isUnread := c.Before.Mode.IsFile() && c.Before.Size > 0 && !areHashed
	if isUnread && c.Before.Inode != c.After.Inode {
		return true
	}
	return !c.Before.Same(c.After) || !c.Before.SameOwner(c.After)
}

// leaveOutOvertaking ends each change where the step left its file, if someone else went on from there.
func (f *folding) leaveOutOvertaking() {
	overtaken := map[string][]store.Event{}
	for _, event := range f.Events {
		if event.Kind == store.Overtaken && f.Exact {
			overtaken[event.Path] = append(overtaken[event.Path], event)
			f.IsOvertaken = true
		}
	}
	if !f.IsOvertaken {
		return
	}
	for i, c := range f.Changes {
		for _, event := range overtaken[c.Path] {
			if c.After.IsUntouched(event.After) && c.After.Mode == event.After.Mode {
				f.Changes[i].After = event.Before
				f.Changes[i].Flags |= store.KeepsAfter
			}
		}
	}
	f.Changes = store.Without(f.Changes, func(c store.Change) bool { return c.Flags.Has(store.KeepsAfter) && !isChange(c) })
}

// findContent looks for each version that was not kept among those that the step has
// moved elsewhere, or has kept under another name.
func (f *folding) findContent() {
	changes := f.Changes
	lost := map[uint64][]*store.Change{}
	for i, c := range changes {
		if c.Before.Exists() && !c.Before.IsKept() {
			lost[c.Before.Inode] = append(lost[c.Before.Inode], &changes[i])
		}
	}
	offer := func(v store.Version) {
		for _, c := range lost[v.Inode] {
			if v.IsUntouched(c.Before) && !c.Before.IsKept() {
				c.Missed = ""
				if v.IsKept() && !v.IsFolder() {
					c.Before = c.Before.WithContentOf(v)
				}
			}
		}
	}
	for _, c := range changes {
		offer(c.After)
		if c.Before.IsKept() {
			offer(c.Before)
		}
	}
	if !slices.ContainsFunc(changes, func(c store.Change) bool { return c.Missed != "" && c.Before.Exists() }) {
		return
	}
	for _, c := range changes {
		if !c.Before.Whole {
			continue
		}
		for below, e := range walkKept(f.store, c.Before) {
			if lost[e.Stat.Inode] != nil {
				offer(store.InTree(c.Before, below, e))
			}
		}
	}
}
