package tests

import "testing"

func TestAFileThatWentOutsideSafeshIsFoundFromAnotherFolder(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"thesis", "the*"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "thesis", "../other/thesis")
			w.sh("touch first").wantStatus(0)
			w.in("../other").sh("touch first").wantStatus(0)
			w.mustBash("rm thesis; echo edit >>../other/thesis")
			w.in(w.home).safesh("list", name).wantStatus(0).wantStdout("work/app/thesis").wantNowhere("other")
		})
	}
}

func TestListPointsAtTheStepThatLostAFile(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, longerBranch+"echo mine >>a")
	w.sh("git reset -q --hard").wantStatus(0)
	reset := w.history().newestID()
	w.sh("git switch -q long").wantStatus(0)
	w.sh("git switch -q main").wantStatus(0)
	w.safesh("list", "a").wantStdout("To have it back: safesh undo " + reset + " a").wantNowhere("older step")
	w.sh("echo more >>a").wantStatus(0)
	w.safesh("list", "a").wantStdout("before an older step: safesh undo --since ID a")
}

func TestUndoNamesALaterStepInAnotherProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "../other/b")
	w.sh("echo wanted >>a").wantStatus(0)
	w.in("../other").sh("echo accident >b").wantStatus(0)
	w.in("../other").sh("mkdir harmless").wantStatus(0)
	w.safesh("undo", "--dry-run").wantStatus(0).wantStdout("as in another project: `echo accident").wantNowhere("more step")
}

func TestAProjectThatWasRemovedAndMadeAgainHasNoOutsideStep(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a", "notes", "../origin/a").with(setting)
		w.sh("touch first").wantStatus(0)
		before := w.tree()
		w.in(w.home).sh("rm -r work/app").wantStatus(0)
		w.in(w.home).sh("cp -r work/origin work/app").wantStatus(0)
		w.safesh("list").wantStatus(0).wantNowhere("outside")
		w.safesh("undo", "--yes", "--since", w.history().steps()[1].ID, ".").wantStatus(0).wantNowhere("removed")
		w.wantTree("after the undo", before)
	})
}

func TestAnEditFromBeforeAStepStaysThoughItWasFoundAfterIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "thesis", "../../notes")
	w.sh("touch first").wantStatus(0)
	w.mustBash("echo edit >thesis; sleep 0.05")
	home := w.in(w.home)
	home.sh("rm notes").wantStatus(0)
	removal := home.history().newestID()
	w.safesh("list").wantStdout("outside")
	home.safesh("undo", "--yes", "--since", removal).wantStatus(0)
	w.wantContent("thesis", "edit\n")
	w.wantPresent(w.home + "/notes")
}

func TestAnyPurgeErasesTheTextOfALineThatChangedNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a").with("SAFESH_WATCH=off")
	w.sh("rm a").wantStatus(0)
	w.sh(hiddenInScript(w, "true") + " zebra77").wantStatus(0)
	w.bash("grep -rq zebra77 " + w.state).wantStatus(0)
	w.safesh("purge", "--routine").wantStatus(0)
	w.bash("grep -rq zebra77 " + w.state).wantStatus(1)
	w.safesh("undo").wantStatus(0)
	w.wantPresent("a")
}

func TestAStretchOfTimeInAFolderLeavesWhatWasDoneFromHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "photo")
	w.sh("rm photo").wantStatus(0)
	w.in(w.home).sh("echo chapter >thesis").wantStatus(0)
	w.safesh("undo", "--since", "5m").wantStatus(0)
	w.wantPresent("photo", w.home+"/thesis")
}
