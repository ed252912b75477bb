package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/state"
	"safesh/snapshot"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) Store {
	base := snapshot.Physical(t.TempDir())
	s := Store{DataDir: base + "/state", WorkDir: base + "/work", Session: "test"}
	t.Setenv(state.DirVar, s.DataDir)
	must(t, os.Mkdir(s.WorkDir, 0o755))
	t.Chdir(s.WorkDir)
	return s
}

func create(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(name), 0o644))
	}
}

// keepAs keeps roots of the given size each, as one call would.
func keepAs(t *testing.T, s Store, id string, keep time.Duration, bytes int64, names ...string) {
	t.Helper()
	k := s.newKeeping(id, keep, nil)
	defer k.end()
	for _, name := range names {
		must(t, k.keep(filepath.Join(s.WorkDir, name), bytes))
	}
}

func wantKept(t *testing.T, s Store, want ...string) {
	t.Helper()
	var ids []string
	for _, d := range slices.Backward(s.Deletions()) {
		ids = append(ids, d.ID)
	}
	if !slices.Equal(ids, want) {
		t.Fatalf("kept: %v, want %v", ids, want)
	}
}

func wantContent(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Fatalf("%s holds %q, want %q (%v)", name, got, want, err)
	}
}

func TestRestoreTakesFoldersFirstAndTheOldestOfTwins(t *testing.T) {
	s := newStore(t)
	create(t, "a/b/f", "a/g", "twin")
	keepAs(t, s, "one", time.Hour, 1, "a/b", "twin")
	must(t, os.WriteFile("twin", []byte("second"), 0o644))
	keepAs(t, s, "one", time.Hour, 1, "a", "twin")
	r, err := s.Restore("one")
	if err != nil || len(r.Restored) != 3 || len(r.Left) != 1 || !errors.Is(r.Left[0].Cause, fs.ErrExist) {
		t.Fatalf("got %+v, %v", r, err)
	}
	for _, name := range []string{"a/b/f", "a/g", "twin"} {
		wantContent(t, name, name)
	}
	wantContent(t, r.Left[0].KeptAt, "second")
}

func TestRestoreMakesLostFoldersNoMoreOpenThanTheyWere(t *testing.T) {
	s := newStore(t)
	create(t, "private/f")
	must(t, os.Chmod("private", 0o700))
	keepAs(t, s, "one", time.Hour, 1, "private/f")
	must(t, os.Remove("private"))
	_, err := s.Restore("one")
	must(t, err)
	wantContent(t, "private/f", "private/f")
	if stat, _ := lstat("private"); stat.mode&0o777 != 0o700 || len(s.areas()) > 0 {
		t.Errorf("mode %o, areas %v", stat.mode, s.areas())
	}
}

func TestExpiry(t *testing.T) {
	const past = -time.Second
	for name, c := range map[string]struct {
		promised time.Duration
		settings config.Settings
		spared   string
		want     []string
	}{
		"within both limits":    {time.Hour, config.Settings{Keep: time.Hour, KeepMax: 300}, "", []string{"a", "b", "c"}},
		"too old":               {past, config.Settings{Keep: 1, KeepMax: 300}, "", nil},
		"keep was raised":       {past, config.Settings{Keep: time.Hour, KeepMax: 300}, "", []string{"a", "b", "c"}},
		"keep was lowered":      {time.Hour, config.Settings{Keep: 0, KeepMax: 300}, "", []string{"a", "b", "c"}},
		"too much, oldest goes": {time.Hour, config.Settings{Keep: time.Hour, KeepMax: 299}, "", []string{"b", "c"}},
		"the newest is spared":  {past, config.Settings{Keep: 1, KeepMax: 1}, "c", []string{"c"}},
		"broken settings":       {past, config.Settings{Keep: 1, KeepMax: 1, Fault: errors.New("broken")}, "", []string{"a", "b", "c"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			for _, id := range []string{"a", "b", "c"} {
				create(t, id)
				keepAs(t, s, id, c.promised, 100, id)
			}
			s.expire(c.settings, c.spared)
			wantKept(t, s, c.want...)
			s.Sweep()
			if left := bundlesIn(s.areas()...); len(left) != len(c.want) {
				t.Errorf("on disk: %v", left)
			}
		})
	}
}

// The test binary stands in for safesh when expiry starts a sweeper.
func TestMain(m *testing.M) {
	if os.Args[0] != SweepName {
		os.Exit(m.Run())
	}
}

func TestDamagedRecordLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		damage   func(record string) string
		restored int
	}{
		"empty":         {func(string) string { return "" }, 0},
		"garbage":       {func(string) string { return "\x00\xff{" }, 0},
		"newer version": {func(r string) string { return strings.Replace(r, `"version":1`, `"version":2`, 1) }, 0},
		"cut short":     {func(r string) string { return r[:len(r)-9] }, 1},
		"escaping slot": {func(r string) string { return strings.Replace(r, `"2-b"`, `"../../../work/c"`, 1) }, 1},
		"relative path": {func(r string) string { return strings.Replace(r, `"2-b","path":"/`, `"2-b","path":"`, 1) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			create(t, "a", "b", "c")
			keepAs(t, s, "one", -time.Second, 1, "a", "b")
			path := filepath.Join(bundlesIn(s.areas()...)[0].path(), recordName)
			record, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, []byte(c.damage(string(record))), 0o600))

			s.Expire(config.Settings{})
			if id, _ := s.Latest(); id != "one" {
				t.Fatalf("the latest is %q", id)
			}
			r, err := s.Restore("one")
			if err != nil || len(r.Restored) != c.restored || len(r.Left) != 1 || r.Left[0].Path != "" {
				t.Fatalf("got %+v, %v", r, err)
			}
			wantContent(t, r.Left[0].KeptAt+"/2-b", "b")
			wantContent(t, "c", "c")
			if p, err := s.Purge("one"); err != nil || len(p.Failures) > 0 || len(s.areas()) > 0 {
				t.Errorf("purge: %+v, %v", p, err)
			}
		})
	}
}

func TestPurgeFollowsNoLink(t *testing.T) {
	s := newStore(t)
	create(t, "outside/f", "tree/sub/f", "plain")
	outside := s.WorkDir + "/outside"
	must(t, os.Chmod(outside, 0o555))
	t.Cleanup(func() { _ = os.Chmod(outside, 0o755) })
	for _, link := range []string{"tree/sub/link", "link"} {
		must(t, os.Symlink(outside, link))
	}
	keepAs(t, s, "one", time.Hour, 1, "tree", "link")
	area := s.homeArea()
	must(t, os.Symlink(outside, area+"/1-fake-00000000-1"))
	must(t, os.Symlink(outside, area+"/2-fake-00000000-1"+releasedSuffix))
	must(t, os.Symlink(outside, filepath.Join(s.WorkDir, s.areaName())))
	s.PurgeAll()
	wantContent(t, "outside/f", "outside/f")
	stat, _ := lstat(outside)
	if names, _ := listDir(area); len(names) != 2 || stat.mode&0o777 != 0o555 {
		t.Errorf("the area holds %v; the folder outside has mode %o", names, stat.mode)
	}
}

func TestPurgeErasesATreeOfAnyDepth(t *testing.T) {
	s := newStore(t)
	dir, err := openDir(unix.AT_FDCWD, ".")
	must(t, err)
	for range 1500 { // beyond PATH_MAX
		must(t, unix.Mkdirat(dir, "deep", 0o755))
		next, err := openDir(dir, "deep")
		must(t, errors.Join(err, unix.Close(dir)))
		dir = next
	}
	unix.Close(dir)
	keepAs(t, s, "one", time.Hour, 1, "deep")
	if p := s.PurgeAll(); len(p.Failures) > 0 || p.Deletions != 1 || len(s.areas()) > 0 {
		t.Errorf("got %+v", p)
	}
}

func TestForecastMovesAndLeavesNothing(t *testing.T) {
	s := newStore(t)
	create(t, "tree/f", "file")
	must(t, os.Mkdir("empty", 0o755))
	roots := []string{s.WorkDir + "/tree", s.WorkDir + "/file", s.WorkDir + "/empty"}
	settings := config.Settings{Keep: time.Hour, KeepMax: 10}
	must(t, Keeper{}.Forecast(settings, roots, 10))
	if names, _ := listDir("."); len(names) != 3 || len(Keeper{}.Areas()) > 0 {
		t.Errorf("left %v and %v", names, Keeper{}.Areas())
	}
	if err := (Keeper{}).Forecast(settings, roots, 11); !errors.Is(err, errTooLarge) {
		t.Errorf("above keep_max: %v", err)
	}
	if err := (Keeper{}).Forecast(config.Settings{KeepMax: 10}, roots, 1); !errors.Is(err, ErrTurnedOff) {
		t.Errorf("without keep: %v", err)
	}
}

func TestAreaThatMovedRestoresBesideItself(t *testing.T) {
	const name = areaPrefix + "0"
	for _, c := range [][4]string{
		{"/old/a/b", "/old/" + name, "/new/" + name, "/new/a/b"},
		{"/elsewhere/a", "/old/" + name, "/new/" + name, "/elsewhere/a"},
		{"/old/a", "/old/kept", "/new/kept", "/old/a"},
	} {
		if got := rebase(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("rebase%q = %q", c[:3], got)
		}
	}
}
