package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/store"
)

// addRecords writes so many damaged records after all others. Each counts as a kept step.
func addRecords(w *world, count int) {
	for range count {
		name := store.RecordName(time.Now(), places.NewID())
		path := filepath.Join(w.state, "store/history/steps", name[:7], name)
		must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(w.t, os.WriteFile(path, nil, 0o600))
	}
}

func TestShortLogReadsOnlyTheLatestRecords(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "old/file", "new/file")
	w.deleteReviewed("rm -rf old")
	older := w.history().newestID()
	w.safesh("log").wantStatus(0).wantStdout("to put back: safesh undo "+older, "Kept now: 1 step,")

	addRecords(w, 2100)
	w.deleteReviewed("rm -rf new")
	newer := w.history().newestID()
	r := w.safesh("log").wantStatus(0)
	r.wantStdout("Kept now: over 2,000 steps,", "to put back: safesh undo "+newer, "if it is still kept: safesh undo "+older)
	if _, newest, _ := strings.Cut(r.stdout, "Kept now"); !strings.Contains(newest, newer) || strings.Contains(newest, older) {
		t.Errorf("want only %s among the latest steps: %s", newer, r)
	}
	w.safesh("log", "--all").wantStatus(0).wantStdout("Kept now: 2,102 steps,", "to put back: safesh undo "+older)
}
