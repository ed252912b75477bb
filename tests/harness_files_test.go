package tests

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// These make and check the files of a world. A relative name is in the project.

// path resolves a name against the project.
func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.app, name)
}

// create makes files that hold "x\n", or folders for names that end in a slash.
func (w *world) create(names ...string) {
	w.t.Helper()
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			must(w.t, os.MkdirAll(w.path(name), 0o755))
		} else {
			w.write(name, "x\n")
		}
	}
}

// createMany fills a folder with empty files.
func createMany(w *world, dir string, n int) {
	w.t.Helper()
	w.create(dir + "/")
	for i := range n {
		must(w.t, os.WriteFile(w.path(fmt.Sprintf("%s/f%d", dir, i)), nil, 0o644))
	}
}

func (w *world) write(name, content string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

// writeProgram writes an executable file. No test forks meanwhile: a child that has inherited
// the open file keeps it from being run (ETXTBSY) until that child's own exec.
func (w *world) writeProgram(name, content string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o755))
}

// configure writes the user's settings file.
func (w *world) configure(settings string) {
	w.t.Helper()
	w.write(w.home+"/.config/safesh/config.toml", settings)
}

func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	must(w.t, err)
	return string(data)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// holds reports whether a file has exactly this content.
func (w *world) holds(name, content string) bool {
	data, err := os.ReadFile(w.path(name))
	return err == nil && string(data) == content
}

func (w *world) wantContent(name, want string) {
	w.t.Helper()
	if got := w.read(name); got != want {
		w.t.Fatalf("%s has %d bytes, %.1000q\nwant %d bytes, %.1000q", name, len(got), got, len(want), want)
	}
}

func (w *world) wantPresent(names ...string) {
	w.t.Helper()
	for _, name := range names {
		if !w.exists(name) {
			w.t.Fatalf("%q is gone", name)
		}
	}
}

func (w *world) wantGone(names ...string) {
	w.t.Helper()
	for _, name := range names {
		if w.exists(name) {
			w.t.Fatalf("%q still exists", name)
		}
	}
}

// An inventory describes each entry of a tree, by its path.
type inventory map[string]inventoryEntry

type inventoryEntry struct {
	mode fs.FileMode
	// size and modified are for all but folders.
	size, modified int64
}

// inventory describes some trees. It passes over what cannot be read, or goes meanwhile.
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

// fileStates gives the mode and content, or a link's target, of each path that exists.
type fileStates map[string]string

// differences has a line for each path that differs, and is empty if none does.
func (got fileStates) differences(heading string, want fileStates) string {
	both := fileStates{}
	maps.Copy(both, got)
	maps.Copy(both, want)
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if got[path] != want[path] {
			fmt.Fprintf(&text, "%s: %s is %q, want %q\n", heading, path, got[path], want[path])
		}
	}
	return strings.TrimSpace(text.String())
}

// tree describes the project by kind, mode, content and target.
func (w *world) tree() fileStates {
	states := fileStates{}
	must(w.t, filepath.Walk(w.app, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		states["."+strings.TrimPrefix(path, w.app)] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return states
}

func (w *world) wantTree(when string, want fileStates) {
	w.t.Helper()
	if fault := w.tree().differences(when, want); fault != "" {
		w.t.Fatal(fault)
	}
}
