package history

import (
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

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
	// Events are the journal's, followed by a Found for each change of the last checkpoints that is the step's.
	Events []store.Event
	// Checkpoints are those that were taken before it and now.
	Checkpoints []*store.Checkpoint
	// Foreign has the paths whose changes those have given to others.
	Foreign fsx.PathSet
	// Named has the paths that the line pointed at, with all below them.
	Named fsx.PathSet
	// IsLate is set if other steps may have run since its events were written down.
	IsLate bool
	// Busy is set if a process of the step may be about to do what it has written down.
	Busy bool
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
	movedIn  fsx.PathSet
	shredded fsx.PathSet
	// made counts the events that make each path, among those that are not rewound yet.
	made map[string]int
}

// Fold works out what a step did, from its sources and the disk as it is now.
func Fold(s *store.Store, sources Sources) Folded {
	f := &folding{
		Sources: sources, store: s, view: view{store: s, checkpoints: sources.Checkpoints},
		firstFound: map[string]int{}, leftToCheckpoint: fsx.PathSet{}, movedIn: fsx.PathSet{}, shredded: fsx.PathSet{},
		made: map[string]int{},
	}
	defer f.view.close()
	for _, event := range f.Events {
		switch event.Kind {
		case store.Found:
			if _, again := f.firstFound[event.Path]; !again {
				f.firstFound[event.Path] = len(f.found)
			}
			f.found = append(f.found, event.Change)
		case store.Moved:
			f.movedIn[event.To] = f.movedIn[event.To] || !f.isCovered(event.Path)
		case store.Placed:
			f.movedIn[event.Path] = true
		case store.Made:
			f.made[event.Path]++
		case store.Aliased:
			f.Folded.Aliases = append(f.Folded.Aliases, event.To)
		case store.Shredded:
			f.shredded[event.Path] = true
		}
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
	f.Folded.Changes = f.reconcile()
	for _, batch := range slices.Backward(f.batches) {
		f.Folded.Changes = appendBatch(f.Folded.Changes, batch)
	}
	f.dropShredded()
	f.findContent()
	f.markStillOpen()
	return f.Folded
}

func appendBatch(changes, batch []store.Change) []store.Change {
	for i, c := range batch {
		if c.Flags |= store.WithPrevious; i == 0 {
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

// classify goes by the version that is lost, or else by the one that is made.
func (f *folding) classify(c *store.Change) {
	if c.Path == "" {
		return
	}
	version := c.Before
	if !version.Exists() {
		version = c.After
	}
	if !c.Flags.Has(store.Routine) && !version.Whole && f.store.IsRoutinePath(c.Path, version) {
		c.Flags |= store.Routine
	}
	if !c.Before.Exists() && version.Whole && f.store.IsRoutinePath(c.Path, version) {
		c.Flags |= store.Routine
	}
	if f.Kind == store.Edit && !f.Named.Covers(c.Path) && f.isMountPoint(*c) {
		c.Flags |= store.Routine
	}
	named, isInNamed := f.Named.Covering(c.Path)
	if !isInNamed {
		return
	}
	c.Flags &^= store.Doubtful
	// To name a folder is not to name what a tool leaves in it.
	folder := store.Version{Mode: unix.S_IFDIR}
	if !c.Flags.Has(store.Routine) || named == c.Path || f.store.IsRoutinePath(named, folder) {
		c.Flags |= store.Named
	}
}

// isMountPoint reports whether a change looks like what an agent's sandbox makes to mount
// over: a folder or an empty file, under a hidden name at the top of the project.
func (f *folding) isMountPoint(c store.Change) bool {
	isEmpty := c.After.IsFolder() || (c.After.Mode.IsFile() && c.After.Size == 0)
	return !c.Before.Exists() && isEmpty && strings.HasPrefix(c.Path, f.store.Project+"/.")
}

// isCovered reports whether the checkpoints tell all that happened at a path.
func (f *folding) isCovered(path string) bool {
	_, known := f.view.inCheckpoint(path)
	return known && !f.movedIn.Covers(path)
}

func (f *folding) rewind(event store.Event) {
	switch event.Kind {
	case store.Kept, store.Expected:
		f.rewindKept(event)
	case store.Made:
		if f.made[event.Path]--; f.isCovered(event.Path) {
			f.leftToCheckpoint[event.Path] = true
		} else {
			f.rewindMade(event)
		}
	case store.Placed:
		f.rewindMade(event)
	case store.Moved:
		if f.isCovered(event.Path) && f.isCovered(event.To) {
			f.leftToCheckpoint[event.Path] = true
			f.leftToCheckpoint[event.To] = true
		} else {
			f.rewindMove(event)
		}
	}
}

func (f *folding) rewindKept(event store.Event) {
	c := event.Change
	if c.Path == "" || !c.Before.Exists() { // nobody knows what it was
		f.add(c)
		return
	}
	if c.Flags.Has(store.Routine) && f.isInMade(c.Path) {
		return
	}
	if _, err := f.store.Item(c.Before); c.Before.Item != "" && err != nil {
		if f.view.at(c.Path).SameInode(c.Before) {
			return // it never got there, or was put back
		}
		c.Before.Item = "" // an undo has moved it on
	}
	if i, found := f.firstFound[c.Path]; found && c.Missed != "" && f.found[i].Missed == "" {
		f.leftToCheckpoint[c.Path] = true
		return
	}
	c.After = f.versionAfter(c.Path, c.Before)
	if _, err := f.store.IntactItem(c.Before); errors.Is(err, store.ErrAltered) {
		c.Before = f.copyOf(c.Before)
	}
	isForMode := c.Before.Mode.IsFile() && !c.Before.IsKept() && event.Missed == "" && event.Before.Item == ""
	switch {
	case isForMode && !c.After.SameInode(c.Before):
		return // someone else has taken it since
	case isForMode, !c.Before.IsKept() && c.After.IsUntouched(c.Before):
		c.Before = c.Before.WithContentOf(c.After)
		c.Before.Modified = c.After.Modified
		c.Missed = ""
	}
	if isChange(c) || f.hasChangedLog(c.Path) {
		f.add(c)
	} else if !f.view.isAltered(c.Path) && f.mayStillChange(event) {
		f.Undecided = append(f.Undecided, event)
	}
	f.view.set(c.Path, c.Before)
}

// copyOf returns a version with its content from the packs, if the step or a checkpoint put it there.
func (f *folding) copyOf(v store.Version) store.Version {
	for _, event := range f.Events {
		if event.Before.Packed && event.Before.IsUntouched(v) {
			return v.WithContentOf(event.Before)
		}
	}
	return v
}

// isInMade reports whether a path lies in a folder that the step had made by then.
func (f *folding) isInMade(path string) bool {
	for dir := range fsx.Upwards(fsx.Parent(path)) {
		if f.made[dir] > 0 {
			return len(f.movedIn) == 0 // or anything may have been moved there
		}
	}
	return false
}

// versionAfter returns what the view has in place of a version.
func (f *folding) versionAfter(path string, before store.Version) store.Version {
	after := f.view.at(path)
	if after.Mode.IsDir() {
		after.Whole = !before.IsFolder()
	}
	if !after.Mode.IsFile() || after.IsHashed() || after.Size > f.store.Settings.CopyMax {
		return after
	}
	e, found := f.view.real(path)
	if found && after.IsUntouched(before) && e.Stat.Changed < f.Began.Add(-clockLag).UnixNano() {
		after.Hash = before.Hash
		return after
	}
	if before.IsHashed() || (after.Size <= smallFile && !f.store.IsRoutinePath(path, after)) {
		return f.view.hashedAt(path)
	}
	return after
}

// isChange is false if only dates differ.
func isChange(c store.Change) bool {
	if c.Before.Whole && c.Before.Item != "" && !c.After.SameInode(c.Before) {
		return true
	}
	// Two files may well have one size and date.
	isUnread := c.Before.Mode.IsFile() && c.Before.Size > 0 && (!c.Before.IsHashed() || !c.After.IsHashed())
	if isUnread && c.Before.Inode != c.After.Inode {
		return true
	}
	return !c.Before.Same(c.After) || c.Before.Owner != c.After.Owner || c.Before.Group != c.After.Group
}

func (f *folding) mayStillChange(event store.Event) bool {
	switch {
	case event.Kind == store.Expected:
		return time.Since(f.Began) < expectedFor
	case event.Missed != "":
		return false
	case f.Busy:
		return true
	}
	// What a server goes on to write to its database is not the doing of a client that has ended.
	return event.Before.Mode.IsFile() && fsx.IsOpenForWriting(event.Path) && !isDatabaseNow(databaseOf(event.Path))
}

func (f *folding) rewindMade(event store.Event) {
	c := event.Change
	if c.After = f.versionAfter(c.Path, store.Version{}); !c.After.Exists() {
		return
	}
	// What programs make for themselves outside the project is nobody's to take back.
	isOwn := f.Named.Covers(c.Path) || event.Kind == store.Placed || f.Kind == store.Undo || f.Kind == store.Redo
	if isOwn || f.view.isAltered(c.Path) || !f.isChurn(c.Path) {
		f.add(c)
	}
	f.view.set(c.Path, store.Version{})
}

// isChurn is also true of a folder that was made only to hold such files.
func (f *folding) isChurn(path string) bool {
	if f.store.IsChurn(path) {
		return true
	}
	top, found := f.view.real(path)
	hasAny := f.Kind == store.Edit && !fsx.Within(path, f.store.Project) // an agent makes empty ones for later
	return found && fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
		isChurn := f.store.IsChurn(e.Path)
		hasAny = hasAny || isChurn
		return isChurn || e.Stat.Mode.IsDir()
	}}) && hasAny
}

// markStillOpen looks at the first files that were written in place, or made.
func (f *folding) markStillOpen() {
	const most = 32
	asked := 0
	for i, c := range f.Folded.Changes {
		isWritten := c.After.Mode.IsFile() && (!c.Before.Exists() || c.Before.SameInode(c.After))
		if _, _, inGit := gitFolderOf(c.Path); !isWritten || inGit || c.Flags.Has(store.Doubtful|store.Routine) {
			continue
		}
		if asked++; asked > most {
			return
		}
		if fsx.IsOpenForWriting(c.Path) {
			f.Folded.Changes[i].Flags |= store.StillOpen
		}
	}
}

func (f *folding) rewindMove(event store.Event) {
	from, moved := event.Change, f.view.at(event.To)
	moved.Whole = moved.Mode.IsDir()
	from.Before.Whole = from.Before.Mode.IsDir()
	from.After = f.versionAfter(from.Path, from.Before)
	sameDate := moved.Mode == from.Before.Mode && moved.Modified == from.Before.Modified
	if from.After.SameInode(from.Before) {
		return // the call failed
	}
	if !moved.SameInode(from.Before) && !sameDate {
		if !from.After.Exists() {
			from.Missed = "it was moved, and what became of it was not seen"
			f.add(from)
		}
		return
	}
	// What happened to it unseen since the move comes along when it is moved back.
	from.Before = moved
	f.add(from, store.Change{Path: event.To, After: moved, Flags: event.Flags})
	f.view.attach(from.Path, f.view.detach(event.To), moved)
}

func (f *folding) dropShredded() {
	if len(f.shredded) == 0 {
		return
	}
	f.Shredded = true
	isShredded := func(c store.Change) bool { return f.shredded[c.Path] }
	f.Folded.Changes = store.Without(f.Folded.Changes, isShredded)
	f.Outside = store.Without(f.Outside, isShredded)
	f.Undecided = slices.DeleteFunc(f.Undecided, func(event store.Event) bool { return isShredded(event.Change) })
}

// findContent looks for each version that was not kept among those that the step has
// moved elsewhere, or has kept under another name.
func (f *folding) findContent() {
	changes := f.Folded.Changes
	lost := map[uint64][]*store.Change{}
	for i, c := range changes {
		if c.Before.Exists() && !c.Before.IsKept() {
			lost[c.Before.Inode] = append(lost[c.Before.Inode], &changes[i])
		}
	}
	offer := func(v store.Version) {
		for _, c := range lost[v.Inode] {
			if v.IsUntouched(c.Before) && !c.Before.IsKept() {
				if c.Missed = ""; v.IsKept() && !v.IsFolder() {
					c.Before = c.Before.WithContentOf(v)
				}
			}
		}
	}
	for _, c := range changes {
		if offer(c.After); c.Before.IsKept() {
			offer(c.Before)
		}
	}
	if !slices.ContainsFunc(changes, func(c store.Change) bool { return c.Missed != "" && c.Before.Exists() }) {
		return
	}
	for _, c := range changes {
		if top, err := f.store.Item(c.Before); err == nil && c.Before.Whole {
			fsx.Walk(top, fsx.Visitor{Visit: func(e fsx.Entry, _ error) bool {
				if lost[e.Stat.Inode] != nil {
					offer(store.InTree(c.Before, e.Path[len(top.Path):], e))
				}
				return true
			}})
		}
	}
}
