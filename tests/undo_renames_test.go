package tests

import (
	"strings"
	"testing"
	"time"
)

// renamingLines each give src/a another name, and most of them edit its last line.
var renamingLines = map[string]string{
	"mv src/a lib/z":                              "lib/z",
	"mv src/a lib/z; echo step >>lib/z":           "lib/z",
	"mv src/a y; mv y lib/z; seq 100 160 >>lib/z": "lib/z",
	"mv -T src new; sed -i s/20/step/ new/a":      "new/a",
}

func newRenamingWorld(t *testing.T, setting string) *world {
	t.Helper()
	w := newWorld(t, "src/b", "lib/c").with(setting)
	w.mustBash("seq 20 >src/a")
	return w
}

func TestAnEditIsTakenBackWhereItsFileHasGone(t *testing.T) {
	for line, path := range renamingLines {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh("sed -i 1s/.*/bad/ src/a").wantStatus(0)
			edit := w.history().steps()[0].ID
			w.sh(line).wantStatus(0)
			w.safesh("list", path).wantStatus(0).wantStdout(edit)
			want := w.mustBash("sed 1s/.*/1/ " + path).stdout
			w.safesh("undo", edit).wantStatus(0)
			w.wantContent(path, want)
			w.wantGone("src/a")
		})
	}
}

func TestAnEditCanBeNamedByItsFilesNewName(t *testing.T) {
	for line, path := range renamingLines {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh("sed -i 1s/.*/bad/ src/a lib/c").wantStatus(0)
			edit := w.history().newestID()
			w.sh(line).wantStatus(0)
			want := w.mustBash("sed 1s/.*/1/ " + path).stdout
			w.safesh("diff", edit, path).wantStatus(0).wantStdout("+bad").wantNowhere("lib/c")
			w.safesh("undo", edit, path).wantStatus(0)
			w.wantContent(path, want)
			w.wantContent("lib/c", "bad\n")
			w.wantGone("src/a")
		})
	}
}

func TestARenamedFileGoesBackWithLaterEdits(t *testing.T) {
	for line, path := range renamingLines {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh(line).wantStatus(0)
			w.mustBash("sed -i 1s/.*/owner/ " + path)
			after := w.tree()
			w.safesh("undo").wantStatus(0)
			w.wantContent("src/a", w.mustBash("echo owner; seq 2 20").stdout)
			w.wantGone(path)
			w.safesh("redo").wantStatus(0)
			w.wantTree("after the redo", after)
		})
	}
}

func TestARenamedFileGoesBackByItsNewName(t *testing.T) {
	for line, path := range renamingLines {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh(line).wantStatus(0)
			w.safesh("undo", path).wantStatus(0)
			w.wantContent("src/a", w.mustBash("seq 20").stdout)
			w.wantGone(path)
		})
	}
}

func TestOtherTextUnderANewNameStays(t *testing.T) {
	for _, then := range []string{"seq 100 120 >z", "sed -i s/step/owner/ z"} {
		watchedAndNot(t, then, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh("mv src/a z; sed -i s/20/step/ z").wantStatus(0)
			owners := w.mustBash(then + "; cat z").stdout
			w.safesh("undo").wantStatus(0).wantStdout("Left in place: z")
			w.wantContent("src/a", w.mustBash("seq 20").stdout)
			w.wantContent("z", owners)
		})
	}
}

func TestARunsRenameAndEditGoBackWithLaterEdits(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newRenamingWorld(t, setting).with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one")
		w.sh("mv src/a z").wantStatus(0)
		w.sh("sed -i s/20/step/ z").wantStatus(0)
		run := w.history().steps()[0].Run
		w.sh("mv z lib/z").wantStatus(0)
		w.with("CLAUDE_CODE_SESSION_ID=two").sh("sed -i 1s/.*/other/ lib/z").wantStatus(0)
		w.safesh("undo", run).wantStatus(0)
		w.wantContent("src/a", w.mustBash("echo other; seq 2 20").stdout)
		w.wantGone("lib/z")
	})
}

func TestALikeTextIsNoNewName(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newRenamingWorld(t, setting)
		w.sh("sed -i 1s/.*/bad/ src/a").wantStatus(0)
		joined := w.mustBash("cat src/a src/b").stdout
		w.sh("cat src/a src/b >all; rm src/a src/b").wantStatus(0)
		for range 2 {
			w.safesh("undo", "src/a").wantStatus(0)
			w.wantContent("all", joined)
		}
		w.wantContent("src/a", w.mustBash("seq 20").stdout)
	})
}

func TestARepeatedUndoNeverPutsAnEditBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a")
	w.sh("echo step >a").wantStatus(0)
	step := w.history().steps()[0].ID
	w.safesh("undo", step).wantStatus(0)
	w.write("a", "step\n")
	w.safesh("undo", step).wantStatus(0)
	w.safesh("undo", step).wantStatus(1).wantStderr("taken back already")
	w.wantContent("a", "x\n")
}

func TestCopiesHaveWhatWasTakenBackByPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b")
	w.sh("echo step | tee a b").wantStatus(0)
	step := w.history().steps()[0].ID
	w.safesh("undo", step, "a").wantStatus(0)
	w.safesh("undo", "--to", "old", step).wantStatus(0)
	w.wantPresent("old/a", "old/b")
}

func TestAnEditInARenamedFolderIsNoLoss(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newRenamingWorld(t, setting)
		w.configure(`notice = "always"`)
		w.sh("mv src new; sed -i s/20/step/ new/a").wantStatus(0).wantNowhere("safesh")
		w.sh("mv new src; rm src/a").wantStatus(0).wantStderr("deleted")
	})
}

func TestAMergeThatChangesNothingIsNotTold(t *testing.T) {
	t.Parallel()
	w := newRenamingWorld(t, "SAFESH_WATCH=off")
	w.sh("sed -i 1s/.*/step/ src/a").wantStatus(0)
	w.mustBash("seq 21 >src/a")
	w.safesh("undo").wantStatus(0).wantStdout("Nothing is left").wantNowhere("no room")
}

func TestADateIsNoConflictInATreeThatWasMadeAgain(t *testing.T) {
	for then, status := range map[string]int{
		"touch src/b": 0, "cp src/a x; echo y >src/a; cp x src/a": 0, "echo y >>src/b": 1, "echo x >src/new": 1,
	} {
		watchedAndNot(t, then, func(t *testing.T, setting string) {
			w := newRenamingWorld(t, setting)
			w.sh("rm -r src; mkdir src; echo step >src/a; echo x >src/b").wantStatus(0)
			step := w.history().steps()[0].ID
			for line := range strings.SplitSeq(then, "; ") {
				w.sh("sleep 0.02; " + line).wantStatus(0)
			}
			w.safesh("undo", step).wantStatus(status)
			if status == 0 {
				w.wantContent("src/a", w.mustBash("seq 20").stdout)
			}
		})
	}
}

func TestAPathsUndoTakesItsWholeChainOfMoves(t *testing.T) {
	for line, paths := range map[string]string{
		"mv b z; mv a b":         "a b z",
		"mv b 0; mv a b":         "a b 0",
		"mv c d; mv b c; mv a b": "a c d",
		"mv a t; mv b a; mv t b": "a b",
	} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			for path := range strings.FieldsSeq(paths) {
				w := newWorld(t).with(setting)
				w.mustBash("echo 1 >a; echo 2 >b; echo 3 >c")
				before := w.tree()
				w.sh(line).wantStatus(0)
				w.safesh("undo", path).wantStatus(0).wantStdout("moved     b -> a").wantNowhere("reverted", "removed")
				w.wantTree("after the undo of "+path, before)
			}
		})
	}
}

func TestANameCountsOnlyWhileTheFileHasIt(t *testing.T) {
	for _, c := range []struct{ lines, path, want string }{
		{"mv b c|mv a b", "a", "a:1 c:2"},
		{"echo more >>b|mv a b", "a", "a:1 b:2 b:more"},
		{"mv a t|mv t x|mv b t|mv t y", "a", "a:1 y:2"},
		{"mv a t|mv t x|mv b t|mv t y", "y", "b:2 x:1"},
		{"sed s/^/x/ a >t|mv t a|sed s/^/x/ b >t|mv t b", "b", "a:x1 b:2"},
		{"mv a c|echo more >>c|sed s/^/x/ c >t|mv t c", "a", "a:1 b:2"},
		{"echo more >>a|sed s/^/x/ a >t|mv t a|mv a c", "c", "a:1 b:2"},
		{"mv a c|echo more >>c|rm c|echo new >c", "a", "a:1 b:2"},
		{"mv a c; mv b a; echo more >>c", "c", "a:1 b:2"},
		{"echo more >>a; mv a b", "b", "a:1 b:2"},
		{"rm a|echo new >a|mv a c", "c", "b:2"},
		{"echo more >>a|mv a t|echo again >>t|mv t c", "c", "a:1 b:2"},
		{"echo more >>a|mv a t|echo again >>t|mv t c", "a", "a:1 b:2"},
	} {
		watchedAndNot(t, c.lines+" "+c.path, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			w.mustBash("echo 1 >a; echo 2 >b")
			for line := range strings.SplitSeq(c.lines, "|") {
				w.sh(line).wantStatus(0)
			}
			w.safesh("undo", "--since", "1h", c.path).wantStatus(0)
			if got := strings.Join(strings.Fields(w.mustBash("grep -H . *").stdout), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnEditedFileStaysIfItsOldNameIsTaken(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		for _, line := range []string{"mv a z", "echo edit >>z", "echo new >a"} {
			w.sh(line).wantStatus(0)
		}
		before := w.tree()
		w.safesh("undo", "--since", "1h", "z").wantStatus(1).wantStderr("a exists again")
		w.wantTree("after the refusal", before)
	})
}

func TestAnEditedAndRenamedFileStaysIfItsOldNameIsTaken(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.sh("echo edit >>a; mv a b").wantStatus(0)
		renamed := w.history().newestID()
		w.sh("echo later >a").wantStatus(0)
		before := w.tree()
		w.safesh("undo", renamed).wantStatus(1)
		w.wantTree("after the refusal", before)
	})
}

func TestARotatedFileStaysIfItsOldNameHasAConflict(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.sh("mv a a.1; echo edit >>a.1; echo new >a").wantStatus(0)
		w.sh("echo later >a").wantStatus(0)
		before := w.tree()
		w.safesh("undo", "a.1").wantStatus(1)
		w.wantTree("after the refusal", before)
	})
}

func TestARedoRemovesWhatItsUndoOnlyPassedThrough(t *testing.T) {
	watchedAndNot(t, "redo", func(t *testing.T, setting string) {
		w := newWorld(t, "d/sub/a", "k").with(setting)
		w.sh("mv d z").wantStatus(0)
		w.sh("echo other >z/sub/new").wantStatus(0)
		steps := w.history().steps()
		w.safesh("undo", steps[1].ID).wantStatus(0)
		w.safesh("undo", steps[0].ID).wantStatus(0)
		w.sh("echo more >>k").wantStatus(0)
		after := w.tree()
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.safesh("redo").wantStatus(0)
		w.wantTree("after the redo", after)
	})
}

func TestAHardLinkThatTookItsTwinsNameIsOneAgain(t *testing.T) {
	watchedAndNot(t, "twin", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.mustBash("ln a twin")
		w.sh("unlink a").wantStatus(0)
		w.sh("mv twin a").wantStatus(0)
		w.safesh("undo", "--since", w.history().steps()[1].ID).wantStatus(0)
		w.bash("[ a -ef twin ]").wantStatus(0)
	})
}

func TestARenameIsFollowedOnlyWhileTheFileIsThere(t *testing.T) {
	const edit = "sed -i 1s/.*/bad/ a; echo scratch >t"
	for _, c := range []struct{ others, then, want string }{
		{"rm t; mv a b", "", "b: 1 2 3"},
		{"rm t; mv a old; sed s/3/three/ old >a", "", "a: 1 2 three old: bad 2 3"},
		{"rm t; cp a saved; mv a b; rm b; mv saved a", "", "a: 1 2 3"},
		{"mv a b", "echo new >a", "b: 1 2 3"},
		{"echo mine >config; mv t config", "", "a: 1 2 3 config: scratch"},
	} {
		watchedAndNot(t, c.others, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			agent := w.with("CLAUDE_CODE_SESSION_ID=one")
			w.mustBash("seq 3 >a")
			agent.sh(edit).wantStatus(0)
			run := w.history().steps()[0].Run
			for line := range strings.SplitSeq(c.others, "; ") {
				w.sh(line).wantStatus(0)
			}
			agent.sh(c.then).wantStatus(0)
			w.safesh("undo", "--yes", run).wantStatus(0)
			w.bash(`echo "<$(for f in *; do echo $f:; cat $f; done | xargs)>"`).wantStdout("<" + c.want + ">")
		})
	}
}

func TestAFileRenamedTwiceGoesBackWithAnEditFromBetween(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newRenamingWorld(t, setting)
		agent := w.with("CLAUDE_CODE_SESSION_ID=one")
		agent.sh("mv src/a y").wantStatus(0)
		w.sh("echo owner >>y").wantStatus(0)
		agent.sh("mv y z").wantStatus(0)
		w.safesh("undo", "--yes", w.history().steps()[0].Run).wantStatus(0)
		w.wantContent("src/a", w.mustBash("seq 20; echo owner").stdout)
		w.wantGone("y", "z")
	})
}

func TestAMoveOutlivesThePurgeOfItsSource(t *testing.T) {
	for line, purge := range map[string]string{"mv a.o b": "--routine", "mv a b": "a", "cp a.o b; rm a.o": "--routine"} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t, "a", "a.o").with(setting)
			before := w.tree()
			w.sh(line).wantStatus(0)
			w.safesh("purge", purge).wantStatus(0)
			if strings.HasPrefix(line, "cp") {
				w.safesh("undo").wantStatus(1).wantStderr("a.o: it was purged")
				w.wantPresent("b")
				return
			}
			w.safesh("undo").wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestARenameFromAnotherFolderIsFollowed(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newRenamingWorld(t, setting)
		w.sh("sed -i 1s/.*/bad/ src/a").wantStatus(0)
		edit := w.history().steps()[0].ID
		w.in("src").sh("mv a z").wantStatus(0)
		w.safesh("undo", edit).wantStatus(0)
		w.wantContent("src/z", w.mustBash("seq 20").stdout)
		w.wantGone("src/a")
	})
}

func TestARenamedFolderIsFollowedOrLeftAsAWhole(t *testing.T) {
	for _, c := range []struct{ line, others, want string }{
		{"mkdir p; echo 1 >p/a; echo 2 >p/b", "mv p q; mkdir p; echo 1 >p/a", "d/x p/a"},
		{"mv d old", "mkdir d; echo 1 >d/n; mv d e", "d/x e/n"},
		{"rm -r d", "mkdir d; echo 1 >d/n; mv d e", "d/x e/n"},
		{"echo 1 >d/a; echo 2 >d/b", "mv d old; cp -R old d", "d/x old/a old/b old/x"},
		{"echo 1 >d/a; echo 2 >d/b", "mv d old; cp -R old d; rm d/b", "d/x old/a old/b old/x"},
	} {
		watchedAndNot(t, c.line, func(t *testing.T, setting string) {
			w := newWorld(t, "d/x").with(setting)
			w.sh(c.line).wantStatus(0)
			step := w.history().steps()[0].ID
			for line := range strings.SplitSeq(c.others, "; ") {
				w.sh(line).wantStatus(0)
			}
			w.safesh("undo", "--yes", step).wantStatus(0)
			w.bash(`echo "<$(echo */*)>"`).wantStdout("<" + c.want + ">")
		})
	}
}

func TestAWriteThroughANewHardLinkGoesBackByBothNames(t *testing.T) {
	for _, then := range []string{"echo later | tee b", "safesh undo --yes ./a"} {
		watchedAndNot(t, then, func(t *testing.T, setting string) {
			w := newWorld(t, "a").with(setting)
			w.write("b", "other\n")
			before := w.tree()
			w.sh("ln -f a b; echo new | tee b").wantStatus(0)
			first := w.history().steps()[0].ID
			w.sh(then).wantStatus(0)
			w.safesh("undo", "--yes", "--since", first).wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestARedoLeavesAFolderThatTookItsTreesPlace(t *testing.T) {
	for name, replace := range map[string]string{"moved": "mv other tree", "copied": "cp -a other tree"} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newWorld(t, "tree/a", "other/b").with(setting)
			skipWithoutBirths(w)
			w.sh("rm -r tree").wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.sh("rm -r tree; sleep 0.02; " + replace).wantStatus(0)
			w.safesh("redo").wantStatus(1).wantStdout("Left in place: tree")
			w.wantPresent("tree/b")
		})
	}
}

func TestATreeThatWasSwappedOutAndInComesBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "d/b", "e/c").with(setting)
		before := w.tree()
		w.sh("rm -r e; echo more >>d/b").wantStatus(0)
		first := w.history().newestID()
		w.sh("mkdir -p e/sub; rm -r d").wantStatus(0)
		w.safesh("undo", "--force", first).wantStatus(0)
		w.sh("touch d/new").wantStatus(0)
		w.safesh("redo").wantStdout("Left in place: d")
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.wantTree("after all is undone", before)
	})
}

func TestAnEditIsTakenBackThoughItsRenameHasBeenAlready(t *testing.T) {
	for name, lines := range map[string][]string{
		"a file":           {"echo more >>a; mv a b", "mv b a"},
		"an earlier name":  {"echo more >>a; mv a 0", "mv 0 a"},
		"a folder":         {"echo more >>src/f; mv src lib", "mv lib src"},
		"another's folder": {"mkdir lib; echo new >lib/f; rm -r src", "mv lib src"},
		"an edited copy":   {"cp a b", "echo more >>b", "rm a", "mv b a"},
		"two steps":        {"echo new >b", "rm a", "mv b a"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newWorld(t, "a", "src/f").with(setting)
			before := w.tree()
			last := len(lines) - 1
			w.safesh(append([]string{"wrap", "sh", "-c", `for line; do bash -c "$line"; done`, "sh"}, lines[:last]...)...).wantStatus(0)
			run := w.history().steps()[0].Run
			w.sh(lines[last]).wantStatus(0)
			w.safesh("undo", "--yes", run).wantStatus(0)
			w.wantTree("after the undo", before)
		})
	}
}

func TestFilesThatARenameBringsToOnePathGetTheirOwnNamesBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.mustBash("echo a >a; echo b >b")
		before := w.tree()
		w.sh("echo more >>a; echo more >>b").wantStatus(0)
		edits := w.history().newestID()
		w.sh("rm b").wantStatus(0)
		w.sh("mv a b").wantStatus(0)
		w.safesh("undo", edits).wantStatus(0)
		w.wantTree("after the undo", before)
	})
}

func TestARenameThatOnlyARedoRepeatsIsNotFollowed(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.mustBash("echo a >a; echo other >other")
		before := w.tree()
		w.sh("mv a b").wantStatus(0)
		w.sh("mv b c; echo more >>c").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.sh("mv b other").wantStatus(0)
		w.safesh("redo").wantStatus(0)
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.wantTree("after all is undone", before)
	})
}

func TestUndoFollowsAFileThatOneLineEditedAndRenamed(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.write("a", "1\n2\n3\n4\n")
		w.sh("sed -i s/1/one/ a").wantStatus(0)
		edit := w.history().newestID()
		w.sh("echo 5 >>a; mv a b").wantStatus(0)
		w.safesh("undo", edit).wantStatus(0)
		w.wantContent("b", "1\n2\n3\n4\n5\n")
		w.wantGone("a")
	})
}

func TestAFolderThatFilesOnlyPassedThroughGoes(t *testing.T) {
	for name, lines := range map[string][]string{
		"there and back": {"mv d z", "echo more >>z/a; mv z d", "rm -r d/sub"},
		"a copy":         {"cp -a d z; mv d e", "rm z/a; mv z e/e; rm -r e/e", "mkdir e/e", "rm -r e/e"},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newWorld(t, "d/a", "d/b", "d/sub/").with(setting)
			before := w.tree()
			for _, line := range lines {
				w.sh(line).wantStatus(0)
			}
			w.safesh("undo", "--since", "1h").wantStatus(0).wantNowhere("was made again")
			w.wantTree("after all is undone", before)
		})
	}
}

func TestACopyThatHasTakenItsOriginalsPlaceStays(t *testing.T) {
	for copying, later := range map[string][]string{
		"cp -r src saved":   {"rm -r src && mv saved src"},
		"cp -a src saved":   {"rm -r src", "mv saved src"},
		"cp -R src saved":   {"mv src bad", "mv saved src"},
		"cp -r src/ saved":  {"rm -r src", "mkdir src", "mv saved/* src"},
		"cp src/a saved":    {"rm src/a", "mv saved src/a"},
		"cp -p src/a saved": {"mv src/a bad && mv saved src/a"},
	} {
		watchedAndNot(t, copying, func(t *testing.T, setting string) {
			w := newWorld(t, "src/a", "other").with(setting)
			w.sh(copying).wantStatus(0)
			copied := w.history().newestID()
			for _, line := range later {
				w.sh(line).wantStatus(0)
			}
			w.safesh("undo", copied).wantStatus(0)
			w.wantContent("src/a", "x\n")
		})
	}
}

func TestEditsAreTakenBackInFilesThatHaveTakenEachOthersNames(t *testing.T) {
	for _, c := range []struct{ renames, want string }{
		{"mv 2 3; mv 1 2", "2:one 3:two"},
		{"mv 1 t; mv 2 1; mv t 2", "1:two 2:one"},
		{"mv 2 3; mv 1 t; mv t 2", ""}, // a conflict
	} {
		watchedAndNot(t, c.renames, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			w.mustBash("echo one >1; echo two >2")
			w.sh("echo bad >>1; echo bad >>2").wantStatus(0)
			edits := w.history().newestID()
			for line := range strings.SplitSeq(c.renames, "; ") {
				w.sh(line).wantStatus(0)
			}
			renamed := w.tree()
			if undo := w.safesh("undo", edits); c.want == "" {
				undo.wantStatus(1).wantStderr("changed since")
				w.wantTree("after the conflict", renamed)
			} else {
				undo.wantStatus(0)
				w.bash(`echo "<$(grep . * | xargs)>"`).wantStdout("<" + c.want + ">")
			}
		})
	}
}

func TestAnEditInARenamedFolderIsFollowedThroughSeveralRenames(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "src/a", "src/b").with(setting)
		before := w.tree()
		agent := w.with("CLAUDE_CODE_SESSION_ID=one")
		agent.sh("mv src lib").wantStatus(0)
		agent.sh("sed -i s/x/bad/ lib/a").wantStatus(0)
		run := w.history().steps()[0].Run
		w.sh("mv lib/a lib/c").wantStatus(0)
		w.sh("mv lib/c c").wantStatus(0)
		w.safesh("undo", "--yes", run).wantStatus(0)
		w.wantTree("after the undo", before)
	})
}

func TestARefreshedBackupThatHasTakenItsOriginalsPlaceKeepsItsContent(t *testing.T) {
	for _, later := range []string{"mv saved conf", "rm conf; mv saved conf"} {
		watchedAndNot(t, later, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			w.mustBash("echo good >conf; echo stale >saved")
			w.sh("cp conf saved").wantStatus(0)
			copied := w.history().newestID()
			for line := range strings.SplitSeq("echo broken >conf; "+later, "; ") {
				w.sh(line).wantStatus(0)
			}
			w.safesh("undo", copied).wantStatus(0)
			w.wantContent("conf", "good\n")
		})
	}
}

func TestAMoveIsFollowedToANameThatAnotherMoveHasFreed(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a", "c").with(setting)
		w.sh("mv a b").wantStatus(0)
		moved := w.history().newestID()
		w.sh("mv c old").wantStatus(0)
		w.sh("mv b c").wantStatus(0)
		w.safesh("undo", moved).wantStatus(0)
		w.wantPresent("a", "old")
		w.wantGone("b", "c")
	})
}

func TestANewNameIsRefusedIfUndoWouldNotFollowItsFile(t *testing.T) {
	for _, later := range []string{"mv a new; echo mine >a", "touch new; mv a new"} {
		watchedAndNot(t, later, func(t *testing.T, setting string) {
			w := newWorld(t, "a").with(setting)
			w.sh("echo edit >>a").wantStatus(0)
			edit := w.history().newestID()
			for line := range strings.SplitSeq(later, "; ") {
				w.sh(line).wantStatus(0)
			}
			before := w.tree()
			w.safesh("undo", edit, "new").wantStatus(1)
			w.wantTree("after the refusal", before)
		})
	}
}

func TestAnEditIsTakenBackInAFileThatTravelledWithTheRunsFolder(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a", "src/b").with(setting)
		before := w.tree()
		agent := w.with("CLAUDE_CODE_SESSION_ID=one")
		agent.sh("echo bad >>a").wantStatus(0)
		run := w.history().steps()[0].Run
		w.sh("mv a src/e").wantStatus(0)
		agent.sh("mv src lib").wantStatus(0)
		w.sh("mv lib/e a").wantStatus(0)
		w.safesh("undo", "--yes", run).wantStatus(0)
		w.wantContent("a", "x\n")
		w.wantTree("after the undo", before)
	})
}

func TestAFileThatLeavesALinkBehindIsNoLoss(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "rc", "dotfiles/").with(setting)
		w.configure(`notice = "always"`)
		w.sh("mv rc dotfiles && ln -s dotfiles/rc rc").wantStatus(0).wantNowhere("safesh")
	})
}

func TestARedoOfWritesThroughHardLinksGivesTheLastVersion(t *testing.T) {
	watchedAndNot(t, "links", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.mustBash("echo first >c; ln c twin")
		before := w.tree()
		for _, line := range []string{"truncate -s 3 twin", "ln twin third", "truncate -s 2 twin", "rm twin"} {
			w.sh(line).wantStatus(0)
		}
		after := w.tree()
		w.safesh("undo", "--since", "1h").wantStatus(0)
		w.wantTree("after the undo", before)
		w.safesh("redo").wantStatus(0)
		w.wantTree("after the redo", after)
		w.bash("[ c -ef third ]").wantStatus(0)
	})
}

// On most disks the new file gets the inode number of the deleted one.
func TestAForcedUndoDoesNotWriteThroughANewFilesLink(t *testing.T) {
	w := newWorld(t, "a")
	w.sh("unlink a").wantStatus(0)
	id := w.history().steps()[0].ID
	w.mustBash("sleep 0.02; echo new >b; ln b a")
	skipWithoutBirths(w)
	w.safesh("undo", "--force", id).wantStatus(0)
	w.wantContent("b", "new\n")
}

func TestAFileStaysInAProjectThatWasRenamedFromOutside(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.write("src/a", "old\n")
		w.sh("echo new >src/a").wantStatus(0)
		w.in("..").sh("mv app renamed").wantStatus(0)
		w.in("../renamed").safesh("undo", "src/a").wantStatus(0)
		w.wantContent(w.home+"/work/renamed/src/a", "old\n")
	})
}

func TestAnUndoOfALinkTakesTheLatestWriteThroughIt(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.mustBash("echo old >~/.rc; echo good >rc")
		w.sh("ln -sf $PWD/rc ~/.rc").wantStatus(0)
		w.sh("echo junk >~/.rc").wantStatus(0)
		w.safesh("undo", w.home+"/.rc").wantStatus(0)
		w.wantContent("rc", "good\n")
		w.mustBash("test -L ~/.rc")
	})
}

func TestAnEditIsFollowedThroughAFolderThatTheStepHadRemoved(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "d/b").with(setting)
		w.write("a", "old\n")
		w.sh("echo new >>a; rm -r d").wantStatus(0)
		edit := w.history().newestID()
		w.sh("mkdir d; mv a d/a").wantStatus(0)
		w.sh("mv d z").wantStatus(0)
		w.safesh("undo", edit).wantStatus(0)
		w.wantContent("z/a", "old\n")
		w.wantPresent("d/b")
		w.wantGone("a", "d/a")
	})
}

func TestADoubtfulFileInTheWayOfAMovedOneHoldsARunBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "d/a", "d/b").with(setting)
		agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
		agent.sh("mv d/a a; echo more >>a; mv d e").wantStatus(0)
		w.write("e/a", "a person's")
		agent.sh("rm e/b; mv a e/b; echo more >>e/b").wantStatus(0)
		before := w.tree()
		w.safesh("undo", w.history().steps()[0].Run).wantStatus(1).wantStderr("--yes")
		w.wantTree("after the refusal", before)
	})
}

// In each of these a person's line comes among a run's, and leaves the only copy of some work where the run had another file.
func TestARunIsNotTakenBackOverAPersonsFile(t *testing.T) {
	for _, lines := range [][]string{
		{"rm -r d", "person; mkdir d; echo mine >d/b", "rm d/b"},
		{"mv d/b b; mv d z", "mv z d", "person; mv d/a d/b"},
	} {
		watchedAndNot(t, lines[0], func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			w.mustBash("mkdir d; echo first >d/a; echo second >d/b")
			agent := w.with("SAFESH_SESSION=", "CLAUDE_CODE_SESSION_ID=1")
			for _, line := range lines {
				if own, isPersons := strings.CutPrefix(line, "person; "); isPersons {
					w.sh(own).wantStatus(0)
				} else {
					agent.sh(line).wantStatus(0)
				}
			}
			steps := w.history().steps()
			undo := w.safesh("undo", steps[len(steps)-1].Run)
			texts := w.mustBash("grep -rh . .; true").stdout
			if undo.status == 0 {
				wantIn(t, texts, "first", "second")
			} else if strings.Contains(undo.stdout, "Took back") && !strings.Contains(undo.stderr, "d/b") {
				t.Errorf("it does not say what is not back: %s", undo)
			}
		})
	}
}

func TestAFileThatARedoHasPutBackInANewFolderStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "d/a")
	w.write("a", "work\n")
	var ids []string
	for _, line := range []string{"rm d/a; mv a b", "rm -r d; mkdir d", "mv b d/a"} {
		w.sh(line).wantStatus(0)
		ids = append(ids, w.history().newestID())
		time.Sleep(20 * time.Millisecond) // so that a file's times tell the steps apart
	}
	w.safesh("undo", ids[0]).wantStatus(0)
	w.safesh("redo").wantStatus(0)
	w.safesh("undo", ids[1]).wantStatus(1)
	w.wantContent("d/a", "work\n")
}
