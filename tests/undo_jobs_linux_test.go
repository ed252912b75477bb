package tests

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// These lines are over, for the shell, before one of their programs has written.

func TestWhatAStoppedLineWritesLaterIsUndone(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		before, y := projectTexts(w), w.prompt(safeshBin, toolsRC)
		for i, c := range []struct{ line, question, answer string }{
			{"sort -o b", "", "new\n\x04"},
			{"dd of=b conv=notrunc", "", "new\n\x04"},
			{"cp -i a b", "overwrite", "y\n"},
			{"git checkout -p t", "Discard", "y\n"},
			{"(read -rp te''xt: text; echo $text >b)", "text:", "new\n"},
		} {
			if y.press(c.line + "\r"); c.question == "" {
				w.processes().awaitOpen("b")
			}
			y.play("?"+c.question, "\x1a", "~echo re''sumed $((++n)); fg\r", fmt.Sprint("?resumed ", i+1), c.answer)
			if maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s took nothing:\n%s", c.line, y.screen())
			}
			if y.enter("safesh undo --yes"); !maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s was not taken back:\n%s", c.line, y.screen())
			}
		}
	})
}

func TestWhatAJobWritesLaterIsUndone(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		for _, tool := range []string{"sort -o b", "dd of=b conv=notrunc status=none"} {
			for _, text := range []string{"new\n", "b\n"} {
				line := "cat ../pipe 2>&- | " + tool + " >/dev/null 2>&1 & read -r _"
				keys, typed, err := os.Pipe()
				must(t, err)
				cmd := w.command(safeshBin, "-c", line)
				cmd.Stdin = keys
				must(t, cmd.Start())
				w.processes().awaitOpen("b")
				must(t, errors.Join(keys.Close(), typed.Close()))
				ending(cmd)
				w.write("../pipe", text) // which waits for the reader
				w.processes().awaitNone()
				w.wantContent("b", text)
				if text == "new\n" {
					w.safesh("undo").wantStatus(0)
					w.wantContent("b", "b\n")
				} else if listed := w.safesh("list", "--all").stdout; strings.Contains(listed, "pipe") {
					t.Errorf("%s changed nothing, but is listed:\n%s", tool, listed)
				}
				w.safesh("purge", "--all").wantStatus(0)
			}
		}
	})
}

// Each round ends the line at another point of its job's work.
func TestLineEndsWhileItsJobIsAtWork(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		jobs := []string{"rm many/*", "find many -type f -delete", "truncate -s0 many/*"}
		if slices.Contains(w.env, "SAFESH_WATCH=on") {
			jobs = append(jobs, `for f in many/*; do echo 1<>$f; done`, `for f in many/*; do mkdir $f.d; : >$f.d/new; chmod 600 $f; : >$f; done`)
		}
		w.bash("mkdir many; for f in {100..199}; do echo $f >many/$f; done").wantStatus(0)
		before := w.tree()
		for _, job := range jobs {
			for round := range 4 {
				file := fmt.Sprint("many/1", round, "0")
				w.sh(job + " & while read -r n <" + file + " && [ $n ]; do :; done")
				w.processes().awaitNone()
				w.safesh("undo", "--force").wantStatus(0)
				w.wantTree("after undo of "+job, before)
			}
		}
	})
}

func TestAWriteThroughAnEarlierDescriptorIsTheLines(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		w.write("a", "old\n")
		w.piped("exec 3<>a\necho keep >b\necho new >&3\nexec 3>&-\nsafesh undo --yes\n").wantStatus(0).wantStdout("`echo new >&3`")
		w.wantContent("a", "old\n")
		w.wantContent("b", "keep\n")
	})
}

// The first checkpoint of so many files takes longer than bash does to start, and no watch sees these writes.
func TestAWriteThroughTheCallersDescriptorWaitsForTheCheckpoint(t *testing.T) {
	t.Parallel()
	for _, call := range []string{`'echo new >&3; touch b' 3<>a`, `'echo new; touch b' 1<>a`} {
		w := watchedWorld(t)
		for i := range 500 {
			w.write(fmt.Sprint("small/", i), fmt.Sprint(i))
		}
		const old = "what was there before\n"
		w.write("a", old)
		w.mustBash(safeshBin + " -c " + call)
		w.safesh("undo", "--yes", "a").wantStatus(0)
		w.wantContent("a", old)
	}
}

func TestAnOlderJobKeepsItsFileThroughAnUndo(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"results", "app.log"} {
		w := newWorld(t)
		job := w.processes().start("bash", "{ echo first; until [ -e ~/go ]; do sleep .02; done; echo last; } >>"+file)
		w.eventually("the job has written", func() bool { return w.holds(file, "first\n") })
		w.sh("sleep .03").wantStatus(0) // the kernel dates a process to a hundredth of a second
		w.sh("echo oops >" + file).wantStatus(0)
		w.safesh("undo").wantStatus(0)
		w.write(w.home+"/go", "")
		must(t, job.Wait())
		w.wantContent(file, "first\nlast\n")
	}
}

func TestAJobLosesNoLaterOutputToTheUndoOfALineThatItWroteDuring(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "old").with("SAFESH_WATCH=off")
	job := w.processes().start("bash", "touch ~/ready; "+untilInHome("line")+"exec 3>>old 4>>new; echo 1 >&3; echo 1 >&4; touch ~/written; "+
		untilInHome("go")+"echo last >&3; echo last >&4")
	w.eventually("the job is ready", func() bool { return w.exists(w.home + "/ready") })
	w.mustBash("sleep .03") // the kernel dates a process to a hundredth of a second
	w.sh("touch ~/line; " + untilInHome("written")).wantStatus(0)
	w.safesh("undo", "--yes").wantStatus(0).wantStdout("Left in place: new, as a program from before")
	w.write(w.home+"/go", "")
	must(t, job.Wait())
	w.wantContent("old", "x\nlast\n")
	w.wantContent("new", "1\nlast\n")
}

func TestUndoOfAFilePassesOverWhatAJobHadHalfWritten(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t, "results").with(setting)
		w.sh("{ echo 1; " + untilInHome("second") + "echo 2; " + untilInHome("third") + "echo 3; } >results 2>&1 & until grep -q 1 results; do sleep .02; done").wantStatus(0)
		w.write(w.home+"/second", "")
		w.eventually("the job has gone on", func() bool { return w.holds("results", "1\n2\n") })
		w.sh("touch other").wantStatus(0)
		w.write(w.home+"/third", "")
		w.processes().awaitNone()
		w.sh("echo later >>results").wantStatus(0)
		w.safesh("undo", "results").wantStatus(0)
		w.wantContent("results", "1\n2\n3\n")
		w.safesh("undo", "results").wantStatus(0)
		w.wantContent("results", "x\n")
	})
}

func TestAnEditOfAJobsOutputIsNotTheRestOfIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("SAFESH_WATCH=off")
	w.sh("{ echo all; until [ -e ~/go ]; do sleep .02; done; } >results 2>&1 & until grep -qs all results; do sleep .02; done").wantStatus(0)
	w.create(w.home + "/go")
	w.processes().awaitNone()
	w.mustBash("echo a mistake >results")
	w.safesh("undo", "results").wantStatus(0)
	w.wantContent("results", "all\n")
}

func TestAnAppendInAnotherRepositoryOfTheSameShellIsUndone(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.mustBash("mkdir -p ~/other; cd ~/other; git init -q; echo old >changes.log; git add .")
	y := w.prompt(safeshBin, "")
	y.enter("cd ~/other")
	y.enter(hiddenInScript(w, "echo new >>changes.log; echo new >a"))
	y.enter("safesh undo --yes")
	w.wantContent(w.home+"/other/changes.log", "old\n")
}
