package history

import (
	"slices"
	"strings"
)

// A GitChange is one thing that became of a repository, in a reader's terms.
type GitChange struct {
	// Folder is the git folder, and What is a phrase such as "branch main" or "the settings".
	Folder, What string
	// Verb is Created, Deleted or Replaced.
	Verb Verb
	// Old and New are a ref's values: objects, or for HEAD perhaps branches.
	Old, New string
}

// GitChanges sums up what some operations did to refs, the index, settings and hooks.
func (h *History) GitChanges(operations []Operation) (changes []GitChange) {
	steps, _, _ := gitStepsOf(h.Store, operations)
	for _, step := range steps {
		step.foreign = nil
		changes = append(changes, step.summary()...)
	}
	for _, o := range operations {
		folder, name, _ := gitFolderOf(o.Path)
		if hook, isHook := strings.CutPrefix(name, "hooks/"); isHook && !strings.HasSuffix(hook, ".sample") {
			changes = append(changes, GitChange{Folder: folder, What: "the hook " + hook, Verb: verbFor(o.Before.Exists(), o.After.Exists())})
		}
	}
	return changes
}

func (s gitStep) summary() (changes []GitChange) {
	add := func(what string) {
		changes = append(changes, GitChange{Folder: s.folder, What: what, Verb: Replaced})
	}
	refs, _ := s.refs()
	for _, c := range refs {
		if c.name != stashRef {
			changes = append(changes, GitChange{s.folder, RefName(c.name), verbFor(c.before != "", c.after != ""), c.before, c.after})
		}
	}
	if len(s.logged(stashRef))+len(s.unlogged(stashRef)) > 0 {
		add(RefName(stashRef))
	}
	changesStaged := func(c Change) bool { return !s.history.isSameStaged(c.Path, s.format, c.Before, c.After) }
	if slices.ContainsFunc(s.changed(roleIndex), changesStaged) {
		add("what is staged")
	}
	for _, c := range s.changed(roleState) {
		_, name := splitWorktree(s.name(c.Path))
		for _, marker := range unfinishedMarkers {
			if name == marker.name {
				add(marker.operation + " under way")
			}
		}
	}
	if len(s.changed(roleSettings)) > 0 {
		add("the settings")
	}
	return changes
}
