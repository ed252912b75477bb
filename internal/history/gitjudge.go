package history

import (
	"slices"
	"sort"
	"strings"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// A gitVerdict says what a step did to git. It is reached at the end of every line, so it
// goes by git's files, and asks git itself only about a switch that changed other files.
type gitVerdict struct {
	// lost is set if git did more than add to what it has, or switch.
	lost bool
	// explained has the paths of git's bookkeeping, and of the files that a clean switch exchanged.
	explained fsx.PathSet
	// steps has one for each repository.
	steps []gitStep
}

// gitStepsOf reads some operations, which come oldest first, as one step in each repository.
// It also returns the paths that are git's own, and the changes to all others.
func gitStepsOf(s *store.Store, operations []Operation) (steps []gitStep, own fsx.PathSet, others []Change) {
	own = fsx.PathSet{}
	if !slices.ContainsFunc(operations, func(o Operation) bool { return isInGit(o.Path) }) {
		return nil, own, nil
	}
	changes := make([]Change, 0, len(operations))
	others = make([]Change, 0, len(operations))
	newest := operations[0].Record
	for _, o := range slices.Backward(operations) {
		if o.Verb == Moved {
			changes = append(changes, Change{Change: store.Change{Path: o.To, After: o.Before, Flags: o.Flags}})
		}
		changes = append(changes, o.Change)
		if o.Record.Name > newest.Name {
			newest = o.Record
		}
	}
	layout, repos := layoutOf(changes), newRepositories(New(s))
	for _, c := range changes {
		c.Record = newest
		if folder, name, found := layout.locate(c.Path); found && layout.isGitsOwn(c, name) {
			own[c.Path] = true
			repos.add(c, folder, name)
		} else {
			others = append(others, c)
			repos.addOrdinary(c)
		}
	}
	repos.each(func(_ *repository, some []gitStep) { steps = append(steps, some...) })
	return steps, own, others
}

func judgeGit(s *store.Store, operations []Operation) (v gitVerdict) {
	var others []Change
	v.steps, v.explained, others = gitStepsOf(s, operations)
	for _, step := range v.steps {
		v.lost = v.lost || step.losesAnything() || step.err != nil
		for _, worktree := range step.worktrees {
			if len(others) > 0 && !step.isForeign(worktree+"HEAD") {
				step.explainSwitch(worktree, others, v.explained)
			}
		}
	}
	return v
}

// isUsersRef is false for the refs in which tools keep their own notes.
func isUsersRef(ref string) bool {
	namespaces := []string{"HEAD", "worktrees", "refs/heads", "refs/tags", stashRef, "refs/notes", "refs/replace", "refs/original"}
	return slices.ContainsFunc(namespaces, func(namespace string) bool { return fsx.Within(ref, namespace) })
}

func isHarmful(e git.LogEntry) bool { return !e.OnlyAdds() && !e.IsSwitch() }

// isRecent is false for an entry that git's own maintenance may drop after any commit.
func isRecent(e git.LogEntry) bool { return time.Since(time.Unix(e.Seconds(), 0)) < 30*24*time.Hour }

func (s gitStep) losesAnything() bool {
	refs, _ := s.refs()
	for _, c := range refs {
		if c.before != "" && isUsersRef(c.name) {
			entries := s.logged(c.name)
			isUnexplained := len(entries) == 0 || slices.ContainsFunc(s.unlogged(c.name), isRecent)
			if isUnexplained || slices.ContainsFunc(entries, isHarmful) {
				return true
			}
		}
	}
	if log, changed := s.changes[s.path(logOf("HEAD"))]; changed && log.Before.Size > 0 && log.After.Size == 0 {
		return true
	}
	if len(s.unlogged(stashRef)) > 0 || s.changesSettings() {
		return true
	}
	if s.makesObjects() { // it adds, or packs
		return false
	}
	if slices.ContainsFunc(s.changed(roleState), s.losesState) || s.removesObjects() {
		return true
	}
	return len(refs) == 0 && slices.ContainsFunc(s.changed(roleIndex), s.unstages)
}

// losesState reports whether a change ends something that was under way, such as a rebase.
func (s gitStep) losesState(c Change) bool {
	return isRemovedFile(c) && !fsx.Within(s.name(c.Path), jjName)
}

func isRemovedFile(c Change) bool { return c.Before.Mode.IsFile() && !c.After.Exists() }

func (s gitStep) removesObjects() bool {
	return slices.ContainsFunc(s.changed(roleObject), isRemovedFile)
}

func (s gitStep) makesObjects() bool {
	return slices.ContainsFunc(s.changed(roleObject), func(c Change) bool { return c.After.Mode.IsFile() || c.After.Whole })
}

// changesSettings leaves out the sections of branches, which a push or a switch fills in.
func (s gitStep) changesSettings() bool {
	settings := func(data []byte) (lines []string) {
		ofBranch := false
		for line := range strings.Lines(string(data)) {
			if strings.HasPrefix(line, "[") {
				ofBranch = strings.HasPrefix(line, "[branch ")
			}
			if !ofBranch {
				lines = append(lines, line)
			}
		}
		return lines
	}
	return slices.ContainsFunc(s.changed(roleSettings), func(c Change) bool {
		name := s.name(c.Path)
		return !slices.Equal(settings(s.before.file(name)), settings(s.after.file(name)))
	})
}

// unstages reports whether a change to an index made it differ from the files, as git add never does.
func (s gitStep) unstages(c Change) bool {
	name := s.name(c.Path)
	before, err := s.before.index(name)
	if err != nil {
		return false
	}
	after, err := s.after.index(name)
	if err != nil {
		return true
	}
	worktree, _ := splitWorktree(name)
	top := s.top(worktree)
	return slices.ContainsFunc(before.Diff(after), func(path string) bool {
		stat, err := fsx.Lstat(fsx.Join(top, path))
		if entries := after.At(path); len(entries) > 0 {
			isAnnounced := len(before.At(path)) == 0 && entries[0].Object() == s.format.BlobName(nil) // as by add -N
			return !isAnnounced && entries[0].NeedsObject() && !entries[0].Describes(time.Unix(0, stat.Modified), stat.Size)
		}
		return err == nil
	})
}

// explainSwitch finds the changes that only exchanged one commit's file for another's.
func (s gitStep) explainSwitch(worktree string, changes []Change, explained fsx.PathSet) {
	switches := slices.DeleteFunc(s.logged(worktree+"HEAD"), func(e git.LogEntry) bool { return !e.IsSwitch() || e.Old == e.New })
	if len(switches) == 0 || switches[0].Old == switches[len(switches)-1].New {
		return
	}
	diff := git.DiffCommits(s.folder, switches[0].Old, switches[len(switches)-1].New) // without an answer, they count as any others
	files := newWorktreeFiles(s.history.Store, s.top(worktree), &s)
	files.isSwitch = true
	folders := fsx.PathSet{}
	for path := range diff {
		for dir := range fsx.Upwards(fsx.Join(files.top, path)) {
			folders[dir] = true
		}
	}
	other := fsx.PathSet{}
	for _, c := range changes {
		blobs, differs := diff[strings.TrimPrefix(c.Path, files.top+"/")]
		isFolder := c.Before.IsFolder() != c.After.IsFolder() && (!c.Before.Exists() || !c.After.Exists())
		isExchanged := differs && files.holds(c.Path, c.Before, blobs.Old) && files.holds(c.Path, c.After, blobs.New)
		if (isFolder && folders[c.Path]) || isExchanged {
			explained[c.Path] = !other[c.Path]
		} else if differs {
			other[c.Path] = true
			explained[c.Path] = false
		}
	}
}

// dropped names the first stash or ref whose commits git can no longer reach, by a ref or by its log.
func (v gitVerdict) dropped(operations []Operation) string {
	if len(v.steps) == 0 {
		return ""
	}
	changed := fsx.PathSet{}
	for _, o := range operations {
		if !v.explained[o.Path] {
			changed[o.Path] = true
		}
	}
	for _, step := range v.steps {
		if step.dropsStash(changed) {
			return "a stash"
		}
		if step.removesObjects() && !step.makesObjects() && step.lacksHead() {
			return "the repository's commits"
		}
		if c, isLost := step.firstLostRef(); isLost && c.after == "" {
			return RefName(c.name)
		} else if isLost {
			return "commits of " + RefName(c.name)
		}
	}
	return ""
}

// firstLostRef finds one whose former commit neither its log nor another ref leads to.
func (s gitStep) firstLostRef() (lost refChange, isLost bool) {
	refs, _ := s.refs()
	refs = slices.DeleteFunc(refs, func(c refChange) bool {
		hadObject := c.before != "" && git.Target(c.before) == ""
		if !hadObject || c.name == stashRef || !isUsersRef(c.name) {
			return true
		}
		return slices.ContainsFunc(s.after.log(logOf(c.name)), func(e git.LogEntry) bool { return e.Old == c.before || e.New == c.before })
	})
	var commits []string
	for _, c := range refs {
		commits = append(commits, c.before)
	}
	first := sort.Search(len(refs), func(i int) bool { return !git.AllReachable(s.folder, commits[:i+1]) })
	if first == len(refs) {
		return lost, false
	}
	return refs[first], true
}

// lacksHead reports whether git no longer has the commit that HEAD names.
func (s gitStep) lacksHead() bool {
	head := resolve(s.after.ref, "HEAD")
	return head != "" && slices.Contains(git.Resolve(s.folder, []string{head + "^{commit}"}), "")
}
