package tests

import (
	"strings"
	"testing"
	"time"
)

// In these, a folder is renamed, removed or made again after something in it has changed.
var folderSessions = map[string][]string{
	"a tree, then its parent":              {"rm -r d/sub; mv d z"},
	"an edit, a tree and its parent":       {"echo more >> d/sub/a; rm -r d/sub; mv d z"},
	"a mode, an edit and the folder":       {"chmod 700 d; echo more >> d/sub/a; mv d z"},
	"a move inside, then all of it":        {"mv d/a d/sub/a; mv d z", "rm -r z"},
	"a tree made in a moved folder":        {"mv e z; mkdir z/t", "rm -r z/t"},
	"a mode and a new file":                {"chmod 700 d/sub; echo new > d/sub/new", "mv d z"},
	"a link in the folder's place":         {"echo more >> d/sub/a; mv d z", "ln -s z d"},
	"an empty folder in its place":         {"rm -r e", "mkdir e"},
	"made, removed and made again":         {"mkdir z; echo 1 > z/c", "rm -r z; mkdir z; echo 2 > z/c"},
	"a new file that goes":                 {"echo new > d/sub/new", "chmod 755 d; find d/sub -delete; mv d z"},
	"a move into a tree that goes":         {"mv d/a e/new", "rm -r e"},
	"a rename that fails at first":         {"mkdir z; echo new > z/a; mv -T z e || { rm -r e; mv -T z e; }"},
	"a tree that moves and goes":           {"mv d z; rm -r z/sub", "mkdir z/sub"},
	"two moves into a tree's place":        {"chmod 700 e; mv e z", "rm -r d", "mv z d"},
	"a copy that sets a folder's mode":     {"cp -aT d/sub e"},
	"a file written again in a tree":       {"echo other > e/a", "echo other > e/a; rm -r e"},
	"folders that take each other's names": {"find d/sub -delete; mv e z", "mkdir -p e/sub; find d -delete", "mv e d"},
	"a removal behind a new link":          {"rm d/a; mv d z; ln -s e d", "rm -r z"},
	"a deeper removal behind a new file":   {"rm d/sub/a; mv d z; echo file > d", "rm -r z"},
	"a tree behind a new link":             {"rm -r d/sub; mv d z; ln -s e d", "rm -r z"},
	"a rename that fails":                  {"mkdir z; mv -T z e; mv -T d z"},
}

func TestWorkOnFoldersGoesBackAndForth(t *testing.T) {
	t.Parallel()
	for name, lines := range folderSessions {
		for cover, apply := range covers {
			t.Run(name+"/"+cover, func(t *testing.T) {
				t.Parallel()
				w := apply(fileSystems["plain"](t))
				before := w.tree()
				for _, line := range lines {
					safeshLogged(w, "-c", line).wantStatus(0)
				}
				after := w.tree()
				patch := w.safesh("diff", "--since", "1h").wantStatus(0).stdout
				ids := idsToUndo(w)
				for range 2 {
					safeshLogged(w, "undo", "--yes", "--since", ids[len(ids)-1]).wantStatus(0)
					w.wantTree("after an undo", before)
					safeshLogged(w, "redo", "--yes").wantStatus(0)
					w.wantTree("after a redo", after)
				}
				for _, id := range ids {
					safeshLogged(w, "undo", "--yes", id).wantStatus(0)
				}
				w.wantTree("after undoing each", before)
				if cover != "watch alone" && !strings.Contains("\n"+patch, "\n#") {
					wantPatchToGive(w, patch, after)
				}
			})
		}
	}
}

// Outside the project only the watch sees these. The files are older than the line, by their dates too.
func TestFoldersThatALineMakesOrReplacesAreTakenBack(t *testing.T) {
	for _, line := range []string{
		"rm -r d; mkdir d; mv e d/; mkdir e",
		"echo x >>d/a; rm -r d; rm e/a; mv e m; ln -s m e",
		"mkdir -p n/d; mv d/e n/d; rm -r d; /bin/rm -r n",
		"ln d/a g; rm -r d; echo new >g; rm g",
		"mkdir n; mv e/a n/a; cp -p d/a n/a; chmod 750 d/e; rm -r d/e; mv n d",
		"cd ../o; mkdir -p t/x; mv d/a t/x; mv t m; /bin/rm -r m",
		"mv -T e ../o/n; mkdir e; rmdir e; mkdir e",
		"mv d/e/a n; mv n m; mv d ../o/m; mv -T m d; mv -T ../o/d n",
		"cd ../o; mkdir -p t/x; mv d/a f; mv t/x m; rm -r m",
		"cd ../o; mkdir -p n/d; mv d/a n/d; /bin/rm -r n",
		"cd ../o; cp -al d n; /bin/rm -r d n",
		"cd ../o; ln d/a n; chmod +x n; sed -i s/x/y/ d/a",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "d/a", "d/e/a", "e/a", "e/b", "../o/d/a").with("SAFESH_WATCH=on")
			w.write("../script", line)
			time.Sleep(30 * time.Millisecond)
			other := *w
			other.app = w.path("../o")
			inside, outside := w.tree(), other.tree()
			w.sh("bash ../script").wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantTree("after the undo", inside)
			other.wantTree("after the undo", outside)
		})
	}
}

func TestAMovedFileComesBackFromAnEqualCopy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "../o/a").with("SAFESH_WATCH=on")
	w.write("b", "work")
	w.sh("mv b ../o/a").wantStatus(0)
	w.mustBash("sleep 0.02; sed -i s/none// ../o/a")
	w.safesh("undo").wantStatus(0)
	w.wantContent("b", "work")
	w.wantContent("../o/a", "x\n")
}

func TestAKeptTreeThatWasWrittenToByALinkIsNotCalledIntact(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "d/a", "../o/d/a").with("SAFESH_WATCH=on")
	w.sh(hiddenInScript(w, "cd ../o; ln d/a g; rm -r d; echo new >g; rm g")).wantStatus(0)
	w.safesh("undo").wantStatus(1).wantStderr("was written to while it was kept")

	w.mustBash("cp -al d snapshot; echo other >old; touch -d yesterday old")
	w.sh("rm -r snapshot").wantStatus(0)
	removal := w.history().newestID()
	w.sh("cp -p old d/a").wantStatus(0)
	w.safesh("undo", removal).wantStatus(1).wantStderr("was written to while it was kept")
}
