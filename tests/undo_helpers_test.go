package tests

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"safesh/internal/env/state"
	"safesh/internal/journal"
)

// guardLink returns a link to the binary that is named rm.
func (w *world) guardLink() string {
	w.t.Helper()
	link := w.base + "/guard/rm"
	if !w.exists(link) {
		must(w.t, os.MkdirAll(filepath.Dir(link), 0o755))
		must(w.t, os.Symlink(safeshBin, link))
	}
	return link
}

// newLine returns the world as the children of a line that begins now see it.
func (w *world) newLine() *world {
	return w.with(state.OriginVar + "=" + state.Origin{Began: time.Now(), Dir: w.dir}.String())
}

// asRm prepares a program to be run under the name rm.
func (w *world) asRm(program string, args ...string) *exec.Cmd {
	cmd := w.command(program, args...)
	cmd.Args[0] = "rm"
	return cmd
}

// guardedRm calls the guard as a script would.
func (w *world) guardedRm(args ...string) result {
	w.t.Helper()
	return w.finish(w.newLine().asRm(w.guardLink(), args...))
}

// runScript runs a script that the line gate cannot see into.
func (w *world) runScript(script string) result {
	w.t.Helper()
	w.write(w.base+"/script.sh", script)
	return w.sh("bash " + w.base + "/script.sh")
}

// deleteReviewed takes a line through its review, and returns the retry's result.
func (w *world) deleteReviewed(line string) result {
	w.t.Helper()
	w.approve(line)
	return w.sh(line)
}

// An inventory describes each entry of a tree, by its path.
type inventory map[string]inventoryEntry

type inventoryEntry struct {
	mode fs.FileMode
	// size and modified are for all but folders.
	size, modified int64
}

func (w *world) inventory(names ...string) inventory {
	all := inventory{}
	for _, name := range names {
		_ = filepath.WalkDir(w.path(name), func(path string, entry fs.DirEntry, err error) error {
			if info, err := os.Lstat(path); err == nil {
				e := inventoryEntry{mode: info.Mode()}
				if !info.IsDir() {
					e.size = info.Size()
					e.modified = info.ModTime().UnixNano()
				}
				all[path] = e
			}
			return nil
		})
	}
	return all
}

func (i inventory) paths() []string { return slices.Sorted(maps.Keys(i)) }

// wantInventory fails unless the trees have the entries that they had, with their dates.
func (w *world) wantInventory(want inventory, names ...string) {
	w.t.Helper()
	if got := w.inventory(names...); len(want) == 0 || !maps.Equal(got, want) {
		w.t.Fatalf("the files differ\n got %v\nwant %v", got, want)
	}
}

// wantNoArea fails if any kept tree is left in the world, or any area among the
// user's files. The record of an undo may stay, for redo.
func (w *world) wantNoArea() {
	w.t.Helper()
	for path := range w.inventory(w.base) {
		_, item, isItem := strings.Cut(path, "/history/items/")
		if (isItem && !strings.HasPrefix(item, "checkpoint-")) || strings.HasPrefix(filepath.Base(path), ".safesh-store-") {
			w.t.Fatalf("a holding area is left: %v", w.inventory(path).paths())
		}
	}
}

type loggedEntry struct {
	journal.Entry
	Undo bool `json:"undo"`
}

// logged returns the log's entries of one kind.
func (w *world) logged(event journal.Event) []loggedEntry {
	w.t.Helper()
	var entries []loggedEntry
	for line := range strings.Lines(w.safesh("log", "--json").wantStatus(0).stdout) {
		var entry loggedEntry
		must(w.t, json.Unmarshal([]byte(line), &entry))
		if entry.Event == event {
			entries = append(entries, entry)
		}
	}
	return entries
}

// promisesUndo validates a stopped line, and returns what the summary says about undo.
func (w *world) promisesUndo(line string) bool {
	w.t.Helper()
	var summary struct{ Undo bool }
	must(w.t, json.Unmarshal([]byte(w.safesh("validate", "--json", w.stop(line)).wantStatus(0).stdout), &summary))
	return summary.Undo
}

// createMany fills a folder with empty files.
func (w *world) createMany(dir string, n int) {
	w.t.Helper()
	w.create(dir + "/")
	for i := range n {
		must(w.t, os.WriteFile(w.path(fmt.Sprintf("%s/f%d", dir, i)), nil, 0o644))
	}
}
