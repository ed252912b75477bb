package tests

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var killedSessions = flag.Int("killed", 1, "number of sessions that are killed at each point")

// killPoints are the calls with which safesh changes its store or the project.
var killPoints = []string{"write", "pwrite64", "renameat", "renameat2", "unlinkat", "mkdirat", "linkat", "fchmodat", "fsync"}

// atEachPoint calls try with a way to run safesh until strace kills it, at the first use of
// each call, then at the second, and so on until it survives. The line's own programs are not traced.
func atEachPoint(t *testing.T, try func(t *testing.T, seed int, killed func(w *world, args ...string))) {
	strace := need(t, "strace")
	forEachSeed(t, *killedSessions, func(t *testing.T, seed int) {
		kills := 0
		for _, call := range killPoints {
			for n, wasKilled := 1, true; wasKilled && !t.Failed(); n++ {
				t.Run(fmt.Sprint(call, n), func(t *testing.T) {
					wasKilled = false
					try(t, seed, func(w *world, args ...string) {
						inject := fmt.Sprintf("inject=?%s:signal=KILL:when=%d", call, n)
						options := []string{"-f", "-b", "execve", "-o", os.DevNull, "-e", "trace=?" + call, "-e", inject, safeshBin}
						r := w.exec(strace, append(options, args...)...)
						t.Log(args, r)
						if wasKilled = r.status < 0; wasKilled {
							kills++
						}
						w.processes().awaitNone()
					})
				})
			}
		}
		if kills == 0 {
			t.Error("strace killed nothing")
		}
	})
}

// busyLine surely removes, rewrites, moves and makes something, before it does more at random.
func busyLine(t *testing.T, seed int) string {
	return "rm -r d/sub; mv e moved; echo new >moved/a; echo more >>b; mkdir made; mv a made/\n" + newFileLines(t, seed).line()
}

func TestKilledCheckpointOrFoldLosesNothing(t *testing.T) {
	atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
		w := withRandomTree(newWorld(t)).with("SAFESH_WATCH=off")
		before := w.tree()
		killed(w, "-c", busyLine(t, seed))
		safeshLogged(w, "-c", newFileLines(t, seed+1).line())
		undoAllAndRedo(w, before)
	})
}

func TestKilledUndoCanBeRunAgain(t *testing.T) {
	for _, watch := range []string{"on", "off"} {
		t.Run(watch, func(t *testing.T) {
			atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
				w := withRandomTree(newWorld(t)).with("SAFESH_WATCH=" + watch)
				before := w.tree()
				safeshLogged(w, "-c", busyLine(t, seed))
				after, id := w.tree(), w.history().newestID()
				killed(w, "undo", id)
				if again := safeshLogged(w, "undo", id); again.status != 0 {
					again.wantStatus(1).wantStderr("taken back already")
				}
				w.wantTree("after the second undo", before)
				safeshLogged(w, "redo").wantStatus(0)
				w.wantTree("after the redo", after)
			})
		})
	}
}

func TestKilledRedoCanBeRunAgain(t *testing.T) {
	atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
		w := withRandomTree(newWorld(t)).with("SAFESH_WATCH=off")
		before := w.tree()
		safeshLogged(w, "-c", busyLine(t, seed))
		after := w.tree()
		safeshLogged(w, "undo").wantStatus(0)
		killed(w, "redo")
		if again := safeshLogged(w, "redo"); again.status != 0 {
			again.wantStatus(1).wantStderr("no undo to take back")
		}
		w.wantTree("after the second redo", after)
		safeshLogged(w, "undo").wantStatus(0)
		w.wantTree("after another undo", before)
	})
}

func TestKilledCompactionLosesNothing(t *testing.T) {
	atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
		w := withRandomTree(newWorld(t))
		w.bash("head -c 300000 /dev/urandom >junk").wantStatus(0)
		w.sh("rm junk").wantStatus(0)
		junk, before := w.history().newestID(), w.tree()
		safeshLogged(w, "-c", busyLine(t, seed))
		id := w.history().newestID()
		killed(w, "purge", junk)
		safeshLogged(w, "undo", id).wantStatus(0)
		w.wantTree("after undo", before)
	})
}

// Undo writes a file with several names in place, and opens a read-only folder while it works there.
func TestKilledUndoFinishesWhatItChangedInPlace(t *testing.T) {
	atEachPoint(t, func(t *testing.T, _ int, killed func(*world, ...string)) {
		w := newWorld(t).unprivileged()
		w.mustBash(`mkdir a b; for f in 1 2 3; do echo $f >a/$f; mkdir r$f; echo $f >r$f/f; done; ln a/* b; chmod 555 r?`)
		t.Cleanup(func() { w.mustBash("chmod 755 r?") })
		before := w.tree()
		w.sh(`for f in a/* r?/f; do echo more >>$f; done`).wantStatus(0)
		id := w.history().newestID()
		killed(w, "undo", id)
		if again := w.safesh("undo", id); again.status != 0 {
			again.wantStatus(1).wantStderr("taken back already")
		}
		w.wantTree("after the second undo", before)
	})
}
