package tests

import (
	"strings"
	"testing"
)

// gitHistory gives main two commits, with a branch and a tag on the side.
const gitHistory = `
git init -qb main; seq 9 >a; echo b >b; git add .; git commit -qm one
git switch -qc topic; mkdir lib; echo t >lib/t; git add .; git commit -qm topic; git tag -am first v1
git switch -q main; echo 10 >>a; git commit -qam two
`

// gitSnapshot prints all that an undo has to bring back, of each worktree in home.
const gitSnapshot = `
cd; find . -name .git -prune -o -type f -exec cksum {} + | sort -k3; find . -name .git -prune -o -type f -perm -100 -print | sort
find . -name .git -prune | sort | while read -r git; do (
	cd "${git%/.git}"; pwd
	git --no-optional-locks status | grep -v 'Your branch\|(use'; git ls-files -s; git stash list --format='%H %gs'
	git for-each-ref | grep -v refs/remotes; git worktree list; git config --local -l | sort
	git fsck --no-dangling --no-progress 2>&1
) done
`

// gitIdentity lets the git of a line commit.
var gitIdentity = []string{"GIT_AUTHOR_NAME=dev", "GIT_COMMITTER_NAME=dev", "EMAIL=dev@example.org"}

func newGitWorld(t *testing.T, setup string) *world {
	t.Helper()
	w := newWorld(t).with(gitIdentity...).with(
		"GIT_EDITOR=:", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=protocol.file.allow", "GIT_CONFIG_VALUE_0=always",
		"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false", // which would go on after a line's end
	)
	if usesReftables(t) {
		w = withReftables(w)
	}
	w.mustBash(gitHistory + setup)
	return w
}

func wantGitSnapshot(w *world, when, want string) {
	w.t.Helper()
	if got := w.mustBash(gitSnapshot).stdout; got != want {
		w.t.Fatalf("%s:\n%s\nwant:\n%s", when, got, want)
	}
}

const (
	twoStashes     = "echo s1 >>b; git stash -qm older; echo s2 >>b; git stash -qm newer\n"
	conflicting    = "git switch -q topic; echo other >>a; git commit -qam other; git switch -q main\n"
	withRemote     = "git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main topic\n"
	submodule      = "git clone -q . ../lib; git submodule -q add ../lib deps/lib; git commit -qm sub\n"
	movedSubmodule = submodule + "git switch -qc newer; git -C deps/lib switch -q --detach v1; git commit -qam newer; git switch -q --recurse-submodules main\n"
	filtered       = "git config filter.x.clean 'tr a-z n-za-m'; git config filter.x.smudge 'tr a-z n-za-m'; echo 'n filter=x' >.git/info/attributes\n"
)

func TestGitComesBackAndGoesForwardAgain(t *testing.T) {
	for _, c := range []struct {
		name, setup, dir, line string
		// since runs between the line and its undo.
		since string
	}{
		{name: "reset over edits", setup: "echo staged >b; git add b; echo edited >b", line: "git reset -q --hard HEAD~"},
		{name: "reset, then gc", setup: "git pack-refs --all", line: "git reset -q --hard HEAD~", since: "git status; git gc -q"},
		{name: "reset, then fetch", setup: withRemote, line: "git reset -q --hard HEAD~", since: "git update-ref -d refs/remotes/origin/topic; git fetch -q"},
		{name: "reset to the remote", setup: withRemote + "git reset -q --hard HEAD~", line: "git reset -q --hard origin/main"},
		{name: "pull", setup: withRemote + "git reset -q --hard HEAD~", line: "git pull -q --ff-only"},
		{name: "unstage", setup: "echo staged >b; git add b; echo edited >b; git update-index --index-version 4", line: "git reset -q", since: "git status"},
		{name: "split index", setup: "git update-index --split-index", line: "git reset -q --hard HEAD~"},
		{name: "amend", line: "git commit -q --amend -m other"},
		{name: "merge", line: "git merge -q topic", since: "git pack-refs --all"},
		{name: "merge with a conflict", setup: conflicting, line: "! git merge -q topic", since: "git status"},
		{name: "merge aborted", setup: conflicting + "git merge -q topic || echo solved >a", line: "git merge --abort"},
		{name: "rebase", line: "git rebase -q topic"},
		{name: "rebase that stops", setup: conflicting, line: "! git rebase -q topic"},
		{name: "rebase aborted", setup: conflicting + "git rebase -q topic || echo solved >a", line: "git rebase --abort"},
		{name: "first stash", setup: "echo edit >>a; echo new >c", line: "git stash -qu"},
		{name: "stash pop", setup: twoStashes, line: "git stash pop -q", since: "git gc -q"},
		{name: "stash drop of an older one", setup: twoStashes, line: "git stash drop -q 'stash@{1}'"},
		{name: "stash clear, then prune", setup: twoStashes, line: "git stash clear", since: "git gc -q --prune=now"},
		{name: "packed tag and branch", setup: withRemote + "git gc -q", line: "git tag -d v1; git branch -qD topic", since: "git gc -q"},
		{name: "branch renamed into a folder", line: "git branch -m topic topic/old"},
		{name: "pruned", line: "git tag -d v1; git branch -qD topic; git reflog expire --expire=now --all; git gc -q --prune=now"},
		{name: "history rewritten", line: "old=$(git rev-parse @); git commit -q --amend -m new; git replace $old @; git reflog expire --expire=now --all; git gc -q --prune=now"},
		{name: "detached", setup: "git checkout -q v1; git commit -q --allow-empty -m loose", line: "git switch -q main; git branch -qD topic"},
		{name: "index deleted", setup: "echo staged >b; git add b", line: "rm .git/index"},
		{name: "in a linked worktree", setup: "git worktree add -q ../wt topic; echo edit >>../wt/b", dir: "../wt", line: "git reset -q --hard HEAD~"},
		{name: "worktree added", line: "git worktree add -q ../wt -b fix", since: "git -C ../wt status"},
		{name: "worktree removed", setup: "git worktree add -q ../wt topic; echo edit >../wt/b; git -C ../wt add b", line: "git worktree remove --force ../wt"},
		{name: "in another worktree", setup: "git worktree add -q ../wt topic", line: "cd ../wt && git reset -q HEAD~"},
		{name: "for another worktree", setup: "git worktree add -q ../wt topic", line: "git -C ../wt commit -q --amend -m other"},
		{name: "worktree moved", setup: "git worktree add -q ../wt topic", line: "git worktree move ../wt ../moved"},
		{name: "rebase given up", setup: conflicting + "git rebase -q topic || echo solved >a", line: "git rebase --quit"},
		{name: "tracked log", setup: "echo 1 >x.log; git add .; git commit -qm log; echo mine >>x.log", line: "git reset -q --hard"},
		{name: "submodule", setup: submodule, line: "git -C deps/lib reset -q --hard HEAD~", since: "git -C deps/lib gc -q"},
		{name: "in a submodule", setup: submodule, dir: "deps/lib", line: "git reset -q --hard HEAD~"},
		{name: "nested repository", setup: "git clone -q . inner", line: "git -C inner reset -q --hard HEAD~", since: "git -C inner gc -q"},
		{name: "another project", setup: "git clone -q . ../lib", line: "cd ../lib && git reset -q --hard HEAD~"},
		{name: "a named repository", setup: "git clone -q . ../lib; echo c >../lib/c", line: "git -C ../lib add c; git -C ../lib commit -q --amend -m c; git -C ../lib branch new/one"},
		{name: "repository made", line: "git clone -q . inner", since: "touch inner/a; git -C inner status"},
	} {
		watchedAndNot(t, c.name, func(t *testing.T, setting string) {
			w := newGitWorld(t, c.setup).with(setting).in(c.dir)
			before := w.mustBash(gitSnapshot).stdout
			w.sh(c.line).wantStatus(0)
			after := w.mustBash(gitSnapshot).stdout
			if after == before {
				t.Fatal("the line changed nothing")
			}
			w.mustBash(c.since)
			w.safesh("undo").wantStatus(0)
			wantGitSnapshot(w, "after the undo", before)
			w.safesh("redo").wantStatus(0)
			wantGitSnapshot(w, "after the redo", after)
		})
	}
}

func TestGitComesBackOverSeveralSteps(t *testing.T) {
	for name, lines := range map[string][]string{
		"in a repository": {
			"echo x >c; git add c", "git commit -qm c", "git switch -qc feature/x", "git gc -q", "git merge -q topic", "git branch -qD topic",
			"echo y >>a; git stash -q", "git rebase -q v1", "git tag v2; git pack-refs --all", "git stash pop -q",
		},
		"in a new worktree": {"git worktree add -qb new wt", "echo n >wt/n", "cd wt && git add n", "git -C wt commit -qm n"},
		"from its making":   {"git init -q inner; echo x >inner/x", "cd inner; git add x; git commit -qm x", "cd inner; echo y >x; git commit -qam y"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, "").with(setting)
			before := w.mustBash(gitSnapshot).stdout
			var first string
			for _, line := range lines {
				w.sh(line).wantStatus(0)
				if first == "" {
					if steps := w.history().steps(); len(steps) > 0 {
						first = steps[0].ID
					}
				}
				w.mustBash("git update-index --force-write-index")
			}
			after := w.mustBash(gitSnapshot).stdout
			w.safesh("undo", "--since", first).wantStatus(0)
			wantGitSnapshot(w, "after the undo", before)
			w.safesh("redo").wantStatus(0)
			wantGitSnapshot(w, "after the redo", after)
		})
	}
}

func TestBareUndoPassesOverWhatLostNothingInGit(t *testing.T) {
	for name, c := range map[string]struct{ setup, line string }{
		"add":                     {"echo x >>a; rm b", "git add -A"},
		"add of what git has":     {"seq 9 >a", "git add a"},
		"commit":                  {"echo x >>a; git pack-refs --all", "git commit -qam three"},
		"switch":                  {"", "git switch -q topic"},
		"switch with edits":       {"echo x >>b", "git switch -q topic"},
		"switch with line ends":   {"git config core.autocrlf true; git switch -q topic", "git switch -q main"},
		"add of a name":           {": >empty; git add empty; git commit -qm empty; echo n >n", "git add -N n"},
		"switch with a filter":    {filtered + "git switch -q topic; echo data >n; git add n; git commit -qm n; git switch -q main", "git switch -q topic"},
		"switch with a submodule": {movedSubmodule, "git switch -q --recurse-submodules newer"},
		"commit, then switch":     {"echo x >>a", "git commit -qam three; git checkout -q --detach topic"},
		"new branch and tag":      {"", "git switch -qc fix; git tag v2"},
		"fetch":                   {withRemote + "git -C ../remote.git branch -f topic main", "git fetch -q --prune"},
		"push":                    {withRemote + "git commit -q --allow-empty -m three; git branch fix", "git push -qu origin main fix"},
		"gc":                      {twoStashes, "git gc -q; ls .git"},
		"status":                  {"touch a", "git status -s; git update-index --force-write-index"},
		"commit in a nested repo": {"git clone -q . inner; echo x >>inner/a", "git -C inner commit -qam three"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, "echo .env >.git/info/exclude; echo secret >.env\n"+c.setup).with(setting)
			w.configure(`notice = "always"`)
			w.sh("rm .env").wantStatus(0)
			w.sh(c.line).wantStatus(0).wantNowhere("safesh")
			w.mustBash("echo secret >.env")
			want := w.mustBash(gitSnapshot + "rm ~/work/app/.env").stdout
			w.safesh("undo").wantStatus(0).wantStdout("Took back `rm .env`")
			wantGitSnapshot(w, "after the undo", want)
		})
	}
}

func TestJudgingAnAddOrACommitStartsNoGit(t *testing.T) {
	w := newGitWorld(t, "echo x >>a")
	w.writeProgram("../bin/git", "#!/bin/sh\necho \"$*\" >>~/calls\nexec "+need(t, "git")+` "$@"`)
	w = w.with("PATH=" + w.path("../bin") + ":/usr/bin:/bin")
	w.sh("git add a").wantStatus(0)
	w.sh("git commit -qm three").wantStatus(0)
	if calls := w.mustBash("cat ~/calls").stdout; calls != "add a\ncommit -qm three\n" {
		t.Errorf("git was called with:\n%s", calls)
	}
}

func TestALossInGitIsAnnounced(t *testing.T) {
	t.Parallel()
	for line, notice := range map[string]string{
		"git stash drop -q; echo x >>a": "dropped a stash",
		"rm -f .git/objects/pack/*":     "dropped the repository's commits",
	} {
		w := newGitWorld(t, twoStashes+"git gc -q")
		w.configure(`notice = "always"`)
		w.sh(line).wantStatus(0).wantStderr(notice)
	}
}

func TestEditsThatGitDiscardsAreAnnouncedAndNoOthers(t *testing.T) {
	const upstream = withRemote + "git clone -qb main ../remote.git ../other; (cd ../other; echo 11 >>a; git commit -qam three; git push -q)\n"
	for line, isLoss := range map[string]bool{
		"git fetch -q && git reset -q --hard origin/main":                   true,
		"git checkout -q . && git pull -q --rebase":                         true,
		"git pull -q --rebase --autostash":                                  false,
		"git stash -q && git pull -q --rebase && git stash pop -q":          false,
		"git reset -q --soft HEAD~; sed -i 3d a; git add a":                 false,
		"git commit -qam mine; git rebase -q topic; sed -i 3d a; git add a": false,
		"sed -i 3d a; git stash -q":                                         false,
		"sed -i 3d a; git commit -qam mine && git pull -q --rebase":         false,
	} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newGitWorld(t, upstream+"sed -i 1d a; sleep 0.02").with(setting)
			w.configure(`notice = "always"`)
			if r := w.sh(line).wantStatus(0); strings.Contains(r.stderr, "discarded the changes to a") != isLoss {
				t.Errorf("got %s", r)
			}
		})
	}
}

func TestAWorktreeInsideABareRepositoryHasOrdinaryFiles(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q main").with(setting).in("../bare.git/main")
		w.configure(`notice = "always"`)
		w.write(w.dir+"/b", "work")
		w.sh("git reset -q --hard HEAD~").wantStatus(0).wantStderr("discarded the changes to b")
		w.sh("git status; git tag v2").wantStatus(0)
		w.safesh("diff").wantStatus(0).wantStdout("--- a/b")
		w.safesh("undo").wantStatus(0).wantStdout("reverted  b", "branch main")
		w.wantContent(w.dir+"/b", "work")
	})
}

func TestAPullRequestsBranchHasNoHiddenPushes(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, withRemote+"git switch -qc pr; git config branch.pr.remote origin; git config branch.pr.merge refs/pull/1/head")
	w.sh("git commit -q --amend -m other").wantStatus(0)
	w.safesh("undo").wantStatus(0)
}

func TestStashesComeBackInTheirOrder(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, twoStashes+"echo s3 >>b; git stash -qm newest")
	before := w.mustBash(gitSnapshot).stdout
	w.sh("git stash drop -q 1").wantStatus(0)
	w.sh("git stash drop -q 1").wantStatus(0)
	steps := w.history().steps()
	w.safesh("undo", steps[1].ID).wantStatus(0)
	w.safesh("undo", steps[0].ID).wantStatus(0)
	wantGitSnapshot(w, "after both undos", before)
}

func TestAStashWhoseLogHasExpiredStays(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, twoStashes+"git reflog expire --expire=now refs/stash; echo s3 >>b")
	before := w.mustBash("git rev-parse refs/stash").stdout
	w.sh("git stash -q").wantStatus(0)
	w.safesh("undo", w.history().steps()[0].ID).wantStatus(0)
	w.mustBash("git rev-parse refs/stash").wantStdout(before)
}

func TestAStashStaysIfItsFileCannotComeBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "echo precious >new")
	w.sh("git stash -qu").wantStatus(0)
	w.write("new", "other")
	w.safesh("undo").wantStatus(1)
	w.mustBash("git show stash^3:new").wantStdout("precious")
}

func TestAWorktreeStaysWithItsState(t *testing.T) {
	watchedAndNot(t, "switched since", func(t *testing.T, setting string) {
		w := newGitWorld(t, "").with(setting)
		w.sh("git worktree add -qb new wt").wantStatus(0)
		w.mustBash("git -C wt switch -qc other")
		before := w.mustBash(gitSnapshot).stdout
		w.safesh("undo").wantStatus(1)
		wantGitSnapshot(w, "after the undo", before)
	})
}

func TestARunsCommitInAWorktreeThatItEditedIsTakenBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git worktree add -q ../wt topic")
	before := w.mustBash(gitSnapshot).stdout
	w.sh("cd ../wt && echo x >>a").wantStatus(0)
	w.sh("echo x >>b; git -C ../wt commit -qam x").wantStatus(0)
	w.safesh("undo", "--since", "1h").wantStatus(0)
	wantGitSnapshot(w, "after the undo", before)
}

func TestAWorktreeThatWasMadeAndStashedInGoes(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "").with("SAFESH_WATCH=on")
	before := w.mustBash(gitSnapshot).stdout
	w.sh("git worktree add -qb new ../wt").wantStatus(0)
	w.sh("cd ../wt && sed -i s/1/one/ a && git stash -q").wantStatus(0)
	w.safesh("undo", "--since", "1h").wantStatus(0)
	wantGitSnapshot(w, "after the undo", before)
}

func TestACommittedEditIsNotTakenBackOnAnotherBranch(t *testing.T) {
	for name, c := range map[string]struct{ setup, line, then string }{
		"merges there":    {"", "sed -i 1s/.*/new/ a", "git commit -qam new; git switch -q long"},
		"is not there":    {"echo old >c; git add c; git commit -qm c", "echo new >c", "git commit -qam new; git switch -q long"},
		"on a new branch": {"echo old >c; git add c; git commit -qm c", "echo new >c", "git switch -qc fix; git commit -qam new; git switch -q long"},
		"is as it was":    {"", "echo new >>b", "git commit -qam new; git switch -q long"},
		"is not on any":   {"git switch -q --detach", "sed -i 1s/.*/new/ a", "git commit -qam new; git switch -q long"},
		"with a backup":   {"", "git branch backup; echo new >>b", "git commit -qam new; git switch -q long"},
		"in its own line": {"", "sed -i 1s/.*/new/ a; git commit -qam new", "git switch -q long"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, longerBranch+c.setup).with(setting)
			w.sh(c.line).wantStatus(0)
			w.sh(c.then).wantStatus(0)
			before := w.mustBash(gitSnapshot).stdout
			w.safesh("undo").wantStatus(1).wantStderr("another branch has been checked out since")
			wantGitSnapshot(w, "after the undo", before)
			w.sh("git checkout -q -").wantStatus(0)
			w.safesh("undo", "--no-git").wantStatus(0)
			w.mustBash("! grep -s new a b c")
		})
	}
}

// longerBranch has a file of twenty lines, and one more on the branch long.
const longerBranch = "seq 20 >a; git commit -qam twenty; git switch -qc long; echo 21 >>a; git commit -qam longer; git switch -q main\n"

func TestADiscardedEditComesBackOnAnotherBranch(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, longerBranch+"sed -i 1s/.*/mine/ a").with(setting)
		w.sh("git checkout -q a").wantStatus(0)
		w.sh("git commit -q --allow-empty -m other; git switch -q long").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.mustBash("head -1 a; tail -1 a").wantStdout("mine\n21\n")
	})
}

func TestAFinishedMergeGetsNoConflictBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, conflicting+"! git merge -q topic").with(setting)
		w.sh("git checkout -q --theirs a && git add a").wantStatus(0)
		w.sh("git commit -q --no-edit").wantStatus(0)
		w.safesh("undo").wantStatus(1).wantStderr("the merge has ended since")
		w.mustBash(`[ -z "$(git ls-files --unmerged)" ]`)
	})
}

func TestASubmoduleThatStaysKeepsItsRepository(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "git clone -q . ../lib").with(setting)
		w.sh("git submodule -q add ../lib deps/lib").wantStatus(0)
		w.mustBash("echo mine >>deps/lib/a")
		w.safesh("undo").wantStatus(0).wantStdout("Left in place: deps")
		w.mustBash("git -C deps/lib fsck; git -C deps/lib status -s").wantStdout(" M a\n")
	})
}

func TestAnAutostashIsNoLoss(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, conflicting+"echo mine >>b").with(setting)
		w.configure(`notice = "always"`)
		w.sh("git rebase -q --autostash topic").wantStatus(1).wantNowhere("safesh")
	})
}

func TestUndoOfAFilePassesOverCleanSwitches(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "").with(setting)
		for _, line := range []string{"echo step >>a", "git commit -qam step", "git switch -q topic", "git switch -q main"} {
			w.sh(line).wantStatus(0)
		}
		w.safesh("undo", "a").wantStatus(0)
		w.wantContent("a", w.mustBash("seq 10").stdout)
	})
}

func TestOnlyAStashThatHasAChangeHoldsItsUndoBack(t *testing.T) {
	t.Parallel()
	for then, status := range map[string]int{
		"git stash -q":  1,
		"git stash -qu": 1,
		"git stash -q; git stash drop -q; echo other >>b; git stash -q": 0,
		"git restore a; echo other >>b; git stash -q":                   0,
	} {
		w := newGitWorld(t, "")
		w.sh("echo step >>a; echo step >made").wantStatus(0)
		id := w.history().newestID()
		w.sh(then).wantStatus(0)
		if undo := w.safesh("undo", id).wantStatus(status); status != 0 {
			undo.wantStderr("a: it has been stashed since")
		} else {
			w.wantGone("made")
		}
	}
}

func TestARunThatWasStashedCanBeTakenBackLater(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "")
	agent := w.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one", "SAFESH_WATCH=on")
	agent.sh("echo step >>a").wantStatus(0)
	agent.sh("echo step >>b").wantStatus(0)
	run := w.history().steps()[0].Run
	w.sh("git stash -q").wantStatus(0)
	w.safesh("undo", run).wantStatus(1).wantStderr("it has been stashed since")
	w.sh("git stash pop -q").wantStatus(0)
	w.safesh("undo", run).wantStatus(0)
	w.mustBash("git diff --exit-code")
}

func TestWhatAnUndoLeftOfGitCanBeTakenBackLater(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "echo one >kept; git add -A; git commit -qm kept")
	head := w.mustBash("git rev-parse HEAD").stdout
	w.sh("echo new >made").wantStatus(0)
	w.sh("echo more >>kept; git commit -qam second").wantStatus(0)
	w.safesh("undo", "--no-git").wantStatus(0)
	w.safesh("undo", "--no-git").wantStatus(0)
	w.wantGone("made")
	w.safesh("undo", "--since", "1h").wantStatus(0)
	w.bash("git rev-parse HEAD; git status --porcelain; echo end").wantStdout(head + "end")
}

func TestABranchStaysUnderALaterUnfinishedOperation(t *testing.T) {
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		watchedAndNot(t, operation, func(t *testing.T, setting string) {
			w := newGitWorld(t, conflicting+"echo n >n; git add n").with(setting)
			before := w.mustBash(gitSnapshot).stdout
			w.sh("git commit -qm n").wantStatus(0)
			commit := w.history().newestID()
			w.sh("git " + operation + " topic").wantStatus(1)
			unfinished := w.mustBash(gitSnapshot).stdout
			w.safesh("undo", commit).wantStatus(1).wantStderr("a " + operation + " has been started since")
			wantGitSnapshot(w, "after the undo", unfinished)
			w.safesh("undo", "--since", commit).wantStatus(0)
			wantGitSnapshot(w, "after the undo of both", before)
		})
	}
}

func TestABranchStaysUnderAMergeThatBeganOutside(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, conflicting).with(setting)
		w.sh("git commit -q --amend -m other").wantStatus(0)
		amend := w.history().newestID()
		w.mustBash("! git merge -q topic")
		w.safesh("undo", amend).wantStatus(1).wantStderr("a merge has been started since")
		w.safesh("undo", "--force", amend).wantStatus(0)
		w.safesh("redo").wantStatus(0)
	})
}

func TestAdviceRepeatsWhatWasSaidAboutGit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "")
	w.sh("echo x >>a; echo x >>b; git commit -qam x").wantStatus(0)
	id := w.history().newestID()
	w.sh("echo y >>b; git commit -qam y").wantStatus(0)
	for _, flag := range []string{"--git", "--no-git"} {
		command := "safesh undo " + flag + " "
		w.safesh("undo", flag, id).wantStatus(1).wantStderr(command+"--force "+id, command+id+" PATH...")
	}
}

func TestNoGitLeavesARepositoryThatAStepInitialized(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "rm -rf .git").with(setting)
		w.sh("git init -q; git add a; git commit -qm first; echo new >made").wantStatus(0)
		id := w.history().newestID()
		w.safesh("undo", "--no-git", id).wantStatus(0)
		w.wantGone("made")
		w.mustBash("git fsck; git log --format=%s").wantStdout("first")
		w.safesh("undo", id).wantStatus(0)
		w.wantGone(".git")
	})
}

func TestNoGitTakesBackARepositoryAsAWhole(t *testing.T) {
	for name, c := range map[string]struct{ setup, line string }{
		"cloned":   {"", "git clone -q . inner"},
		"deleted":  {"git clone -q . inner", "rm -rf inner/.git"},
		"replaced": {"git clone -q . inner", "rm -rf inner/.git; git init -q inner"},
		"moved":    {"git clone -q . inner; mkdir other", "mv inner/.git other"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, c.setup).with(setting)
			before := w.mustBash(gitSnapshot).stdout
			if strings.HasPrefix(c.line, "rm") {
				w.approve(c.line)
			}
			w.sh(c.line).wantStatus(0)
			w.safesh("undo", "--no-git").wantStatus(0)
			wantGitSnapshot(w, "after the undo", before)
		})
	}
}

func TestAStashStaysIfItTookAnUnrecordedFile(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, `
echo {} >package.json; mkdir -p node_modules/p; echo old >node_modules/p/old.js; git add .; git commit -qm tools
echo edit >>a; echo precious >node_modules/p/new.js`).with("SAFESH_WATCH=off")
	before := w.mustBash(gitSnapshot).stdout
	w.sh("git stash -qu").wantStatus(0)
	id := w.history().newestID()
	w.safesh("undo", id).wantStatus(1).wantStderr("its stash may have the only copy of node_modules/p/new.js")
	w.mustBash("git show stash^3:node_modules/p/new.js >node_modules/p/new.js")
	w.safesh("undo", id).wantStatus(0)
	wantGitSnapshot(w, "once the file is back", before)
}

func TestOnlyAPushOfWhatGoesHoldsABranch(t *testing.T) {
	for name, c := range map[string]struct {
		since  string
		status int
	}{
		"the merged branch":          {"git push -q origin topic", 0},
		"the merge":                  {"git push -q origin main topic", 1},
		"the merge, with a backup":   {"git branch backup; git push -q origin main", 1},
		"the merge, by another name": {"git push -q origin main:topic", 1},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, "git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -q origin main").with(setting)
			w.sh("git merge -q topic").wantStatus(0)
			merge := w.history().newestID()
			w.mustBash(c.since)
			undo := w.safesh("undo", merge).wantStatus(c.status)
			if c.status != 0 {
				undo.wantStderr("pushed commit of branch main")
			}
		})
	}
}

func TestAPushOfANewBranchIsNoticedInAShallowClone(t *testing.T) {
	for since, status := range map[string]int{"git push -qu origin fix": 1, "git branch -qu origin/main": 0} {
		watchedAndNot(t, since, func(t *testing.T, setting string) {
			w := newGitWorld(t, "git clone -q --depth 1 file://$PWD ../shallow; git -C ../shallow switch -qc fix").with(setting).in("../shallow")
			w.sh("echo more >>a; git commit -qam more").wantStatus(0)
			commit := w.history().newestID()
			w.mustBash(since)
			undo := w.safesh("undo", commit).wantStatus(status)
			if status != 0 {
				undo.wantStderr("pushed commit of branch fix")
				w.safesh("undo", "--git", commit).wantStatus(0)
			}
			w.mustBash("test $(git rev-parse fix) = $(git rev-parse main)")
		})
	}
}

func TestALaterPushIsNotRuledOutInAShallowClone(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git clone -q --depth 1 file://$PWD ../shallow; cd ../shallow; git switch -qc fix; git push -qu origin fix").in("../shallow")
	w.sh("echo more >>a; git commit -qam more").wantStatus(0)
	commit := w.history().newestID()
	w.mustBash("git push -q")
	w.safesh("undo", commit).wantStatus(1).wantStderr("pushed commit of branch fix, whose pushes this clone does not record")
	w.safesh("undo", "--git", commit).wantStatus(0)
	w.mustBash("test $(git rev-parse fix) = $(git rev-parse main)")
}

func TestAdviceInASubmoduleSaysThatForceRewindsGit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, submodule).in("deps/lib")
	w.sh("echo x >>b; git commit -qam x").wantStatus(0)
	id := w.history().newestID()
	w.mustBash("git commit -q --allow-empty -m later")
	w.safesh("undo", id).wantStatus(1).wantStderr("take back what git has done there since too").wantNowhere("keep what is there now")
}

func TestUndoSaysThatAHistoryStaysShallow(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, withRemote).with(setting)
		w.sh("git fetch -q --depth=1; echo new >made").wantStatus(0)
		id := w.history().newestID()
		w.safesh("undo", id).wantStatus(1).wantStderr("git fetch --unshallow")
		w.wantGone("made")
		w.mustBash("git fetch -q --unshallow")
		w.safesh("undo", id).wantStatus(0)
	})
}

func TestAFirstShallowPullIsTakenBackWhole(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "echo more >>a; git commit -qam more; git init -q ../new")
	w.in("../new").sh("git pull -q --depth=1 file://" + w.app).wantStatus(0)
	w.in("../new").safesh("undo").wantStatus(0)
	w.wantGone("../new/a")
}

func TestAStashOfCompiledFilesIsTakenBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "mkdir __pycache__; echo x >__pycache__/a.pyc; echo edit >>a; git add a").with("SAFESH_WATCH=off")
	w.sh("git stash -qu").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.bash("git status -s; git stash list | wc -l").wantStdout("M  a", "0")
}

func TestRedoAdvisesOnlyItsOwnFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a")
	w.sh("echo two >a").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.write("a", "three\n")
	w.safesh("redo").wantStatus(1).wantStderr("safesh redo --force")
}

func TestAnotherBranchDoesNotGetTheFilesFromBeforeAMerge(t *testing.T) {
	for _, line := range []string{"git merge -q long", "git cherry-pick long"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newGitWorld(t, longerBranch+"git switch -qc next long; git commit -q --allow-empty -m next; git switch -q main").with(setting)
			first := w.tree()["./a"]
			w.sh(line).wantStatus(0)
			w.sh("git switch -q next").wantStatus(0)
			before := w.mustBash(gitSnapshot).stdout
			id := w.history().steps("--all")[1].ID
			w.safesh("undo", id).wantStatus(1).wantStderr("Switch back first")
			wantGitSnapshot(w, "after the undo", before)
			w.sh("git switch -q main").wantStatus(0)
			w.safesh("undo", id).wantStatus(0)
			if now := w.tree()["./a"]; now != first {
				t.Errorf("a is %s, want %s", now, first)
			}
		})
	}
}

func TestABranchThatWasLeftGoesWithTheStepsThatMadeIt(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "").with(setting)
		before := w.mustBash(gitSnapshot).stdout
		w.with(claudeMarks...).sh("git switch -qc fix; echo more >>a; echo new >new").wantStatus(0)
		w.with(claudeMarks...).sh("git add new; git commit -qm fix a new").wantStatus(0)
		run := w.history().steps()[0].Run
		w.sh("git switch -q main").wantStatus(0)
		w.safesh("undo", "--yes", "--no-git", run).wantStatus(1).wantStderr("Switch back first")
		w.safesh("undo", "--yes", run).wantStatus(0)
		wantGitSnapshot(w, "after the undo", before)
	})
}

func TestWorkThatARunCommittedComesBackThoughItsCommitWasLeft(t *testing.T) {
	const work = "echo script >run; git add run; git commit -qm run; git branch -f topic; chmod +x run; echo mine >notes; echo mine >>b; sed -i 1s/.*/mine/ a"
	for name, c := range map[string]struct{ start, then string }{
		"switched from":    {"git switch -qc fix", "git switch -q main"},
		"an older branch":  {"git switch -q topic", "git switch -q main"},
		"spoilt and reset": {"true", "echo junk >b; git reset -q --hard HEAD~"},
		"reset":            {"true", "git reset -q --hard HEAD~"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newGitWorld(t, work).with(setting)
			before := w.mustBash(gitSnapshot).stdout
			w.with(claudeMarks...).sh(c.start + "; echo more >>a").wantStatus(0)
			w.with(claudeMarks...).sh("git add -A; git commit -qm fix").wantStatus(0)
			run := w.history().steps()[0].Run
			for line := range strings.SplitSeq(c.then, "; ") {
				w.sh(line).wantStatus(0)
			}
			left := w.mustBash(gitSnapshot).stdout
			w.safesh("undo", "--yes", run).wantStatus(0)
			wantGitSnapshot(w, "after the undo", before)
			w.safesh("redo").wantStatus(0)
			wantGitSnapshot(w, "after the redo", left)
		})
	}
}

func TestOlderWorkFromALeftCommitIsMergedWithLaterEdits(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "sed -i 1s/.*/older/ a")
	w.sh("git switch -qc fix; git commit -qam fix").wantStatus(0)
	id := w.history().newestID()
	w.sh("git switch -q main").wantStatus(0)
	w.sh("echo later >>a").wantStatus(0)
	w.safesh("undo", id).wantStatus(0)
	w.mustBash("head -1 a; tail -1 a").wantStdout("older\nlater\n")
}

func TestACommitIsNotTakenBackIntoAnotherBranchsFiles(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git switch -qc fix; echo new >new; git add new; git commit -qm first; echo more >>a")
	w.sh("git commit -qam second").wantStatus(0)
	id := w.history().newestID()
	w.sh("git switch -q main").wantStatus(0)
	before := w.mustBash(gitSnapshot).stdout
	w.safesh("undo", id).wantStatus(1).wantStderr("the only copy of older work")
	wantGitSnapshot(w, "after the undo", before)
}

func TestABranchStaysIfItsOlderWorkCannotComeBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "sed -i 1s/.*/older/ a")
	w.sh("git switch -qc fix; git commit -qam fix").wantStatus(0)
	id := w.history().newestID()
	w.mustBash("git switch -q main; echo later >>a")
	w.safesh("undo", id).wantStatus(1).wantStderr("the only copy of older work")
	w.mustBash("git show fix:a").wantStdout("older")
}

func TestWhatTheOwnerDoesAfterAMixedResetStays(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"echo later >>b", "rm notes", "git stash -q -- b", "mv notes kept"} {
		w := newGitWorld(t, "echo mine >notes; echo mine >>b")
		w.sh("echo more >>a; git add -A; git commit -qm fix").wantStatus(0)
		id := w.history().newestID()
		w.sh("git reset -q HEAD~").wantStatus(0)
		w.sh(then).wantStatus(0)
		const others = "ls; cat b"
		before := w.mustBash(others).stdout
		w.safesh("undo", id).wantStatus(0)
		w.mustBash("git diff --exit-code HEAD a")
		if after := w.mustBash(others).stdout; after != before {
			t.Errorf("after %s, the undo made %q of %q", then, after, before)
		}
	}
}

func TestUndoStagesNoReverseOfALaterCommit(t *testing.T) {
	for _, setup := range []string{"echo mine >notes", "git checkout -q --orphan first; git read-tree --empty"} {
		watchedAndNot(t, setup, func(t *testing.T, setting string) {
			w := newGitWorld(t, setup).with(setting)
			w.sh("echo more >>a; git add -A").wantStatus(0)
			id := w.history().newestID()
			w.sh("git commit -qm mine").wantStatus(0)
			w.safesh("undo", id).wantStatus(0)
			w.mustBash(`[ "$(git status --porcelain)" = " M a" ]`)
		})
	}
}

func TestUndoLeavesWhatWasPulledSinceThoughItsStepsHadItToo(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, longerBranch).with(setting)
		w.sh("git switch -qc fix long; echo more >>b; git commit -qam fix").wantStatus(0)
		id := w.history().newestID()
		w.sh("git switch -q main; git merge -q long").wantStatus(0)
		before := w.mustBash(gitSnapshot).stdout
		w.safesh("undo", id).wantStatus(1).wantStderr("has come onto this branch since")
		wantGitSnapshot(w, "after the undo", before)
	})
}

func TestABranchThatAnotherTracksIsNotTakenForPushed(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git branch -q --track other main")
	w.sh("echo more >>a; git commit -qam more").wantStatus(0)
	w.safesh("undo").wantStatus(0)
}

func TestWhatIsStagedUnderALaterNameIsNotCalledBack(t *testing.T) {
	for first, then := range map[string]string{"git mv src pkg": "git mv pkg/c pkg/z", "echo new >n; git add n": "git mv n m"} {
		watchedAndNot(t, first, func(t *testing.T, setting string) {
			w := newGitWorld(t, "mkdir -p src; echo c >src/c; git add src; git commit -qm src").with(setting)
			w.sh(first).wantStatus(0)
			id := w.history().newestID()
			w.sh(then).wantStatus(0)
			w.safesh("undo", id).wantStatus(1).wantStderr("git's state was left as it is")
		})
	}
}

func TestOfIgnoredFilesOnlyAToolsOutputHoldsNothingBack(t *testing.T) {
	for file, status := range map[string]int{".coverage": 0, "app.tsbuildinfo": 0, "coverage/lcov.info": 0, ".env": 1} {
		watchedAndNot(t, file, func(t *testing.T, setting string) {
			w := newGitWorld(t, "printf '%s\n' .coverage '*.tsbuildinfo' coverage .env >>.git/info/exclude; mkdir coverage").with(setting)
			w.mustBash("echo 1 | tee notes " + file)
			w.sh(hiddenInScript(w, "echo 2 | tee notes "+file)).wantStatus(0)
			step := w.history().newestID()
			w.mustBash("echo 3 >" + file)
			if undo := w.safesh("undo", "--yes", step).wantStatus(status); status != 0 {
				undo.wantStderr("with . all that can come")
				w.wantContent("notes", "2\n")
				w.safesh("undo", step, ".").wantStatus(1)
			}
			w.wantContent("notes", "1\n")
			w.wantContent(file, "3\n")
		})
	}
}

func TestAPurgeLeadsOnToGitsCopyOfASecret(t *testing.T) {
	for _, removal := range []string{"git reset -q HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now", "rm -r .git"} {
		watchedAndNot(t, removal, func(t *testing.T, setting string) {
			w := newGitWorld(t, "").with(setting)
			w.sh("echo hunter2 >key; git add key; git commit -qm key").wantStatus(0)
			blob := w.mustBash("git rev-parse HEAD:key").stdout[2:40]
			w.sh(removal + "; rm key").wantStatus(0)
			w.safesh("purge", "key").wantStatus(0).wantStderr("safesh purge .git")
			w.safesh("purge", ".git").wantStatus(0).wantNowhere("git's copy")
			w.safesh("undo", "--yes", "--force", "--git")
			w.mustBash("! find . " + w.state + " -name " + blob + " | grep .")
		})
	}
}

func TestAConflictAfterASwitchSaysSo(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, "git switch -qc other; echo theirs >a; git commit -qam theirs; git switch -q main; echo mine >a").with(setting)
		w.sh("git stash -q").wantStatus(0)
		w.sh("git switch -q other").wantStatus(0)
		w.safesh("undo").wantStatus(1).wantStderr("Switch back first")
		w.sh("git switch -q main").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.bash("cat a").wantStdout("mine")
	})
}

func TestAConflictThatIsOlderThanASwitchIsAnOrdinaryOne(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "")
	w.sh("echo first >a").wantStatus(0)
	id := w.history().newestID()
	w.sh("echo second >a; git commit -qam second").wantStatus(0)
	w.sh("git switch -q topic").wantStatus(0)
	w.sh("git switch -q main").wantStatus(0)
	w.safesh("undo", id).wantStatus(1).wantStderr("it has changed since", "--force")
}

func TestListSaysThatASwitchTookAFile(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git switch -qc other; echo first >notes")
	w.sh("echo second >notes; git add notes; git commit -qm notes").wantStatus(0)
	w.sh("git switch -q main").wantStatus(0)
	w.safesh("list", "notes").wantStatus(0).wantStdout("git log --all -- notes")
}

func TestUndoNamesAMergeThatItResumes(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git switch -qc other; echo theirs >a; git commit -qam theirs; git switch -q main; echo mine >a; git commit -qam mine")
	w.sh("git merge other").wantStatus(1)
	w.sh("git merge --abort").wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("a merge under way")
}

func TestNamesThatLookLikeGitsOrTheStoresAreOrdinary(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newGitWorld(t, `mkdir safesh-store-notes; echo work >safesh-store-notes/a
			git switch -qc objects/x; git commit -q --allow-empty -m "$(printf %20000s long | tr ' ' x)"`).with(setting)
		before := w.mustBash(gitSnapshot).stdout
		w.sh("git commit -q --allow-empty -m more; find . -mindepth 1 -delete").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		wantGitSnapshot(w, "after the undo", before)
		w.bash("cat safesh-store-notes/a").wantStdout("work")
	})
}

func TestTheNoticeOfALargeResetNamesOnlyWhatGitLacks(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "for n in $(seq 300); do echo old $n >f$n; done; git add .; git commit -qm old; sed -i s/old/new/ f*; git commit -qam new")
	w.write("f7", "mine\n")
	w.with(claudeMarks...).sh("git reset -q --hard HEAD~").wantStatus(0).wantStderr("discarded the changes to f7. ")
}

func TestAWorktreeOverTheBudgetOfNamedPathsComesBack(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git worktree add -q ../fix -b fix; cd ../fix; seq 2100 | split -l 1 -a 3; seq 9999 >work").with("SAFESH_WATCH=off")
	const status = "git -C ../fix status -s | wc -l; wc -l <../fix/work"
	before := w.mustBash(status).stdout
	w.sh("git worktree remove --force ../fix").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.bash(status).wantStdout(before)
}
