package keep

import (
	"errors"
	"flag"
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

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

var seeds = flag.Uint64("seeds", 60, "how many random cases each property test tries")

// An actor changes a project at random, and records that as the watch and the guard do.
type actor struct {
	*sandpit
	random   *rand.Rand
	recorder *Recorder
	// made holds the names that the line has made, and written the files that it has copied.
	made    map[string]bool
	written map[uint64]bool
	// keepsOwn is set for a line so slow that even what it made is kept.
	keepsOwn bool
	// blind is set for one some of whose calls are refused, which the record never learns.
	blind    bool
	start    picture
	story    []string
	versions int
}

func (a *actor) anyName() string {
	var steps []string
	for range 1 + a.random.IntN(3) {
		steps = append(steps, string(rune('a'+a.random.IntN(3))))
	}
	return filepath.Join(steps...)
}

func (a *actor) text() string {
	a.versions++
	return fmt.Sprint("version ", a.versions, strings.Repeat(".", a.versions))
}

func (a *actor) plant() {
	for range 4 + a.random.IntN(10) {
		name := a.anyName()
		if os.MkdirAll(filepath.Dir(a.path(name)), 0o750) != nil || fsx.Exists(a.path(name)) {
			continue
		}
		if a.random.IntN(6) == 0 {
			must(a.t, os.Mkdir(a.path(name), 0o711))
		} else {
			a.write(name, a.text())
		}
	}
}

func (a *actor) flags(name string) Flags {
	if a.made[name] {
		return Fresh
	}
	return 0
}

// keep returns the operation, or nil for what the line has only just made.
func (a *actor) keep(name string, how func(fsx.Entry, Flags) *Op) *Op {
	e, err := fsx.EntryAt(a.path(name))
	if err != nil || a.made[name] && !a.keepsOwn {
		return nil
	}
	return how(e, a.flags(name))
}

// do runs a call, and takes back its operations if it fails.
func (a *actor) do(story string, call func() error, ops ...*Op) bool {
	isFolders := func(op *Op) bool { return op != nil && op.stat.Mode.IsDir() }
	if a.blind && len(ops) > 0 && !slices.ContainsFunc(ops, isFolders) && a.random.IntN(3) == 0 {
		a.story = append(a.story, story+" (refused)")
		return false
	}
	err := call()
	for _, op := range slices.Backward(ops) {
		if op != nil && err != nil {
			a.recorder.Void(op)
		}
	}
	if err == nil {
		a.story = append(a.story, story)
	}
	return err == nil
}

// rename carries what is known of the names at and below one to another, or to none.
func (a *actor) rename(from, to string) {
	delete(a.made, to)
	for _, name := range slices.Collect(maps.Keys(a.made)) {
		if fsx.Within(name, from) {
			delete(a.made, name)
			a.made[fsx.Rebase(name, from, to)] = true
		}
	}
}

func (a *actor) act() {
	r, name := a.recorder, a.anyName()
	path := a.path(name)
	e, err := fsx.EntryAt(path)
	switch choice := a.random.IntN(8); {
	case err != nil && choice < 3:
		a.made[name] = a.do("mkdir "+name, func() error { return os.Mkdir(path, 0o755) })
	case err != nil:
		a.made[name] = a.do("create "+name, func() error { return os.WriteFile(path, []byte(a.text()), 0o600) })
	case choice == 0 && !a.made[name]:
		_, err := r.Take(e, r.Weigh(e), ByGuard|Recursive)
		must(a.t, err)
		a.story = append(a.story, "rm -r "+name)
		a.rename(name, "/nowhere")
	case choice <= 2:
		if a.do("remove "+name, func() error { return os.Remove(path) }, a.keep(name, r.Link)) {
			delete(a.made, name)
		}
	case choice <= 4 && e.Stat.Mode.IsFile():
		var op *Op
		if !a.written[e.Stat.Inode] {
			op = a.keep(name, r.Copy)
		}
		a.written[e.Stat.Inode] = a.written[e.Stat.Inode] || op != nil && !a.made[name]
		a.do("write "+name, func() error { return os.WriteFile(path, []byte(a.text()), 0) }, op)
	default:
		to := a.anyName()
		// Whoever records can see that these would fail.
		if folder, _ := fsx.Lstat(filepath.Dir(a.path(to))); fsx.Within(to, name) || fsx.Within(name, to) || !folder.Mode.IsDir() {
			return
		}
		replaced := a.keep(to, r.Link)
		moved := r.Move(e, a.path(to), a.flags(name))
		if a.do("mv "+name+" "+to, func() error { return unix.Rename(path, a.path(to)) }, replaced, moved) {
			a.rename(name, to)
		}
	}
	maps.DeleteFunc(a.made, func(_ string, made bool) bool { return !made })
}

// play runs a random line in a random project, and returns the project as it was.
func play(t *testing.T, seed uint64) (a *actor, before picture) {
	a = &actor{sandpit: newSandpit(t), random: rand.New(rand.NewPCG(seed, 0)), keepsOwn: seed%2 == 0}
	a.blind = seed%3 == 0
	a.made, a.written = map[string]bool{}, map[uint64]bool{}
	a.plant()
	a.start = a.picture()
	s := a.line()
	a.recorder = s.Record(Typed)
	for range 2 + seed%60 {
		a.act()
	}
	a.recorder.Close()
	s.Finish(a.recorder.Key())
	return a, a.start
}

func eachSeed(t *testing.T, test func(t *testing.T, seed uint64)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed) })
	}
}

// undo takes back the newest piece of the line, or some paths of it.
func (a *actor) undo(options Options, names ...string) Restoration {
	lines, _ := a.line().ByID(a.recorder.Key().ID)
	var paths []string
	for _, name := range names {
		paths = append(paths, a.path(name))
	}
	r, err := a.line().Undo(Whole(lines[:min(len(lines), 1)], paths...), options)
	if !errors.Is(err, ErrNotKept) {
		must(a.t, err)
	}
	return r
}

func (a *actor) check(step string, r Restoration, differences []string) {
	a.t.Helper()
	if !r.Complete() || len(differences) > 0 {
		a.t.Fatalf("%d calls: %s\nin %v\n%s: left %v, missed %v\n%s", len(a.story), strings.Join(a.story, "; "),
			a.start.names(), step, r.Left, r.Missed, strings.Join(differences, "\n"))
	}
}

func TestAnyLineIsUndoneAndRedone(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		a, before := play(t, seed)
		after := a.picture()
		for round := range 2 {
			a.check("dry run", a.undo(Options{DryRun: true}), a.picture().differs(after))
			r := a.undo(Options{})
			if a.check(fmt.Sprint("undo ", round), r, a.picture().lacks(before)); len(r.Done) == 0 {
				return
			}
			r, err := a.line().Undo([]Selection{{Key: a.line().LatestUndo().Key}}, Options{})
			must(t, err)
			a.check(fmt.Sprint("redo ", round), r, a.picture().differs(after))
		}
	})
}

func TestAnyFileComesBackAloneAndThenTheRest(t *testing.T) {
	var refused uint64
	eachSeed(t, func(t *testing.T, seed uint64) {
		a, before := play(t, seed)
		var lost []string
		now := a.picture()
		everywhere := slices.Collect(maps.Values(now))
		for _, name := range before.names() {
			if e, isFile := before[name]; isFile && !slices.Contains(everywhere, e) {
				lost = append(lost, name)
			}
		}
		if len(lost) == 0 {
			return
		}
		name := lost[a.random.IntN(len(lost))]
		alone := a.undo(Options{}, name)
		if alone.Complete() && len(alone.Done) > 0 {
			a.check("undo of "+name, alone, a.picture().lacks(picture{name: before[name]}))
		}
		if len(alone.Displaced) > 0 { // that may have been another of the line's files, which is now the undo's
			before = picture{name: before[name]}
		}
		if rest := a.undo(Options{}); rest.Complete() {
			a.check("the rest after "+name, rest, a.picture().lacks(before))
		} else {
			refused++
		}
	})
	// Half of a tangle of moves may stand in the way of the other half. Undo then says so.
	if refused > 1+*seeds/100 {
		t.Errorf("the rest was refused for %d of %d lines", refused, *seeds)
	}
}

func TestUndoLosesNothingThatCameLater(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		a, before := play(t, seed)
		time.Sleep(5 * time.Millisecond) // for the clock that stamps files
		later := picture{}
		for range 3 {
			if name := a.anyName(); os.WriteFile(a.path(name), []byte(a.text()), 0o644) == nil {
				a.story, later[name] = append(a.story, "later write "+name), a.picture()[name]
			}
		}
		a.undo(Options{})
		var displaced []string
		for name, e := range later {
			if !slices.Contains(slices.Collect(maps.Values(a.picture())), e) {
				displaced = append(displaced, name+" is out of the project")
			}
		}
		a.check("undo", Restoration{}, displaced)
		a.check("forced undo", a.undo(Options{Force: true}), nil)
		home := &sandpit{t: t, project: a.user.Home}
		everywhere := slices.Collect(maps.Values(home.picture()))
		var lost []string
		for name, e := range later {
			if !slices.Contains(everywhere, e) {
				lost = append(lost, name+" is lost")
			}
		}
		// A file that was only moved, or not touched, is not the line's to give back.
		maps.DeleteFunc(before, func(_ string, e pictured) bool { return e.mode.IsRegular() && !slices.Contains(everywhere, e) })
		a.check("forced undo", Restoration{}, append(lost, a.picture().lacks(before)...))
	})
}

func (p picture) names() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if p[name].mode&fs.ModeDir != 0 {
			name += "/"
		}
		names = append(names, name)
	}
	return names
}

// differs is lacks in both directions, but for modes of folders. An empty folder that
// stood for a kept one stays as undo left it.
func (p picture) differs(other picture) []string {
	isFolders := func(difference string) bool {
		return strings.Contains(difference, " is d") && strings.Contains(difference, "want d")
	}
	return slices.DeleteFunc(append(p.lacks(other), other.lacks(p)...), isFolders)
}
