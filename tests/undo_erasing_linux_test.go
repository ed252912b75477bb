package tests

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestStrayFilesDoNotHoldAnAreaUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "f")
	w.sh("rm f").wantStatus(0)
	w.mustBash(`find "$SAFESH_STATE_DIR/store" -type d -exec sh -c 'touch "$0/.DS_Store"' {} ';'`)
	w.safesh("purge", "--all").wantStatus(0)
	w.wantGone(w.state + "/store")
}

// TestLargeExpiredDeletionIsErasedInTheBackground traces rm, but no program that rm starts.
func TestLargeExpiredDeletionIsErasedInTheBackground(t *testing.T) {
	t.Parallel()
	strace := need(t, "strace")
	w := newWorld(t, "big/", "small/f")
	allocate(w, "big/ballast", 80<<20)
	w.guard().rm("-r", "big").wantStatus(0)
	w.configure(`keep_max = "1MiB"`)
	// Whoever comes to erase the file is held up until strace ends. rm must return all the same.
	traced := inNewLine(w).command(strace, "-f", "-o", os.DevNull, "-P", "ballast", "-e", "trace=unlinkat",
		"-e", "inject=unlinkat:delay_enter=120s", "sh", "-c", w.guard().link()+" -r small; echo $?")
	output, err := traced.StdoutPipe()
	must(t, err)
	must(t, traced.Start())
	status, _ := bufio.NewReader(output).ReadString('\n')
	isBallast := func(path string) bool { return strings.HasSuffix(path, "/ballast") }
	if status != "0\n" || !slices.ContainsFunc(w.inventory(w.state).paths(), isBallast) {
		t.Errorf("rm returned %q, and not before the erasing", status)
	}
	_ = traced.Process.Kill()
	_ = traced.Wait()
	w.eventually("the erasing", func() bool { return !slices.ContainsFunc(w.inventory(w.state).paths(), isBallast) })
	w.safesh("undo").wantStatus(0).wantStdout("small")
}

func TestPurgeTakesNothingElseForADatabasesJournal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "work/a", "work-journal/a", "notes/dream", "notes/dream-journal/a", "food", "food-journal")
	w.sh("rm -r work work-journal notes food food-journal").wantStatus(0)
	w.safesh("purge", "food").wantStatus(0)
	w.safesh("purge", "work").wantStatus(0)
	w.safesh("purge", "notes/dream").wantStatus(0)
	w.safesh("undo", "work-journal", "notes", "food-journal").wantStatus(0)
	w.wantPresent("work-journal/a", "notes/dream-journal/a", "food-journal")
	w.wantGone("work", "notes/dream", "food")
}
