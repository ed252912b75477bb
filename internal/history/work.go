package history

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
	"safesh/internal/store"
	"safesh/internal/text"
)

// A source classes a file by its path alone. In a repository that the line works in, more is known.

// markWorkInRepositories judges the routine changes in each as for a line that began there.
func (f *folding) markWorkInRepositories() {
	projects := pathSet(append(text.Strings(f.Projects), f.store.Project))
	for project := range projects {
		var routine []*store.Change
		for i, c := range f.Changes {
			if c.Flags.Has(store.Routine) && fsx.Within(c.Path, project) {
				routine = append(routine, &f.Changes[i])
			}
		}
		if len(routine) == 0 || !fsx.Exists(fsx.Join(project, ".git")) {
			continue
		}
		line := f.store.Line
		line.Project = project
		there := f.store.For(line)
		if f.store.IsRoutinePath(project, store.Version{Mode: unix.S_IFDIR}) { // it lies in a temporary folder or a cache
			for _, c := range routine {
				if !c.Flags.Has(store.Later) && !there.IsRoutinePath(c.Path, cmp.Or(c.Before, c.After)) {
					c.Flags &^= store.Routine
				}
			}
		}
		trees := f.filesInPlainTrees(there, routine)
		lost := slices.DeleteFunc(slices.AppendSeq(routine, maps.Keys(trees)), func(c *store.Change) bool {
			return !c.Before.Mode.IsFile() || isInGit(c.Path)
		})
		f.markLogsAsWork(there, lost)
		markExceptedAsWork(project, lost)
		f.markTrackedAsWork(there, lost)
		for file, tree := range trees {
			if !file.Flags.Has(store.Routine) {
				tree.Flags &^= store.Routine
			}
		}
	}
}

// filesInPlainTrees opens the kept trees that are routine only for what is in them. It returns the tree of each entry.
func (f *folding) filesInPlainTrees(s *store.Store, routine []*store.Change) map[*store.Change]*store.Change {
	trees := map[*store.Change]*store.Change{}
	for _, tree := range routine {
		if !tree.Before.Whole || s.IsRoutinePath(tree.Path, tree.Before) {
			continue
		}
		for below, e := range walkKept(f.store, tree.Before) {
			if regen.File(below) && !regen.MayBeInside(tree.Path+below) {
				trees[&store.Change{Path: tree.Path + below, Before: store.VersionOf(e), Flags: store.Routine}] = tree
			}
		}
	}
	return trees
}

// markLogsAsWork is for the older logs that a step deleted or replaced, if git does not ignore
// them. Nothing but their names says that a program wrote them.
func (f *folding) markLogsAsWork(s *store.Store, lost []*store.Change) {
	logs := map[string]*store.Change{}
	for _, c := range lost {
		isOlderLog := regen.IsLog(c.Path) && c.Before.Size > 0 && c.Before.Modified <= f.Began.UnixNano()
		if isOlderLog && !c.After.SameInode(c.Before) && !isInRoutineFolder(s, c.Path) {
			logs[c.Path] = c
		}
	}
	if len(logs) == 0 {
		return
	}
	ignored, _ := git.Ignored(s.Project, slices.Collect(maps.Keys(logs)))
	for _, path := range ignored {
		delete(logs, path)
	}
	for _, c := range logs {
		c.Flags &^= store.Routine
	}
}

// markExceptedAsWork is for the files in an ignored folder of output that git's rules take out again, as !*.md does.
func markExceptedAsWork(project string, lost []*store.Change) {
	output, isIgnored := map[string]*store.Change{}, map[string]bool{}
	for _, c := range lost {
		folders := outputsAround(project, c.Path)
		if len(folders) == 0 || c.Before.Size == 0 {
			continue
		}
		isToolsOwn := regen.IsToolsFile(c.Path) || regen.MayBeInside(c.Path[len(folders[0])+1:])
		if !isToolsOwn {
			output[c.Path] = c
		}
	}
	if len(output) == 0 {
		return
	}
	ignored, err := git.IgnoredByRules(project, slices.Collect(maps.Keys(output)))
	if err != nil {
		return
	}
	for _, path := range ignored {
		delete(output, path)
	}
	for path, c := range output {
		for _, folder := range outputsAround(project, path) {
			if _, isKnown := isIgnored[folder]; !isKnown {
				isIgnored[folder] = git.IgnoresFolder(project, folder)
			}
			if isIgnored[folder] { // otherwise it is routine for another reason than git's rules
				c.Flags &^= store.Routine
			}
		}
	}
}

// outputsAround returns the folders above a path in a project that are named like those of output, innermost first.
func outputsAround(project, path string) (folders []string) {
	for folder := fsx.Parent(path); len(folder) > len(project); folder = fsx.Parent(folder) {
		if store.IsOutputName(filepath.Base(folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// markTrackedAsWork is for the files that git tracks, or did before the step. To spare most builds a
// reading of the index, it goes into a routine folder only if git has been at work.
func (f *folding) markTrackedAsWork(s *store.Store, lost []*store.Change) {
	own, common := git.Folders(s.Project)
	indexChange := slices.IndexFunc(f.Changes, func(c store.Change) bool { return c.Path == own+"/index" })
	isRoutineByName := func(c *store.Change) bool { return !isInRoutineFolder(s, c.Path) }
	if own == "" || len(lost) == 0 || (indexChange < 0 && !slices.ContainsFunc(lost, isRoutineByName)) {
		return
	}
	format := git.FormatOf(common)
	now, _ := git.ReadIndex(own, format)
	var before git.Index
	if indexChange >= 0 {
		data, _ := New(f.store).Content(own+"/index", f.Changes[indexChange].Before)
		before, _ = git.ParseIndex(data, format) // or it counts as empty
	}
	for _, c := range lost {
		if name := strings.TrimPrefix(c.Path, s.Project+"/"); len(now.At(name))+len(before.At(name)) > 0 {
			c.Flags &^= store.Routine
		}
	}
}
