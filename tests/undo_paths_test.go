package tests

import "testing"

func TestAPathThatWasMovedAndEditedGoesBackByEitherName(t *testing.T) {
	for _, line := range []string{"mv src lib; echo more >>lib/b", "mv src lib; sed -i s/x/y/ lib/b"} {
		for _, path := range []string{"lib", "src", "lib/b", "src/b"} {
			watchedAndNot(t, line+"/"+path, func(t *testing.T, setting string) {
				w := newWorld(t, "src/a", "src/b").with(setting)
				w.sh(line).wantStatus(0)
				w.safesh("undo", path).wantStatus(0)
				w.wantContent("src/b", "x\n")
				w.wantGone("lib/b")
				w.mustBash("cat */a")
			})
		}
	}
}

func TestACopyOfAFolderHasWhatWasMovedOutOfIt(t *testing.T) {
	for _, second := range []string{"rm -r lib", "echo more >>lib/a"} {
		watchedAndNot(t, second, func(t *testing.T, setting string) {
			w := newWorld(t, "src/a", "src/sub/b").with(setting)
			w.sh("mv src lib").wantStatus(0)
			w.sh(second).wantStatus(0)
			w.safesh("undo", "--since", "1h", "--to", "old", "src").wantStatus(0)
			w.wantContent("old/src/a", "x\n")
			w.wantContent("old/src/sub/b", "x\n")
		})
	}
}

func TestRepeatedUndosOfAFileGoPastItsRename(t *testing.T) {
	watchedAndNot(t, "edited", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		for _, line := range []string{"echo 1 >a", "mv a b", "echo 2 >b"} {
			w.sh(line).wantStatus(0)
		}
		for _, path := range []string{"b", "b", "a"} {
			w.safesh("undo", path).wantStatus(0)
		}
		w.wantContent("a", "x\n")
	})
}

func TestUndoOfALinkTakesWhatWasWrittenThroughIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "real")
	w.sh("ln -s real link").wantStatus(0)
	w.sh("echo new >link").wantStatus(0)
	w.safesh("undo", "link").wantStatus(0)
	w.wantContent("link", "x\n")
	w.safesh("undo", "link").wantStatus(0)
	w.wantGone("link")
}

func TestAPathThatIsBackAlreadyHoldsNothingUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b")
	w.sh("echo 1 >a").wantStatus(0)
	w.sh("echo 2 | tee a b").wantStatus(0)
	w.safesh("undo", "a").wantStatus(0)
	w.safesh("undo", "a").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantContent("a", "x\n")
	w.wantContent("b", "x\n")
}

func TestWorkInAVirtualEnvironmentIsWork(t *testing.T) {
	const venv = "mkdir -p $d/bin $d/lib/python3.11/site-packages; touch $d/pyvenv.cfg $d/lib/python3.11/site-packages/p.py"
	watchedAndNot(t, "there before", func(t *testing.T, setting string) {
		w := newWorld(t, "src/work").with(setting)
		w.sh("d=src; " + venv).wantStatus(0)
		w.sh("find . -name work -delete").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("src/work", "x\n")
	})
	watchedAndNot(t, "put there later", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.sh("d=app; " + venv).wantStatus(0)
		w.write("app/main.py", "mine")
		w.safesh("undo").wantStatus(1).wantStdout("Left in place: app")
	})
}

func TestAMergeInAMovedFolderIsCalledOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.mustBash("mkdir src; seq 20 >src/a")
	w.sh("mv src lib; sed -i 1d lib/a").wantStatus(0)
	w.mustBash("echo mine >>lib/a")
	w.safesh("undo").wantStatus(0).wantStdout("merged    src/a")
}

func TestAPathIsFollowedToWhereLaterStepsEditedIt(t *testing.T) {
	for _, path := range []string{"src", "src/a"} {
		watchedAndNot(t, path, func(t *testing.T, setting string) {
			w := newWorld(t, "src/a", "src/b").with(setting)
			w.sh("mv src lib").wantStatus(0)
			w.sh("echo more >>lib/a").wantStatus(0)
			w.safesh("diff", "--since", "1h", path).wantStatus(0).wantStdout("+more")
			w.safesh("undo", "--since", "1h", path).wantStatus(0)
			w.wantContent("src/a", "x\n")
			w.wantGone("lib/a")
		})
	}
}

func TestAMovedFolderThatIsNamedGoesBackWithTheOwnersWork(t *testing.T) {
	watchedAndNot(t, "lib", func(t *testing.T, setting string) {
		w := newWorld(t, "src/a", "src/b").with(setting)
		w.sh("mv src lib").wantStatus(0)
		id := w.history().steps()[0].ID
		w.mustBash("echo mine | tee lib/a lib/new")
		w.safesh("undo", id, "lib").wantStatus(0)
		w.wantContent("src/a", "mine\n")
		w.wantContent("src/new", "mine\n")
	})
}

func TestEditsOfANamedFileOutsideTheProjectAreMerged(t *testing.T) {
	watchedAndNot(t, "twice", func(t *testing.T, setting string) {
		w := newWorld(t, "app/a").with(setting)
		w.mustBash("seq 9 >settings")
		app := w.in("app")
		app.sh("sed -i s/1/first/ ../settings").wantStatus(0)
		w.mustBash("sed -i s/5/mine/ settings")
		app.sh("sed -i s/9/last/ ../settings").wantStatus(0)
		app.safesh("undo").wantStatus(0)
		app.safesh("undo").wantStatus(0)
		w.wantContent("settings", "1\n2\n3\n4\nmine\n6\n7\n8\n9\n")
	})
}

func TestAWholeIDIsNoPathInATreeThatWasMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "app/a")
	app := w.in("app")
	app.sh("cd ..; mv app old; mkdir app; mv old app/inner").wantStatus(0)
	app.safesh("undo", app.history().newestID()).wantStatus(0)
	w.wantPresent("app/a")
}

func TestGitAppliesAPatchWithABinaryFileAndASubmodule(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "text").with("CLAUDECODE=1")
	w.mustBash(`printf 'a\0b' >logo; git init -q; git add .; git commit -qm first`)
	w.sh("echo more | tee -a logo text; mkdir lib; echo 'gitdir: ../.git/modules/lib' >lib/.git").wantStatus(0)
	w.write("../patch", w.safesh("diff").wantStatus(0).stdout)
	w.mustBash("git apply -R ../patch; git diff --quiet")
}

func TestRepeatedUndosOfAFileStayInTheRenamedProject(t *testing.T) {
	watchedAndNot(t, "renamed", func(t *testing.T, setting string) {
		w := newWorld(t, "old/a").with(setting)
		w.mustBash("git init -q old")
		w.in("old").sh("echo 1 >a").wantStatus(0)
		w.in("old").sh("mv ../old ../new").wantStatus(0)
		app := w.in("new")
		app.sh("echo 2 >a").wantStatus(0)
		app.safesh("undo", "a").wantStatus(0)
		app.safesh("undo", "a").wantStatus(0)
		w.wantContent("new/a", "x\n")
		w.wantGone("old")
	})
}

func TestAListOfAPathHasTheStepJustBeforeItsRename(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a")
	w.sh("echo bad >a").wantStatus(0)
	w.sh("mv a b").wantStatus(0)
	wantIn(t, w.safesh("list", "b").stdout, "echo bad")
	wantIn(t, w.safesh("show", "b").wantStatus(1).stderr, "safesh list b")
}

func TestCheckpointSkipTakesAPatternAsGitignoreHasIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ".env", "sub/.env").with("SAFESH_WATCH=off")
	w.configure(`checkpoint_skip = ["/.env"]`)
	w.sh("truncate -s 0 .env sub/.env").wantStatus(0)
	w.safesh("undo").wantStatus(1)
	w.wantContent(".env", "")
	w.wantContent("sub/.env", "x\n")
}

func TestCopiesReplaceNothingAfterAVersionThatWasNotKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes").with("SAFESH_WATCH=on", "CLAUDE_CODE_SESSION_ID=1")
	w.configure(`copy_max = "1KiB"`)
	w.write("../out/notes", "mine\n")
	w.write("../outside/notes", "first\n")
	w.sh("echo edited >../outside/notes").wantStatus(0)
	w.mustBash("seq 2000 >../outside/notes")
	w.sh("echo more >>../outside/notes").wantStatus(0)
	w.safesh("undo", "--to", "../out", w.history().steps()[0].Run).wantStatus(1)
	w.wantContent("../out/notes", "mine\n")
}

func TestAStretchOfTimeHasNoStepFromAFolderAboveThatWorkedElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes/a", "thesis/b")
	w.in("notes").sh("echo edit >>a").wantStatus(0)
	w.with("SAFESH_SESSION=other").sh("echo chapter >thesis/b").wantStatus(0)
	w.in("notes").safesh("undo", "--since", "1h").wantStatus(0)
	w.wantContent("notes/a", "x\n")
	w.wantContent("thesis/b", "chapter\n")
}

func TestACopyOfARemovedTreeHasWhatWasMovedOutEarlier(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "d/a", "d/b")
	w.sh("mv d/a a").wantStatus(0)
	w.sh("rm -r d").wantStatus(0)
	w.safesh("undo", "--to", "../copy", "--since", "1h", "d").wantStatus(0)
	w.wantPresent("../copy/d/a", "../copy/d/b")
}

func TestPurgeFindsADatabasesLogInATreeAndAFilesFormerName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "data/app.db", "data/app.db-wal", "data/other", "keys").with("SAFESH_WATCH=off")
	w.write("keys", "secret\n")
	w.sh("rm -r data").wantStatus(0)
	w.safesh("purge", "data/app.db").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantGone("data/app.db", "data/app.db-wal")
	w.sh("mv keys .env; echo more >>.env").wantStatus(0)
	w.sh("rm .env").wantStatus(0)
	w.safesh("purge", ".env").wantStatus(0).wantStderr("keys")
}

func TestListAdvisesNoUndoOfAFileThatIsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b")
	w.sh("rm a b").wantStatus(0)
	w.safesh("undo", "a").wantStatus(0)
	w.safesh("list", "a").wantNowhere("To have it back")
	w.safesh("list", "b").wantStdout("To have it back")
}

func TestABareUndoNamesTheRunOfItsStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b")
	w.safesh("wrap", "sh", "-c", `bash -c "rm a"; bash -c "rm b"`).wantStatus(0)
	run := w.history().steps()[0].Run
	w.safesh("undo").wantStatus(0).wantStdout("To take back the rest: safesh undo " + run)
	w.safesh("undo").wantStatus(0).wantNowhere("the rest")
}

func TestAPathThatIsAsItWasThenStaysSo(t *testing.T) {
	for name, lines := range map[string][]string{"moved": {"mv d z", "mv z d"}, "edited": {"echo y >d/f", "echo x >d/f"}} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newWorld(t, "d/f").with(setting)
			before := w.tree()
			w.sh(lines[0]).wantStatus(0)
			w.sh(lines[1]).wantStatus(0)
			w.safesh("undo", "--since", "1h", "d/f").wantStatus(0).wantStdout("Nothing is left")
			w.wantTree("after the undo", before)
		})
	}
}
