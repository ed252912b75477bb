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
	w.mustBash(`
		git init -q; git add .; git commit -qm first
		git clone -q . ../pushed; git clone -q . ../ahead; git -C ../ahead commit -qm second --allow-empty
		git -C ../pushed worktree add -q ../tree; echo more >>../tree/src/a.c
		git init -q ../plain/empty
		git config core.fsmonitor "touch $PWD/monitored; false"
		echo more >>src/a.c; mkdir -p src/new out/deep; touch src/new/{1,2,3} src/a.o out/{1,2} out/deep/3`)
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
		if s := validateRequest(w, w.stop("rm -rf "+operand)); s.risk() != want {
			t.Errorf("%s: %s, want %s\n%s", operand, s.risk(), want, s.Message)
		}
	}
	if now, _ := os.Stat(w.path(".git/index")); !now.ModTime().Equal(index.ModTime()) {
		t.Error("the index was written")
	}
	w.wantGone("monitored")

	message := validateRequest(w, w.stop("rm -fr src")).Message
	if risk, rest := strings.Index(message, "1 modified file: src/a.c"), strings.Index(message, "Newest files"); risk < 0 || rest < risk {
		t.Errorf("the summary does not lead with the risk:\n%s", message)
	}

	id := w.stop("rm -fr docs")
	for _, git := range []string{"echo broken >&2; exit 1", "exec sleep 60"} {
		w.writeProgram(w.base+"/git", "#!/bin/sh\n"+git+"\n")
		if s := validateRequest(w.with("PATH="+w.base+":/usr/bin:/bin"), id); s.risk() != "unknown" || !strings.Contains(s.Message, "give back: unknown") {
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
	stopped := w.sh(line).wantStatus(75)
	s := validateRequest(w, requestIn(t, stopped.stderr))
	if len(stopped.stderr) >= 4096 || !strings.Contains(s.Message, "#.........    3.9 KiB") || !strings.Contains(s.Message, "Undo:") {
		t.Errorf("%s\n%s", stopped.stderr, s.Message)
	}
}

// commitAllAndRun runs a script in a world whose files are all committed.
func commitAllAndRun(w *world, script string) {
	w.t.Helper()
	need(w.t, "git")
	w.mustBash("git init -q; git add .; git commit -qm first\n" + script)
}

func wantRisks(w *world, want map[string]string) {
	w.t.Helper()
	for operand, want := range want {
		if s := validateRequest(w, w.stop("rm -rf "+operand)); !strings.HasPrefix(s.risk(), want) {
			w.t.Errorf("%s: %s, want %s\n%s", operand, s.risk(), want, s.Message)
		}
	}
}

func TestSummarySeesWhatGitStatusDoesNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "skipped/edited", "skipped/same", "assumed/edited", "same/a", "filtered/a.txt", "sparse/a", "sparse/b")
	must(t, os.Symlink("a", w.path("same/link")))
	commitAllAndRun(w, `
		git update-index --skip-worktree skipped/* sparse/a same/link; git update-index --assume-unchanged assumed/* same/a
		echo mine >skipped/edited; echo mine >assumed/edited; rm sparse/a
		git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),vendor/lib"; git commit -qm gitlink
		mkdir -p vendor/lib/deep; touch vendor/lib/a vendor/lib/deep/{b,c}
		echo '*.txt filter=spy' >.git/info/attributes; touch -d tomorrow filtered/a.txt
		git config filter.spy.clean "touch $PWD/spied; cat"; git config filter.spy.process "touch $PWD/spied"
		git config filter.spy.required true`)
	wantRisks(w, map[string]string{
		"skipped":           "0 untracked, 1 modified",
		"assumed/edited":    "0 untracked, 1 modified",
		"same sparse":       "0 untracked, 0 modified",
		"vendor":            "3 untracked, 0 modified",
		"vendor/lib":        "3 untracked, 0 modified",
		"vendor/lib/deep":   "2 untracked, 0 modified",
		"vendor/lib/deep/b": "1 untracked, 0 modified",
		"filtered":          "0 untracked, 0 modified",
	})
	w.wantGone("spied")
}

func TestSummaryPassesOverWhatAToolRegenerates(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "web/package.json", "java/build.gradle.kts", "py/tox.ini", "web/node_modules/patched.js")
	w.write(".gitignore", ".next/\ndata/\n.tox/\n")
	commitAllAndRun(w, "echo more >>web/node_modules/patched.js")
	w.create("web/.next/cache/a", "web/.nuxt/a", "web/node_modules/a/b", "java/.gradle/a", "py/.tox/a", "py/lib/__pycache__/a.pyc",
		"web/data/db", "java/.next/a", "../plain/package.json", "../plain/.next/a", "../venv/pyvenv.cfg", "../venv/.git/")
	const none = "0 untracked, 0 modified, 0 ignored"
	wantRisks(w, map[string]string{
		"web/.next web/.nuxt java/.gradle py/.tox": none,
		"py/lib/__pycache__":                       none,
		"web/.next/*":                              none,
		"../plain/.next":                           none,
		"../plain":                                 "1 untracked",
		"web/node_modules":                         "0 untracked, 1 modified, 0 ignored",
		"web":                                      "0 untracked, 1 modified, 1 ignored",
		"java":                                     "0 untracked, 0 modified, 1 ignored",
	})
	w.configure("max_entries = 1")
	w.safesh("validate", w.stop("rm -fr web/.next")).wantStatus(0).wantStdout("no files, besides those that a tool regenerates")
	for _, kept := range []string{"web/data", "java/.next", "../venv"} {
		w.safesh("validate", w.stop("rm -fr "+kept)).wantStatus(1).wantStderr("too_many_entries")
	}
	w.configure("strict = true")
	wantRisks(w, map[string]string{"web/.next": "0 untracked, 0 modified, 1 ignored"})
}
