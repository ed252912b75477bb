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

func TestAChangeOfTheFormatOfRefsIsTakenBack(t *testing.T) {
	t.Parallel()
	w := withReftables(newWorld(t).with(gitIdentity...))
	w.mustBash(gitHistory)
	before := w.mustBash(gitSnapshot).stdout
	for _, line := range []string{"git refs migrate --ref-format=files", "rm .git/reftable/*.ref", "rm .git/reftable/*", ": >.git/reftable/tables.list"} {
		w.sh(line).wantStatus(0)
		w.safesh("undo").wantStatus(0)
		wantGitSnapshot(w, "after undoing "+line, before)
	}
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
