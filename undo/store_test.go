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

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/fsx"
	"safesh/internal/state"
)

// The test binary stands in for safesh when expiry starts a sweeper.
func TestMain(m *testing.M) {
	if os.Args[0] != SweepName {
		os.Exit(m.Run())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) Store {
	home := fsx.Physical(t.TempDir())
	s := Store{DataDir: home + "/state", WorkDir: home + "/work", Session: "test"}
	t.Setenv("HOME", home)
	t.Setenv(config.PathVar, home+"/config.toml")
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

// remove has the guard keep some names for a time, as one call of the line id.
func remove(t *testing.T, s Store, id string, keep time.Duration, names ...string) Deletion {
	t.Helper()
	outcome, err := Guard{
		Store: s, Settings: config.Settings{Keep: keep, KeepMax: 1 << 30}, Origin: state.Origin{ID: id},
		Name: "rm", Call: intercept.ParseRm(append([]string{"-rf"}, names...), false),
		Unkept: func(cause error) { t.Fatalf("not kept: %v", cause) },
	}.Remove()
	if err != nil || outcome.Status != 0 || len(outcome.Kept.Roots) != len(names) {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	return outcome.Kept
}

func wantContent(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); string(got) != want {
		t.Fatalf("%s holds %q, want %q (%v)", name, got, want, err)
	}
}

const one, two = "00000001", "00000002"

func TestDeletionsAreListedRestoredAndPurged(t *testing.T) {
	s := newStore(t)
	create(t, "tree/f", "file")
	first, second := remove(t, s, "", time.Hour, "tree"), remove(t, s, "", time.Hour, "file")
	list := s.Deletions()
	if len(list) != 2 || list[0].ID != second.ID || list[1].Bytes != 6 || !slices.Equal(list[1].Roots, first.Roots) {
		t.Fatalf("listed %+v", list)
	}
	if id, _ := s.Latest(); id != second.ID {
		t.Errorf("the latest is %q", id)
	}
	if _, found := (Store{s.DataDir, s.WorkDir, "other"}).Latest(); found {
		t.Error("another session has a latest")
	}
	if r, err := s.Restore(first.ID); err != nil || !slices.Equal(r.Restored, []string{s.WorkDir + "/tree"}) {
		t.Fatalf("got %+v, %v", r, err)
	}
	wantContent(t, "tree/f", "tree/f")
	if p, err := s.Purge(second.ID); err != nil || p.Deletions != 1 || p.Bytes != 4 || len(s.Deletions()) > 0 {
		t.Errorf("got %+v, %v", p, err)
	}
	for _, id := range []string{first.ID, second.ID, "../x"} {
		_, restoreErr := s.Restore(id)
		if _, purgeErr := s.Purge(id); restoreErr == nil || purgeErr == nil {
			t.Errorf("%s: got %v and %v", id, restoreErr, purgeErr)
		}
	}
}

func TestRestoreTakesFoldersFirstAndTheOldestOfTwins(t *testing.T) {
	s := newStore(t)
	create(t, "a/b/f", "a/g", "twin")
	remove(t, s, one, time.Hour, "a/b", "twin")
	must(t, os.WriteFile("twin", []byte("second"), 0o644))
	remove(t, s, one, time.Hour, "a", "twin")
	_, err := s.Restore(one)
	must(t, err)
	for _, name := range []string{"a/b/f", "a/g", "twin"} {
		wantContent(t, name, name)
	}
}

func TestRestoreReplacesNothing(t *testing.T) {
	s := newStore(t)
	create(t, "a", "b")
	remove(t, s, one, time.Hour, "a", "b")
	must(t, os.WriteFile("a", []byte("newer"), 0o644))
	r, err := s.Restore(one)
	if err != nil || len(r.Restored) != 1 || len(r.Left) != 1 || !errors.Is(r.Left[0].Cause, fs.ErrExist) {
		t.Fatalf("got %+v, %v", r, err)
	}
	wantContent(t, "a", "newer")
	wantContent(t, r.Left[0].KeptAt, "a")
}

func TestRestoreMakesLostFoldersAsTheyWere(t *testing.T) {
	s := newStore(t)
	create(t, "private/open/f")
	must(t, os.Chmod("private", 0o700))
	remove(t, s, one, time.Hour, "private/open/f")
	must(t, os.RemoveAll("private"))
	_, err := s.Restore(one)
	must(t, err)
	private, _ := fsx.Lstat("private")
	if open, _ := fsx.Lstat("private/open"); private.Mode.Perm() != 0o700 || open.Mode.Perm() != 0o755 {
		t.Errorf("modes %o and %o", private.Mode, open.Mode)
	}
}

func TestExpire(t *testing.T) {
	const size = 100 << 10
	for name, c := range map[string]struct {
		promised time.Duration
		settings config.Settings
		want     int
	}{
		"within both limits": {time.Hour, config.Settings{Keep: time.Hour, KeepMax: 3 * size}, 2},
		"too old":            {1, config.Settings{Keep: 1, KeepMax: 3 * size}, 0},
		"keep was lowered":   {time.Hour, config.Settings{Keep: 0, KeepMax: 3 * size}, 2},
		"too much":           {time.Hour, config.Settings{Keep: time.Hour, KeepMax: size * 3 / 2}, 1},
		"broken settings":    {time.Hour, config.Settings{Keep: 1, KeepMax: 1, Fault: errors.New("broken")}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			for _, id := range []string{one, two} {
				must(t, os.WriteFile(id, []byte(strings.Repeat("x", size)), 0o644))
				remove(t, s, id, c.promised, id)
			}
			s.Expire(c.settings)
			s.Sweep()
			slots, _ := filepath.Glob(s.DataDir + "/store/lines/*/*.kept")
			if left := s.Deletions(); len(left) != c.want || len(slots) != c.want || c.want > 0 && left[0].ID != two {
				t.Errorf("kept %+v in %v", left, slots)
			}
		})
	}
}

func TestPurgeFollowsNoLink(t *testing.T) {
	s := newStore(t)
	create(t, "outside/f", "tree/sub/f")
	outside := s.WorkDir + "/outside"
	must(t, os.Chmod(outside, 0o555))
	t.Cleanup(func() { _ = os.Chmod(outside, 0o755) })
	for _, link := range []string{"tree/sub/link", "link"} {
		must(t, os.Symlink(outside, link))
	}
	remove(t, s, one, time.Hour, "tree", "link")
	for _, fake := range []string{"0000000000000001-" + two, "gone/fake"} {
		must(t, os.Symlink(outside, s.DataDir+"/store/lines/"+fake))
	}
	p := s.PurgeAll()
	wantContent(t, "outside/f", "outside/f")
	if stat, _ := fsx.Lstat(outside); p.Deletions != 1 || stat.Mode.Perm() != 0o555 {
		t.Errorf("got %+v; the folder outside has mode %o", p, stat.Mode)
	}
}

func TestPurgeErasesATreeOfAnyDepth(t *testing.T) {
	s := newStore(t)
	dir, err := fsx.OpenDir(fsx.Cwd, ".")
	must(t, err)
	for range 1500 { // beyond PATH_MAX
		must(t, unix.Mkdirat(dir, "deep", 0o755))
		next, err := fsx.OpenDir(dir, "deep")
		must(t, errors.Join(err, unix.Close(dir)))
		dir = next
	}
	unix.Close(dir)
	remove(t, s, one, time.Hour, "deep")
	if p := s.PurgeAll(); len(p.Failures) > 0 || p.Deletions != 1 || len(Keeper{}.Areas()) > 0 {
		t.Errorf("got %+v", p)
	}
}

func TestForecastMovesAndLeavesNothing(t *testing.T) {
	s := newStore(t)
	create(t, "tree/f", "file")
	roots := []string{s.WorkDir + "/tree", s.WorkDir + "/file"}
	must(t, Keeper{}.Forecast(config.Settings{Keep: time.Hour, KeepMax: 1 << 20, Capped: true}, roots, 10))
	if names, _ := fsx.List(fsx.Cwd, "."); len(names) != 2 || len(Keeper{}.Areas()) > 0 {
		t.Errorf("left %v and %v", names, Keeper{}.Areas())
	}
	err := Keeper{}.Forecast(config.Settings{Keep: time.Hour, KeepMax: 9, Capped: true}, roots, 10)
	if err == nil || !strings.Contains(err.Error(), "keep_max") {
		t.Errorf("above keep_max: %v", err)
	}
	if err := (Keeper{}).Forecast(config.Settings{KeepMax: 10}, roots, 1); !errors.Is(err, ErrTurnedOff) {
		t.Errorf("without keep: %v", err)
	}
}
