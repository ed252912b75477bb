package tests

import (
	"strings"
	"testing"
)

// In these, files cross the border of the project. An entry that starts with "undo" is given to
// safesh, with RUN for the ID of the run and FIRST for that of its first step.
var crossingSessions = map[string][]string{
	"into a folder that moves":               {"mv ../e d/; mv d z"},
	"back from a backup":                     {"cp -a ../e ../bak", "echo bad >../e/a", "mv ../bak/a ../e/a"},
	"parked in a folder that goes":           {"mv c ../e/c.old; mv ../e/a c; rm -r ../e"},
	"out of a new folder":                    {"mv ../e ../old; mkdir ../e; echo new >../e/a", "mv ../e/a c"},
	"a swap of look-alikes":                  {"mv ../d/a t; mv a ../d/a; mv t a", "sed -i s/first/other/ ../b ../c"},
	"a part with no place to go":             {"mv d z; echo new >d", "undo RUN d/sub"},
	"a part of a moved folder":               {"mv ../e z", "rm z/a", "undo RUN ../e/a"},
	"a part of a replaced folder":            {"mv ../d/b ../new", "mv ../d ../old; mkdir ../d; echo new >../d/a", "undo RUN ../d/a"},
	"a part of swapped folders":              {"mv empty t; mv ../e empty; mv t ../e", "undo RUN ../e/a"},
	"a part that was a folder":               {"rm a; mkdir a; echo 1 >a/x", "rm -r a; echo 2 >a; echo 2 >b", "undo RUN a"},
	"an edit that was taken back in the run": {"echo 2 >>a", "echo 'the first a' >a", "echo 2 >b", "undo a"},
	"a file that came and went":              {"echo 1 >new", "rm new", "echo 2 >b", "undo new"},
	"an edit in a new tree, and back":        {"mkdir ../new; echo 1 >../new/a", "echo 2 >../new/a", "echo 1 >../new/a"},
	"the first step, then all":               {"echo 2 >a", "rm a; echo 2 >b", "undo FIRST"},
	"the first move, then all":               {"mv ../d ../old; mkdir ../d", "mv ../old/a new", "undo FIRST"},
	"a step with nothing left, first":        {"echo 1 >e/new", "rm -r e", "undo FIRST"},
}

func TestARunAcrossTheBorderIsTakenBack(t *testing.T) {
	t.Parallel()
	for name, session := range crossingSessions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := inInnerProject(fileSystems["plain"](t))
			w.mustBash("echo 'the first z' >../d/a; touch -r a ../d/a") // so that only their content differs
			before := w.tree()
			last := session[len(session)-1]
			isUndo := strings.HasPrefix(last, "undo")
			if isUndo {
				session = session[:len(session)-1]
			}
			safeshLogged(w, append([]string{"wrap", "sh", "-ec", `for line; do bash -c "$line"; done`, "sh"}, session...)...).wantStatus(0)
			steps := w.history().steps("--all")
			run := steps[0].Run
			if isUndo {
				safeshLogged(w, strings.Fields(strings.NewReplacer("RUN", run, "FIRST", steps[len(steps)-1].ID).Replace(last))...)
			}
			after := w.tree()
			for range 2 {
				undone := safeshLogged(w, "undo", run).wantStatus(0)
				w.wantTree("after an undo", before)
				if strings.Contains(undone.stdout, "safesh redo") {
					safeshLogged(w, "redo").wantStatus(0)
					w.wantTree("after a redo", after)
				}
			}
		})
	}
}

func TestAFileThatWasPutBackAndDeletedAgainComesBackWithItsRun(t *testing.T) {
	t.Parallel()
	w := fileSystems["plain"](t)
	before := w.tree()
	w.safesh("wrap", "sh", "-c", "bash -c 'echo 2 >a'; bash -c 'rm a b'").wantStatus(0)
	run := w.history().steps()[0].Run
	w.safesh("undo", "a", "b").wantStatus(0)
	w.mustBash("rm b")
	w.safesh("undo", run).wantStatus(0)
	w.wantTree("after the undo", before)
}

func TestLinesThatTakeTurnsAtAFileAreTakenBack(t *testing.T) {
	t.Parallel()
	w := inInnerProject(fileSystems["plain"](t))
	before := w.tree()
	first := w.processes().start(safeshBin, `echo 1 | tee -a a ../a; touch ~/one; until [ -e ~/two ]; do sleep .02; done; echo 3 | tee -a a ../a`)
	w.eventually("the first line has written", func() bool { return w.exists(w.home + "/one") })
	w.sh("echo 2 | tee -a a ../a").wantStatus(0)
	w.write(w.home+"/two", "")
	must(t, first.Wait())
	undoAllAndRedo(w, before)
}

func TestAWriteThroughANewHardLinkIsTakenBack(t *testing.T) {
	t.Parallel()
	w := inInnerProject(fileSystems["plain"](t))
	before := w.tree()
	w.sh("cp -al ../e t").wantStatus(0)
	w.sh("echo other >t/a").wantStatus(0)
	w.safesh("undo", "--since", "1h").wantStatus(0)
	w.wantTree("after the undo", before)
}

func TestAFileOutsideTheProjectIsMerged(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("SAFESH_WATCH=on")
	w.write("../rc", "1\n2\n3\n4\n5\n")
	w.sh("sed -i 1iagent ../rc").wantStatus(0)
	w.mustBash("sed -i s/5/owner/ ../rc")
	w.safesh("purge", "--routine").wantStatus(0) // which leaves only what a record needs
	w.safesh("undo").wantStatus(0).wantStdout("merged")
	w.wantContent("../rc", "1\n2\n3\n4\nowner\n")
}

func TestSwapsOnTwoMountsStayApart(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t).with("SAFESH_WATCH=on")
	for _, name := range []string{"one", "two"} {
		mount(w, w.path(name), "tmpfs", "tmpfs", 0, "mode=755")
		w.write(name+"/a", name+" a")
		w.write(name+"/b", name+" b")
	}
	before := w.tree()
	w.sh("for d in one two; do mv $d/a $d/t; mv $d/b $d/a; mv $d/t $d/b; done").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	for _, path := range []string{"./one/a", "./one/b", "./two/a", "./two/b"} {
		if now := w.tree()[path]; now != before[path] {
			t.Errorf("%s is %s, want %s", path, now, before[path])
		}
	}
}

func TestAFileInAFolderThatWasMadeOutsideCanBeNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("SAFESH_WATCH=on")
	w.sh("mkdir ../new; echo 1 | tee ../new/a ../new/b").wantStatus(0)
	w.write("../new/later", "the owner's")
	w.safesh("undo", "../new/a").wantStatus(0)
	w.safesh("undo", "../new/later").wantStatus(1)
	w.wantGone("../new/a")
	w.wantPresent("../new/b", "../new/later")
}

func TestANamedPathMayLeadUpFromALink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "../../other/").with("SAFESH_WATCH=off")
	w.write("../../rc", "old")
	w.mustBash("ln -s ../../other link")
	w.sh("echo new >link/../rc").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantContent("../../rc", "old")
}
