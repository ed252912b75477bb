package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Each of these once lost a file, or brought back the wrong one with status 0.

func TestLastLineComesBackExactly(t *testing.T) {
	t.Parallel()
	const mapped = `python3 -c 'import mmap; f = open("a", "a+b"); mmap.mmap(f.fileno(), 0)[:1] = b"X"'`
	const racing = `mkdir -p new; for f in old/*; do mv $f new/; done & until [ -z "$(ls old; ls new)" ]; do unlink "$(ls -d new/* | head -1)"; done 2>&-`
	for name, lines := range map[string][]string{
		"a version that no tool made":     {"sed -i s/x/y/ a", "echo more >>a", `python3 -c 'import os; os.remove("a")'`},
		"a file written by its last name": {"ln a twin", "rm a; echo new >twin"},
		"a mapping of an appended file":   {mapped},
		"renames that race with unlinks":  {"mkdir old; for n in {1..60}; do echo $n >old/$n; done", racing},
	} {
		for cover, apply := range covers {
			t.Run(name+"/"+cover, func(t *testing.T) {
				t.Parallel()
				needNamed(t, strings.Join(lines, "\n"))
				w := apply(newWorld(t, "a"))
				var before fileStates
				for _, line := range lines {
					before = w.tree()
					w.sh(line)
				}
				safeshLogged(w, "undo").wantStatus(0)
				w.wantTree("after undo", before)
			})
		}
	}
}

func TestFileFromALowerLayerIsNoScratch(t *testing.T) {
	t.Parallel()
	w := fileSystems["overlayfs"](t).with("SAFESH_WATCH=on")
	before := w.tree()
	w.sh("mv a d; rm -r d").wantStatus(0)
	safeshLogged(w, "undo").wantStatus(0)
	w.wantTree("after undo", before)
}

func TestWriteThroughAMountIsTakenBack(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"a file":      `--bind a "$HOME/spot" sh -c 'echo new >"$HOME/spot"'`,
		"the project": `--bind . "$HOME/elsewhere" sh -c 'echo new >"$HOME/elsewhere/a"'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ownMounts(t)
			w := watchedWorld(t)
			w.create(w.home+"/spot", w.home+"/elsewhere/")
			w.create(w.base + "/disk/app/a")
			mount(w, ".", w.base+"/disk/app", "", unix.MS_BIND, "")
			w.sh(fmt.Sprint(need(t, "bwrap"), " --ro-bind / / ", line)).wantStatus(0)
			w.wantContent("a", "new\n")
			safeshLogged(w, "undo")
			w.wantContent("a", "x\n")
		})
	}
}

// The program asks for a ring. Another process then stands in for what it would do unseen.
func TestLineWithARingOwnsWhatItsCheckpointFinds(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a")
	line := w.processes().start(safeshBin, fileop(t)+" ring - -; : >../ready; until [ ! -e a ]; do sleep 0.01; done")
	w.eventually("the ring", func() bool { return w.exists("../ready") })
	w.bash("rm a").wantStatus(0)
	ending(line)
	w.safesh("undo").wantStatus(0).wantStdout("restored  a")
}

func TestNodeDoesWithoutARing(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.bash("cp " + fileop(t) + " ../node").wantStatus(0)
	w.sh("../node ring - -").wantStatus(1).wantStdout(fmt.Sprint("errno ", int(unix.ENOSYS)))
}

func TestListDoesNotReadAHugeStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "other")
	createMany(w, "many", 2100)
	w.sh("find many other -delete").wantStatus(0)
	records, _ := filepath.Glob(w.state + "/store/history/steps/*/*")
	must(t, os.Truncate(records[0], 2000))
	w.safesh("list").wantStatus(0).wantStdout("many/ (2,100 files) and 1 more  find")
}

func TestOneRunIsOneSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "edited", "thesis")
	const agent = `echo new >edited; CLAUDECODE=1 bash -c 'rm thesis'`
	w.safesh("wrap", "sh", "-c", agent).wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("restored  thesis")
	w.wantContent("edited", "new\n")
}
