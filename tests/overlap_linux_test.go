package tests

import "testing"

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
