package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func (s summary) risk() string {
	if s.AtRisk.Untracked == nil {
		return "unknown"
	}
	return fmt.Sprintf("%d untracked, %d modified, %d ignored, %d repositories", *s.AtRisk.Untracked, *s.AtRisk.Modified, *s.AtRisk.Ignored, *s.AtRisk.Repositories)
}

func TestSummaryShowsWhatGitCannotGiveBack(t *testing.T) {
	t.Parallel()
	need(t, "git")
	w := newWorld(t, "src/a.c", "src/b.c", "docs/a.md", "../plain/a", "../plain/b")
	w.write(".gitignore", "*.o\nout/\n")
	w.write(w.home+"/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
	w.want(w.finish(w.command("bash", "-ec", `
		git init -q; git add .; git commit -qm first
		git clone -q . ../pushed; git clone -q . ../ahead; git -C ../ahead commit -qm second --allow-empty
		git -C ../pushed worktree add -q ../tree; echo more >>../tree/src/a.c
		git init -q ../plain/empty
		git config core.fsmonitor "touch $PWD/monitored; false"
		echo more >>src/a.c; mkdir -p src/new out/deep; touch src/new/{1,2,3} src/a.o out/{1,2} out/deep/3`)), 0)
	index, err := os.Stat(w.path(".git/index"))
	must(t, err)
	for operand, want := range map[string]string{
		"docs":          "0 untracked, 0 modified, 0 ignored, 0 repositories",
		"src":           "3 untracked, 1 modified, 1 ignored, 0 repositories",
		"src/new/1 out": "1 untracked, 0 modified, 3 ignored, 0 repositories",
		"out/deep":      "0 untracked, 0 modified, 1 ignored, 0 repositories",
		".git":          "0 untracked, 0 modified, 0 ignored, 1 repositories",
		"../pushed":     "0 untracked, 0 modified, 0 ignored, 0 repositories",
		"../ahead":      "0 untracked, 0 modified, 0 ignored, 1 repositories",
		"../tree":       "0 untracked, 1 modified, 0 ignored, 1 repositories",
		"../plain":      "2 untracked, 0 modified, 0 ignored, 0 repositories",
	} {
		if s := w.validate(w.stop("rm -rf " + operand)); s.risk() != want {
			t.Errorf("%s: %s, want %s\n%s", operand, s.risk(), want, s.Message)
		}
	}
	if now, _ := os.Stat(w.path(".git/index")); !now.ModTime().Equal(index.ModTime()) {
		t.Error("the index was written")
	}
	w.wantGone("monitored")

	message := w.validate(w.stop("rm -fr src")).Message
	if risk, rest := strings.Index(message, "1 modified file: src/a.c"), strings.Index(message, "Newest files"); risk < 0 || rest < risk {
		t.Errorf("the summary does not lead with the risk:\n%s", message)
	}

	id := w.stop("rm -fr docs")
	for _, git := range []string{"echo broken >&2; exit 1", "exec sleep 60"} {
		must(t, os.WriteFile(w.base+"/git", []byte("#!/bin/sh\n"+git+"\n"), 0o755))
		if s := w.with("PATH=" + w.base + ":/usr/bin:/bin").validate(id); s.risk() != "unknown" || !strings.Contains(s.Message, "give back: unknown") {
			t.Errorf("with a git that does %q: %s\n%s", git, s.risk(), s.Message)
		}
	}
}

func TestSummaryStaysShort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	long := strings.Repeat("\x01", 200)
	for i := range 40 {
		dir := fmt.Sprintf("x%s%d", long, i)
		w.write(dir+"/"+long+"/"+long, strings.Repeat("x", 100*(i+1)))
		must(t, os.Symlink("/"+long, w.path(dir+"/link"+long)))
	}
	line := "rm -rf x* " + strings.Repeat(" 'no"+long+"'", 30)
	stopped := w.want(w.sh(line), 75)
	s := w.validate(w.requestID(stopped.stderr))
	if len(stopped.stderr) >= 4096 || !strings.Contains(s.Message, "#.........    3.9 KiB") || !strings.Contains(s.Message, "Undo:") {
		t.Errorf("%s\n%s", stopped.stderr, s.Message)
	}
}
