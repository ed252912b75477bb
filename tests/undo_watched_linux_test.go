package tests

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// contents describes the project's entries by mode, text and date, and leaves out git and the store.
func (w *world) contents() map[string]string {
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

// newestID returns the ID of the newest line in the store.
func (w *world) newestID() string {
	w.t.Helper()
	listed := w.want(w.safesh("list", "--all", "--json"), 0, `"id"`).stdout
	return regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(listed)[1]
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
				w.want(w.plainly(files), 0)
				before := w.contents()
				w.want(w.sh(line), 0)
				after, id := w.contents(), w.newestID()
				for range 2 {
					w.want(w.safesh("undo", id), 0)
					if now := w.contents(); !maps.Equal(now, before) {
						t.Fatalf("after undo\n got %v\nwant %v", now, before)
					}
					if w.want(w.safesh("redo"), 0); !maps.Equal(w.contents(), after) {
						t.Fatalf("after redo\n got %v\nwant %v", w.contents(), after)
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
	w.want(w.sh("find a b -delete"), 0)
	w.want(w.safesh("undo"), 0)
	w.want(w.plainly("[ a -ef b ]"), 0)
}

func TestCopyThatCameBackIsNoLaterChange(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, "d/old").with("SAFESH_WATCH=on")
	w.want(w.sh("rm -r d; mkdir -p d/sub; echo new >d/f; echo new >d/sub/f"), 0)
	swapped := w.newestID()
	w.want(w.sh("rm -r d/f d/sub"), 0)
	w.want(w.safesh("undo"), 0)
	w.want(w.safesh("undo", "--dry-run", swapped), 0, "restored  d/old")
	w.want(w.plainly("touch -d @1000000000 d/sub/later"), 0)
	w.want(w.safesh("undo", swapped), 0, "Left in place: d/sub")
	w.wantPresent("d/old", "d/sub/later")
	w.wantGone("d/f")
}

func TestAreaLeavesAGitFolderThatIsRenamed(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := inVolume(t, ".git/HEAD", "notes").with("SAFESH_WATCH=on")
	w.want(w.sh("unlink notes"), 0)
	w.want(w.sh("mv .git old.git"), 0)
	moved := w.newestID()
	w.want(w.safesh("undo", "notes"), 0)
	for _, command := range [][]string{{"undo", moved}, {"redo"}, {"undo", moved}} {
		w.want(w.safesh(command...), 0)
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
			w.want(w.plainly("r=../origin; "+repository), 0)
			w.want(w.plainly("r="+c.repository+"; "+repository+"; git tag mine; echo mine | tee notes .env"), 0)
			before := w.contents()
			w.want(w.sh(c.line), 0)
			after, id := w.contents(), w.newestID()
			w.want(w.safesh("undo", "--dry-run", id), 0)
			for range 2 {
				w.want(w.safesh("undo", id), 0)
				if w.want(w.plainly("git -C "+c.repository+" tag"), 0, "mine"); !maps.Equal(w.contents(), before) {
					t.Fatalf("after undo\n got %v\nwant %v", w.contents(), before)
				}
				if w.want(w.safesh("redo"), 0); !maps.Equal(w.contents(), after) {
					t.Fatalf("after redo\n got %v\nwant %v", w.contents(), after)
				}
			}
		})
	}
}

func TestGitCleanPassesOverAnAreaInTheProject(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t).with("SAFESH_WATCH=on")
	w.mountAt(".", "tmpfs", "tmpfs", 0, "size=8m")
	w.create("early", "late")
	w.want(w.sh("rm early"), 0)
	w.want(w.plainly("git init -q"), 0)
	if r := w.want(w.sh("git clean -fdxq"), 0); r.stderr != "" {
		t.Errorf("git noticed: %s", r)
	}
	w.want(w.plainly(`[ -z "$(git status --short)" ]`), 0)
	w.want(w.safesh("undo"), 0, "late")
	w.want(w.safesh("undo"), 0, "early")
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
			w.mountAt(w.base+"/disk", "tmpfs", "tmpfs", 0, "size=2m")
			w.app = w.base + "/disk/app"
			w = w.in(".").with("SAFESH_WATCH=on", "SAFESH_STATE_DIR="+w.base+stateDir)
			w.configure(`notice = "always"`)
			w.create("early", "written", "moved")
			for i := range 100 { // their rows are more than the record's last block has room for
				w.create(fmt.Sprint("late/", i))
			}
			before := w.contents()
			line := w.want(w.sh("unlink early; "+fill+"; "+busy+"; find late -delete; echo ran"), 0, "ran")
			w.wantGone("early", "late")
			must(t, os.Remove(w.path("filler")))
			id := w.deletionID(line)
			undone := w.want(w.safesh("undo", id), 0)
			if now := w.contents(); !maps.Equal(now, before) {
				t.Fatalf("not all is back:\n%s\n%s\n got %v\nwant %v", line, undone, now, before)
			}
		})
	}
}
