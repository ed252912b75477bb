package tests

import (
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

func TestWhatTheOwnerSavesWhileALineRunsOnIsTheOwners(t *testing.T) {
	t.Parallel()
	const pause = "; echo; read -r; "
	for name, c := range map[string]struct{ line, save, want string }{
		"in place":         {"echo line >>a", "echo mine; cat a", "mine 1 2 3 4 5"},
		"replaced":         {"echo line >t; mv t a", "echo mine", "mine"},
		"and then again":   {"echo line >>a" + pause + "echo again >>a", "echo mine; cat a", "mine 1 2 3 4 5"},
		"made":             {"echo line >new", "echo mine", "mine"},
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
			next := startPaused(w, c.line)
			awaitReading(w, file, next)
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
	} {
		t.Run(later, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "a", "c")
			before := w.tree()
			next := startPaused(w, "echo line >>a; echo; read -r; "+later)
			awaitReading(w, "a", next)
			next()
			next()
			safeshLogged(w, "undo").wantStatus(0).wantNowhere("outside")
			w.wantTree("after the undo", before)
		})
	}
}

// awaitReading acts, and then waits until some process has read a file of the project.
func awaitReading(w *world, name string, act func()) {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(w.t, err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, w.dir, unix.IN_ACCESS)
	must(w.t, err)
	act()
	buffer := make([]byte, 4096)
	w.eventually("a reading of "+name, func() bool {
		n, _ := unix.Read(events, buffer)
		return strings.Contains(string(buffer[:max(n, 0)]), "\x00"+name+"\x00")
	})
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
