package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
	"safesh/internal/text"
)

// ErrGitLeft is in the cause of each conflict that leaves a repository's state.
var ErrGitLeft = errors.New("git's state was left as it is")

var errShallow = errors.New("git's history stays cut short. To have it back: git fetch --unshallow")

// A changedError is ErrChanged in other words.
type changedError string

func (e changedError) Error() string { return string(e) }
func (changedError) Unwrap() error   { return ErrChanged }

// A rewinding takes a repository back over some steps, newest first. It works out the values
// that refs and indexes are to have, and only then which files say so.
type rewinding struct {
	*planner
	repo  *repository
	steps []gitStep
	now   gitState
	// refs and indexes have what is to be, where a step has changed it.
	refs    map[string]string
	indexes map[string]*wantedIndex
	// stashes is the list that is to be, once a step has changed it.
	stashes []git.LogEntry
	// byBytes has the indexes that cannot be read here. They come back as state does, so for a split
	// index even a later git status or gc is a conflict.
	byBytes map[string]bool
	// movedBranch has for a HEAD a branch that it went to or from, and that has moved on.
	movedBranch map[string]string
	// doubtful is set if a change that counts is, and doubted if the request leaves it for that.
	doubtful, doubted bool
	// misfit says why the steps' files would not fit those of the commit that is checked out now.
	misfit error
	// refusal is the first reason to leave the repository as it is.
	refusal error
}

type wantedIndex struct {
	git.Index
	// oldest is the step that changed it first.
	oldest gitStep
}

// planGit adds git's state to a plan that has the files. Each repository comes back whole or not at all.
func (p *planner) planGit(repos *repositories) {
	if p.Held {
		return
	}
	wary, skipped := p.Wary, p.Skipped
	hasMisfit := false
	repos.each(func(repo *repository, steps []gitStep) {
		w := &rewinding{planner: p, repo: repo, steps: steps, refs: map[string]string{}, indexes: map[string]*wantedIndex{}, movedBranch: map[string]string{}}
		w.now = repo.stateIn(&p.view)
		rounds := len(p.Rounds)
		w.rewind()
		p.Wary = false // doubt is weighed for the repository as a whole
		if w.refusal == nil && !w.doubted {
			w.planFiles()
		}
		p.Wary = wary
		switch cause := cmp.Or(repo.err, w.refusal); {
		case w.doubted:
			p.Rounds = p.Rounds[:rounds]
			p.Doubted = append(p.Doubted, repo.folder)
		case w.misfit != nil && len(p.Paths) == 0:
			p.Conflicts = append(p.Conflicts, Obstacle{repo.folder, w.misfit})
			hasMisfit = true
		case cause != nil:
			p.Rounds = p.Rounds[:rounds]
			p.Conflicts = append(p.Conflicts, Obstacle{repo.folder, gitLeft(cause)})
			p.leaveNewWorktrees(repo)
		}
		if w.staysShallow() {
			p.Conflicts = append(p.Conflicts, Obstacle{repo.path("shallow"), errShallow})
		}
	})
	p.Skipped = skipped // git's scratch files are not worth a word
	if hasMisfit {
		p.hold()
	}
}

// staysShallow reports whether the steps have cut a full history short. That is not taken back, as
// git may lack the parents of what they fetched.
func (w *rewinding) staysShallow() bool {
	path := w.repo.path("shallow")
	for _, step := range slices.Backward(w.steps) {
		if c, changed := step.changes[path]; changed {
			hadHistory := len(step.before.log("logs/HEAD")) > 0
			return hadHistory && !c.Before.Exists() && w.view.at(path).Exists()
		}
	}
	return false
}

// leaveNewWorktrees keeps the folders of those that git is still going to list.
func (p *planner) leaveNewWorktrees(repo *repository) {
	for _, worktree := range repo.worktrees {
		if worktree == "" || !repo.isNew(worktree) {
			continue
		}
		top := repo.top(worktree)
		p.dropActions(func(a Action) bool { return fsx.Within(a.Path, top) || (fsx.Within(top, a.Path) && !a.Want.Exists()) })
	}
}

func gitLeft(cause error) error {
	if errors.Is(cause, ErrPushed) {
		return fmt.Errorf("%w, as %w. To do that too, add --git", ErrGitLeft, cause)
	}
	return fmt.Errorf("%w, as %w", ErrGitLeft, cause)
}

func (w *rewinding) refuse(cause error) { w.refusal = cmp.Or(w.refusal, cause) }

func (w *rewinding) refuseUnlessForced(reason string) {
	if !w.Force {
		w.refuse(changedError(reason))
	}
}

func (w *rewinding) movedOn(what, how string) { w.refuseUnlessForced(what + " has " + how + " since") }

// holdFor is a refusal that holds the files back too.
func (w *rewinding) holdFor(cause error) {
	if !w.Force {
		w.misfit = cmp.Or(w.misfit, cause)
		w.refuse(cause)
	}
}

// ref returns the value that a ref has so far.
func (w *rewinding) ref(name string) string {
	if value, isSet := w.refs[name]; isSet {
		return value
	}
	return w.now.ref(name)
}

func (w *rewinding) rewind() {
	w.findUnreadableIndexes()
	for _, step := range w.steps {
		staged := w.rewindIndexes(step)
		refs := w.rewindRefs(step)
		if staged || refs || len(step.changed(roleState))+len(step.changed(roleSettings)) > 0 {
			w.weighDoubt(step)
		}
	}
	w.checkCheckouts()
	maps.DeleteFunc(w.refs, func(name, value string) bool { return value == w.now.ref(name) })
	for head, branch := range w.movedBranch {
		if _, isToSwitch := w.refs[head]; isToSwitch {
			w.movedOn(RefName(branch), "moved on")
		}
	}
	w.checkUnfinished()
	w.checkNames()
	w.checkJJ()
	if !w.Git && w.refusal == nil {
		w.checkPushed()
	}
	if w.refusal == nil {
		w.fitLaterCommits()
	}
}

func (w *rewinding) weighDoubt(step gitStep) {
	for _, c := range step.changes {
		if c.Flags.Has(store.Doubtful) && !w.named.Covers(c.Path) && roleOf(w.repo.name(c.Path)) != roleLeft {
			w.doubtful = true
			w.doubted = w.doubted || (w.Wary && leftTimeForOthers(step.record))
		}
	}
}

func (w *rewinding) findUnreadableIndexes() {
	w.byBytes = map[string]bool{}
	for _, step := range w.steps {
		for _, c := range step.changed(roleIndex) {
			name := w.repo.name(c.Path)
			states := []gitState{step.before, step.after}
			if _, isChecked := w.byBytes[name]; !isChecked {
				states = append(states, w.now)
			}
			w.byBytes[name] = w.byBytes[name] || slices.ContainsFunc(states, func(state gitState) bool {
				_, err := state.index(name)
				return errors.Is(err, git.ErrIndexFormat)
			})
		}
	}
}

// rewindIndexes reports whether the step changed what is staged.
func (w *rewinding) rewindIndexes(step gitStep) (changed bool) {
	for _, c := range step.changed(roleIndex) {
		for _, part := range step.parts[c.Path] {
			changed = w.byBytes[w.repo.name(c.Path)] || w.rewindIndex(step, part) || changed
		}
	}
	return changed
}

func (w *rewinding) rewindIndex(step gitStep, c Change) (changed bool) {
	name := w.repo.name(c.Path)
	read := func(v store.Version) git.Index {
		index, err := gitState{w.repo, func(string) (store.Version, error) { return v, nil }}.index(name)
		w.repo.fail(name, err)
		return index
	}
	after, before := read(c.After), read(c.Before)
	paths := before.Diff(after)
	if len(paths) == 0 {
		return false
	}
	if w.indexes[name] == nil {
		w.indexes[name] = &wantedIndex{Index: read(w.view.at(c.Path))}
	}
	wanted := w.indexes[name]
	wanted.oldest = step
	worktree, _ := splitWorktree(name)
	top := w.repo.top(worktree)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		renamed := strings.TrimPrefix(newPath(fsx.Join(top, path), w.renamedSince), top+"/")
		isStagedElsewhere := len(wanted.At(path)) == 0 && len(wanted.At(renamed)) > 0
		return git.SameStaged(wanted.At(path), before.At(path)) && !isStagedElsewhere
	})
	rewound := wanted.With(before, paths)
	for _, path := range paths {
		if !git.SameStaged(wanted.At(path), after.At(path)) {
			w.movedOn("what is staged for "+text.Show(path), "changed")
		}
		if rewound.Clashes(path) {
			w.refuse(fmt.Errorf("what is staged now is in the way of %s", text.Show(path)))
		}
	}
	wanted.Index = rewound
	head := worktree + "HEAD"
	if len(paths) > 0 && !w.isOnBranchOf(step, head) {
		w.movedOn("another branch", "been checked out")
		if w.ref(head) != "" && !w.isAtCommitOf(step, head) {
			w.holdFor(errSwitched)
		}
	}
	if slices.ContainsFunc(paths, before.IsInConflict) && !w.isAtCommitOf(step, head) {
		w.movedOn("the merge", "ended")
	}
	return true
}

// isAtCommitOf reports whether a worktree is at the commit that it was at before or after a step.
func (w *rewinding) isAtCommitOf(step gitStep, head string) bool {
	commit := resolve(w.ref, head)
	return commit == resolve(step.after.ref, head) || commit == resolve(step.before.ref, head)
}

// isOnBranchOf reports whether a worktree is on the branch that it was on before or after a step.
func (w *rewinding) isOnBranchOf(step gitStep, head string) bool {
	branch := git.Target(w.ref(head))
	return branch == git.Target(step.after.ref(head)) || branch == git.Target(step.before.ref(head))
}

// rewindRefs reports whether the step changed any. One that is as it was before is no
// obstacle, so an undo that was cut short can be run again.
func (w *rewinding) rewindRefs(step gitStep) (changed bool) {
	changes, foreign := step.refs()
	for _, name := range foreign {
		if git.Target(step.after.ref(name)) == "" && !slices.Contains(w.OthersRefs, name) {
			w.OthersRefs = append(w.OthersRefs, name)
		}
	}
	for _, c := range changes {
		if len(step.parts[step.path(c.name)]) > 1 && !w.Force {
			w.refuse(changedError("someone else changed " + RefName(c.name) + " too, while the command ran"))
		}
	}
	if step.changesStashes() {
		changes = slices.DeleteFunc(changes, func(c refChange) bool { return c.name == stashRef })
		w.rewindStashes(step)
	}
	isChanged := setOf(changes, func(c refChange) string { return c.name })
	for _, c := range changes {
		if w.ref(c.name) == c.before {
			continue
		}
		if w.ref(c.name) != c.after {
			w.movedOn(RefName(c.name), "moved on")
		}
		// The files and the index fit the branches that HEAD went between as those were then.
		for _, branch := range []string{git.Target(c.before), git.Target(c.after)} {
			if branch != "" && !isChanged[branch] && w.ref(branch) != step.after.ref(branch) {
				w.movedBranch[c.name] = cmp.Or(w.movedBranch[c.name], branch)
			}
		}
		for _, worktree := range w.repo.worktrees {
			if head := worktree + "HEAD"; git.Target(w.ref(head)) == c.name && !w.isOnBranchOf(step, head) {
				w.movedOn(RefName(c.name), "been checked out")
			}
		}
	}
	for _, c := range changes {
		w.refs[c.name] = c.before
	}
	return len(changes) > 0 || step.changesStashes()
}

// checkCheckouts refuses to put a worktree on another's branch, or to cut one off that stays.
func (w *rewinding) checkCheckouts() {
	for head, value := range w.refs {
		worktree, rest := splitWorktree(head)
		if rest != "HEAD" || value == w.now.ref(head) {
			continue
		}
		if value == "" && worktree != "" && w.view.at(w.repo.top(worktree)+"/.git").Exists() {
			w.refuseUnlessForced("the folder of " + RefName(head) + " stays")
		}
		for _, other := range w.repo.worktrees {
			if other != worktree && git.Target(value) != "" && w.ref(other+"HEAD") == value {
				w.movedOn(RefName(git.Target(value)), "been checked out elsewhere")
			}
		}
	}
}

// unfinishedMarkers has the files that a worktree has while an operation is unfinished.
var unfinishedMarkers = [...]struct{ name, operation string }{
	{"MERGE_HEAD", "a merge"},
	{"CHERRY_PICK_HEAD", "a cherry-pick"},
	{"REVERT_HEAD", "a revert"},
	{"rebase-merge/head-name", "a rebase"},
	{"rebase-apply/head-name", "a rebase"},
}

// checkUnfinished refuses to move a HEAD or a branch under an operation that began later. Git
// could then neither continue that nor abort it without loss.
func (w *rewinding) checkUnfinished() {
	for _, worktree := range w.repo.worktrees {
		head := worktree + "HEAD"
		for _, marker := range unfinishedMarkers {
			name := worktree + marker.name
			if !w.isMadeLater(name) {
				continue
			}
			branch := git.Target(w.now.ref(head))
			if strings.HasSuffix(name, "/head-name") { // a rebase detaches HEAD
				branch = w.now.ref(name)
			}
			_, movesHead := w.refs[head]
			_, movesBranch := w.refs[branch]
			if movesHead || movesBranch {
				w.movedOn(marker.operation, "been started")
			}
		}
	}
}

// isMadeLater reports whether a file is there that is neither from the steps nor from before them.
func (w *rewinding) isMadeLater(name string) bool {
	path := w.repo.path(name)
	changesIt := func(step gitStep) bool {
		_, changed := step.changes[path]
		return changed
	}
	if len(w.now.file(name)) == 0 || slices.ContainsFunc(w.steps, changesIt) {
		return false
	}
	before, err := w.steps[len(w.steps)-1].before.read(name)
	return err != nil || len(before) == 0
}

// checkNames refuses to bring back a ref such as a/b beside one named a.
func (w *rewinding) checkNames() {
	var existing []string
	for name, value := range w.refs {
		if value == "" || w.now.ref(name) != "" || !strings.HasPrefix(name, "refs/") {
			continue
		}
		if existing == nil {
			existing = slices.AppendSeq(w.filesIn("refs"), maps.Keys(w.now.packedRefs()))
		}
		for _, other := range existing {
			isNested := fsx.Within(other, name) || fsx.Within(name, other)
			if isNested && other != name && w.ref(other) != "" {
				w.refuse(fmt.Errorf("%s is in the way of %s", RefName(other), RefName(name)))
			}
		}
	}
}

// filesIn lists the names of the files that are below a folder of the repository.
func (w *rewinding) filesIn(dir string) (names []string) {
	if stack, hasOne, _ := w.now.stack(""); hasOne && git.IsInStack(dir+"/") {
		return stack.Names(dir + "/")
	}
	if top, err := fsx.EntryAt(w.repo.path(dir)); err == nil {
		for _, e := range walk(top) {
			if e.Stat.Mode.IsFile() {
				names = append(names, w.repo.name(e.Path))
			}
		}
	}
	return names
}

// checkJJ refuses if jj has recorded an operation since, as that builds on those of the steps.
func (w *rewinding) checkJJ() {
	touched := map[string]bool{}
	for _, step := range w.steps {
		for _, c := range step.changed(roleState) {
			if name := w.repo.name(c.Path); fsx.Within(name, jjName) {
				touched[name] = true
			}
		}
	}
	isLater := func(head string) bool { return !touched[head] }
	if len(touched) > 0 && slices.ContainsFunc(w.filesIn(jjName+"/repo/op_heads/heads"), isLater) {
		w.refuse(errors.New("jj has recorded another operation since (see jj op log)"))
	}
}
