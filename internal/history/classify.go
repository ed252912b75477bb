package history

import (
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/regen"
	"safesh/internal/store"
)

// classify goes by the version that is lost, or else by the one that is made.
func (f *folding) classify(c *store.Change) {
	if c.Path == "" {
		return
	}
	version := c.Before
	if !version.Exists() {
		version = c.After
	}
	// A tree that went was judged by what was in it. One that was made or moved goes by its path.
	isJudged := c.Before.Whole && (c.Before.Item != "" || c.Missed != "")
	if !c.Flags.Has(store.Routine) && !isJudged && f.store.IsRoutinePath(c.Path, version) {
		c.Flags |= store.Routine
	}
	if f.Kind == store.Edit && !f.Named.Covers(c.Path) && f.isMountPoint(*c) {
		c.Flags |= store.Routine
	}
	named, isInNamed := f.Named.Covering(c.Path)
	if !isInNamed {
		return
	}
	isDoubtfulEdit := c.Flags.Has(store.Doubtful) && c.Before.Mode.IsFile() && c.After.Mode.IsFile()
	if isDoubtfulEdit && !f.Began.IsZero() && time.Since(f.Began) > longStep {
		c.Flags |= store.Unconfirmed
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

// markStillOpen looks at the first files that were written in place, or made.
func (f *folding) markStillOpen() {
	const most = 32
	asked := 0
	for i, c := range f.Changes {
		isWritten := c.After.Mode.IsFile() && (!c.Before.Exists() || c.Before.SameInode(c.After))
		if !isWritten || isInGit(c.Path) || c.Flags.Has(store.Doubtful|store.Routine) {
			continue
		}
		asked++
		if asked > most {
			return
		}
		if f.isBeingWritten(c.Path) {
			f.Changes[i].Flags |= store.StillOpen
		}
	}
}

func isInRoutineFolder(s *store.Store, path string) bool {
	return s.IsRoutinePath(fsx.Parent(path), store.Version{Mode: unix.S_IFDIR})
}

// markWorkInToolsFolders is for what a step took from a folder that it has only just marked as a tool's.
func (f *folding) markWorkInToolsFolders() {
	marked := fsx.PathSet{}
	for _, c := range f.found { // no checkpoint looks into a folder that was a tool's already
		if !c.Before.Exists() && regen.IsMarker(c.Path) {
			marked[fsx.Parent(c.Path)] = true
		}
	}
	for i, c := range f.Changes {
		if c.Before.Exists() && marked.Covers(c.Path) && !regen.File(c.Path) {
			f.Changes[i].Flags &^= store.Routine
		}
	}
}

// markMovedAsWork is for what a step has moved from a routine place or name to one that is work, as a log that it rotates.
func (f *folding) markMovedAsWork() {
	routine := map[uint64][]*store.Change{}
	for i, c := range f.Changes {
		if c.Flags.Has(store.Routine) && c.Before.Exists() && !c.After.SameInode(c.Before) {
			routine[c.Before.Inode] = append(routine[c.Before.Inode], &f.Changes[i])
		}
	}
	for _, arrival := range f.Changes {
		for _, c := range routine[arrival.After.Inode] {
			mayBeOthers := arrival.Flags.Has(store.Doubtful) && regen.File(c.Path)
			if !arrival.Flags.Has(store.Routine) && !mayBeOthers && c.Before.IsUntouched(arrival.After) {
				c.Flags &^= store.Routine
			}
		}
	}
}

// markOthersFilesAsWork is for the files that were kept as routine because they were younger
// than the step. If the step is known not to have made one, someone else has just saved it.
func (f *folding) markOthersFilesAsWork() {
	if !f.Exact {
		return
	}
	made := fsx.PathSet{}
	for i, c := range f.Changes {
		isYoung := c.Before.Mode.IsFile() && c.Before.Size > 0 && c.Before.Born > f.Began.Add(-clockLag).UnixNano()
		if isYoung && c.Flags&(store.Routine|store.Later) == store.Routine && !made.Covers(c.Path) {
			if f.isCovered(c.Path) && !f.store.IsRoutinePath(c.Path, c.Before) {
				f.Changes[i].Flags &^= store.Routine
			}
		}
		if c.After.Exists() && !c.After.SameInode(c.Before) {
			made[c.Path] = true
		}
	}
}
