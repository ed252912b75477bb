package keep

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// victimVar makes the test binary undo or redo a line, for a test that kills it.
const victimVar = "KEEP_TEST_VICTIM"

func init() { runtime.LockOSThread() } // strace follows one thread

// The test binary stands in for safesh when the store starts a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv(victimVar) != "" {
		s := sandpitIn(os.Args[2]).line()
		lines, _ := s.ByID(os.Args[3])
		if os.Args[1] == "redo" {
			lines = []*Line{s.LatestUndo()}
		}
		_, _ = s.Undo(Whole(lines), Options{})
	} else if os.Args[0] != SweepName && os.Args[0] != ProbeName {
		os.Exit(m.Run())
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A sandpit is a throw-away home with a project in it.
type sandpit struct {
	t        testing.TB
	user     places.User
	project  string
	settings config.Settings
}

func sandpitIn(home string) *sandpit {
	return &sandpit{
		user: places.User{Home: home, StateDir: home + "/state", Temp: home + "/tmp"}, project: home + "/app",
		settings: config.Settings{Keep: time.Hour, KeepMax: 10 << 30, CopyMax: 64 << 20},
	}
}

func newSandpit(t testing.TB) *sandpit {
	p := sandpitIn(fsx.Physical(t.TempDir()))
	p.t = t
	t.Setenv(state.DirVar, p.user.StateDir)
	must(t, os.Mkdir(p.project, 0o755))
	return p
}

// line returns the store as a line that begins now sees it.
func (p *sandpit) line() *Store {
	origin := state.Origin{Began: time.Now(), Dir: p.project, ID: places.NewID(), Command: "a line"}
	s := Open(places.ResolveWith(p.user, origin, "test", p.settings))
	s.Brief = true
	return s
}

func (p *sandpit) path(name string) string { return filepath.Join(p.project, name) }

func (p *sandpit) entry(name string) fsx.Entry {
	p.t.Helper()
	e, err := fsx.EntryAt(p.path(name))
	must(p.t, err)
	return e
}

// write makes a file that is a year old.
func (p *sandpit) write(name, content string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	must(p.t, os.WriteFile(p.path(name), []byte(content), 0o644))
	must(p.t, os.Chtimes(p.path(name), time.Time{}, time.Now().AddDate(-1, 0, 0)))
}

// remove has one finished line take some names, as the guard does.
func (p *sandpit) remove(names ...string) Key {
	p.t.Helper()
	s := p.line()
	r := s.Record(Typed)
	for _, name := range names {
		_, err := r.Take(p.entry(name), r.Weigh(p.entry(name)), ByGuard|Recursive)
		must(p.t, err)
	}
	r.Close()
	s.Finish(r.Key())
	return r.Key()
}

// A picture describes each entry of the project, by its name.
type picture map[string]pictured

type pictured struct {
	mode     fs.FileMode
	content  string
	modified int64
}

func (e pictured) String() string { return fmt.Sprintf("%v %q at %d", e.mode, e.content, e.modified) }

func (p *sandpit) picture() picture {
	all := picture{}
	must(p.t, filepath.Walk(p.project, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == p.project {
			return err
		}
		e := pictured{mode: info.Mode()}
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			e.content, e.modified = string(content), info.ModTime().UnixNano()
		} else {
			e.content, _ = os.Readlink(path)
		}
		all[path[len(p.project)+1:]] = e
		return nil
	}))
	return all
}

// lacks lists what the other picture has, and this one has not or has otherwise.
func (p picture) lacks(want picture) (differences []string) {
	for name, e := range want {
		if got, ok := p[name]; !ok {
			differences = append(differences, name+" is missing")
		} else if got != e {
			differences = append(differences, fmt.Sprintf("%s is %v, want %v", name, got, e))
		}
	}
	return differences
}
