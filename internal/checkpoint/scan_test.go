package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

// A tree has the mode and content of each path.
type tree map[string]string

func (w *world) tree() tree {
	all := tree{}
	must(w.t, filepath.WalkDir(w.project, func(path string, _ fs.DirEntry, err error) error {
		stat, _ := fsx.Lstat(path)
		content, _ := os.Readlink(path)
		if stat.Mode.IsFile() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path] = fmt.Sprintf("%o %s", stat.Mode, content)
		return err
	}))
	return all
}

func (w *world) describe(v store.Version) string {
	switch {
	case !v.Exists():
		return ""
	case v.Mode.IsFile():
		return fmt.Sprintf("%o %s", v.Mode, w.content(v))
	}
	return fmt.Sprintf("%o %s", v.Mode, v.Target)
}

// disturb makes one change at random. Many fail, which does no harm.
func (w *world) disturb(r *rand.Rand) {
	pick := func() string {
		path := w.project
		for range 1 + r.IntN(3) {
			path += "/" + []string{"a", "b", "a.b"}[r.IntN(3)]
		}
		return path
	}
	switch path := pick(); r.IntN(9) {
	case 0, 1:
		_ = os.MkdirAll(path, 0o755)
	case 2, 3: // of one size, and with the date put back
		old, err := os.Lstat(path)
		if _ = os.WriteFile(path, fmt.Append(nil, r.IntN(10)), 0o644); err == nil {
			_ = os.Chtimes(path, time.Time{}, old.ModTime())
		}
	case 4:
		_ = os.RemoveAll(path)
	case 5:
		_ = os.Rename(path, pick())
	case 6:
		_ = os.Symlink(fmt.Sprint("nowhere/", r.IntN(3)), path)
	case 7:
		_ = os.Link(pick(), path)
	case 8:
		_ = os.Chmod(path, 0o700|fs.FileMode(r.IntN(0o100)))
	}
}

func (w *world) disturbAndCompare(seed uint64, rounds int) {
	r := rand.New(rand.NewPCG(seed, seed))
	w.scan()
	known := w.tree()
	for round := range rounds {
		for range r.IntN(8) {
			w.disturb(r)
		}
		if r.IntN(4) == 0 {
			settle()
		}
		for _, c := range w.scan().Changes {
			before, after := w.describe(c.Before), w.describe(c.After)
			if before != known[c.Path] || before == after || c.Missed != "" {
				w.t.Fatalf("round %d: %s was %q, and is said to go from %q to %q", round, c.Path, known[c.Path], before, after)
			}
			if known[c.Path] = after; after == "" {
				delete(known, c.Path)
			}
		}
		if actual := w.tree(); !maps.Equal(known, actual) {
			w.t.Fatalf("round %d: the changes lead to\n%q, not\n%q", round, known, actual)
		}
		w.inspect(func(_ *store.Store, c *store.Checkpoint) {
			if c.Totals.Entries != int64(len(known)) {
				w.t.Fatalf("round %d: it counts %d entries of %d", round, c.Totals.Entries, len(known))
			}
		})
	}
}

func TestTheChangesLeadFromEachStateToTheNext(t *testing.T) { newWorld(t).disturbAndCompare(1, 300) }

func TestWhatAPartialScanPassesOverIsFoundByTheNext(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"asked/deep/f", "other/deep/f", "other/g"} {
		w.write(name, "x")
	}
	settle()
	w.scan()
	for _, name := range []string{"asked/deep/f", "other/deep/f", "other/deep/new", "made/deep/f"} {
		w.write(name, "y")
	}
	w.options.Only = func(dir string) bool { return dir == w.project || fsx.Within(dir, w.path("asked")) }
	w.wantChanges("~asked/deep/f +made +made/deep +made/deep/f")
	w.options.Only = nil
	w.wantChanges("~other/deep/f +other/deep/new")
}

func TestAllIsLookedAtBelowAFolderWithNewRights(t *testing.T) {
	w := newWorld(t)
	w.write("closed/deep/f", "x")
	settle()
	w.scan()
	w.write("closed/deep/f", "y")
	must(t, os.Chmod(w.path("closed"), 0o711))
	w.options.Only = func(dir string) bool { return dir == w.project }
	w.wantChanges("~closed ~closed/deep/f")
}

func TestAYoungTimeIsNotTrusted(t *testing.T) {
	const second = int64(time.Second)
	s := scan{began: 100*second + 500}
	for changed, isTrusted := range map[int64]bool{
		100*second + 499: true, 100*second + 500: false, 200 * second: false,
		98 * second: true, 99 * second: false, // a disk that has only whole seconds
	} {
		if got := s.stamp(fsx.Stat{Changed: changed}); (got == changed) != isTrusted {
			t.Errorf("%d: got %d", changed, got)
		}
	}
}

func TestAScanWithNoChangeReadsNoFile(t *testing.T) {
	w := newWorld(t)
	w.write("dir/a", "a")
	w.write("b", "b")
	settle()
	if first, second := w.scan(), w.scan(); first.Copied != 2 || second.Copied != 0 {
		t.Errorf("copied %d and %d", first.Copied, second.Copied)
	}
	must(t, os.Chtimes(w.path("b"), time.Now(), time.Now().Add(time.Hour)))
	w.wantChanges("")
}

func TestWhatWasOverTheBudgetOfEntriesIsNeverNew(t *testing.T) {
	w := newWorld(t)
	for i := range 40 {
		w.write(fmt.Sprint("many/", i), "x")
	}
	w.write("few/f", "x")
	w.budget.Entries = 30
	w.wantChanges("")
	w.write("many/more", "x")
	w.wantChanges("")
	w.budget = folderBudget
	w.wantChanges("")
	w.remove("many/1")
	w.wantChanges("-many/1")
}

func TestTheLossOfAFolderThatWasNotListedIsTold(t *testing.T) {
	w := newWorld(t)
	for i := range 40 {
		w.write(fmt.Sprint("many/", i), "x")
	}
	w.budget.Entries = 30
	w.scan()
	must(t, os.Rename(w.path("many"), w.path("moved")))
	w.wantChanges("-many/! +moved/")
}

func TestWhatThereWasNoTimeForIsNeverNew(t *testing.T) {
	w := newWorld(t)
	w.write("dir/f", "x")
	late := Options{Deadline: time.Now().Add(-time.Second)}
	w.options = late
	w.wantChanges("")
	w.options = Options{}
	w.wantChanges("")

	w.write("dir/new", "x")
	settle()
	if w.options = late; !w.scan().Incomplete {
		t.Error("it passes for complete")
	}
	w.options = Options{}
	w.wantChanges("+dir/new")
}

func TestAfterADamagedCheckpointNothingIsNew(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"all of it":   func(string) string { return "junk" },
		"one listing": func(file string) string { return strings.Replace(file, "old-file", "bad-file", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("dir/old-file", "x")
			w.scan()
			files, _ := filepath.Glob(w.base + "/state/store/history/checkpoints/" + strings.Repeat("?", 16))
			content, err := os.ReadFile(files[0])
			must(t, err)
			must(t, os.WriteFile(files[0], []byte(damage(string(content))), 0o600))
			w.write("g", "x")
			w.wantChanges("")
			w.remove("g")
			w.remove("dir/old-file")
			w.wantChanges("-dir/old-file -g")
		})
	}
}

func TestOfAToolsFolderOnlyItsBeingThereCounts(t *testing.T) {
	w := newWorld(t)
	w.write("package.json", "{}")
	w.scan()
	w.write("node_modules/a/index.js", "x")
	made := w.wantChanges("+node_modules/")
	w.write("node_modules/b/index.js", "x")
	w.wantChanges("")
	w.remove("node_modules")
	if gone := w.wantChanges("-node_modules/!"); !made[0].Flags.Has(store.Routine) || !gone[0].Flags.Has(store.Routine) {
		t.Errorf("%+v and %+v are work", made, gone)
	}
}

func TestWorkInAFolderThatAStepMakesRoutineIsSeenToGo(t *testing.T) {
	w := newWorld(t)
	w.write("env/notes", "x")
	w.scan()
	w.remove("env/notes")
	w.write("env/pyvenv.cfg", "x")
	w.options.AfterStep = true
	w.wantChanges("-env/notes +env/pyvenv.cfg")
	w.options.AfterStep = false
	w.wantChanges("")
}

func TestTheStoreDoesNotTakeInItself(t *testing.T) {
	w := newWorld(t)
	w.project = w.base
	w.write("f", "x")
	w.scan()
	w.write("f", "y")
	w.wantChanges("~f")
	w.wantChanges("")
}

func TestAProjectThatGoesIsAllLost(t *testing.T) {
	w := newWorld(t)
	w.write("dir/f", "x")
	w.scan()
	w.remove(".")
	w.wantChanges("-" + w.project + " -dir -dir/f")
	w.write("g", "x")
	w.wantChanges("+" + w.project + " +g")
}

func TestNamedPathsAreKeptOnlyIfAdopted(t *testing.T) {
	w := newWorld(t)
	w.write("changed", "before")
	w.write("same", "untouched")
	s := w.open()
	defer s.Release()
	j := s.Journal(store.Start{Header: s.NewHeader(store.Line), HasScratch: true})
	must(t, j.Begin())
	c, options := j.Scratch(), Options{Deadline: time.Now().Add(time.Minute)}
	Named(s, c, j.ID, []string{w.path("changed"), w.path("same"), w.path("made")}, options)
	same, _ := c.Lookup(w.path("same"))
	w.write("changed", "after")
	w.write("made", "new")
	changes := Named(s, c, j.ID, nil, options).Changes
	var paths []string
	for _, change := range changes {
		paths = append(paths, filepath.Base(change.Path))
		must(t, s.Adopt(j.ID, change.Before))
	}
	j.End(true)
	if !slices.Equal(paths, []string{"changed", "made"}) || w.content(changes[0].Before) != "before" {
		t.Errorf("found %+v", changes)
	}
	if !same.Packed || s.HasContent(same.Version) {
		t.Errorf("the other is %+v, and still kept", same)
	}
}

func TestBroadFolders(t *testing.T) {
	w := newWorld(t)
	for dir, isBroad := range map[string]bool{
		"/": true, "/etc": true, "/proc/1": true, fsx.Physical("/tmp"): true, w.base: true, w.base + "/home": true,
		w.project: false, "/etc/nginx": false, "/dev/shm/app": false,
	} {
		if IsBroad(w.open().Line, dir) != isBroad {
			t.Errorf("%s: %v", dir, !isBroad)
		}
	}
}

func TestDoctorsTrialFolderIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.write("a", "1")
	w.scan()
	if _, err := os.MkdirTemp(w.path("."), store.TrialStem); err != nil {
		t.Fatal(err)
	}
	w.wantChanges("")
}
