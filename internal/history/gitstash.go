package history

import (
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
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
	isAsBefore := len(git.Missing(w.stashes, before))+len(git.Missing(before, w.stashes)) == 0
	goneSince := git.Missing(after, w.stashes)
	if madeAndGone := git.Missing(goneSince, before); len(madeAndGone) > 0 && !isAsBefore {
		w.movedOn(RefName(stashRef), "moved on")
	}
	madeSince := git.Missing(git.Missing(w.stashes, after), before)
	w.stashes = slices.Concat(git.Missing(before, goneSince), madeSince)
	w.refs[stashRef] = ""
	if len(w.stashes) > 0 {
		w.refs[stashRef] = w.stashes[len(w.stashes)-1].New
	}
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
		files[stashLog] = store.Version{}
	default:
		files[stashLog] = w.put(stashLog, git.EncodeLog(w.stashes))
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
		// One with only untracked files has no paths here.
		paths := slices.Collect(maps.Keys(git.DiffCommits(s.folder, e.New+"^", e.New)))
		if len(paths) > 0 && !slices.ContainsFunc(paths, isChanged) {
			return true
		}
	}
	return false
}
