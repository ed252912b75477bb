package tests

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A line changes a file, and another removes its folder. Either may end first, and a third
// line may take a checkpoint in between.
func TestALineRemovesTheFolderThatAnotherWorksIn(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"ln -s x d/sub/new", "mv -T soft d/b", "echo new >d/b", "rm d/b"} {
		// The first c and r begin the lines that change and remove, the second do their work, and the
		// third end them. s is a third line.
		for _, order := range []string{
			"crcrrc", "crccrr", "crcrcr", "crcsrrc", "crcscrr", "crcsrcr", "crcrsrc", "crcsrsrc", "crcsrscr",
			"rccrrc", "rcccrr", "rccrcr", "rccsrrc", "rccscrr", "rccsrcr", "rccrsrc", "rccsrsrc", "rccsrscr",
		} {
			t.Run(change+", "+order, func(t *testing.T) {
				t.Parallel()
				w := covers["watched"](fileSystems["plain"](t))
				before := w.tree()
				work, next := map[rune]string{'c': change, 'r': "rm -r d"}, map[rune]func(){}
				for _, line := range order {
					switch {
					case line == 's':
						w.sh("echo more >>c").wantStatus(0)
					case next[line] == nil:
						next[line] = startPaused(w, work[line])
					default:
						next[line]()
					}
				}
				undoAllAndRedo(w, before)
			})
		}
	}
}

func TestALineWritesToTheNameOfAFolderThatAnotherHasMoved(t *testing.T) {
	t.Parallel()
	w := covers["watched"](fileSystems["plain"](t))
	before := w.tree()
	writer := startPaused(w, "echo file >d")
	mover := startPaused(w, "mv d z; echo; read -r; : >d")
	for _, next := range []func(){mover, writer, mover, writer, mover} {
		next()
	}
	undoAllAndRedo(w, before)
}

func TestWhatTheOwnerSavesWhileALineRunsOnIsTheOwners(t *testing.T) {
	t.Parallel()
	const pause = "; echo; read -r; "
	for name, c := range map[string]struct{ line, save, want string }{
		"in place":         {"echo line >>a", "echo mine; cat a", "mine 1 2 3 4 5"},
		"replaced":         {"echo line >t; mv t a", "echo mine", "mine"},
		"and then again":   {"echo line >>a" + pause + "echo again >>a", "echo mine; cat a", "mine 1 2 3 4 5"},
		"made":             {"echo line >new", "echo mine", "mine"},
		"removed":          {"unlink a", "echo mine", "mine"},
		"moved away":       {"mv a moved", "echo mine", "mine"},
		"made and written": {"echo line >new" + pause + "echo again >new", "echo mine", "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t)
			w.mustBash("seq 5 >a")
			file := "a"
			if strings.HasPrefix(name, "made") {
				file = "new"
			}
			first, rest, _ := strings.Cut(c.line+pause, pause)
			next := startPaused(w, first+thenMark+strings.TrimSuffix(pause+rest, pause))
			awaitReading(w, next)
			w.write(file, w.mustBash(c.save).stdout)
			for range 1 + strings.Count(c.line, pause) {
				next()
			}
			safeshLogged(w, "undo", "--yes")
			w.mustBash("[[ $(xargs <" + file + ") == '" + c.want + "' ]]")
			safeshLogged(w, "undo", "--yes", "--since", "1h", "--force").wantStatus(0)
			w.wantContent("a", "1\n2\n3\n4\n5\n")
			w.wantGone("new")
		})
	}
}

func TestWhatALineDoesLaterToItsOwnFileIsItsOwn(t *testing.T) {
	t.Parallel()
	for _, later := range []string{
		"echo more >>a", "sed -i 1d a", "chmod 600 a", "ln a twin; echo more >>twin", "mv c a", "rm a; mv c a",
		"mv a z; echo more >>z; mv z a", "exec 3<a; echo more >>/dev/fd/3", "ln -s a link; echo more >>link",
		"echo anew >gone", "mv c gone", "ln c gone",
	} {
		t.Run(later, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "a", "c", "gone")
			before := w.tree()
			next := startPaused(w, "unlink gone; echo line >>a"+thenMark+"; echo; read -r; "+later)
			awaitReading(w, next)
			next()
			next()
			safeshLogged(w, "undo").wantStatus(0).wantNowhere("outside")
			w.wantTree("after the undo", before)
		})
	}
}

func TestWhatTheOwnerDoesInGitWhileALineRunsOnIsTheOwners(t *testing.T) {
	t.Parallel()
	const commit = "echo mine >>b; git commit -qm mine b"
	for name, c := range map[string]struct {
		line, owner, later, check string
		status                    int
	}{
		"stashes":            {"git stash -q", "echo mine >>b; git stash push -qm mine", ":", `[[ $(git stash list) == *': mine' ]]`, 0},
		"commits":            {"git commit -qam line", commit, ":", "git log | grep mine", 1},
		"commits in between": {"git commit -qam line", commit, "git commit -q --allow-empty -m last", "git log | grep mine", 1},
		"a new branch":       {"git switch -qc fix; echo >>a", commit, ":", "git log | grep mine", 1},
		"staging":            {"git add a", commit, ":", "git diff --cached --quiet", 0},
		"staging twice":      {"git add a", commit, "echo >>a; git add a", "git diff --cached --quiet", 0},
		"both stage":         {"git add a", "echo mine >>b; git add b", ":", `[[ $(git diff --cached --name-only) == b ]]`, 0},
		"an editor looks":    {"git commit -qam line", "touch b; git status", ":", `[[ $(git log --format=%s; git status -s a) == $'first\n M a' ]]`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "a", "b").with(gitIdentity...)
			w.mustBash("git init -q; git add .; git commit -qm first; echo edit >>a")
			next := startPaused(w, c.line+thenMark+"; echo; read -r; "+c.later)
			awaitReading(w, next)
			w.mustBash("[[ $(git status -s a) != ' M a' || $(git branch) == *fix* ]]; " + c.owner)
			next()
			next()
			safeshLogged(w, "undo", "--yes").wantStatus(c.status)
			w.mustBash(c.check)
		})
	}
}

// thenMark ends some work with a file that the watch reads at the same tick as those of the
// work, or a later one. The call after it has to wait for the end of that tick.
const thenMark = "; echo x >mark; echo; read -r; : >/dev/null"

// awaitReading lets a line go on to thenMark, and past that once the watch has read the mark.
func awaitReading(w *world, next func()) {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(w.t, err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, w.dir, unix.IN_ACCESS)
	must(w.t, err)
	next()
	buffer := make([]byte, 4096)
	w.eventually("a reading of the mark", func() bool {
		n, _ := unix.Read(events, buffer)
		return strings.Contains(string(buffer[:max(n, 0)]), "\x00mark\x00")
	})
	next()
}

// startPaused starts a line that waits before and after its work, each time for one call of next.
func startPaused(w *world, work string) (next func()) {
	cmd := w.command(safeshBin, "-c", "echo; read -r; "+work+"; echo; read -r")
	in, err := cmd.StdinPipe()
	must(w.t, err)
	out, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	awaitOutput := func() bool {
		_, err := out.Read(make([]byte, 1))
		return err == nil
	}
	awaitOutput()
	return func() {
		_, err := in.Write([]byte("\n"))
		must(w.t, err)
		if !awaitOutput() {
			must(w.t, cmd.Wait())
		}
	}
}

// The owner saves a file in a folder that a running line has made.
func TestWhatOthersSaveInANewFolderIsNotTheLines(t *testing.T) {
	t.Parallel()
	for _, saved := range []string{"new/notes", "new/deep/notes"} {
		t.Run(saved, func(t *testing.T) {
			t.Parallel()
			w := covers["watched"](fileSystems["plain"](t))
			old := w.read("c")
			next := startPaused(w, "mkdir -p new/deep other/deep; echo made | tee new/deep/f other/deep/f >>c")
			next()
			w.write(saved, "the owner's\n")
			next()
			w.safesh("undo")
			w.wantContent(saved, "the owner's\n")
			w.wantContent("c", old)
			w.wantGone("other")
		})
	}
}

func TestAServersOutputHoldsNoDeletionBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes", "events").with("SAFESH_WATCH=off")
	server, err := os.OpenFile(w.path("events"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer server.Close()
	next := startPaused(w, "rm notes")
	for range 2 {
		_, err = server.WriteString("event\n")
		must(t, err)
		next()
	}
	_, err = server.WriteString("later\n")
	must(t, err)
	w.safesh("undo").wantStatus(1).wantStderr("not restored: events")
	w.wantPresent("notes")
}

func TestALineThatStartsAnotherIsTakenBackInOrder(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		`echo 1 >n; safesh -c 'echo 2 >>n'; mv n m`,
		`git commit -qam x; safesh -c 'echo 2 >>a; git commit -qam y'; echo 3 >>a; git commit -qam z`,
		`git switch -qc rel; safesh -c 'git commit -qam y'; git switch -q main; git merge -q rel`,
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "a").with(gitIdentity...)
			w.mustBash("git init -qb main; git add .; git commit -qm first; echo edit >>a")
			w.sh(line).wantStatus(0)
			safeshLogged(w, "undo", "--yes", "--since", "1h").wantStatus(0).wantNowhere("outside")
			w.mustBash(`[[ $(git branch; git status -s; git log --format=%s) == $'* main\n M a\nfirst' ]]`)
		})
	}
}

func TestTheWatchFollowsAToolsFolderThroughSeveralMoves(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"rm -r old; mv node_modules old; mkdir node_modules",
		"mv node_modules t; mv old node_modules; mv t old",
		"echo patched >node_modules/x/index.js; mv node_modules vendor",
		"mv node_modules vendor; cp package.json vendor; mv old vendor",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "package.json", "node_modules/x/index.js", "old/y/index.js")
			before := w.tree()
			w.sh(line).wantStatus(0)
			safeshLogged(w, "undo").wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestALineKeepsTheFileThatItHasOpenWhileItStartsAnother(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "app/a", "out")
	app := w.in("app")
	app.sh(`{ echo first; safesh -c 'echo new >a'; echo last; } >../out`).wantStatus(0)
	safeshLogged(app, "undo", "--yes", "--since", "1h").wantStatus(0)
	w.wantContent("out", "x\n")

	app.sh(`rm a; safesh -c 'echo new >b'`).wantStatus(0)
	safeshLogged(app, "undo").wantStatus(0).wantStdout("left as it is: `rm a; safesh")
}

func TestALookAtTheFolderAroundALinesProjectLeavesItItsChanges(t *testing.T) {
	t.Parallel()
	for _, look := range [][]string{{"-c", "touch other"}, {"list"}} {
		w := newWorld(t, "inner/.git/HEAD", "inner/a", "inner/b").with("SAFESH_WATCH=off")
		w.sh("touch top").wantStatus(0)
		inner := w.in("inner")
		line := inner.processes().start(safeshBin, `unlink a; until [ -e ~/go ]; do sleep .02; done; echo new >b`)
		w.eventually("the line has deleted its file", func() bool { return !w.exists("inner/a") })
		w.with("SAFESH_SESSION=other").safesh(look...).wantStatus(0)
		w.write(w.home+"/go", "")
		must(t, line.Wait())
		inner.safesh("undo", "--yes").wantStatus(0)
		w.wantContent("inner/a", "x\n")
		w.wantContent("inner/b", "x\n")
	}
}

func TestALineThatEndsInTheFolderAroundAnothersProjectTakesNoneOfItsChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "inner/.git/HEAD", "inner/notes").with("SAFESH_WATCH=off")
	server := w.with("SAFESH_SESSION=other").processes().start(safeshBin, "touch ~/up; "+untilInHome("stop"))
	w.eventually("the server is up", func() bool { return w.exists(w.home + "/up") })
	editor := w.in("inner").processes().start(safeshBin, "echo new >notes; "+untilInHome("quit"))
	w.eventually("the editor has saved", func() bool { return w.holds("inner/notes", "new\n") })
	w.create(w.home + "/stop")
	must(t, server.Wait())
	w.create(w.home + "/quit")
	must(t, editor.Wait())
	w.in("inner").safesh("undo").wantStatus(0)
	w.wantContent("inner/notes", "x\n")
}

func TestWhatTheOwnerSavesBetweenTwoWritesOfAJobIsKept(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "out")
	w.mustBash("mkfifo ../pipe")
	const wait = "; read -r _ <../pipe; "
	w.sh(hiddenInScript(w, ":"+wait+"echo first >out; echo x >mark"+wait+": >/dev/null"+wait+"echo second >out") + " >/dev/null 2>&1 &")
	next := func() { w.write("../pipe", "\n") }
	awaitReading(w, next)
	w.write("out", "mine\n")
	next()
	w.processes().awaitNone()
	w.wantContent("out", "second\n")
	safeshLogged(w, "undo", "--yes", "out")
	w.wantContent("out", "mine\n")
}

func TestALineThatRunsOnKeepsNothingOfWhatAnotherShreds(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	secret := noise(1, 1000)
	w.write(w.base+"/source", secret)
	next := startPaused(w, hiddenInScript(w, "cat "+w.base+"/source >~/token")+thenMark)
	awaitReading(w, next)
	w.sh("shred ~/token").wantStatus(0)
	next()
	wantNoTrace(w, secret, w.state)
}
