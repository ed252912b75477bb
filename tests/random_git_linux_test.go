package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var gitWork = []string{
	"echo TEXT >>FILE", "echo TEXT >>FILE", "echo TEXT >FILE", "rm FILE", "chmod +x FILE", "mkdir -p lib",
	"git add -A", "git add FILE", "git add -N FILE", "git commit -qam TEXT", "git add -A; git commit -qm TEXT", "git commit -q --amend -m TEXT",
	"git reset -q --hard", "git reset -q --hard HEAD~", "git reset -q HEAD~", "git reset -q --soft BRANCH", "git reset -q",
	"git switch -q BRANCH", "git switch -q BRANCH", "git switch -qC BRANCH", "git switch -q --detach HEAD~", "git checkout -q BRANCH -- FILE",
	"git branch -D BRANCH", "git branch -m BRANCH", "git branch -f BRANCH", "git tag -f v1", "git tag -d v1",
	"git stash -q", "git stash -qu", "git stash pop -q", "git stash drop -q", "git stash apply -q --index", "git stash clear",
	"git merge -q BRANCH", "git merge --abort", "git rebase -q BRANCH", "git rebase --abort", "git add -A; git rebase --continue",
	"git cherry-pick BRANCH", "git cherry-pick --abort", "git revert --no-edit HEAD",
	"git clean -qfd", "git rm -qf FILE", "git rm -q --cached FILE", "git mv FILE FILE", "git mv lib src", "git restore FILE",
	"git gc -q --prune=now", "git pack-refs --all", "git config core.note TEXT", "git status",
}

// gitLine makes a line of a few commands, of which some may fail.
func gitLine(random *rand.Rand) string {
	var commands []string
	for range 1 + random.IntN(3) {
		words := strings.Fields(oneOf(random, gitWork))
		for i, word := range words {
			words[i] = strings.NewReplacer(
				"TEXT", fmt.Sprint("text", random.IntN(1_000_000)),
				"FILE", oneOf(random, []string{"a", "a", "b", "new", "lib/t"}),
				"BRANCH", oneOf(random, []string{"main", "topic", "topic", "fix/it"}),
			).Replace(word)
		}
		commands = append(commands, strings.Join(words, " "))
	}
	return "{ " + strings.Join(commands, "; ") + "; } >/dev/null 2>&1"
}

// TestRandomGitWorkIsTakenBack takes some lines back all at once, and then one by one.
func TestRandomGitWorkIsTakenBack(t *testing.T) {
	t.Parallel()
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, (*randomSessions+1)/2, func(t *testing.T, seed int) {
				random := rand.New(rand.NewPCG(uint64(seed), 12))
				playWithGit(covers[cover](newGitWorld(t, oneOf(random, []string{"", conflicting, twoStashes}))), random)
			})
		})
	}
}

func playWithGit(w *world, random *rand.Rand) {
	states := []string{w.mustBash(gitSnapshot).stdout}
	var ids []string
	for range 2 + random.IntN(4) {
		safeshLogged(w, "-c", gitLine(random))
		if state := w.mustBash(gitSnapshot).stdout; state != states[len(states)-1] {
			states = append(states, state)
			ids = append(ids, idsToUndo(w)[0])
		}
	}
	if len(ids) == 0 {
		return
	}
	first, last := states[0], states[len(ids)]
	w.mustBash(oneOf(random, []string{":", "git status", "git gc -q"}))
	if first != last {
		safeshLogged(w, "undo", "--yes", "--since", ids[0]).wantStatus(0)
		wantGitSnapshot(w, "after undoing all", first)
		safeshLogged(w, "redo", "--yes").wantStatus(0)
		wantGitSnapshot(w, "after redoing all", last)
	}
	for i, id := range slices.Backward(ids) {
		safeshLogged(w, "undo", "--yes", id).wantStatus(0)
		wantGitSnapshot(w, "after undoing "+id, states[i])
	}
}
