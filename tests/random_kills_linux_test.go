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
						r := w.finish(w.command(strace, append(options, args...)...))
						t.Log(args, r)
						if wasKilled = r.status < 0; wasKilled {
							kills++
						}
						w.awaitNobody()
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
		before := w.wholeTree()
		killed(w, "-c", busyLine(t, seed))
		w.traced("-c", newFileLines(t, seed+1).line())
		w.undoAllAndRedo(before)
	})
}

func TestKilledUndoCanBeRunAgain(t *testing.T) {
	for _, watch := range []string{"on", "off"} {
		t.Run(watch, func(t *testing.T) {
			atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
				w := withRandomTree(newWorld(t)).with("SAFESH_WATCH=" + watch)
				before := w.wholeTree()
				w.traced("-c", busyLine(t, seed))
				after, id := w.wholeTree(), w.newestID()
				killed(w, "undo", id)
				if again := w.traced("undo", id); again.status != 0 {
					again.wantStatus(1).wantStderr("taken back already")
				}
				w.wantTree("after the second undo", before)
				for w.traced("redo").status == 0 {
				}
				w.wantTree("after redoing both", after)
			})
		})
	}
}

func TestKilledCompactionLosesNothing(t *testing.T) {
	atEachPoint(t, func(t *testing.T, seed int, killed func(*world, ...string)) {
		w := withRandomTree(newWorld(t))
		w.inBash("head -c 300000 /dev/urandom >junk").wantStatus(0)
		w.sh("rm junk").wantStatus(0)
		junk, before := w.newestID(), w.wholeTree()
		w.traced("-c", busyLine(t, seed))
		id := w.newestID()
		killed(w, "purge", junk)
		w.traced("undo", id).wantStatus(0)
		w.wantTree("after undo", before)
	})
}
