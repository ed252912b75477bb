package tests

import (
	"encoding/json"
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
	id := r.undoID()
	if first, _, _ := strings.Cut(r.stderr, "\n"); r.stdout != "" || !strings.Contains(first, "not free") || strings.Count(r.stderr, "\n") != 2 {
		t.Errorf("want a line for each call, got %s", r)
	}
	w.wantGone("build", "dist", odd)
	w.safesh("log").wantStatus(0).wantStdout("stopped", "validated", "kept", "safesh undo "+id)
	if kept := w.history().log(journal.Kept); len(kept) != 2 || !kept[0].Undo || kept[0].Session != "test" || kept[0].User == "" {
		t.Errorf("logged %+v", kept)
	}
	w.with("SAFESH_SESSION=other").safesh("undo").wantStatus(1).wantStderr("this session has nothing to undo", id)
	w.sh("safesh undo").wantStatus(0).wantStdout("restored  build/").wantNowhere("\x1b")
	w.wantInventory(before, ".")
	w.history().wantNoArea()
	w.safesh("undo", id).wantStatus(1).wantStderr("already")
	if w.history().log(journal.Kept)[0].Undo {
		t.Error("the log still offers the undo")
	}
}

func TestUndoNeverOverwrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c", "d/f", "e")
	before := w.inventory(".")
	w.guard().rm("-r", "a", "b", "c", "d", "e").wantStatus(0)
	w.create("a/new")
	w.write("a/f", "newer")
	w.write("c", "newer")
	must(t, os.Symlink("nowhere", w.path("e")))
	newer := w.inventory("a", "c", "e")
	w.safesh("undo").wantStatus(1).wantStdout("restored  d/").wantStderr("a/f exists again", "c exists again", "e exists again")
	w.wantInventory(newer, "a", "c", "e")
	w.wantPresent("b/f", "d/f")
	w.exec("/bin/rm", "-r", "a", "c", "e").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, ".")
}

func TestUndoTakesBackOneLineAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	runScript(w, "rm -rf a").wantStatus(0)
	if r := runScript(w, "rm -rf b; rm -r c"); !r.isSilentSuccess() {
		t.Errorf("a script saw the guard: %s", r)
	}
	w.safesh("undo").wantStatus(0)
	w.wantPresent("b/f", "c/f")
	w.wantGone("a")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("a/f")
}

func TestGuardRefusesAWholeCallThatNamesAProtectedPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f", "vault/f", "old/f", "sub/")
	w.configure(fmt.Sprintf("protect = [%q]\n", w.path("vault")))
	w.guard().rm("-r", "old").wantStatus(0)
	kept := w.state + "/store/history/items"
	before := w.inventory(w.home, kept)
	for _, script := range []string{
		`rm -rf build "$HOME"`, `rm -r build "$HOME/$UNSET"`, "cd sub && rm -rf ../build ../../app", "rm -rf build ../../work",
		"rm -rf build vault/f", `yes | rm -ri build "$HOME"`, `rm -rf build "$SAFESH_STATE_DIR"`, `rm -rf "$SAFESH_STATE_DIR"/store/*`,
	} {
		runScript(w, script).wantStatus(77)
		w.wantInventory(before, w.home, kept)
	}
	if denied := w.history().log(journal.Denied); len(denied) != 8 {
		t.Errorf("logged %+v", denied)
	}
}

func TestGuardSurvivesALoginFileThatResetsPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.write(w.home+"/.bash_profile", "PATH=/usr/bin:/bin\n")
	w.write("clean.sh", "rm -rf build\n")
	w.safesh("-lc", "sh clean.sh").wantStatus(0)
	w.wantGone("build")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("build/f")
}

func TestScriptThatChangesHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f").with("SAFESH_STATE_DIR=")
	runScript(w, `t=$(mktemp -d); HOME=$t TMPDIR=$t rm -rf build; rmdir "$t"`).wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("build/f")
}

func TestScriptThatRemovesItsOwnDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/sub/f", "build/g", "dist/f", "other/f")
	before := w.inventory("build/sub", "build/g", "dist", "other")
	runScript(w, "cd build; rm -rf ../build ../dist; rm -rf ../other; touch ../marker; ! touch inside").wantStatus(0)
	w.wantGone("build", "dist", "other")
	w.wantPresent("marker")
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "build/sub", "build/g", "dist", "other")
}

func TestWhatALineMadeForItselfIsReallyDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for range 10 {
		runScript(w, `t=$(mktemp -d); mkdir "$t/d"; echo x >"$t/d/f"; rm -rf "$t"; test ! -e "$t"`).wantStatus(0)
	}
	w.history().wantNoArea()
	w.safesh("log").wantStatus(0).wantStdout("The log is empty")
}

func TestOlderFilesInANewFolderAreKept(t *testing.T) {
	t.Parallel()
	for _, move := range []string{"mv precious t/d/", "cp -p precious t/d/ && rm precious"} {
		w := newWorld(t, "precious")
		runScript(w, "sleep 0.05; mkdir -p t/d; "+move+"; rm -rf t").wantStatus(0)
		w.wantGone("t")
		w.safesh("undo").wantStatus(0)
		w.wantPresent("precious")
	}
}

func TestReadOnlyFoldersInAKeptTree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cache/mod/sub/f", "cache/mod/g", "cache/h").unprivileged()
	w.sh("chmod -R a-w cache/mod").wantStatus(0)
	before := w.inventory("cache")
	w.deleteReviewed("rm -rf cache").undoID()
	w.safesh("undo").wantStatus(0)
	w.wantInventory(before, "cache")
	w.deleteReviewed("chmod 0 cache/mod/sub; rm -rf cache").wantStatus(0)
	w.safesh("purge").wantStatus(0).wantStdout("purged 1 step")
	w.history().wantNoArea()
	w.safesh("undo", "cache/h").wantStatus(1)
	w.wantGone("cache")
}

// promisesUndo validates a stopped line, and returns what the summary says about undo.
func promisesUndo(w *world, line string) bool {
	w.t.Helper()
	var summary struct{ Undo bool }
	must(w.t, json.Unmarshal([]byte(w.safesh("validate", "--json", w.stop(line)).wantStatus(0).stdout), &summary))
	return summary.Undo
}

func TestBrokenPromiseDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "locked/b/f").unprivileged()
	before := w.inventory("a", "locked/b")
	const line = "chmod 555 locked; rm -rf a locked/b"
	if !promisesUndo(w, line) {
		t.Fatal("no undo is promised")
	}
	w.sh(line).wantStatus(77).wantStderr("deleted nothing", w.path("locked/b"), "permission denied")
	w.wantInventory(before, "a", "locked/b")
	w.history().wantNoArea()
}

func TestRootThatTheLineChanged(t *testing.T) {
	t.Parallel()
	const line = "mv precious build/; rm -rf build"
	w := newWorld(t, "build/f", "precious")
	w.deleteReviewed(line).undoID()
	w.safesh("undo").wantStatus(0)
	w.wantPresent("precious", "build/f")

	w = newWorld(t, "build/f", "precious")
	w.configure(`keep = "0s"`)
	if promisesUndo(w, line) {
		t.Fatal("undo is promised")
	}
	w.sh(line).wantStatus(77).wantStderr("deleted nothing", "changed since the review")
	w.wantPresent("build/f", "build/precious")
	w.deleteReviewed("rm -rf build").wantStatus(0)
	w.wantGone("build")
	w.history().wantNoArea()

	w = newWorld(t, "out/build/f", "real/build/precious")
	w.deleteReviewed("mv out old; ln -s real out; rm -rf out/build").wantStatus(77).wantStderr("leads somewhere else")
	w.wantPresent("real/build/precious", "old/build/f")

	w = newWorld(t, "build/f", "dist/f")
	w.deleteReviewed("mv build old; rm -rf build dist").undoID()
	w.wantGone("dist")
}

func TestApprovedCallKeepsItsFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	w.configure(`guard = "recursive"`)
	w.deleteReviewed("printf 'n\\ny\\n' | rm -riv a b").wantStatus(0).
		wantStdout("removed '" + w.path("b/f") + "'").wantStderr("safesh undo")
	w.wantPresent("a/f")
	w.wantGone("b")
	w.deleteReviewed("mv c d; rm -r a c").wantStatus(1).wantStderr("rm: cannot remove '" + w.path("c") + "'")
	w.wantGone("a")
}

func TestSkippedReviewIsKeptQuietly(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.configure(fmt.Sprintf("skip_review = [%q]\n", w.path("build")))
	if r := w.sh("rm -rf build"); !r.isSilentSuccess() {
		t.Errorf("got %s", r)
	}
	if kept := w.history().log(journal.Kept); len(kept) != 1 || kept[0].Bytes != 2 {
		t.Errorf("logged %+v", kept)
	}
	w.safesh("undo").wantStatus(0)
	w.wantPresent("build/f")
}

func TestGrantThatCannotBeReadDeletesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.guard().rm("--safesh-grant="+w.base+"/nope", "-rf", "--", "build").wantStatus(77).wantStderr("deleted nothing")
	w.wantPresent("build/f")
}

func TestManyRoots(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", `keep = "0s"`} {
		w := newWorld(t)
		w.configure(settings)
		dir := strings.Repeat("d", 200)
		createMany(w, dir, 1500)
		before := w.inventory(dir)
		w.deleteReviewed("rm -rf " + dir + "/*").wantStatus(0)
		if left := w.inventory(dir); len(left) != 1 {
			t.Fatalf("%d entries are left", len(left))
		}
		if settings == "" {
			w.safesh("undo").wantStatus(0).wantStdout("1,488 more")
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
		w.guard().rm("-r", name).wantStatus(0)
	}
	w.write("huge/f", strings.Repeat("x", 300<<10))
	w.deleteReviewed("rm -rf huge").wantStatus(0).wantStderr("will not be kept")
	w.safesh("undo").wantStatus(1).wantStderr("cannot bring back huge", "keep_max")
	w.wantGone("huge/f", "c")
	w.sh("safesh undo c && safesh undo b && ! safesh undo a").wantStatus(0)
	w.wantPresent("b/f", "c/f")
	w.wantGone("a")
	w.safesh("log").wantStatus(0).wantStdout("expired", "keep_max", "cannot be undone")

	w.configure(`keep = "1ms"`)
	w.guard().rm("-r", "b").wantStatus(0)
	time.Sleep(20 * time.Millisecond)
	w.guard().rm("-r", "c").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.safesh("undo", "b").wantStatus(1)
	w.wantPresent("c/f")
	w.wantGone("b")
}

func TestPurgeCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/f", "b/f", "c/f")
	id := w.deleteReviewed("rm -rf a").undoID()
	w.guard().rm("-r", "b").wantStatus(0)
	w.with("SAFESH_SESSION=other").guard().rm("-r", "c").wantStatus(0)
	w.safesh("purge", id, "--all").wantStatus(2).wantStderr("not both")
	w.safesh("purge", "../nowhere").wantStatus(1).wantStderr("nothing is kept under")
	w.safesh("purge", id).wantStatus(0).wantStdout("purged 1 step", "Still kept: 2 steps")
	w.safesh("undo", id).wantStatus(1)
	w.safesh("purge", "--all").wantStatus(0).wantStdout("purged 2 steps")
	w.history().wantNoArea()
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
	w.guard().link()
	together := func(do func()) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(do)
		}
		group.Wait()
	}
	together(func() {
		if r := w.guard().rm(args...); !r.isSilentSuccess() {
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
	w.history().wantNoArea()
}

func TestLogHoldsNoHarmlessLineAndNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f", "file")
	w.sh("echo harmless; rm -f file").wantStatus(0)
	w.safesh("log").wantStatus(0).wantStdout("The log is empty")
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
		w.safesh("validate", requestIn(t, stopped.stderr)).wantStatus(0)
		w.sh(line).undoID()
		w.wantGone("build")
		w.safesh("undo").wantStatus(0)
		w.wantInventory(before, "build")
		requestIn(t, w.sh(line).stderr) // the approval is spent
		w.wantPresent("build/f")
	}
}
