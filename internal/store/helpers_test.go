package store

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// TestMain keeps the background process of a tidying from running the tests again.
func TestMain(m *testing.M) {
	if os.Args[0] != SweepName {
		os.Exit(m.Run())
	}
}

// A world is a temporary home with a project and a state folder.
type world struct {
	t             *testing.T
	base, project string
	settings      config.Settings
}

func newWorld(t *testing.T) *world {
	w := worldAt(t, fsx.Physical(t.TempDir()))
	must(t, os.MkdirAll(w.project, 0o755))
	return w
}

func worldAt(t *testing.T, base string) *world {
	t.Setenv("HOME", base+"/home")
	t.Setenv(state.DirVar, base+"/state")
	w := &world{t: t, base: base, project: base + "/home/app"}
	w.settings = config.LoadFrom(base+"/none.toml", base+"/home", w.project)
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns the store as a new line sees it.
func (w *world) open() *Store {
	user := places.User{Home: w.base + "/home", StateDir: w.base + "/state"}
	origin := state.Origin{Dir: w.project, ID: places.NewID(), Command: "test"}
	s := Open(places.ResolveWith(user, origin, "test", w.settings))
	w.t.Cleanup(s.Release)
	return s
}

func (w *world) capAt(bytes int64) {
	w.settings.KeepMax = bytes
	w.settings.Capped = true
}

// noise returns bytes that do not compress, the same for each seed.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data)
	return data
}

func (w *world) write(name string, content []byte) fsx.Entry {
	w.t.Helper()
	path := filepath.Join(w.project, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(w.t, os.WriteFile(path, content, 0o644))
	e, err := fsx.EntryAt(path)
	must(w.t, err)
	return e
}

// put stores content that nothing names yet.
func (w *world) put(s *Store, content []byte) Version {
	w.t.Helper()
	v, err := s.PutBytes(w.project+"/any", Version{Mode: 0o100644}, content)
	must(w.t, err)
	return v
}

// save records a step that ended some time ago.
func (w *world) save(s *Store, age time.Duration, changes ...Change) *Record {
	w.t.Helper()
	h := s.NewHeader(Line)
	h.ID = places.NewID()
	h.Ended = time.Now().Add(-age)
	h.Loss = slices.ContainsFunc(changes, func(c Change) bool { return c.Before.Exists() && !c.Flags.Has(Routine) })
	r, err := s.Save(h, changes)
	must(w.t, err)
	return r
}

// lose records a step that deleted a file.
func (w *world) lose(name string, content []byte) Version { return w.replace(name, content, Version{}) }

// rewrite records a step that gave a file other content.
func (w *world) rewrite(name string, content []byte) Version {
	return w.replace(name, content, Version{Mode: 0o100644, Size: 1})
}

func (w *world) replace(name string, content []byte, after Version) Version {
	w.t.Helper()
	s := w.open()
	defer s.Release()
	v := w.put(s, content)
	w.save(s, 0, Change{Path: w.project + "/" + name, Before: v, After: after})
	return v
}

func (w *world) has(v Version, content []byte) bool {
	s := w.open()
	defer s.Release()
	if !s.HasContent(v) {
		return false
	}
	got, err := s.ReadContent(v)
	if err == nil && !bytes.Equal(got, content) {
		w.t.Fatalf("the store returned other content, of %d bytes", len(got))
	}
	return err == nil
}

func (w *world) wantKept(v Version, content []byte) {
	w.t.Helper()
	if !w.has(v, content) {
		w.t.Fatalf("content of %d bytes is lost", len(content))
	}
}

// inStore returns the paths in the state folder's area that match a pattern.
func (w *world) inStore(pattern string) []string {
	paths, _ := filepath.Glob(w.base + "/state/store/history/" + pattern)
	return paths
}

func (w *world) eachFile(visit func(content []byte)) {
	_ = filepath.WalkDir(w.base+"/state", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			visit(content)
		}
		return nil
	})
}

// size is the length of all the files in the state folder.
func (w *world) size() (sum int64) {
	w.eachFile(func(content []byte) { sum += int64(len(content)) })
	return sum
}

// holds reports whether the start of some noise is in any file of the state folder.
func (w *world) holds(secret []byte) (found bool) {
	w.eachFile(func(content []byte) { found = found || bytes.Contains(content, secret[:32]) })
	return found
}

func flipBit(t *testing.T, path string, bit int) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	var one [1]byte
	_, err = file.ReadAt(one[:], int64(bit/8))
	must(t, err)
	one[0] ^= 1 << (bit % 8)
	_, err = file.WriteAt(one[:], int64(bit/8))
	must(t, err)
}

func lengthOf(t *testing.T, path string) int {
	t.Helper()
	stat, err := fsx.Lstat(path)
	must(t, err)
	return int(stat.Size)
}
