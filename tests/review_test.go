package tests

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestPersonApproves(t *testing.T) {
	for _, c := range []struct {
		settings, state string
		wantSaid        func(result, ...string) result
	}{
		{`approve = "person"`, "needs_person", result.wantStdout}, // as part of the summary
		{"max_entries = 2", "too_many_entries", result.wantStderr},
	} {
		t.Run(c.state, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a.o", "build/b.o")
			w.configure(c.settings)
			id := w.stop("rm -rf build")
			c.wantSaid(w.safesh("validate", id).wantStatus(1), c.state, "safesh review")
			w.sh("rm -rf build").wantStatus(75).wantStderr("A person must approve")

			approve := func() {
				d := startDialogue(asPerson(w), "review")
				if list := d.reply("q quits: ", "1\ry\r"); !strings.Contains(list, id+"  rm -rf build") {
					t.Errorf("not listed:\n%s", list)
				}
				// The y that was typed ahead does not answer.
				if shown := d.reply("Enter leaves it: ", "\r"); !strings.Contains(shown, "build/b.o") || !strings.Contains(shown, "\x1b[") {
					t.Errorf("no coloured summary:\n%s", shown)
				}
				d.reply("q quits: ", id+"\r")
				d.reply("Enter leaves it: ", "y\r")
				if d.until("Approved " + id); d.status() != 0 {
					t.Error("review failed")
				}
			}
			approve()
			w.create("build/late")
			w.sh("rm -rf build").wantStatus(75).wantStderr("build/late")
			approve()
			w.safesh("validate", id).wantStatus(0)
			w.sh("rm -rf build").wantStatus(0)
			w.wantGone("build")
		})
	}
}

func TestPersonRejects(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	id := w.approve("rm -rf build")
	d := startDialogue(asPerson(w).with("NO_COLOR=1"), "review", id)
	if shown := d.reply("Enter leaves it: ", "n\r"); strings.Contains(shown, "\x1b") {
		t.Errorf("colour in spite of NO_COLOR: %q", shown)
	}
	d.reply("will see: ", "the release is in there\r")
	d.until("Rejected")
	w.sh("rm -rf build").wantStatus(77).wantStderr("the release is in there")
	w.safesh("validate", id).wantStatus(1).wantStderr("(rejected)", "the release is in there")
	w.wantPresent("build/a.o")
}

func TestReviewRefusesTheAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.configure(`approve = "person"`)
	id := w.stop("rm -rf build")
	w.with("SAFESH_SESSION=person").sh("yes | safesh review " + id).wantStatus(77).wantStderr("Nothing was approved")
	for _, d := range []*dialogue{
		startDialogue(w, "-c", "safesh review"), startDialogue(w, "-c", "safesh review "+id),
		startDialogue(w.with("CLAUDECODE=1"), "-c", "env -u CLAUDECODE SAFESH_SESSION=person safesh review; exit"),
	} {
		if d.until("Nothing was approved"); d.status() != 77 {
			t.Errorf("%v was not refused", d.cmd.Args)
		}
	}
}

func TestCtrlCCancelsValidation(t *testing.T) {
	need(t, "ps")
	t.Parallel()
	w := newWorld(t, "build/a.o", ".git/")
	// A git that never answers holds the validation open. A + is for the group that gets Ctrl-C.
	w.writeProgram(w.base+"/git", "#!/bin/sh\necho $(ps -o stat= -p $$) asked >/dev/tty; exec sleep 60\n")
	d := startDialogue(w.with("PATH="+w.base+":/usr/bin:/bin"), "validate", w.stop("rm -rf build"))
	if strings.Contains(d.reply("asked", "\x03"), "+") {
		t.Error("git can die of Ctrl-C before safesh has seen it")
	}
	if d.until("(cancelled)"); d.status() != 1 {
		t.Error("a cancelled validation succeeded")
	}
	w.sh("rm -rf build").wantStatus(75)
}

func TestDemoTour(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "mine/file").unprivileged()
	d := startDialogue(w, "demo")
	d.until("A change")
	run := func(line, want string) string {
		t.Helper()
		d.reply("demo:~/project$ ", line+"\r")
		return d.until(want)
	}
	review := func(line string) {
		t.Helper()
		run("validate_rm "+requestIn(t, run(line, "Read the summary")), "Validated")
	}
	review("rm -rf build")
	run("rm -rf build", "safesh undo")
	run("safesh undo; cat build/notes.md", "afternoon")
	run("rm -rf ~", "home directory")
	run(`rm -rf "$OUT/"`, "dynamic_target")
	run("rm -rf {build,dist}", "rm -rf build dist")
	review("rm -rf dist")
	run("touch dist/new.js", "\n")
	run("rm -rf dist", "dist/new.js")
	if runtime.GOOS == "linux" {
		run("git reset --hard; cat build/config.mk", "-O1")
		run("safesh undo; cat build/config.mk", "-flto")
	}
	run("> src/feature.c", "safesh undo")
	run("safesh list", "> src/feature.c")
	run("safesh undo; cat src/feature.c", "not committed yet")
	run("rm -rf "+w.path("mine"), "outside the demo")
	run("rm "+w.path("mine/file"), "outside the demo")
	run("echo 'rm -r "+w.path("mine")+"' >s; bash s", "outside the demo")
	run("mkdir -p a/b; chmod 0 a; exit", "exit")
	left := func() int { entries, _ := os.ReadDir(w.base + "/tmp"); return len(entries) }
	if status := d.status(); status != 0 || left() != 0 {
		t.Errorf("status %d, %d left behind", status, left())
	}
	w.wantPresent("mine/file")
	w.wantGone(w.state)

	d = startDialogue(w, "demo")
	d.until("demo:~/project$ ")
	must(t, d.cmd.Process.Signal(syscall.SIGTERM))
	if d.status(); left() != 0 {
		t.Error("the demo was left behind after SIGTERM")
	}
}
