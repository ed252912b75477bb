package tests

import (
	"runtime"
	"strings"
	"testing"
)

func TestWhatALineDoesToAToolsFolderIsTakenBack(t *testing.T) {
	for _, line := range []string{
		"echo patched >>node_modules/x/index.js",
		"find node_modules/x -delete",
		"mv node_modules old",
		"mv node_modules old; mkdir -p node_modules/y; echo new >node_modules/y/index.js",
		"mv node_modules old; ls node_modules/x/index.js",
		"mv .venv .venv.old; mkdir .venv; : >.venv/pyvenv.cfg",
		"mv .venv t; mv node_modules .venv; mv t node_modules",
		"mv .venv .venv.old; mv venv .venv",
		"rm -r .venv; mv venv .venv",
		"echo mine >venv/main.py",
	} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t, "package.json", "node_modules/x/index.js", ".venv/pyvenv.cfg", ".venv/lib/a", "venv/pyvenv.cfg").with(setting)
			before := w.tree()
			w.sh(line)
			after := w.tree()
			w.safesh("undo").wantStatus(0)
			w.wantTree("after the undo", before)
			w.safesh("redo").wantStatus(0)
			w.wantTree("after the redo", after)
		})
	}
}

func TestAToolsFolderThatCannotComeBackIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "package.json", "node_modules/x/index.js", "other/work").with("SAFESH_WATCH=off")
	w.sh("mv node_modules t; mv other node_modules; mv t other").wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("restored  other/work", "Left alone: node_modules/")
}

func TestTheFindersFileKeepsNoNewFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sh("mkdir new; echo made >new/a").wantStatus(0)
	w.create("new/.DS_Store")
	w.safesh("undo").wantStatus(0)
	w.wantGone("new")
}

func TestAToolsFolderComesBackFromOutsideTheProject(t *testing.T) {
	for _, then := range []string{"ln -s ../old node_modules", "mkdir node_modules"} {
		watchedAndNot(t, then, func(t *testing.T, setting string) {
			w := newWorld(t, "app/package.json", "app/node_modules/x/index.js").with(setting)
			before := w.tree()
			w.in("app").sh("mv node_modules ../old; " + then).wantStatus(0)
			w.in("app").safesh("undo").wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestABackupThatGetsItsNameAgainIsNoDeletion(t *testing.T) {
	watchedAndNot(t, "renamed", func(t *testing.T, setting string) {
		w := newWorld(t, "package.json", "old/x/index.js").with(setting)
		w.configure(`notice = "always"`)
		w.sh("mv old node_modules").wantStatus(0).wantNowhere("deleted")
	})
}

func TestAnEditThatGitDiscardsInAToolsFolderComesBack(t *testing.T) {
	const file = "web/node_modules/x/index.js"
	try := func(t *testing.T, setting, first, line string) {
		w := newWorld(t, "web/package.json", file).with(setting)
		w.configure(`notice = "always"`)
		w.mustBash(`git init -q; git config user.name dev; git config user.email dev@example.invalid
			git config alias.co checkout; git add web/package.json; git commit -qm first; git branch bare; git add -A; git commit -qm all; echo patched >>` + file)
		w.mustBash(first)
		before := w.read(file)
		w.sh(line).wantStatus(0).wantStderr("node_modules")
		w.safesh("undo").wantStatus(0)
		w.wantContent(file, before)
	}
	for _, line := range []string{"git checkout -q .", "git reset -q --hard", "cd web && git restore .", "git co -q ."} {
		watchedAndNot(t, line, func(t *testing.T, setting string) { try(t, setting, ":", line) })
	}
	watchedAndNot(t, "hidden", func(t *testing.T, setting string) {
		try(t, setting, "git update-index --assume-unchanged "+file, "git reset -q --hard")
	})
	watchedAndNot(t, "staged", func(t *testing.T, setting string) {
		try(t, setting, "touch -t 202001010000 "+file+"; git add -A", "git reset -q --hard")
	})
	if runtime.GOOS == "linux" { // only the watch keeps the files of a tool's folder that goes whole
		t.Run("the folder goes", func(t *testing.T) { try(t, "SAFESH_WATCH=on", ":", "git checkout -qf bare") })
	}
}

func TestAMadeFolderOfOutputStaysWithTheOwnersResults(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.mustBash("git init -q; echo out >.gitignore")
		w.sh("mkdir out; echo code >train.py").wantStatus(0)
		w.write("out/results.csv", "mine\n")
		w.safesh("undo").wantStatus(0)
		w.wantGone("train.py")
		w.wantContent("out/results.csv", "mine\n")
	})
}

func TestTrackedFilesAreWorkInEveryRepositoryThatALineGoesTo(t *testing.T) {
	for _, other := range []string{"other", "app/.venv/src/lib"} {
		watchedAndNot(t, other, func(t *testing.T, setting string) {
			file := other + "/expected.log"
			w := newWorld(t, "app/.venv/pyvenv.cfg", file).with(setting)
			w.configure(`notice = "always"`)
			w.mustBash("git init -q app; git init -q " + other + "; git -C " + other + " add -A; echo edit >>" + file)
			w.in("app").sh("cd " + w.path(other) + " && git checkout -q .").wantStatus(0).wantStderr("expected.log")
			w.in("app").safesh("undo").wantStatus(0)
			w.wantContent(file, "x\nedit\n")
		})
	}
}

func TestWorkIsLostThoughItsFolderBecomesATools(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "tools/bin/deploy").with(setting)
		w.configure(`notice = "always"`)
		before := w.tree()
		script := hiddenInScript(w, "touch tools/CACHEDIR.TAG; unlink tools/bin/deploy")
		w.sh(script).wantStatus(0).wantStderr("deleted tools/bin/deploy")
		w.safesh("undo").wantStatus(0)
		w.wantTree("after the undo", before)
	})
}

func TestAToolsFolderThatIsClearedAndMarkedAgainIsNoLoss(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, ".venv/pyvenv.cfg", ".venv/bin/python").with(setting)
		w.configure(`notice = "always"`)
		w.sh(hiddenInScript(w, "find .venv -type f -delete; touch .venv/pyvenv.cfg")).wantStatus(0).wantNowhere("safesh")
	})
}

func TestAMoveOutOfAToolsFolderIsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "package.json", "node_modules/lib/index.js").with("SAFESH_WATCH=on")
	if !isWatched(w) {
		t.Skip("only the watch sees into a tool's folder")
	}
	before := w.tree()
	w.sh(hiddenInScript(w, "mv node_modules/lib vendored")).wantStatus(0)
	w.safesh("diff").wantStatus(0).wantStdout("vendored")
	w.safesh("undo").wantStatus(0)
	w.wantTree("after the undo", before)
}

func TestTheOutputOfNohupHoldsNoUndoBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes", "nohup.out").with("SAFESH_WATCH=off")
	w.sh(hiddenInScript(w, "echo new >notes; echo served >>nohup.out")).wantStatus(0)
	w.mustBash("echo served >>nohup.out")
	w.safesh("undo").wantStatus(0)
	w.wantContent("notes", "x\n")
}

func TestOutputIsRoutineOnlyIfGitIgnoresAllOfIt(t *testing.T) {
	for rules, isRoutine := range map[string]bool{
		"out/\n":                 true,
		"out/\r\n":               true,
		"out/*\n!out/.gitkeep\n": true,
		"*.pyc\r\n\r\n.env\r\n":  false,
		"out/*\n!out/*.tex\n":    false,
		"out/*\n!out/docs/\n":    false,
		"out/*\n!*.tex\n":        false,
		"*\n!*/\n!*.tex\n":       false,
	} {
		t.Run(rules, func(t *testing.T) {
			t.Parallel()
			thesis := "out/thesis.tex"
			if strings.Contains(rules, "docs") {
				thesis = "out/docs/thesis.tex"
			}
			w := newWorld(t, thesis).with("SAFESH_WATCH=off")
			w.write(".gitignore", rules)
			w.mustBash("git init -q")
			w.sh("unlink " + thesis).wantStatus(0)
			if step := w.history().steps("--all")[0]; step.Loss == isRoutine {
				t.Errorf("the step's loss is %v", step.Loss)
			}
		})
	}
}

func TestAFolderOfLogsIsWorkUnlessGitIgnoresThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "results/a.log", "noise/a.log")
	w.mustBash("git init -q; echo noise >.gitignore")
	for folder, isWork := range map[string]bool{"results": true, "noise": false} {
		w.sh("rm -r " + folder).wantStatus(0)
		if step := w.history().steps("--all")[0]; step.Loss != isWork {
			t.Errorf("the loss of the step that removed %s is %v", folder, step.Loss)
		}
	}
}

func TestAnIgnoredFolderWithATrackedFileIsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/release.sh")
	w.mustBash("git init -q; git add build; echo build/ >.gitignore")
	w.sh("rm -r build").wantStatus(0)
	w.safesh("diff").wantStatus(0).wantStdout("--- a/build/release.sh")
}

func TestAToolsFilesStayRoutineInAnExceptedFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "out/docs/node_modules/x/i.js", "out/docs/.DS_Store")
	w.write(".gitignore", "out/*\n!out/docs/\n")
	w.mustBash("git init -q")
	w.sh("unlink out/docs/node_modules/x/i.js; unlink out/docs/.DS_Store").wantStatus(0)
	if w.history().steps("--all")[0].Loss {
		t.Error("the step has a loss")
	}
}
