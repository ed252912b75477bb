package tests

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"safesh/internal/journal"
)

func TestUndoOfAReviewedDeletion(t *testing.T) {
	t.Parallel()
	odd := "odd \n\x1b[2J\xff'"
	w := newWorld(t, "build/sub/a.o", "dist/app.js", odd+"/f", "notes").unprivileged()
	before := w.inventory(".")
	r := w.deleteReviewed("rm -rf build odd*; env -i /bin/rm -rf dist")
	id := w.deletionID(r)
	if first, _, _ := strings.Cut(r.stderr, "\n"); r.stdout != "" || !strings.Contains(first, "not free") || strings.Count(r.stderr, "\n") != 2 {
		t.Errorf("want a line for each call, got %s", r)
	}
	w.wantGone("build", "dist", odd)
	w.want(w.safesh("log"), 0, "stopped", "validated", "kept", "safesh undo "+id)
	if kept := w.logged(journal.Kept); len(kept) != 2 || !kept[0].Undo || kept[0].Session != "test" || kept[0].User == "" {
		t.Errorf("logged %+v", kept)
	}
	w.want(w.with("SAFESH_SESSION=other").safesh("undo"), 1, "this session has nothing to undo", id)
	if r := w.want(w.sh("safesh undo"), 0, "restored  build/"); strings.Contains(r.stdout, "\x1b") {
		t.Errorf("a name is not escaped: %q", r.stdout)
	}
	w.wantInventory(before, ".")
	w.wantNoArea()
	w.want(w.safesh("undo", id), 1, "already")
	if w.logged(journal.Kept)[0].Undo {
		t.Error("the log still offers the undo")
	}
}

func TestUndoNeverOverwrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c", "d/f", "e")
	before := w.inventory(".")
	w.want(w.guardedRm("-r", "a", "b", "c", "d", "e"), 0)
	w.create("a/new")
	w.write("a/f", "newer")
	w.write("c", "newer")
	must(t, os.Symlink("nowhere", w.path("e")))
	newer := w.inventory("a", "c", "e")
	w.want(w.safesh("undo"), 1, "a/f exists again", "c exists again", "e exists again", "restored  d/")
	w.wantInventory(newer, "a", "c", "e")
	w.wantPresent("b/f", "d/f")
	w.want(w.finish(w.command("/bin/rm", "-r", "a", "c", "e")), 0)
	w.want(w.safesh("undo"), 0)
	w.wantInventory(before, ".")
}

func TestUndoTakesBackOneLineAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	w.want(w.runScript("rm -rf a"), 0)
	if r := w.runScript("rm -rf b; rm -r c"); r != (result{}) {
		t.Errorf("a script saw the guard: %s", r)
	}
	w.want(w.safesh("undo"), 0)
	w.wantPresent("b/f", "c/f")
	w.wantGone("a")
	w.want(w.safesh("undo"), 0)
	w.wantPresent("a/f")
}

func TestGuardRefusesAWholeCallThatNamesAProtectedPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f", "vault/f", "old/f", "sub/")
	w.configure(fmt.Sprintf("protect = [%q]\n", w.path("vault")))
	w.want(w.guardedRm("-r", "old"), 0)
	kept := w.state + "/store/history/items"
	before := w.inventory(w.home, kept)
	for _, script := range []string{
		`rm -rf build "$HOME"`, `rm -r build "$HOME/$UNSET"`, "cd sub && rm -rf ../build ../../app", "rm -rf build ../../work",
		"rm -rf build vault/f", `yes | rm -ri build "$HOME"`, `rm -rf build "$SAFESH_STATE_DIR"`, `rm -rf "$SAFESH_STATE_DIR"/store/*`,
	} {
		w.want(w.runScript(script), 77)
		w.wantInventory(before, w.home, kept)
	}
	if denied := w.logged(journal.Denied); len(denied) != 8 {
		t.Errorf("logged %+v", denied)
	}
}

func TestGuardSurvivesALoginFileThatResetsPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.write(w.home+"/.bash_profile", "PATH=/usr/bin:/bin\n")
	w.write("clean.sh", "rm -rf build\n")
	w.want(w.safesh("-lc", "sh clean.sh"), 0)
	w.wantGone("build")
	w.want(w.safesh("undo"), 0)
	w.wantPresent("build/f")
}

func TestScriptThatChangesHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f").with("SAFESH_STATE_DIR=")
	w.want(w.runScript(`t=$(mktemp -d); HOME=$t TMPDIR=$t rm -rf build; rmdir "$t"`), 0)
	w.want(w.safesh("undo"), 0)
	w.wantPresent("build/f")
}

func TestScriptThatRemovesItsOwnDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/sub/f", "build/g", "dist/f", "other/f")
	before := w.inventory("build/sub", "build/g", "dist", "other")
	w.want(w.runScript("cd build; rm -rf ../build ../dist; rm -rf ../other; touch ../marker; ! touch inside"), 0)
	w.wantGone("build", "dist", "other")
	w.wantPresent("marker")
	w.want(w.safesh("undo"), 0)
	w.wantInventory(before, "build/sub", "build/g", "dist", "other")
}

func TestWhatALineMadeForItselfIsReallyDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 10 {
		w.want(w.runScript(`t=$(mktemp -d); mkdir "$t/d"; echo x >"$t/d/f"; rm -rf "$t"; test ! -e "$t"`), 0)
	}
	w.wantNoArea()
	w.want(w.safesh("log"), 0, "The log is empty")
}

func TestOlderFilesInANewFolderAreKept(t *testing.T) {
	t.Parallel()
	for _, move := range []string{"mv precious t/d/", "cp -p precious t/d/ && rm precious"} {
		w := newWorld(t, "precious")
		w.want(w.runScript("sleep 0.05; mkdir -p t/d; "+move+"; rm -rf t"), 0)
		w.wantGone("t")
		w.want(w.safesh("undo"), 0)
		w.wantPresent("precious")
	}
}

func TestReadOnlyFoldersInAKeptTree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cache/mod/sub/f", "cache/mod/g", "cache/h").unprivileged()
	w.want(w.sh("chmod -R a-w cache/mod"), 0)
	before := w.inventory("cache")
	w.deletionID(w.deleteReviewed("rm -rf cache"))
	w.want(w.safesh("undo"), 0)
	w.wantInventory(before, "cache")
	w.want(w.deleteReviewed("chmod 0 cache/mod/sub; rm -rf cache"), 0)
	w.want(w.safesh("purge"), 0, "purged 1 step")
	w.wantNoArea()
	w.want(w.safesh("undo", "cache/h"), 1)
	w.wantGone("cache")
}

func TestBrokenPromiseDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "locked/b/f").unprivileged()
	before := w.inventory("a", "locked/b")
	const line = "chmod 555 locked; rm -rf a locked/b"
	if !w.promisesUndo(line) {
		t.Fatal("no undo is promised")
	}
	w.want(w.sh(line), 77, "deleted nothing", w.path("locked/b"), "permission denied")
	w.wantInventory(before, "a", "locked/b")
	w.wantNoArea()
}

func TestRootThatTheLineChanged(t *testing.T) {
	t.Parallel()
	const line = "mv precious build/; rm -rf build"
	w := newWorld(t, "build/f", "precious")
	w.deletionID(w.deleteReviewed(line))
	w.want(w.safesh("undo"), 0)
	w.wantPresent("precious", "build/f")

	w = newWorld(t, "build/f", "precious")
	w.configure(`keep = "0s"`)
	if w.promisesUndo(line) {
		t.Fatal("undo is promised")
	}
	w.want(w.sh(line), 77, "deleted nothing", "changed since the review")
	w.wantPresent("build/f", "build/precious")
	w.want(w.deleteReviewed("rm -rf build"), 0)
	w.wantGone("build")
	w.wantNoArea()

	w = newWorld(t, "out/build/f", "real/build/precious")
	w.want(w.deleteReviewed("mv out old; ln -s real out; rm -rf out/build"), 77, "leads somewhere else")
	w.wantPresent("real/build/precious", "old/build/f")

	w = newWorld(t, "build/f", "dist/f")
	w.deletionID(w.deleteReviewed("mv build old; rm -rf build dist"))
	w.wantGone("dist")
}

func TestApprovedCallKeepsItsFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	w.configure(`guard = "recursive"`)
	w.want(w.deleteReviewed("printf 'n\\ny\\n' | rm -riv a b"), 0, "removed '"+w.path("b/f")+"'", "safesh undo")
	w.wantPresent("a/f")
	w.wantGone("b")
	w.want(w.deleteReviewed("mv c d; rm -r a c"), 1, "rm: cannot remove '"+w.path("c")+"'")
	w.wantGone("a")
}

func TestSkippedReviewIsKeptQuietly(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.configure(fmt.Sprintf("skip_review = [%q]\n", w.path("build")))
	if r := w.sh("rm -rf build"); r != (result{}) {
		t.Errorf("got %s", r)
	}
	if kept := w.logged(journal.Kept); len(kept) != 1 || kept[0].Bytes != 2 {
		t.Errorf("logged %+v", kept)
	}
	w.want(w.safesh("undo"), 0)
	w.wantPresent("build/f")
}

func TestGrantThatCannotBeReadDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.want(w.guardedRm("--safesh-grant="+w.base+"/nope", "-rf", "--", "build"), 77, "deleted nothing")
	w.wantPresent("build/f")
}

func TestManyRoots(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", `keep = "0s"`} {
		w := newWorld(t)
		w.configure(settings)
		dir := strings.Repeat("d", 200)
		w.createMany(dir, 1500)
		before := w.inventory(dir)
		w.want(w.deleteReviewed("rm -rf "+dir+"/*"), 0)
		if left := w.inventory(dir); len(left) != 1 {
			t.Fatalf("%d entries are left", len(left))
		}
		if settings == "" {
			w.want(w.safesh("undo"), 0, "1,488 more")
			w.wantInventory(before, dir)
		}
	}
}

func TestKeptFilesExpire(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure(`keep_max = "250KiB"`)
	for _, name := range []string{"a", "b", "c"} {
		w.write(name+"/f", strings.Repeat("x", 100<<10))
		w.want(w.guardedRm("-r", name), 0)
	}
	w.write("huge/f", strings.Repeat("x", 300<<10))
	w.want(w.deleteReviewed("rm -rf huge"), 0, "will not be kept")
	w.want(w.safesh("undo"), 1, "cannot bring back huge", "keep_max")
	w.wantGone("huge/f", "c")
	w.want(w.sh("safesh undo c && safesh undo b && ! safesh undo a"), 0)
	w.wantPresent("b/f", "c/f")
	w.wantGone("a")
	w.want(w.safesh("log"), 0, "expired", "keep_max", "cannot be undone")

	w.configure(`keep = "1ms"`)
	w.want(w.guardedRm("-r", "b"), 0)
	time.Sleep(20 * time.Millisecond)
	w.want(w.guardedRm("-r", "c"), 0)
	w.want(w.safesh("undo"), 0)
	w.want(w.safesh("undo", "b"), 1)
	w.wantPresent("c/f")
	w.wantGone("b")
}

func TestPurgeCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	id := w.deletionID(w.deleteReviewed("rm -rf a"))
	w.want(w.guardedRm("-r", "b"), 0)
	w.want(w.with("SAFESH_SESSION=other").guardedRm("-r", "c"), 0)
	w.want(w.safesh("purge", id, "--all"), 2, "not both")
	w.want(w.safesh("purge", "../nowhere"), 1, "nothing is kept under")
	w.want(w.safesh("purge", id), 0, "purged 1 step", "Still kept: 2 steps")
	w.want(w.safesh("undo", id), 1)
	w.want(w.safesh("purge", "--all"), 0, "purged 2 steps")
	w.wantNoArea()
}

func TestSimultaneousDeletionsOfTheSameTrees(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	args := []string{"-rf"}
	for i := range 40 {
		w.create(fmt.Sprintf("d%d/f", i))
		args = append(args, fmt.Sprintf("d%d", i))
	}
	before := w.inventory(".")
	w.guardLink()
	together := func(do func()) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(do)
		}
		group.Wait()
	}
	together(func() {
		if r := w.guardedRm(args...); r != (result{}) {
			t.Errorf("got %s", r)
		}
	})
	if left := w.inventory("."); len(left) != 1 {
		t.Fatalf("left %v", left.paths())
	}
	together(func() { w.safesh("undo") })
	for r := (result{}); r.status == 0; t.Log(r) {
		r = w.safesh("undo")
	}
	w.wantInventory(before, ".")
	w.wantNoArea()
}

func TestLogHoldsNoHarmlessLineAndNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f", "file")
	w.want(w.sh("echo harmless; rm -f file"), 0)
	w.want(w.safesh("log"), 0, "The log is empty")
	w.stop("API_TOKEN=hunter2 make; rm -rf build")
	stored, err := os.ReadFile(w.state + "/log.jsonl")
	must(t, err)
	if strings.Contains(string(stored), "hunter2") || !strings.Contains(string(stored), "API_TOKEN=*** make") {
		t.Errorf("the log holds %s", stored)
	}
}

func TestRuntimeReview(t *testing.T) {
	t.Parallel()
	for _, deletion := range []string{
		`d=build; rm -rf "$d"`, `for d in build; do rm -rf $d; done`, "echo build | xargs rm -rf", "find . -name build -prune -exec rm -rf {} +",
	} {
		w := newWorld(t, "build/f")
		w.configure(`dynamic = "runtime"`)
		before := w.inventory("build")
		line := "touch ran; " + deletion
		stopped := w.sh(line)
		if stopped.status == 0 || !strings.Contains(stopped.stderr, "has run") || !strings.Contains(stopped.stderr, w.path("build")) {
			t.Fatalf("%s: %s", line, stopped)
		}
		w.wantPresent("ran", "build/f")
		w.want(w.safesh("validate", w.requestID(stopped.stderr)), 0)
		w.deletionID(w.sh(line))
		w.wantGone("build")
		w.want(w.safesh("undo"), 0)
		w.wantInventory(before, "build")
		w.requestID(w.sh(line).stderr) // the approval is spent
		w.wantPresent("build/f")
	}
}
