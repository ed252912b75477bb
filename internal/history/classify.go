package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
	"safesh/internal/text"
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

// markLogsAsWork is for the older logs that a step deleted or replaced in a repository which does
// not ignore them. Nothing but their names says that a program wrote them.
func (f *folding) markLogsAsWork() {
	logs := map[string]*store.Change{}
	for i, c := range f.Changes {
		isLog := strings.HasSuffix(c.Path, ".log") && c.Before.Size > 0
		isLostLog := isLog && !c.After.SameInode(c.Before) && c.Flags.Has(store.Routine)
		if !isLostLog || !fsx.Within(c.Path, f.store.Project) || c.Before.Modified > f.Began.UnixNano() {
			continue
		}
		if !isInRoutineFolder(f.store, c.Path) {
			logs[c.Path] = &f.Changes[i]
		}
	}
	if len(logs) == 0 || !fsx.Exists(fsx.Join(f.store.Project, ".git")) {
		return
	}
	ignored, _ := git.Ignored(f.store.Project, slices.Collect(maps.Keys(logs)))
	for _, path := range ignored {
		delete(logs, path)
	}
	for _, c := range logs {
		c.Flags &^= store.Routine
	}
}

func isInRoutineFolder(s *store.Store, path string) bool {
	return s.IsRoutinePath(fsx.Parent(path), store.Version{Mode: unix.S_IFDIR})
}

// markVisitedAsWork is for the repositories in a temporary folder that the line went to. Their files
// count as they would for a line that began there.
func (f *folding) markVisitedAsWork() {
	for _, project := range text.Strings(f.Projects) {
		if f.store.TempAround(project) == "" || !fsx.Exists(fsx.Join(project, ".git")) {
			continue
		}
		line := f.store.Line
		line.Project = project
		there := f.store.For(line)
		for i, c := range f.Changes {
			isTemporary := c.Flags&(store.Routine|store.Later) == store.Routine && fsx.Within(c.Path, project)
			if isTemporary && !there.IsRoutinePath(c.Path, cmp.Or(c.Before, c.After)) {
				f.Changes[i].Flags &^= store.Routine
			}
		}
	}
}

// markTrackedAsWork is for the files with routine names that git tracks, or did before the step. To spare most builds a
// reading of the index, it goes into a tool's folder only if git has been at work.
func (f *folding) markTrackedAsWork() {
	project := f.store.Project
	isLost := func(c store.Change) bool {
		return c.Flags.Has(store.Routine) && c.Before.Mode.IsFile() && fsx.Within(c.Path, project) && !isInGit(c.Path)
	}
	if !slices.ContainsFunc(f.Changes, isLost) {
		return
	}
	own, common := git.Folders(project)
	isWorthReading := func(c store.Change) bool {
		return c.Path == own+"/index" || (isLost(c) && !isInRoutineFolder(f.store, c.Path))
	}
	if own == "" || !slices.ContainsFunc(f.Changes, isWorthReading) {
		return
	}
	format := git.FormatOf(common)
	now, _ := git.ReadIndex(own, format)
	var before git.Index
	if i := slices.IndexFunc(f.Changes, func(c store.Change) bool { return c.Path == own+"/index" }); i >= 0 {
		data, _ := New(f.store).Content(own+"/index", f.Changes[i].Before)
		before, _ = git.ParseIndex(data, format) // or it counts as empty
	}
	for i, c := range f.Changes {
		name := strings.TrimPrefix(c.Path, project+"/")
		if isLost(c) && len(now.At(name))+len(before.At(name)) > 0 {
			f.Changes[i].Flags &^= store.Routine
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
