package tests

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"safesh/internal/text"
)

func TestListFitsTheTerminal(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("日本語/", 20) + "thesis.tex"
	w := newWorld(t, long)
	w.sh("rm " + long).wantStatus(0)
	y := startOnTTY(w, w.command("sh", "-c", "stty cols 70; exec "+safeshBin+" list"))
	y.awaitText("Next:")
	y.end()
	for row := range strings.Lines(y.raw()) {
		if text.Width(strings.TrimSpace(row)) > 70 {
			t.Errorf("too wide: %s", row)
		}
	}
	if !strings.Contains(y.raw(), "thesis.tex") {
		t.Errorf("the name is cut off: %s", y.raw())
	}
}

func TestLongUndoShowsProgress(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/f")
	w.guard().rm("-r", "build").wantStatus(0)
	// The undo is held up for as long as strace lives, and the read keeps its terminal open afterwards.
	strace := need(t, "strace")
	y := startOnTTY(w, w.command("sh", "-c", `"$@"; read x`, "sh",
		strace, "-f", "-o", os.DevNull, "-e", "trace=renameat2", "-e", "inject=renameat2:delay_enter=120s:when=1", safeshBin, "undo"))
	y.awaitText("safesh: working for")
	must(t, syscall.Kill(w.processes().await(strace), syscall.SIGKILL))
	y.awaitText("restored")
}

func TestUndoAsksBeforeItPassesOverACommit(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, "")
	w.sh("echo work >new").wantStatus(0)
	w.sh("git add new; git commit -qm typo").wantStatus(0)
	y := startOnTTY(w, w.command(safeshBin, "undo"))
	y.awaitText("Take this back?")
	y.press("n\r")
	y.awaitText("nothing was changed")
	w.wantPresent("new")
}

func TestUndoTellsOnceOfALineThatChangedNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a").with("SAFESH_WATCH=off")
	w.sh("echo one >a").wantStatus(0)
	w.sh("echo two >a").wantStatus(0)
	w.sh("sh -c :").wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("Passed over")
	if said := w.safesh("undo").wantStatus(0).stdout; strings.Contains(said, "Passed over") {
		t.Errorf("the second undo says:\n%s", said)
	}
}
