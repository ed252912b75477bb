package tests

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

var (
	randomSessions = flag.Int("random", 4, "number of sessions for each way of running random lines")
	firstSeed      = flag.Int("random-from", 0, "seed of the first of those sessions")
)

const randomTree = `mkdir -p d/sub e empty
for f in a b c d/a d/b d/sub/a e/a; do echo "the first $f" > $f; done
chmod 755 b; chmod 600 d/a; chmod 750 d/sub; chmod 700 empty
ln c twin; ln -s a soft; ln -s d folder; ln -s nowhere dangling`

// randomNames has few names, so that operations meet.
var randomNames = strings.Fields(`a b c twin soft folder dangling new d e empty fresh
	d/a d/b d/new d/sub d/sub/a e/a e/sub folder/a folder/sub empty/a fresh/a fresh/sub/a`)

// A fileOperation has a name for fileop, and ways to write it in the shell.
type fileOperation struct {
	name    string
	inShell []string
}

var fileOperations = []fileOperation{
	{"unlink", []string{"rm A", "unlink A", "/bin/rm -f A"}},
	{"rmdir", []string{"rmdir A"}},
	{"rmtree", []string{"rm -r A", "find A -delete", "/bin/rm -r A"}},
	{"rename", []string{"mv A B", "mv -T A B", "mv -n A B", "mv -b A B"}},
	{"rename", []string{"mv -T A B"}},
	{"write", []string{"echo B > A", "cp B A", "echo B | tee A", ": > A", "cp -Pp B A"}},
	{"patch", []string{"echo B | dd of=A conv=notrunc status=none", "echo B 1<> A"}},
	{"truncate", []string{"truncate -s 3 A"}},
	{"replace", []string{"sed -i s/first/second/ A", "install -m 700 B A"}},
	{"link", []string{"ln A B", "ln -f A B"}},
	{"symlink", []string{"ln -s A B", "ln -sfn A B"}},
	{"mkdir", []string{"mkdir A", "mkdir -p A"}},
	{"append", []string{"echo B >> A", "echo B | tee -a A"}},
	{"chmod", []string{"chmod 700 A", "chmod -R go-rx A", "chmod -R a+rX A", "chmod u-w A", "chmod 750 ."}},
	{"rmtree", []string{"cp -aT A copied", "rm -r A; mkdir A"}},
}

func oneOf[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

// fileLines makes the lines of one session.
type fileLines struct {
	*rand.Rand
	names          []string
	static, python string
	// hasLinks is set if files may have several names. Only a checkpoint sees that all of them change.
	hasLinks bool
	// onFolders has it make the lines of folderLine.
	onFolders bool
	// crosses is set if half of the names are to be those in the folder above.
	crosses bool
}

func newFileLines(t *testing.T, seed int) fileLines {
	need(t, "python3")
	m := fileLines{Rand: rand.New(rand.NewPCG(uint64(seed), 11)), names: randomNames, static: fileop(t), hasLinks: true}
	if m.python = "python3 -SI " + m.static + ".py"; seed%2 == 1 { // fewer still
		m.names = nil
		for range 5 {
			m.names = append(m.names, oneOf(m.Rand, randomNames))
		}
	}
	return m
}

func (m fileLines) anywhere(names []string) string {
	if m.crosses && m.IntN(2) == 0 {
		return "../" + oneOf(m.Rand, names)
	}
	return oneOf(m.Rand, names)
}

func (m fileLines) line() string {
	if m.onFolders {
		return m.folderLine()
	}
	var line strings.Builder
	for range 1 + m.IntN(6) {
		operation := oneOf(m.Rand, fileOperations)
		if operation.name == "link" && !m.hasLinks {
			continue
		}
		command := oneOf(m.Rand, operation.inShell)
		switch m.IntN(16) {
		case 0:
			command = m.python + " " + operation.name + " A B"
		case 1, 2, 3, 4, 5:
			command = m.static + " " + operation.name + " A B"
		}
		a, b := m.anywhere(m.names), m.anywhere(m.names)
		fmt.Fprintf(&line, "%s; echo $?\n", strings.NewReplacer(" A", " "+a, "=A", "="+a, " B", " "+b).Replace(command))
	}
	return line.String()
}

// A fileSystem gives a world's project the random tree.
type fileSystem func(t *testing.T) *world

var fileSystems = map[string]fileSystem{
	"plain": func(t *testing.T) *world { return withRandomTree(newWorld(t)) },
	"ramfs": func(t *testing.T) *world {
		ownMounts(t)
		w := newWorld(t)
		mount(w, w.home+"/work", "ramfs", "ramfs", 0, "mode=755")
		w.create(w.app + "/")
		return withRandomTree(w)
	},
	"overlayfs": func(t *testing.T) *world {
		ownMounts(t)
		w := newWorld(t)
		layers := w.base + "/layers"
		w.create(layers+"/lower/app/", layers+"/upper/", layers+"/work/")
		withRandomTree(w.in(layers + "/lower/app"))
		mount(w, w.home+"/work", "overlay", "overlay", 0, "lowerdir="+layers+"/lower,upperdir="+layers+"/upper,workdir="+layers+"/work")
		// Copying up would part the two names, with or without safesh.
		w.bash("ln -f c twin").wantStatus(0)
		return w
	},
}

func withRandomTree(w *world) *world {
	w.bash(randomTree).wantStatus(0)
	return w
}

// covers are the sources that a step can have.
var covers = map[string]func(*world) *world{
	"watched":   func(w *world) *world { return w.with("SAFESH_WATCH=on") },
	"unwatched": func(w *world) *world { return w.with("SAFESH_WATCH=off") },
	"tools":     func(w *world) *world { return w.unprivileged() },
	"watch alone": func(w *world) *world {
		w.configure("checkpoint = false")
		return w.with("SAFESH_WATCH=on")
	},
}

// safeshLogged runs safesh, and has what it printed shown if the test fails.
func safeshLogged(w *world, args ...string) result {
	w.t.Helper()
	r := w.safesh(args...)
	w.t.Logf("safesh %s\n%s%s", strings.Join(args, " "), r.stdout, r.stderr)
	return r
}

// idsToUndo lists the steps that are not undone, newest first.
func idsToUndo(w *world) (ids []string) {
	w.t.Helper()
	for _, step := range w.history().steps("--all") {
		if !step.Undone && !strings.HasPrefix(step.Command, "safesh ") {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

func forEachSeed(t *testing.T, count int, test func(t *testing.T, seed int)) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func TestRandomLinesAreTakenBack(t *testing.T) {
	t.Parallel()
	for system, begin := range fileSystems {
		for cover, apply := range covers {
			count := *randomSessions
			if system != "plain" {
				count /= 3
			}
			t.Run(system+"/"+cover, func(t *testing.T) {
				forEachSeed(t, count, func(t *testing.T, seed int) {
					lines := newFileLines(t, seed)
					lines.hasLinks = cover != "watch alone"
					playSession(apply(begin(t)), apply(begin(t)), lines)
				})
			})
		}
	}
}

// playSession runs some lines beside bash. It takes them back all at once, and then one by one.
func playSession(w, bare *world, lines fileLines) {
	if !lines.hasLinks {
		for _, either := range []*world{w, bare} {
			either.bash("rm twin").wantStatus(0)
		}
	}
	trees := []fileStates{w.tree()}
	var ids []string
	for range 1 + lines.IntN(4) {
		line := lines.line()
		want, got := bare.bash(line), safeshLogged(w, "-c", line)
		if got.status != want.status || got.stdout != want.stdout {
			w.t.Fatalf("got %s\nwant %s", got, want)
		}
		w.wantTree("unlike bash", bare.tree())
		if now := idsToUndo(w); len(now) > len(ids) {
			ids = now
			trees = append(trees, w.tree())
		}
	}
	last := w.tree()
	if len(ids) == 0 {
		w.wantTree("with no step", trees[0])
		return
	}
	if len(ids) != len(trees)-1 {
		w.t.Fatalf("%d lines made %d steps:\n%s", len(trees)-1, len(ids), w.safesh("list", "--all"))
	}

	if lines.onFolders && maps.Equal(last, trees[0]) { // they were only moved there and back
		return
	}

	patch := w.safesh("diff", "--since", ids[len(ids)-1]).wantStatus(0).stdout
	undone := safeshLogged(w, "undo", "--yes", "--since", ids[len(ids)-1]).wantStatus(0)
	w.wantTree("after undoing all", trees[0])
	if maps.Equal(last, trees[0]) && strings.HasPrefix(undone.stdout, "Nothing is left") { // so there is nothing to redo
		return
	}
	if w.bash("[ c -ef twin ]").status != 0 && lines.hasLinks && strings.Contains(undone.stdout, "redo") {
		w.t.Fatal("c and twin are no longer one file")
	}
	if lines.hasLinks && !strings.Contains("\n"+patch, "\n#") { // it has nothing that a patch cannot tell
		wantPatchToGive(w, patch, last)
	}
	safeshLogged(w, "redo", "--yes").wantStatus(0)
	w.wantTree("after redoing all", last)
	if lines.onFolders && lines.IntN(2) == 0 {
		safeshLogged(w, "undo", "--yes", "--since", ids[len(ids)-1]).wantStatus(0)
		w.wantTree("after undoing all again", trees[0])
		return
	}

	// A line that moved something there and back leaves its undo nothing to do.
	canRedo := make([]bool, len(ids))
	for i, id := range ids {
		step := len(ids) - 1 - i
		canRedo[step] = strings.Contains(safeshLogged(w, "undo", "--yes", id).wantStatus(0).stdout, "safesh redo")
		w.wantTree("after undoing "+id, trees[step])
	}
	for i := range ids {
		if canRedo[i] {
			safeshLogged(w, "redo", "--yes").wantStatus(0)
		}
		w.wantTree("after a redo", trees[i+1])
	}
}

// wantPatchToGive has git apply a patch to a copy of the project. It compares what git knows of.
func wantPatchToGive(w *world, patch string, want fileStates) {
	w.t.Helper()
	other := w.in(w.home + "/copy")
	other.app = other.dir
	w.write(w.base+"/patch", patch)
	w.t.Log(patch)
	w.bash(`cp -R . ~/copy && chmod -R u+w ~/copy && cd ~/copy && git apply --allow-empty ` + w.base + "/patch").wantStatus(0)
	contents := func(tree fileStates) fileStates {
		files := fileStates{}
		for path, state := range tree {
			if _, content, _ := strings.Cut(state, " "); state[0] != 'd' {
				files[path] = state[:1] + content
			}
		}
		return files
	}
	if fault := contents(other.tree()).differences("after git apply", contents(want)); fault != "" {
		w.t.Fatal(fault)
	}
}

// TestRacingLinesAreTakenBack runs three lines at once, as jobs of one or as lines of their own.
func TestRacingLinesAreTakenBack(t *testing.T) {
	t.Parallel()
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w, lines := covers[cover](fileSystems["plain"](t)), newFileLines(t, seed)
				before := w.tree()
				racers := []string{lines.line(), lines.line(), lines.line()}
				if seed%4 < 2 {
					racers = []string{"{ " + strings.Join(racers, "} & { ") + "} & wait"}
				}
				var group sync.WaitGroup
				for _, line := range racers {
					group.Go(func() { safeshLogged(w, "-c", line) })
				}
				group.Wait()
				undoAllAndRedo(w, before)
			})
		})
	}
}

// undoAllAndRedo takes back all that has happened since the project was so.
func undoAllAndRedo(w *world, before fileStates) {
	w.t.Helper()
	after := w.tree()
	if maps.Equal(after, before) {
		return
	}
	safeshLogged(w, "undo", "--yes", "--since", "1h").wantStatus(0)
	w.wantTree("after undoing all", before)
	safeshLogged(w, "redo", "--yes").wantStatus(0)
	w.wantTree("after redoing all", after)
}
