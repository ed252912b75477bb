package history

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/regen"
	"safesh/internal/text"
)

// The stash is a list, which git keeps as the log of one ref. So a step's stashes come and go
// one by one, whatever others have been made since.

const (
	stashRef = "refs/stash"
	stashLog = "logs/" + stashRef
)

func (s gitState) stashes() []git.LogEntry { return git.ParseLog(s.file(stashLog)) }

func (s gitStep) changesStashes() bool {
	_, changed := s.changes[s.path(stashLog)]
	return changed
}

// rewindStashes takes away the stashes that a step made, and gives back those that it dropped.
func (w *rewinding) rewindStashes(step gitStep) {
	if _, isSet := w.refs[stashRef]; !isSet {
		w.stashes = w.now.stashes()
	}
	before, after := step.before.stashes(), step.after.stashes()
	made, dropped := git.Missing(after, before), git.Missing(before, after)
	isAsBefore := len(git.Missing(w.stashes, before))+len(git.Missing(before, w.stashes)) == 0
	switch {
	case isAsBefore:
	case len(git.Missing(made, w.stashes)) > 0:
		w.movedOn(RefName(stashRef), "moved on")
	case len(made) > 0 && len(w.Conflicts)+len(w.Missed) > 0:
		w.refuse(errors.New("its stash may have the only copy of a file that did not come back"))
	case !w.Force:
		w.checkUntracked(made)
	}
	w.stashes = git.Missing(w.stashes, made)
	for _, e := range git.Missing(dropped, w.stashes) {
		w.stashes = slices.Insert(w.stashes, placeOf(e, before, w.stashes), e)
	}
	switch {
	case len(w.stashes) > 0:
		w.refs[stashRef] = w.stashes[len(w.stashes)-1].New
	case len(before) == 0: // the ref outlives a log that has expired
		w.refs[stashRef] = step.before.ref(stashRef)
	default:
		w.refs[stashRef] = ""
	}
}

// checkUntracked refuses to drop a stash that took a file from a folder such as node_modules, unless
// that file comes back. No checkpoint lists those folders, so its loss may not be on record.
func (w *rewinding) checkUntracked(stashes []git.LogEntry) {
	var tops []string
	for _, worktree := range w.repo.worktrees {
		tops = append(tops, w.repo.top(worktree))
	}
	for _, stash := range stashes {
		for _, name := range untrackedIn(w.repo.folder, stash) {
			comesBack := func(top string) bool { return w.view.at(fsx.Join(top, name)).Exists() }
			isInside := func(top string) bool { return regen.Inside(fsx.Join(top, name), w.toolsFolders) }
			isToolsFile := regen.MayBeInside(name) || slices.ContainsFunc(tops, isInside) // the folder may have gone too
			if isToolsFile && !regen.File(name) && !slices.ContainsFunc(tops, comesBack) {
				w.refuse(changedError("its stash may have the only copy of " + text.Show(name)))
				return
			}
		}
	}
}

// untrackedIn lists the untracked files of a stash, which its third parent has.
func untrackedIn(folder string, stash git.LogEntry) (names []string) {
	for name, blobs := range git.DiffCommits(folder, stash.New+"^", stash.New+"^3") {
		if git.IsNull(blobs.Old) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// placeOf returns where a stash from an earlier list belongs: after those that were below it, or are older.
func placeOf(stash git.LogEntry, earlier, list []git.LogEntry) (place int) {
	below := earlier[:slices.Index(earlier, stash)]
	for i, e := range list {
		wasBelow := slices.ContainsFunc(below, func(other git.LogEntry) bool { return other.New == e.New })
		if wasBelow || e.Seconds() < stash.Seconds() {
			place = i + 1
		}
	}
	return place
}

// addStashes writes the list, and returns the commits that return to it.
func (w *rewinding) addStashes(files gitFiles) (commits []string) {
	if !slices.ContainsFunc(w.steps, gitStep.changesStashes) {
		return nil
	}
	now := w.now.stashes()
	for i, e := range w.stashes {
		w.stashes[i].Old = strings.Repeat("0", len(e.New))
		if i > 0 {
			w.stashes[i].Old = w.stashes[i-1].New
		}
	}
	switch {
	case slices.Equal(w.stashes, now):
	case len(w.stashes) == 0:
		files[stashLog] = gitFile{}
	default:
		files[stashLog] = gitFile{content: git.EncodeLog(w.stashes)}
	}
	for _, e := range git.Missing(w.stashes, now) {
		commits = append(commits, e.New)
	}
	return commits
}

// dropsStash reports whether a stash has gone that does not live on in the files, as a popped one does.
func (s gitStep) dropsStash(changed fsx.PathSet) bool {
	isChanged := func(path string) bool {
		return slices.ContainsFunc(s.worktrees, func(worktree string) bool { return changed[fsx.Join(s.top(worktree), path)] })
	}
	for _, e := range s.unlogged(stashRef) {
		if len(changed) == 0 {
			return true
		}
		paths := slices.Collect(maps.Keys(git.DiffCommits(s.folder, e.New+"^", e.New)))
		paths = append(paths, untrackedIn(s.folder, e)...)
		if !slices.ContainsFunc(paths, isChanged) {
			return true
		}
	}
	return false
}
