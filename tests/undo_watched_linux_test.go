package tests

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// datedTree describes the project's entries by mode, text and date, and leaves out git and the store.
func datedTree(w *world) map[string]string {
	all := map[string]string{}
	must(w.t, filepath.Walk(w.app, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, ".git") || strings.Contains(path, "safesh-store-"):
			return filepath.SkipDir
		case info.Mode().IsRegular():
			content, _ := os.ReadFile(path)
			all[path] = fmt.Sprintf("%v %q %v", info.Mode(), content, info.ModTime())
		default:
			target, _ := os.Readlink(path)
			all[path] = info.Mode().Type().String() + target
		}
		return nil
	}))
	return all
}

// TestWatchedLinesAreUndoneAndRedone tries each way in which files are kept.
func TestWatchedLinesAreUndoneAndRedone(t *testing.T) {
	const files = "mkdir -p d/sub e; for f in a b d/x d/sub/y e/z; do echo $f >$f; done; chmod 640 b; ln -s a link"
	lines := []string{
		"mv a b",
		"mv a n; echo new >a; ln -sf b link",
		"mv d n; mkdir d; echo new >d/x",
		"mv d e/; mv e f; sed -i s/x/y/ f/d/x",
		"rm -r d; echo new >d; cp a b",
		"find d -delete; mkdir -p d/sub; echo new >d/sub/y",
	}
	sites := map[string]func(*testing.T) *world{
		"linked": func(t *testing.T) *world { return newWorld(t) },
		"copied": func(t *testing.T) *world { ownMounts(t); return inVolume(t) },
		"in git": func(t *testing.T) *world { ownMounts(t); return inVolume(t, ".git/") },
	}
	for site, begin := range sites {
		for _, line := range lines {
			t.Run(site+"/"+line, func(t *testing.T) {
				t.Parallel()
				w := begin(t).unprivileged().with("SAFESH_WATCH=on")
				w.mustBash(files)
				before := datedTree(w)
				w.sh(line).wantStatus(0)
				after, id := datedTree(w), w.history().newestID()
				for range 2 {
					w.safesh("undo", id).wantStatus(0)
					if now := datedTree(w); !maps.Equal(now, before) {
						t.Fatalf("after undo\n got %v\nwant %v", now, before)
					}
					if w.safesh("redo").wantStatus(0); !maps.Equal(datedTree(w), after) {
						t.Fatalf("after redo\n got %v\nwant %v", datedTree(w), after)
					}
				}
			})
		}
	}
}

func TestHardLinksThatWereCopiedComeBackAsOneFile(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, "a").with("SAFESH_WATCH=on")
	must(t, os.Link(w.path("a"), w.path("b")))
	w.sh("find a b -delete").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.mustBash("[ a -ef b ]")
}

func TestCopyThatCameBackIsNoLaterChange(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, "d/old").with("SAFESH_WATCH=on")
	w.sh("rm -r d; mkdir -p d/sub; echo new >d/f; echo new >d/sub/f").wantStatus(0)
	swapped := w.history().newestID()
	w.sh("rm -r d/f d/sub").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.safesh("undo", "--dry-run", swapped).wantStatus(0).wantStdout("restored  d/old")
	w.mustBash("touch -d @1000000000 d/sub/later")
	w.safesh("undo", swapped).wantStatus(0).wantStdout("Left in place: d/sub")
	w.wantPresent("d/old", "d/sub/later")
	w.wantGone("d/f")
}

func TestAreaLeavesAGitFolderThatIsRenamed(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, ".git/HEAD", "notes").with("SAFESH_WATCH=on")
	w.sh("unlink notes").wantStatus(0)
	w.sh("mv .git old.git").wantStatus(0)
	moved := w.history().newestID()
	w.safesh("undo", "notes").wantStatus(0)
	for _, command := range [][]string{{"undo", moved}, {"redo"}, {"undo", moved}} {
		w.safesh(command...).wantStatus(0)
	}
	w.wantPresent("notes", ".git/HEAD")
}

// An area may have been made in a repository that undo has to swap out, or that a line takes along.
func TestAreaLeavesARepositoryThatGoes(t *testing.T) {
	need(t, "git")
	const repository = "git init -q $r; cd $r; echo old >notes; echo old >.env; git add .; git commit -qm first"
	for name, c := range map[string]struct{ repository, line string }{
		"the top, cloned again": {".", "rm -r ./* .env .git; git clone -q ../origin ."},
		"the top, begun again":  {".", "mv notes moved; rm -r .git; git init -q; echo new >.env; git add .env; git add moved"},
		"cloned again":          {"co", "rm -r co && git clone -q ../origin co"},
		"moved out of":          {"co", "mv co/notes notes; unlink co/.env"},
		"deleted from above":    {"a/co", "unlink a/co/notes; rm -r a"},
		"renamed from above":    {"a/co", "unlink a/co/notes; mv a b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ownMounts(t)
			w := inVolume(t).unprivileged().with("SAFESH_WATCH=on")
			w.mustBash("r=../origin; " + repository)
			w.mustBash("r=" + c.repository + "; " + repository + "; git tag mine; echo mine | tee notes .env")
			before := datedTree(w)
			w.sh(c.line).wantStatus(0)
			after, id := datedTree(w), w.history().newestID()
			w.safesh("undo", "--dry-run", id).wantStatus(0)
			for range 2 {
				w.safesh("undo", id).wantStatus(0)
				if w.mustBash("git -C " + c.repository + " tag").wantStdout("mine"); !maps.Equal(datedTree(w), before) {
					t.Fatalf("after undo\n got %v\nwant %v", datedTree(w), before)
				}
				if w.safesh("redo").wantStatus(0); !maps.Equal(datedTree(w), after) {
					t.Fatalf("after redo\n got %v\nwant %v", datedTree(w), after)
				}
			}
		})
	}
}

func TestGitCleanPassesOverAnAreaInTheProject(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t).with("SAFESH_WATCH=on")
	mount(w, ".", "tmpfs", "tmpfs", 0, "size=8m")
	w.create("early", "late")
	w.sh("rm early").wantStatus(0)
	w.mustBash("git init -q")
	if r := w.sh("git clean -fdxq").wantStatus(0); r.stderr != "" {
		t.Errorf("git noticed: %s", r)
	}
	w.mustBash(`[ -z "$(git status --short)" ]`)
	w.safesh("undo").wantStatus(0).wantStdout("late")
	w.safesh("undo").wantStatus(0).wantStdout("early")
}

// The checkpoint has every file from before, so it does not matter what the watch could not write down.
func TestDiskThatFillsInMidLine(t *testing.T) {
	const fill = "cat /dev/zero >filler 2>/dev/null"
	const busy = "for f in late/*; do mv $f $f.old; done; echo new >written; mv moved elsewhere" // this frees nothing
	for name, stateDir := range map[string]string{"with the state folder": "/disk/state", "apart from it": "/state"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ownMounts(t)
			w := newWorld(t)
			mount(w, w.base+"/disk", "tmpfs", "tmpfs", 0, "size=2m")
			w.app = w.base + "/disk/app"
			w = w.in(".").with("SAFESH_WATCH=on", "SAFESH_STATE_DIR="+w.base+stateDir)
			w.configure(`notice = "always"`)
			w.create("early", "written", "moved")
			for i := range 100 { // their rows are more than the record's last block has room for
				w.create(fmt.Sprint("late/", i))
			}
			before := datedTree(w)
			line := w.sh("unlink early; " + fill + "; " + busy + "; find late -delete; echo ran").wantStatus(0).wantStdout("ran")
			w.wantGone("early", "late")
			must(t, os.Remove(w.path("filler")))
			id := line.undoID()
			undone := w.safesh("undo", id).wantStatus(0)
			if now := datedTree(w); !maps.Equal(now, before) {
				t.Fatalf("not all is back:\n%s\n%s\n got %v\nwant %v", line, undone, now, before)
			}
		})
	}
}
