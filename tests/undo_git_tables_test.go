package tests

import (
	"strings"
	"testing"
)

const reflogs = "git log -g --all --date=raw --format='%gD %H %gn %ge %gs' | sort; git show-ref -d"

func TestReftablesComeBackWithTheirLogsAndTags(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			w := withReftables(newWorld(t).with(gitIdentity...).with("GIT_DEFAULT_HASH="+format, "TZ=America/St_Johns"))
			// So many refs take several blocks, and an index.
			w.mustBash(gitHistory + twoStashes + `seq -f 'create refs/heads/many/%g HEAD' 900 | git update-ref --stdin -m made`)
			before := w.mustBash(reflogs).stdout
			w.sh(`git tag -d v1; git stash drop -q 'stash@{1}'; git branch -qD topic $(seq -f many/%g 200 700)`).wantStatus(0)
			after := w.mustBash(reflogs).stdout
			for _, turn := range []struct{ command, want string }{{"undo", before}, {"redo", after}, {"undo", before}} {
				w.safesh(turn.command).wantStatus(0)
				for _, then := range []string{"git fsck --no-progress --no-dangling", "git pack-refs"} {
					if now := w.mustBash(then + " && " + reflogs).stdout; now != turn.want {
						t.Fatalf("after %s and %s:\n%s\nwant:\n%s", turn.command, then, now, turn.want)
					}
				}
			}
		})
	}
}

func TestDamageToReftablesIsTakenBack(t *testing.T) {
	t.Parallel()
	w := withReftables(newWorld(t).with(gitIdentity...))
	w.mustBash(gitHistory + "git worktree add -q ../fix -b fix")
	before := w.mustBash(gitSnapshot).stdout
	for _, line := range []string{
		"rm .git/reftable/*.ref", "rm .git/reftable/*", ": >.git/reftable/tables.list", "echo junk >>.git/reftable/tables.list",
		"echo junk >.git/HEAD", "rm .git/worktrees/fix/reftable/*.ref", "git worktree remove ../fix; git worktree add -q ../fix -b other",
		"rm .git/worktrees/fix/HEAD", "rm .git/worktrees/fix/reftable/tables.list",
		"git worktree remove ../fix; git refs migrate --ref-format=files",
	} {
		w.sh(line).wantStatus(0)
		w.safesh("undo").wantStatus(0)
		wantGitSnapshot(w, "after undoing "+line, before)
	}
}

func TestAMigrationStaysOnceItsReftablesHaveMovedOn(t *testing.T) {
	t.Parallel()
	w := withReftables(newWorld(t).with(gitIdentity...)).with("GIT_DEFAULT_REF_FORMAT=files")
	w.mustBash(gitHistory)
	w.sh("git refs migrate --ref-format=reftable").wantStatus(0)
	w.mustBash("git commit -q --allow-empty -m later")
	before := w.mustBash(gitSnapshot).stdout
	w.safesh("undo").wantStatus(1)
	wantGitSnapshot(w, "after the undo", before)
}

func TestAListOfTablesThatHaveGoneStaysAway(t *testing.T) {
	t.Parallel()
	w := withReftables(newWorld(t).with(gitIdentity...))
	w.mustBash(gitHistory + "git pack-refs")
	w.sh("git tag v2").wantStatus(0)
	id := w.history().newestID()
	w.sh("git tag v3; git pack-refs").wantStatus(0)
	w.safesh("undo", "--force", id, ".git/reftable").wantStatus(1).wantStderr("git could read no ref")
	w.mustBash("git rev-parse v3")
}

// All refs share one list of tables, which both lines write to.
func TestALineLeavesTheRefsThatAnotherChangedMeanwhile(t *testing.T) {
	for _, elsewhere := range []string{".", "../fix"} {
		watchedAndNot(t, elsewhere, func(t *testing.T, setting string) {
			w := withReftables(newWorld(t).with(gitIdentity...)).with(setting)
			w.mustBash(gitHistory + "git worktree add -q ../fix -b fix; mkfifo ~/started ~/go")
			w.sh("touch .git/x").wantStatus(0)
			first := w.command(safeshBin, "-c", "git branch -qD topic; echo >~/started; read <~/go; git tag -d v1")
			must(t, first.Start())
			w.mustBash("read <~/started")
			w.with("SAFESH_SESSION=other").in(elsewhere).sh("git branch other").wantStatus(0)
			w.mustBash("echo >~/go")
			must(t, first.Wait())
			w.safesh("undo", "--yes").wantStatus(0)
			w.bash("git for-each-ref --format='%(refname:short)' | xargs").wantStdout("fix main other topic v1")
		})
	}
}

func TestUndoWritesNoTableWhileGitHasTheLock(t *testing.T) {
	t.Parallel()
	w := withReftables(newWorld(t).with(gitIdentity...))
	w.mustBash(gitHistory)
	w.sh("git branch -qD topic").wantStatus(0)
	w.write(".git/reftable/tables.list.lock", "")
	w.safesh("undo").wantStatus(1).wantStderr("git is at work")
	w.mustBash("rm .git/reftable/tables.list.lock")
	w.safesh("undo").wantStatus(0)
	w.mustBash("git rev-parse topic && git branch next")
}

func TestACommitIsPassedOverThoughOldReflogEntriesExpire(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "GIT_COMMITTER_DATE='2020-01-01 00:00' git commit -q --allow-empty -m old")
	w.sh("echo more >>b").wantStatus(0)
	w.sh("git commit -qam more; git reflog expire --all").wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("Took back `echo more")
}

func TestALockThatGitHasReleasedStaysAway(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, ": >.git/index.lock").with("SAFESH_WATCH=off")
	w.write("../finish", "/bin/rm .git/index.lock")
	w.sh("sh ../finish; git reset -q --hard HEAD~").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	if names := w.mustBash("ls .git").stdout; strings.Contains(names, ".lock") {
		t.Errorf("the git folder has:\n%s", names)
	}
}
