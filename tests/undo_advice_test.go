package tests

import (
	"strings"
	"testing"
)

// adviceAfter returns the command that follows some words in a message.
func adviceAfter(r result, words string) string {
	_, rest, _ := strings.Cut(r.stdout+r.stderr, words+": safesh ")
	command, _, _ := strings.Cut(rest, "\n")
	return safeshBin + " " + command
}

func TestARedosAdviceRepeatsItsUndo(t *testing.T) {
	t.Parallel()
	const likeAKey = "sk-learn-experiments.ipynb"
	w := newWorld(t, likeAKey, "-a").with(gitIdentity...)
	w.mustBash("git init -q; git add .; git commit -qm 1")
	for line, args := range map[string][]string{
		"rm " + likeAKey:               {likeAKey},
		"echo 2 >-a":                   {"--", "-a"},
		"echo 3 >-a; git commit -qam3": {"--no-git"},
	} {
		w.sh(line).wantStatus(0)
		w.safesh(append([]string{"undo"}, args...)...).wantStatus(0)
		head := w.mustBash("git rev-parse HEAD; cat ./*").stdout
		w.mustBash(adviceAfter(w.safesh("redo").wantStatus(0), "To reverse this"))
		if now := w.mustBash("git rev-parse HEAD; cat ./*").stdout; now != head {
			t.Errorf("after %s, the advice leaves %q, and the undo left %q", line, now, head)
		}
	}
}
