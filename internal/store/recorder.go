package store

import (
	"errors"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/fsx"
)

const (
	// cheapCopy is the size up to which a file that is about to go is copied. A larger one
	// is moved or linked, which programs can notice.
	cheapCopy = 16 << 20
	// maxCopiedTree is the size up to which a tree is copied to the state folder, rather
	// than moved to where the project's tools would see it.
	maxCopiedTree = 256 << 20
	// maxRemembered bounds each table of folders.
	maxRemembered = 4096
)

// Why something is not kept in the way that was asked.
var (
	// ErrImmovable says that a tree has to be kept file by file.
	ErrImmovable = errors.New("it cannot be moved into the store in one step")
	// ErrAboveCopyMax is for a file that is too large to be copied in case it changes.
	ErrAboveCopyMax = errors.New("it is larger than copy_max")
)

// A Fate is what is about to happen to a file.
type Fate uint8

// The fates.
const (
	// Removed is also for a file that is replaced by another.
	Removed Fate = iota + 1
	Emptied
	// Opened is for a file that may be written to.
	Opened
)

// A Recorder keeps what a step is about to change, and writes that in its journal.
type Recorder struct {
	*Journal
	// Promised is set after a review, whose reader knows that the space stays taken.
	Promised bool
	// Doomed has the folders that are about to go.
	Doomed fsx.PathSet
	// Unrecorded has the first losses that could not even be written down.
	Unrecorded []Change

	folders map[string]placement
	// kept is how many bytes of work it has taken in, and keptRoutine how many of the rest.
	kept, keptRoutine int64
	// checkpoint is the project's, once that has been read.
	checkpoint *Checkpoint
	// lastKept is the Before of the latest event.
	lastKept Version
}

// Record returns a recorder for a step, as Journal does.
func (s *Store) Record(start Start) *Recorder {
	s.cannotTidy = start.IsUndo()
	return s.Resume(s.Journal(start))
}

// Resume returns a recorder for a journal that another view of the store has found.
func (s *Store) Resume(j *Journal) *Recorder {
	j.store = s
	return &Recorder{Journal: j, folders: map[string]placement{}}
}

func (r *Recorder) placeOf(e fsx.Entry) placement {
	dir := fsx.Parent(e.Path)
	p, known := r.folders[dir]
	if !known {
		if len(r.folders) > maxRemembered {
			clear(r.folders)
		}
		stat, err := fsx.StatAt(e.Dir, "")
		if e.Dir == fsx.Cwd || err != nil {
			stat, _ = fsx.Lstat(dir)
		}
		p = r.store.place(dir, stat.Volume, r.Doomed)
		r.folders[dir] = p
	}
	return p
}

// Vacate is MakeWay for a git folder that another program is deleting. That program may
// have listed the area already, so an empty folder takes its place.
func (r *Recorder) Vacate(top string) (moved bool) {
	if moved = r.MakeWay(fsx.Join(top, ".git")); moved {
		_ = unix.Mkdir(r.store.gitArea(top).root, 0o700)
	}
	return moved
}

// Note writes down an event that keeps nothing. If even that fails, a loss is remembered in Unrecorded.
func (r *Recorder) Note(event Event) error {
	r.lastKept = event.Before
	err := r.addBefore(nil, r.Doomed, event)
	const most = 100
	if err != nil && event.Missed != "" && len(r.Unrecorded) < most {
		r.Unrecorded = append(r.Unrecorded, event.Change)
	}
	return err
}

// Miss writes down that an entry is about to go for good. Its Path is "" if that is not known.
func (r *Recorder) Miss(e fsx.Entry, weight Weight, flags Flags, cause error) {
	r.miss(Kept, e, weight, flags, cause)
}

// ExpectMiss is Miss for a change that this process will not see.
func (r *Recorder) ExpectMiss(e fsx.Entry, flags Flags, cause error) {
	r.miss(Expected, e, Weight{}, flags, cause)
}

func (r *Recorder) miss(kind EventKind, e fsx.Entry, weight Weight, flags Flags, cause error) {
	if weight.Routine {
		flags |= Routine
	}
	_ = r.Note(Event{Kind: kind, Change: Change{Path: e.Path, Before: weight.version(e), Flags: flags, Missed: fsx.Cause(cause).Error()}})
}

// Keep keeps one entry where it is: a folder only as such. If that fails, nothing is written down.
func (r *Recorder) Keep(e fsx.Entry, fate Fate, flags Flags) error {
	return r.keep(Kept, e, fate, flags)
}

// KeepOrMiss is Keep that writes down a failure too.
func (r *Recorder) KeepOrMiss(e fsx.Entry, fate Fate, flags Flags) error {
	err := r.Keep(e, fate, flags)
	if err != nil && !fsx.IsMissing(err) {
		r.Miss(e, Weight{Routine: r.store.class.routine(e)}, flags, err)
	}
	return err
}

// Expect is Keep for a change that this process will not see. What is to be removed is
// linked, as there may be a whole tree of it.
func (r *Recorder) Expect(e fsx.Entry, fate Fate, flags Flags) error {
	return r.keep(Expected, e, fate, flags)
}

func (r *Recorder) keep(kind EventKind, e fsx.Entry, fate Fate, flags Flags) error {
	if r.store.isIgnoreFile(e.Path) {
		return nil
	}
	if r.store.class.routine(e) {
		flags |= Routine
	}
	event := Event{Kind: kind, Change: Change{Path: e.Path, Before: VersionOf(e), Flags: flags}}
	if err := r.turnedOff(); err != nil {
		return err
	}
	if e.Stat.Mode.IsDir() {
		event.Before.Attributes = fsx.FolderAttributes(e)
	}
	if !e.Stat.Mode.IsFile() {
		return r.Note(event)
	}
	if held, ok := r.inCheckpoint(e, fate); ok {
		event.Before = held
		return r.Note(event)
	}
	linksFirst := fate == Removed && (kind == Expected || !r.isBetterCopied(e))
	if linksFirst && r.link(event, e) == nil {
		return nil
	}
	err := r.copy(event, e, fate)
	if err != nil && fate == Removed && !linksFirst && r.link(event, e) == nil {
		return nil
	}
	return err
}

// isBetterCopied reports whether a file that is about to go is copied rather than moved or
// linked. It would go on changing in the store by another name, or through a writer's descriptor.
func (r *Recorder) isBetterCopied(e fsx.Entry) bool {
	if e.Stat.Size <= cheapCopy {
		return true
	}
	return !r.isAboveCopyMax(e) && (e.Stat.Links > 1 || fsx.IsOpenForWriting(e.Path))
}

// inCheckpoint returns the version of a file that the project's checkpoint holds already.
func (r *Recorder) inCheckpoint(e fsx.Entry, fate Fate) (Version, bool) {
	const smallFile = 256 << 10
	if !fsx.Within(e.Path, r.store.Project) {
		return Version{}, false
	}
	if r.checkpoint == nil {
		if _, err := r.join(r.Doomed); err != nil {
			return Version{}, false
		}
		r.checkpoint = readCheckpoint(r.area.path(checkpointsDir, checkpointName(r.store.Project)))
	}
	if r.store.hold(r.area) != nil {
		return Version{}, false
	}
	held, _ := r.checkpoint.Lookup(e.Path)
	if !held.Matches(e.Stat) {
		return Version{}, false
	}
	_, isLinked := r.store.itemArea(held.Item)
	has := (*packs).has
	if fate == Opened && e.Stat.Size > smallFile { // or each query would read the copy of a whole database
		has = (*packs).isIndexed
	}
	return held.Version, isLinked || (held.Packed && r.store.hasBlobs(held.Version, has))
}

// isAboveCopyMax counts neither holes nor the rest of the last block.
func (r *Recorder) isAboveCopyMax(e fsx.Entry) bool {
	return min(e.Stat.Size, e.Stat.Disk) > r.store.Settings.CopyMax
}

func (r *Recorder) link(event Event, e fsx.Entry) error {
	p := r.placeOf(e)
	isWorthCopying := cheapCopy < e.Stat.Size && e.Stat.Size <= maxCopiedTree
	if p.isExposed() && p.mayCopy && isWorthCopying {
		return ErrImmovable
	}
	if r.isAboveCopyMax(e) && !r.Promised && fsx.IsInLowerLayer(e) {
		return ErrAboveCopyMax // the overlay would copy it
	}
	_, err := r.makeItem(event, p, false, func(path string) error { return unix.Linkat(e.Dir, e.Name, fsx.Cwd, path, 0) })
	return err
}

// makeItem writes down an event, and has its Before made as an item on the same volume.
func (r *Recorder) makeItem(event Event, p placement, takesRoom bool, create func(path string) error) (path string, err error) {
	a, err := r.store.useFirst(p.near)
	if err != nil {
		return "", err
	}
	if err := r.admit(a, event.Before.Disk, event.Flags.Has(Routine), takesRoom); err != nil {
		return "", err
	}
	event.Before.Item = newItemName(r.ID)
	r.lastKept = event.Before
	path = a.path(itemsDir, event.Before.Item)
	if err = r.addBefore(func() error { return create(path) }, r.Doomed, event); err == nil {
		r.countKept(event.Before.Disk, event.Flags.Has(Routine))
		r.store.count(event.Before.Disk)
	}
	return path, err
}

func (r *Recorder) copy(event Event, e fsx.Entry, fate Fate) error {
	p := r.placeOf(e)
	isSparse := e.Stat.Size > cheapCopy && e.Stat.Disk < e.Stat.Size/2
	if !isSparse && !r.isAboveCopyMax(e) {
		return r.pack(event, e, p)
	}
	if _, err := r.makeItem(event, p, false, func(path string) error { return copyItem(e, path, fsx.Clone) }); err == nil {
		return nil
	}
	switch {
	case r.isAboveCopyMax(e) && fate == Opened && !r.Promised:
		return ErrAboveCopyMax
	case isSparse:
		_, err := r.makeItem(event, p, true, func(path string) error { return copyItem(e, path, fsx.Copy) })
		return err
	}
	return r.pack(event, e, p)
}

// pack puts a file's content in the state folder, or if that is full, beside the file.
func (r *Recorder) pack(event Event, e fsx.Entry, p placement) error {
	r.store.MakeRoomFor(min(e.Stat.Size, e.Stat.Disk))
	a, err := r.store.contentArea(p)
	if err == nil {
		err = r.packIn(a, event, e)
	}
	if lacksRoom(err) && !p.isExposed() && p.near[0] != a {
		if near, nearErr := r.store.useFirst(p.near); nearErr == nil {
			return r.packIn(near, event, e)
		}
	}
	return err
}

func lacksRoom(err error) bool { return fsx.IsFull(err) || errors.Is(err, errNearlyFull) }

func (r *Recorder) packIn(a area, event Event, e fsx.Entry) (err error) {
	bytes, routine := min(e.Stat.Size, e.Stat.Disk), event.Flags.Has(Routine)
	if err := r.admit(a, bytes, routine, true); err != nil {
		return err
	}
	if event.Before, err = r.store.pack(a, e); err != nil {
		return err
	}
	r.countKept(bytes, routine)
	return r.Note(event)
}

// KeepResults keeps what the step has made of the first small files that it rewrote, where no
// checkpoint has. A merge with later changes starts from that.
func (r *Recorder) KeepResults(changes []Change) {
	const most, largest = 100, 256 << 10
	kept := 0
	for i, c := range changes {
		isSmallEdit := isRewrite(c) && c.Before.IsKept() && c.After.Size <= largest && !c.Flags.Has(Routine)
		isInCheckpoint := len(r.Projects) > 0 && fsx.Within(c.Path, r.store.Project)
		if !isSmallEdit || isInCheckpoint || kept == most {
			continue
		}
		kept++
		if r.packAsItIs(c.Path, c.After) {
			changes[i].After.Packed = true
			changes[i].Flags |= KeepsAfter
		}
	}
}

// KeepOvertaken writes down that someone else has saved a file since the step left some content at
// its path, or nothing. If that cannot be kept, their change counts as the step's.
func (r *Recorder) KeepOvertaken(now fsx.Entry, left Version, content []byte) {
	if config.Covers(r.store.Settings.CheckpointSkip, r.store.Project, now.Path) || r.store.isShredded(now.Path, left) {
		return
	}
	var err error
	if left.Exists() {
		left, err = r.store.PutBytes(now.Path, left, content)
	}
	if err == nil {
		_ = r.Add(Event{Kind: Overtaken, Change: Change{Path: now.Path, Before: left, After: VersionOf(now)}})
	}
}

// packAsItIs reports whether the file at a path still has a version, which is now in a pack.
func (r *Recorder) packAsItIs(path string, v Version) bool {
	e, err := fsx.EntryAt(path)
	if err != nil || !VersionOf(e).IsUntouched(v) || config.Covers(r.store.Settings.CheckpointSkip, r.store.Project, path) {
		return false
	}
	a, err := r.store.contentArea(r.placeOf(e))
	if err != nil || r.admit(a, v.Size, false, true) != nil {
		return false
	}
	r.countKept(v.Size, false) // there is no other way to try
	packed, err := r.store.pack(a, e)
	return err == nil && packed.Hash == v.Hash
}

// KeptLately returns the paths at which the step's latest events have kept something. Each rm of a loop may ask.
func (r *Recorder) KeptLately() fsx.PathSet {
	const mostRead = 64 << 10
	paths := fsx.PathSet{}
	if r.IsThere() {
		for _, event := range r.latestEvents(mostRead) {
			if event.Kind == Kept && event.Missed == "" {
				paths[event.Path] = true
			}
		}
	}
	return paths
}

// Release lets go of all that would hold up compaction, or keep a disk from being unmounted.
func (r *Recorder) Release() {
	if r.area.site != InStateFolder && len(r.Projects) == 0 {
		r.Journal.Close()
	}
	r.closeCheckpoint()
	r.store.Release()
	clear(r.folders)
}

// Close leaves the step to its other processes, or to the next command.
func (r *Recorder) Close() {
	r.Journal.Close()
	r.closeCheckpoint()
}

func (r *Recorder) closeCheckpoint() {
	if r.checkpoint != nil {
		r.checkpoint.Close()
		r.checkpoint = nil
	}
}

// Store returns the one that the recorder keeps in.
func (r *Recorder) Store() *Store { return r.store }
