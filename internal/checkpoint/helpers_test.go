package checkpoint

import (
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

// TestMain keeps the background process of a tidying from running the tests again.
func TestMain(m *testing.M) {
	if os.Args[0] != store.SweepName {
		os.Exit(m.Run())
	}
}

// A world is a temporary home with a project and a state folder.
type world struct {
	t             testing.TB
	base, project string
	settings      config.Settings
	budget        Budget
	options       Options
}

func newWorld(t testing.TB) *world { return worldAt(t, fsx.Physical(t.TempDir())) }

func worldAt(t testing.TB, base string) *world {
	t.Setenv("HOME", base+"/home")
	t.Setenv(state.DirVar, base+"/state")
	w := &world{t: t, base: base, project: base + "/home/app", budget: folderBudget}
	w.settings = config.LoadFrom(base+"/none.toml", base+"/home", w.project)
	must(t, os.MkdirAll(w.project, 0o755))
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) open() *store.Store {
	user := places.User{Home: w.base + "/home", StateDir: w.base + "/state"}
	return store.Open(places.ResolveWith(user, state.Origin{Dir: w.project, ID: places.NewID()}, "test", w.settings))
}

func (w *world) path(name string) string { return filepath.Join(w.project, name) }

func (w *world) write(name, content string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) remove(name string) { must(w.t, os.RemoveAll(w.path(name))) }

// settle waits until no file is so young that a scan distrusts its times.
func settle() {
	for now := time.Now().UnixNano(); fsx.StampClock() <= now; {
		time.Sleep(time.Millisecond)
	}
}

func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
	return string(data)
}

// inspect locks the project's checkpoint, as a new process would, and saves it afterwards.
func (w *world) inspect(look func(*store.Store, *store.Checkpoint)) {
	w.t.Helper()
	s := w.open()
	defer s.Release()
	c, err := s.LockCheckpoint(w.project, 0)
	must(w.t, err)
	defer c.Close()
	look(s, c)
	must(w.t, c.Save())
}

func (w *world) scan() (result Result) {
	w.t.Helper()
	w.inspect(func(s *store.Store, c *store.Checkpoint) {
		sc := projectScan(s, c, w.project, w.options)
		sc.Deadline = cmp.Or(sc.Deadline, time.Now().Add(time.Minute))
		sc.budget = w.budget
		result = sc.run([]string{w.project})
	})
	return result
}

// content returns what is kept of a file.
func (w *world) content(v store.Version) string {
	w.t.Helper()
	s := w.open()
	defer s.Release()
	content, err := s.ReadContent(v)
	must(w.t, err)
	return string(content)
}

// wantChanges scans. A change is +, - or ~ and a name, then / for a tree, and ! if it was missed.
func (w *world) wantChanges(want string) []store.Change {
	w.t.Helper()
	changes := w.scan().Changes
	var got []string
	for _, c := range changes {
		word := "~"
		if !c.Before.Exists() {
			word = "+"
		} else if !c.After.Exists() {
			word = "-"
		}
		if word += strings.TrimPrefix(c.Path, w.project+"/"); c.Before.Whole || c.After.Whole {
			word += "/"
		}
		if c.Missed != "" {
			word += "!"
		}
		got = append(got, word)
	}
	if !slices.Equal(got, strings.Fields(want)) {
		w.t.Fatalf("found %q, want %q", got, want)
	}
	return changes
}

// wantCopied fails unless the checkpoint has the content of just these among some files.
func (w *world) wantCopied(want string, among ...string) {
	w.t.Helper()
	w.inspect(func(_ *store.Store, c *store.Checkpoint) {
		got := slices.DeleteFunc(among, func(name string) bool {
			e, _ := c.Lookup(w.path(name))
			return !e.Packed
		})
		if !slices.Equal(got, strings.Fields(want)) {
			w.t.Fatalf("copied %q, want %q", got, want)
		}
	})
}
