package tests

import "testing"

func TestGitsOwnFilesComeBackFromAnotherProgram(t *testing.T) {
	t.Parallel()
	need(t, "git")
	const repository = `git init -q; head -c 40000 /dev/urandom >big; echo text >file; git add .; git commit -qm one;
		git gc -q; echo more >>file; git commit -qam two; echo edit >>file`
	const state = "git fsck --no-dangling 2>&1; git log --format=%s; git status -s; find .git -perm -002"
	for _, line := range []string{
		"find . -type f -exec sed -i s/e/E/g {} +",
		`find . -type f -exec sed -i 's/$/\r/' {} +`,
		"chmod -R u+w .git; for f in .git/objects/??/*; do : >$f; done",
		"find . -type f -delete",
		"rm -r .git/*",
		"chmod -R 777 .",
		"sed -i s,heads/,heads/x, .git/HEAD; sed -i s/commit/COMMIT/ .git/logs/HEAD",
	} {
		for _, watch := range []string{"on", "off"} {
			t.Run(line+"/"+watch, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t).with("SAFESH_WATCH=" + watch)
				w.mustBash(repository)
				before := w.bash(state).wantStatus(0)
				w.sh(line).wantStatus(0)
				safeshLogged(w, "undo").wantStatus(0)
				if after := w.bash(state); after != before {
					t.Fatalf("after undo: %s\nbefore: %s", after, before)
				}
				safeshLogged(w, "redo").wantStatus(0).wantStdout("Redid `")
			})
		}
	}
}
