package watch

import (
	"strings"
	"testing"

	"safesh/internal/git"
	"safesh/internal/keep"
)

func TestWhatGitIsToldToDrop(t *testing.T) {
	for want, lines := range map[keep.Flags][]string{
		keep.Drop | keep.Forced: {
			"branch -D x", "branch -qD x", "branch -df x", "-C . branch --del --force x", "branch x -D",
			"stash drop -q", "stash clear", "worktree remove -ff x", "worktree remove --for x",
		},
		keep.Drop: {"branch -d x", "branch -qd x", "branch --delete -- x", "stash pop", "worktree remove x"},
		0:         {"branch -f x", "branch -vv", "branch --format=x", "stash", "worktree add -f x", "commit -m drop"},
	} {
		for _, line := range lines {
			_, command, args := git.Split(strings.Fields(line))
			if got := dropOf(command, args); got != want {
				t.Errorf("git %s: got %v, want %v", line, got, want)
			}
		}
	}
}
