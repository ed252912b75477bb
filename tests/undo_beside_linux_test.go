package tests

import (
	"os"
	"testing"
	"time"
)

// In these, the owner goes on from where a line has left off. want has to succeed after the line's undo.
func TestUndoKeepsWhatOthersDidSince(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ line, owner, want, says string }{
		"an old file moved into a new folder": {"mkdir ../k", "mv ../old ../k/", "test -e ../k/old", "Left in place"},
		"an old folder moved there":           {"mkdir ../k", "mv e ../k/", "test -e ../k/e/a", "Left in place"},
		"a log in a new folder":               {"mkdir k", "echo 1 >k/results.log", "test -e k/results.log", "Left in place"},
		"a cache in a new folder":             {"mkdir k", "mkdir k/__pycache__; echo 1 >k/a.o", "test ! -e k", "removed"},
		"the mode of a moved file":            {"mv a z", "chmod 600 z", "test $(stat -c %a a) = 600", "moved"},
		"renames in a renamed folder":         {"mv d z", "mv z/a z/n; mv z/b new", "test -e d/n -a -e new -a ! -e d/a -a ! -e d/b", "moved"},
		"a new file in a renamed folder":      {"mv d z; echo 1 >z/n", "echo 2 >>z/n", "test -e d/n", "Left in place: d/n"},
		"a database in a renamed folder": {
			"mv e z", "sqlite3 z/db 'insert into t values (2)'", "test $(sqlite3 e/db 'select sum(a) from t') = 3", "moved",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := covers["watched"](fileSystems["plain"](t))
			w.mustBash("echo 1 >../old; " + need(t, "sqlite3") + " e/db 'create table t(a); insert into t values (1)'")
			w.sh(c.line).wantStatus(0)
			id := w.history().steps("--all")[0].ID
			w.mustBash("sleep .02; " + c.owner) // so that even a coarse clock dates it later
			safeshLogged(w, "undo", id).wantStdout(c.says)
			w.mustBash(c.want)
		})
	}
}

func TestAnUnansweredUndoHoldsNoOtherUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b", "../other/c")
	w.sh("rm a").wantStatus(0)
	w.sh("rm b").wantStatus(0)
	terminal := startOnTTY(w, w.command(safeshBin, "undo", "--since", "1h"))
	terminal.awaitText("[y/N]")
	other := w.in("../other")
	other.sh("rm c").wantStatus(0)
	other.safesh("undo").wantStatus(0)
	terminal.press("y\n")
	terminal.end()
	w.wantPresent("a", "b", "../other/c")
}

func TestUndoNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "git clone -q . lib; mkdir .venv; touch .venv/pyvenv.cfg; echo 1 >new").with("SAFESH_WATCH=off")
	w.sh("git clean -qfdx").wantStatus(0)
	w.in("lib").sh("rm a").wantStatus(0)
	w.safesh("undo").wantStdout("Not restored: .venv/", "Passed over, as in another project: `rm a`")
}

func TestUndoNamesALineThatMayHaveSomeOfItsChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b").with("SAFESH_WATCH=off")
	w.write("../first.sh", "unlink a; touch ~/1; until [ -e ~/2 ]; do sleep .02; done; unlink b; touch ~/3; until [ -e ~/4 ]; do sleep .02; done")
	w.write("../second.sh", "touch ~/2; until [ -e ~/3 ]; do sleep .02; done")
	first := w.processes().start(safeshBin, "sh ../first.sh")
	w.eventually("the first line has begun", func() bool { return w.exists(w.home + "/1") })
	w.with("SAFESH_SESSION=other").sh("sh ../second.sh").wantStatus(0)
	w.write(w.home+"/4", "")
	must(t, first.Wait())
	w.safesh("undo").wantStdout("may be on record for `sh ../second.sh`")
}

func TestAFileThatWasGivenAwayIsNotBack(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	w := newWorld(t, "notes").unprivileged()
	w.sh("touch other").wantStatus(0)
	must(t, os.Chown(w.path("notes"), 0, 0))
	w.safesh("undo", "notes").wantStatus(1).wantStderr("sudo chown")
}

func TestAStepThatWaitsLongForItsCheckpointIsRecorded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b").with("SAFESH_WATCH=on")
	w.sh("echo older >a").wantStatus(0)
	line := w.processes().start(safeshBin, "sed -i s/^/new/ b; touch ~/1; until [ -e ~/2 ]; do sleep .02; done")
	w.eventually("the line has written", func() bool { return w.exists(w.home + "/1") })
	// That is longer than a scan may take.
	w.mustBash(need(t, "flock") + " " + w.state + "/store/history/checkpoints/*.lock sh -c 'touch ~/2; sleep 3.2'")
	must(t, line.Wait())
	w.safesh("undo", "./b").wantStatus(0).wantStdout("Took back `sed")
}

func TestARunLeavesAPersonsFileInATreeThatItMade(t *testing.T) {
	for name, c := range map[string]struct{ person, later string }{
		"edited":   {"echo mine >d/f", "echo more >>d/f"},
		"deleted":  {"echo mine >d/f", "rm d/f"},
		"moved in": {"mv older d/f", "rm d/f"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newWorld(t, "d/old", "older").with(setting)
			agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
			agent.sh("rm -r d; mkdir d").wantStatus(0)
			w.sh(c.person).wantStatus(0)
			agent.sh(c.later).wantStatus(0)
			before := w.tree()
			w.safesh("undo", w.history().steps()[0].Run).wantStatus(1).wantStderr("d: it has changed since")
			w.wantTree("after the refusal", before)
		})
	}
}

func TestARunLeavesAnUnseenFileInAFolderThatItMadeElsewhere(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
	agent.sh("mkdir ../new; echo x >../new/g").wantStatus(0)
	w.mustBash("sleep 0.02; echo mine >../new/f; sleep 0.02")
	agent.sh("rm ../new/f").wantStatus(0)
	w.safesh("undo", w.history().steps()[0].Run).wantStdout("Left in place")
	w.wantContent("../new/f", "mine\n")
}

func TestADoubtIsNotSettledByALaterCommandOnTheSameFile(t *testing.T) {
	for _, later := range []string{"echo agent >>d/f", "mv d z", "rm -r d"} {
		watchedAndNot(t, later, func(t *testing.T, setting string) {
			w := newWorld(t, "d/f", "other").with(setting)
			agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
			first := w.tree()
			agent.sh("echo more >>other").wantStatus(0)
			w.mustBash("echo whose >>d/f")
			agent.sh(later).wantStatus(0)
			run, last := w.history().steps()[0].Run, w.tree()
			w.safesh("undo", run).wantStatus(1).wantStderr("d/f changed while that ran", "--yes")
			w.wantTree("after the refusal", last)
			w.safesh("undo", "--yes", run).wantStatus(0)
			w.wantTree("after the undo", first)
		})
	}
}

func TestAFolderThatWasMadeElsewhereStaysWithWhatWasMovedIntoIt(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "../older/a", "../older/b")
	skipWithoutBirths(w)
	w.mustBash("sleep 0.02")
	w.sh("mkdir ../new").wantStatus(0)
	made := w.history().newestID()
	w.sh("mv ../older ../new; rm ../new/older/b").wantStatus(0)
	w.safesh("undo", made).wantStatus(1).wantStdout("Left in place")
	w.wantPresent("../new/older/a")
}

func TestAFileThatWasMovedElsewhereComesBackFromALaterStepsCopy(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "../a")
	w.sh("mv ../a ../b").wantStatus(0)
	moved := w.history().newestID()
	w.sh("unlink ../b").wantStatus(0)
	w.safesh("undo", moved).wantStatus(0)
	w.wantContent("../a", "x\n")
}

func TestAFileStaysInAFolderThatWasMadeAgainForIt(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "../d/a", "../d/b")
	w.sh("mv ../d ../z; rm ../z/b").wantStatus(0)
	first := w.history().newestID()
	w.sh("mv ../z ../d").wantStatus(0)
	w.safesh("undo", first).wantStdout("If it was renamed, move the files there")
	w.wantPresent("../z/b", "../d/a")
}

func TestADateInTheFutureIsNoSignOfAnothersWork(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.sh("mkdir ../new; echo x >../new/f; touch -d tomorrow ../new/f").wantStatus(0)
	w.sh("rm ../new/f").wantStatus(0)
	w.safesh("undo", "--since", "1h").wantStatus(0)
	w.wantGone("../new")
}

// movedInUnseen has a script bring a file into the project, and returns that step.
func movedInUnseen(t *testing.T) (w *world, step string) {
	w = newWorld(t, "other").with("SAFESH_WATCH=off")
	w.write(w.home+"/downloads/scan", "the only copy")
	time.Sleep(2100 * time.Millisecond) // a file that is younger may be the line's own
	w.sh(hiddenInScript(w, "mv ~/downloads/scan .")).wantStatus(0)
	return w, w.history().newestID()
}

func TestAFileFromAnUnknownPlaceOutlivesWhatWasDoneToItSince(t *testing.T) {
	t.Parallel()
	w, step := movedInUnseen(t)
	for _, line := range []string{"mv scan renamed", "gzip scan", "echo more >>scan", "rm scan"} {
		w.sh(line).wantStatus(0)
		w.safesh("undo", "--yes", "--since", step).wantStatus(0).wantStdout("a place that is not known")
		w.wantContent("scan", "the only copy")
		w.wantGone("renamed", "scan.gz")
	}
}

func TestTheArchiveOfAFileFromAnUnknownPlaceStays(t *testing.T) {
	t.Parallel()
	w, step := movedInUnseen(t)
	w.sh("tar cf scan.tar scan").wantStatus(0)
	w.sh("shred -u scan").wantStatus(0)
	w.safesh("undo", "--yes", "--since", step).wantStatus(1).wantStdout("Left in place: scan.tar")
	w.wantPresent("scan.tar")
}

func TestTheArchiveOfAFileThatAnotherFilledStays(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		agent := w.with("CLAUDE_CODE_SESSION_ID=one")
		agent.sh("echo template >key").wantStatus(0)
		run := w.history().steps()[0].Run
		w.sh("echo real >>key").wantStatus(0)
		agent.sh("tar cf key.tar key").wantStatus(0)
		agent.sh("shred -u key").wantStatus(0)
		w.safesh("undo", "--yes", run).wantStatus(1)
		w.wantPresent("key.tar")
	})
}

func TestALocalCloneGoesThoughItsSourceHasBeenPacked(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a")
	w.mustBash("git init -q; git add a; git commit -qm first")
	time.Sleep(20 * time.Millisecond) // so that the objects are older than the clone
	w.sh("git clone -q . ~/clone").wantStatus(0)
	clone := w.history().newestID()
	w.sh("git gc -q").wantStatus(0)
	w.safesh("undo", clone).wantStatus(0)
	w.wantGone(w.home + "/clone")
}
