package tests

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/fsx"
	"safesh/internal/store"
)

func isWatched(w *world) bool {
	return slices.Contains(w.env, "SAFESH_WATCH=on") && runtime.GOOS == "linux"
}

// hasTrace reports whether the start of some noise is in any file of some folders.
func hasTrace(w *world, secret string, dirs ...string) bool {
	return slices.ContainsFunc(w.inventory(dirs...).paths(), func(path string) bool {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte(secret[:32]))
	})
}

func wantNoTrace(w *world, secret string, dirs ...string) {
	w.t.Helper()
	if hasTrace(w, secret, dirs...) {
		w.t.Fatalf("the secret is still in %v", dirs)
	}
}

// flipBit damages the middle of the only file of the store that matches a pattern.
func flipBit(w *world, pattern string) {
	w.t.Helper()
	paths, _ := filepath.Glob(w.state + "/store/history/" + pattern)
	if len(paths) != 1 {
		w.t.Fatalf("%s matches %v", pattern, paths)
	}
	content, err := os.ReadFile(paths[0])
	must(w.t, err)
	content[len(content)/2] ^= 1
	must(w.t, os.WriteFile(paths[0], content, 0o600))
}

// hiddenInScript returns a line that runs a script which no reading of the line can see into.
func hiddenInScript(w *world, script string) string {
	w.write(w.base+"/hidden.sh", script)
	return "sh " + w.base + "/hidden.sh"
}

func TestAProjectOverItsBudget(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.configure(`notice = "always"`)
		w.create("small", "large")
		must(t, os.Truncate(w.path("large"), 400<<20)) // over the budget of a folder that is no repository
		line := w.sh(hiddenInScript(w, "unlink small; unlink large")).wantStatus(0)
		if undo := w.safesh("undo"); isWatched(w) {
			undo.wantStatus(0)
			w.wantPresent("large")
		} else {
			line.wantStatus(0).wantStderr("large", "over the budget")
			undo.wantStatus(1).wantStderr("cannot bring back large", "over the budget")
			w.wantGone("large")
		}
		w.wantContent("small", "x\n")
	})
}

func TestWhatCannotBeReadIsNeverTakenForNew(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.configure(`notice = "always"`)
		w.create("closed/f", "unsearchable/f", "unreadable", "notes")
		w = w.unprivileged()
		w.mustBash("chmod 0 closed unreadable; chmod 600 unsearchable")
		w.sh("chmod 755 closed unsearchable; echo new >notes").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("notes", "x\n")
		w.mustBash("chmod 755 closed unsearchable")
		w.wantContent("closed/f", "x\n")
		w.wantContent("unsearchable/f", "x\n")

		line := w.sh(hiddenInScript(w, "unlink unreadable")).wantStatus(0)
		if undo := w.safesh("undo"); isWatched(w) {
			undo.wantStatus(0)
		} else {
			line.wantStatus(0).wantStderr("unreadable", "could not be read")
			undo.wantStatus(1).wantStderr("cannot bring back unreadable")
			w.wantGone("unreadable")
		}
	})
}

func TestADamagedPackRestoresNothingWrong(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.write("data", noise(1, 100_000))
		w.write("notes", "notes")
		w.sh("echo new >data; unlink notes").wantStatus(0)
		flipBit(w, "packs/*.pack")
		w.sh("echo a >other").wantStatus(0)
		w.safesh("undo", "data").wantStatus(1).wantStderr("data", "damaged")
		w.wantContent("data", "new\n")
		w.safesh("undo", "notes").wantStatus(0)
		w.wantContent("notes", "notes")
	})
}

func TestAFlippedBitInARecordSkipsNoMove(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		var line []string
		for i := range 600 { // so that most of the record is sound
			w.write(fmt.Sprint("from/", i), fmt.Sprint(i))
			line = append(line, fmt.Sprint("from/", i))
		}
		w.sh("mkdir to; mv " + strings.Join(line, " ") + " to").wantStatus(0)
		after := w.inventory(".")
		flipBit(w, "steps/*/*")
		w.safesh("undo").wantStatus(1).wantStderr("damaged")
		w.wantInventory(after, ".")
	})
}

func TestACheckpointThatIsLostInMidLineIsTold(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes").with("SAFESH_WATCH=off")
	w.configure(`notice = "always"`)
	line := hiddenInScript(w, `unlink notes; for f in "$SAFESH_STATE_DIR"/store/history/checkpoints/*; do echo junk >$f; done`)
	w.sh(line).wantStatus(0).wantStderr("checkpoint")
	w.safesh("undo").wantStatus(1).wantStderr("checkpoint")
}

func TestCheckpointsCanBeTurnedOff(t *testing.T) {
	for _, settings := range []string{"checkpoint = false", "checkpoint = broken", `checkpoint_skip = ["*.key"]`} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			watchedAndNot(t, "", func(t *testing.T, setting string) {
				w := newWorld(t).with(setting)
				w.configure(settings)
				secret := noise(1, 1000)
				w.write("keys/my.key", secret)
				w.write("../named.key", secret)
				w.create("notes")
				w.sh("cat keys/my.key ../named.key >/dev/null; echo new >notes").wantStatus(0)
				w.safesh("undo").wantStatus(0)
				w.wantContent("notes", "x\n")
				wantNoTrace(w, secret, w.state)
				w.sh("rm keys/my.key").wantStatus(0) // the guard keeps it all the same
				w.safesh("undo").wantStatus(0)
				w.wantContent("keys/my.key", secret)
			})
		})
	}
}

func TestPurgeReachesIntoCheckpoints(t *testing.T) {
	for name, erase := range map[string]func(w *world){
		"after rm":              func(w *world) { w.sh("rm .env").wantStatus(0); w.safesh("purge", ".env").wantStatus(0) },
		"in one line":           func(w *world) { w.sh("echo none >.env; safesh purge .env").wantStatus(0) },
		"from outside":          func(w *world) { w.mustBash("rm .env"); w.safesh("purge", ".env").wantStatus(0) },
		"from far away":         func(w *world) { w.mustBash("rm .env"); w.in(w.home).safesh("purge", w.path(".env")).wantStatus(0) },
		"still there":           func(w *world) { w.safesh("purge", ".env").wantStatus(0) },
		"all":                   func(w *world) { w.safesh("purge", "--all").wantStatus(0) },
		"shred":                 func(w *world) { w.sh(need(w.t, "shred") + " .env").wantStatus(0) },
		"shred of a pattern":    func(w *world) { w.sh(need(w.t, "shred") + " -u .en*").wantStatus(0) },
		"shred, and a new file": func(w *world) { w.sh(need(w.t, "shred") + " -u .env; echo new >.env").wantStatus(0) },
		"shred after a rename":  func(w *world) { w.sh("mv .env old && " + need(w.t, "shred") + " -u old").wantStatus(0) },
		"shred -u":              func(w *world) { w.sh(need(w.t, "shred") + " -u .env").wantStatus(0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			watchedAndNot(t, "", func(t *testing.T, setting string) {
				w := newWorld(t).with(setting)
				secret := noise(1, 1000)
				w.write(".env", secret)
				w.write("notes", noise(2, 100_000))
				if w.sh("echo a >first").wantStatus(0); !hasTrace(w, secret, w.state) {
					t.Fatal("no checkpoint has it")
				}
				erase(w)
				wantNoTrace(w, secret, w.state, w.base+"/tmp")
				w.sh(hiddenInScript(w, "unlink notes")).wantStatus(0)
				w.safesh("undo").wantStatus(0)
				w.wantContent("notes", noise(2, 100_000))
			})
		})
	}
}

func TestPurgeNamesWhereTheContentIsStillKept(t *testing.T) {
	for line, other := range map[string]string{
		"mv key .env":               "key",
		"cp key .env":               "key",
		"cp key .env; mv key 'a b'": "'a b'\n  key",
		"echo other >.env":          "",
	} {
		watchedAndNot(t, line, func(t *testing.T, setting string) {
			w := newWorld(t).with(setting)
			secret := noise(1, 1000)
			w.write("key", secret)
			w.sh(line).wantStatus(0)
			w.sh("rm .env").wantStatus(0)
			purged := w.safesh("purge", ".env").wantStatus(0)
			if other == "" {
				purged.wantNowhere("still kept under")
				return
			}
			purged.wantStderr("purge each of them too:\n  " + other + "\n")
			w.mustBash("rm -f key 'a b'")
			w.safesh("purge", "a b")
			w.safesh("purge", "key").wantStatus(0).wantNowhere("still kept under")
			wantNoTrace(w, secret, w.state)
		})
	}
}

func TestUndoKnowsThatAShreddedFileIsLost(t *testing.T) {
	for _, secret := range []string{"secret", "../secret"} {
		watchedAndNot(t, secret, func(t *testing.T, setting string) {
			w := newWorld(t, "notes", secret).with(setting)
			shred := need(t, "shred")
			w.sh("echo work >notes").wantStatus(0)
			w.sh("tr a-z n-za-m <" + secret + " >sealed; " + shred + " -u " + secret).wantStatus(0)
			w.safesh("undo").wantStatus(1).wantStderr("it was shredded", "nothing older was restored")
			w.wantContent("notes", "work\n")
			w.wantPresent("sealed")

			w.sh("echo temporary >scratch; " + shred + " -u scratch; echo more >notes").wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantContent("notes", "work\n")

			w.sh("echo temporary >scratch; tar cf notes.tar notes").wantStatus(0)
			made := w.history().newestID()
			w.sh(shred + " -u scratch; echo more >notes").wantStatus(0)
			w.safesh("undo", "--since", made).wantStatus(0)
			w.wantGone("notes.tar")
			w.wantContent("notes", "work\n")
		})
	}
}

func TestAFileIsKeptIfItsShredNeverRan(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		w.write("notes", "precious")
		w.sh("false && shred -u notes; echo oops >notes").wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.wantContent("notes", "precious")
		for _, line := range []string{"mv notes moved || shred moved", "mv notes a; mv a b; echo key >a; shred -u a; echo more >>b"} {
			w.sh(line).wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.wantContent("notes", "precious")
		}
	})
}

func TestPurgeOfADatabaseErasesItsLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "app.db")
	secret := noise(1, 1000)
	w.write("app.db-wal", secret)
	w.sh("rm app.db app.db-wal").wantStatus(0)
	w.safesh("purge", "app.db").wantStatus(0)
	wantNoTrace(w, secret, w.state)
}

func skipWithoutBirths(w *world) {
	if stat, _ := fsx.Lstat(w.home); !store.VersionOf(fsx.Entry{Stat: stat}).KeepsBirth {
		w.t.Skip("this file system does not say when a file was made")
	}
}

func TestWhatWasMovedInUnseenStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "old/f").with("SAFESH_WATCH=off")
	w.write(w.home+"/downloads/report", "the only copy")
	w.write(w.home+"/downloads/letter", "another only copy")
	w.write(w.home+"/downloads/linked", "has another name")
	skipWithoutBirths(w)
	time.Sleep(2100 * time.Millisecond) // until they are sure to be older than the line
	w.sh(hiddenInScript(w, "mv ~/downloads/report .; ln ~/downloads/linked .; echo new >made")).wantStatus(0)
	w.safesh("undo").wantStatus(0).wantStdout("Left in place: report")
	w.wantContent("report", "the only copy")
	w.wantGone("made", "linked")

	w.create("sorted/")
	w.sh(hiddenInScript(w, `mv ~/downloads/letter "$1"`) + " sorted").wantStatus(0)
	movedIn := w.history().newestID()
	w.safesh("undo").wantStdout("Left in place: sorted/letter")
	w.sh("cp sorted/letter draft").wantStatus(0)
	w.sh("echo more >>draft").wantStatus(0)
	w.safesh("undo", "--since", movedIn).wantStdout("Left in place: sorted/letter")
	w.wantContent("sorted/letter", "another only copy")

	before := w.tree()
	w.sh("mv old old.aside; cp -r old.aside old").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantTree("after the undo of a move that was seen", before)
}

func TestARepositoryHasItsOwnBudgetInAPlainFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "app/large").with("SAFESH_WATCH=off")
	w.mustBash("git init -q app; mkdir app/lib; cd app/lib; seq 11000 | xargs touch")
	w.sh("cd app && " + hiddenInScript(w, "find lib -type f -delete")).wantStatus(0)
	w.safesh("undo", "--yes").wantStatus(0)
	w.bash("ls app/lib | wc -l").wantStdout("11000")
}

func TestANamedFileIsKeptThoughAFolderAboveItIsOverBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "../../docs/year/quarter/report").with("SAFESH_WATCH=off")
	w.mustBash("for i in $(seq 30); do mkdir -p ~/photos/$i; cd ~/photos/$i; seq 400 | xargs touch; done")
	w.sh("perl -pi -e s/x/y/ ~/docs/year/quarter/report && cp ~/docs/year/quarter/report ~").wantStatus(0)
	w.safesh("undo", "--yes").wantStatus(0)
	w.wantContent(w.home+"/docs/year/quarter/report", "x\n")
}

func TestANamedFolderIsKeptThoughTheProjectsListingStopsAtIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "docs/year/report").with("SAFESH_WATCH=off")
	w.mustBash("for i in $(seq 46); do mkdir photos$i; (cd photos$i; seq 1000 | xargs mkfifo); done")
	w.sh("find docs/year -type f -delete").wantStatus(0)
	w.safesh("undo", "--yes").wantStatus(0)
	w.wantContent("docs/year/report", "x\n")
}

func TestWhatIsSkippedIsSkippedInAProjectThatALineGoesTo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a/file", "b/file").with("SAFESH_WATCH=off")
	w.configure(`checkpoint_skip = [".env"]`)
	const secret = "KEY=0f8a1c77d2b94e06a3f5c8e1b7d2094a6c"
	w.write("b/.env", secret)
	w.mustBash("git init -q a; git init -q b")
	w.in("a").sh("cd ../b && " + hiddenInScript(w, "touch made")).wantStatus(0)
	wantNoTrace(w, secret, w.state)
}

func TestPurgeErasesWhatTookThePlaceOfAMovedFile(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "../../settings/key").with(setting)
		const secret = "KEY=0F8A1C77D2B94E06A3F5C8E1B7D2094A6C"
		w.with("KEY=" + secret).sh("mv ~/settings/key ~/settings/old && printenv KEY >~/settings/key").wantStatus(0)
		must(t, os.Remove(w.home+"/settings/key"))
		w.safesh("purge", w.home+"/settings/key").wantStatus(0)
		wantNoTrace(w, secret, w.state)
	})
}

func TestALineInAPlainFolderKeepsItsChangesToARepositoryThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "app/f").with("SAFESH_WATCH=off")
	w.mustBash("git init -q app")
	w.sh("cd app && touch first").wantStatus(0)
	line := hiddenInScript(w, "echo new >app/f; until [ -e ~/over ]; do sleep .01; done")
	w.mustBash(safeshBin + " -c '" + line + "' & until grep -q new app/f; do sleep .01; done; " +
		safeshBin + " -c 'cd app && touch second'; touch ~/over; wait")
	w.safesh("list", "--all").wantNowhere("outside safesh")
	w.safesh("undo", "--yes", "app/f").wantStatus(0).wantStdout("hidden.sh")
	w.wantContent("app/f", "x\n")
}

func TestACopyIntoAFolderOwnsOnlyWhatItPutsThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "tax/return").with("SAFESH_WATCH=off")
	documents := w.home + "/Documents"
	createMany(w, documents+"/archive", 2100)
	w.write(documents+"/tax/return", "a longer text than any in the archive\n")
	line := w.processes().start(safeshBin, "cp -r tax/ ~/Documents; until [ -e go ]; do sleep .02; done")
	w.eventually("the copy is made", func() bool { return w.holds(documents+"/tax/return", "x\n") })
	w.create(documents+"/download", "go")
	must(t, line.Wait())
	w.safesh("undo").wantStatus(0)
	w.wantContent(documents+"/tax/return", "a longer text than any in the archive\n")
	w.wantPresent(documents + "/download")
}

func TestFilesThatAreNamedAfterANamedOneAreCovered(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"gzip $D/a.txt",
		"sed -i.bak s/x/y/ $D/a.txt",
		"cp $D/a.txt $D/d && gzip $D/d/a.txt",
		"mv $D/a.txt $D/d && mv $D/d/a.txt $D/d/$(date +%s).txt",
	} {
		w := newWorld(t, "a.txt", "d/b")
		before := w.tree()
		atHome := w.with("SAFESH_WATCH=off", "D="+w.path(".")).in(w.home)
		atHome.sh(line).wantStatus(0)
		atHome.safesh("undo").wantStatus(0)
		w.wantTree("after the undo of "+line, before)
	}
}

func TestTheSettingsAtTheTopOfALargeNamedFolderAreKeptFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "dotfiles/.bashrc").with("SAFESH_WATCH=off")
	settings := strings.Repeat("a long line of settings\n", 1000)
	createMany(w, w.home+"/Documents/archive/old", 2100)
	w.write(w.home+"/.bashrc", settings)
	w.sh("cp -r dotfiles/. ~").wantStatus(0)
	w.safesh("undo").wantStatus(0)
	w.wantContent(w.home+"/.bashrc", settings)
}

func TestPurgeOfADatabaseErasesAJournalWithoutAHeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	secret := noise(1, 1000)
	w.write("app.db", noise(2, 4096))
	w.write("app.db-journal", secret)
	w.sh("rm app.db app.db-journal").wantStatus(0)
	w.safesh("purge", "app.db").wantStatus(0)
	wantNoTrace(w, secret, w.state)
}

func TestPurgeReachesWhatARunningLineNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("SAFESH_WATCH=off")
	secret := noise(1, 1000)
	w.write(w.home+"/token", secret)
	w.mustBash("mkfifo ../pipe")
	cmd := w.command(safeshBin, "-c", "unlink ~/token; read -r _ <../pipe")
	must(t, cmd.Start())
	w.eventually("the deletion", func() bool { return !w.exists(w.home + "/token") })
	w.safesh("purge", w.home+"/token").wantStatus(0)
	w.write("../pipe", "\n")
	must(t, cmd.Wait())
	wantNoTrace(w, secret, w.state)
}

func TestAPromptFollowsItsSettings(t *testing.T) {
	t.Parallel()
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "a").with(setting)
		w.configure("keep = broken\n")
		y := w.prompt(safeshBin, "")
		w.configure("checkpoint_skip = [\"private\"]\n")
		secret := noise(1, 1000)
		w.write("private", secret)
		y.enter(hiddenInScript(w, "echo new >a"))
		w.wantContent("a", "new\n")
		y.enter("safesh undo --yes")
		w.wantContent("a", "x\n")
		wantNoTrace(w, secret, w.state)
	})
}
