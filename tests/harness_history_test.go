package tests

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"safesh/internal/journal"
)

// A history asks what safesh has recorded and kept in a world.
type history struct{ w *world }

func (w *world) history() history { return history{w} }

// A step is a row of safesh list --json.
type step struct {
	Loss                          bool
	ID, Command, Run, Turn, Agent string
	Files                         int
	Undone                        bool
	// Missed is only in safesh show --json.
	Missed []struct{ Path, Reason string }
}

// outsideStep is the command of a step that holds what no line has changed.
const outsideStep = "(outside safesh)"

// steps returns what safesh list has with these flags, newest first.
func (h history) steps(flags ...string) []step {
	h.w.t.Helper()
	return jsonRows[step](h.w.safesh(append([]string{"list", "--json"}, flags...)...))
}

// shownSteps returns all steps as safesh show has them, newest first.
func (h history) shownSteps() (steps []step) {
	h.w.t.Helper()
	for _, step := range h.steps("--all") {
		shown := h.w.safesh("show", "--json", step.ID).wantStatus(0).stdout
		must(h.w.t, json.Unmarshal([]byte(shown), &step))
		steps = append(steps, step)
	}
	return steps
}

// wantSteps returns the project's steps, oldest first, if they have those commands.
func (h history) wantSteps(commands ...string) []step {
	h.w.t.Helper()
	steps := h.steps()
	slices.Reverse(steps)
	var got []string
	for _, step := range steps {
		got = append(got, step.Command)
	}
	if !slices.Equal(got, commands) {
		h.w.t.Fatalf("the steps are %q, want %q", got, commands)
	}
	return steps
}

func (h history) newestID() string {
	h.w.t.Helper()
	steps := h.steps("--all")
	if len(steps) == 0 {
		h.w.t.Fatal("there is no step")
	}
	return steps[0].ID
}

// A logEntry is a row of safesh log --json.
type logEntry struct {
	journal.Entry
	Undo bool `json:"undo"`
}

// log returns the log's entries of one kind.
func (h history) log(event journal.Event) []logEntry {
	h.w.t.Helper()
	entries := jsonRows[logEntry](h.w.safesh("log", "--json"))
	return slices.DeleteFunc(entries, func(entry logEntry) bool { return entry.Event != event })
}

// size returns the bytes on disk of the files in the store.
func (h history) size() (bytes int) {
	_ = filepath.WalkDir(h.w.state+"/store", func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			bytes += int(info.Sys().(*syscall.Stat_t).Blocks) * 512
		}
		return nil
	})
	return bytes
}

// wantNoArea fails if any kept tree is left in the world, or any area among the
// user's files. The record of an undo may stay, for redo.
func (h history) wantNoArea() {
	h.w.t.Helper()
	for path := range h.w.inventory(h.w.base) {
		_, item, isItem := strings.Cut(path, "/history/items/")
		if (isItem && !strings.HasPrefix(item, "checkpoint-")) || strings.HasPrefix(filepath.Base(path), ".safesh-store-") {
			h.w.t.Fatalf("a holding area is left: %v", h.w.inventory(path).paths())
		}
	}
}

// jsonRows decodes each line of a successful command's standard output.
func jsonRows[Row any](r result) (rows []Row) {
	r.t.Helper()
	for line := range strings.Lines(r.wantStatus(0).stdout) {
		var row Row
		must(r.t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}
