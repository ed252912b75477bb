package history

import (
	"errors"
	"slices"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// Each event says what was about to happen. Rewinding it finds out from the view whether that
// did, and then makes the view as it was before.

// isCovered reports whether the checkpoints tell all that happened at a path.
func (f *folding) isCovered(path string) bool {
	_, known := f.view.inCheckpoint(path)
	return known && !f.movedIn.Covers(path)
}

// isUnderWay reports whether a running step may be just about to make or move what an event names.
func (f *folding) isUnderWay(event store.Event) bool {
	switch {
	case !f.GoesOn || f.view.isAltered(event.Path):
		return false
	case event.Kind == store.Made:
		return !f.view.at(event.Path).Exists()
	}
	return event.Kind == store.Moved && f.view.at(event.Path).SameInode(event.Before)
}

func (f *folding) rewind(event store.Event) {
	if f.isUnderWay(event) {
		f.Undecided = append(f.Undecided, event)
	}
	switch event.Kind {
	case store.Kept, store.Expected:
		f.rewindKept(event)
	case store.Made:
		f.made[event.Path]--
		if f.isCovered(event.Path) {
			f.leftToCheckpoint[event.Path] = true
		} else {
			f.rewindMade(event)
		}
	case store.Placed:
		f.rewindMade(event)
	case store.Moved:
		isCovered := f.isCovered(event.Path) && f.isCovered(event.To)
		if isCovered || f.IsUndo() {
			f.leftToCheckpoint[event.Path] = true
			f.leftToCheckpoint[event.To] = true
		}
		// A redo has to retrace its undo, to find the trees that came back where they came back.
		if !isCovered || f.IsUndo() {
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
	isMadeAgain := c.Flags.Has(store.Later) && c.Before.IsFolder() && f.view.at(c.Path).Mode.IsDir()
	if isMadeAgain || (c.Flags.Has(store.Routine) && f.isInMade(c.Path)) {
		return
	}
	if _, err := f.store.Item(c.Before); c.Before.Item != "" && err != nil {
		if f.view.at(c.Path).SameInode(c.Before) {
			return // it never got there, or was put back
		}
		c.Before.Item = "" // an undo has moved it on
	}
	if i, found := f.firstFound[c.Path]; found && f.found[i].Missed == "" {
		// If another step has removed its folder, only a checkpoint saw what this one left there.
		isOrphan := f.found[i].After.Exists() && !f.view.at(fsx.Parent(c.Path)).Exists()
		if c.Missed != "" || isOrphan || f.isCutOff(c.Path) {
			f.leftToCheckpoint[c.Path] = true
			return
		}
		if was := f.found[i].Before; was.IsFolder() && was.SameInode(c.Before) { // it has been emptied since
			c.Before.Modified = was.Modified
		}
	}
	c.After = f.versionAfter(c.Path, c.Before)
	if _, err := f.store.IntactItem(c.Before); errors.Is(err, store.ErrAltered) {
		c.Before = f.copyOf(c.Before)
	}
	triedToKeep := event.Missed != "" || event.Before.Item != ""
	isForMode := c.Before.Mode.IsFile() && !c.Before.IsKept() && !triedToKeep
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
	if placed, wentOn := f.placed[c.Before.Inode]; wentOn && c.Before.Whole && c.Before.Item == "" {
		f.view.attach(c.Path, placed, c.Before)
	} else {
		f.view.set(c.Path, c.Before)
	}
}

// isCutOff reports whether a file or a link has since taken the place of a folder above a path, and the checkpoint
// has all that was there. It cannot come back by an event, which counts as later than all that a checkpoint finds.
func (f *folding) isCutOff(path string) bool {
	for dir := range fsx.Upwards(fsx.Parent(path)) {
		if now := f.view.at(dir); now.Exists() {
			isMissed := func(c store.Change) bool { return c.Missed != "" && fsx.Within(c.Path, path) }
			return !now.Mode.IsDir() && !slices.ContainsFunc(f.found, isMissed)
		}
	}
	return false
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
	return event.Before.Mode.IsFile() && f.isBeingWritten(event.Path) && !isDatabaseNow(databaseOf(event.Path))
}

// isBeingWritten is also true of a file that was written to and closed since the checkpoint looked.
func (f *folding) isBeingWritten(path string) bool {
	if fsx.IsOpenForWriting(path) {
		return true
	}
	seen, isKnown := f.view.inCheckpoint(path)
	e, err := fsx.EntryAt(path)
	return isKnown && err == nil && seen.SameInode(store.VersionOf(e)) && !seen.IsUntouched(store.VersionOf(e))
}

func (f *folding) rewindMade(event store.Event) {
	c := event.Change
	c.After = f.versionAfter(c.Path, store.Version{})
	if !c.After.Exists() {
		return
	}
	// What programs make for themselves outside the project is nobody's to take back.
	isOwn := f.Named.Covers(c.Path) || event.Kind == store.Placed || f.IsUndo()
	if isOwn || f.view.isAltered(c.Path) || !f.isChurn(c.Path) {
		f.add(c)
	}
	if event.Kind == store.Placed {
		f.placed[c.After.Inode] = f.view.detach(c.Path)
	} else {
		f.view.set(c.Path, store.Version{})
	}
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

func (f *folding) rewindMove(event store.Event) {
	from, moved := event.Change, f.versionAfter(event.To, store.Version{})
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
