package tests

// No Mac runs these. They have Linux do as macOS would: no watch, the code of the tag
// portable, an old bash, and a disk that folds case.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var buildPortable = sync.OnceValues(func() (string, error) {
	path := filepath.Join(filepath.Dir(safeshBin), "portable", "safesh")
	if out, err := exec.Command("go", "build", "-tags", "portable", "-o", path, "..").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// portableWorld has no watch, and returns the program that has the code for other systems.
func portableWorld(t *testing.T, files ...string) (w *world, safesh string) {
	t.Parallel()
	safesh, err := buildPortable()
	must(t, err)
	return newWorld(t, files...).with(useTestedBash).with("SAFESH_WATCH=off", "PATH="+filepath.Dir(safesh)+":/usr/bin:/bin"), safesh
}

func TestPortableLineIsKeptAndAnnounced(t *testing.T) {
	w, safesh := portableWorld(t, "a")
	w = w.with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one")
	w.create(w.home + "/notes")
	w.exec(safesh, "-c", ": >~/notes; unlink a; exit 3").wantStatus(3).wantStderr("To put back: safesh undo")
	w.exec(safesh, "undo").wantStatus(0)
	w.wantContent(w.home+"/notes", "x\n")
	w.wantPresent("a")
	w.exec(safesh, "wrap", "sh", "-c", `"$SHELL" -c 'unlink a'; exit 4`).wantStatus(4).wantStderr("safesh undo")
}

func TestPortableLineEndsAsBashDoes(t *testing.T) {
	w, safesh := portableWorld(t)
	for _, end := range []string{"exit 7", "kill $$", "kill -PIPE $$", "kill -KILL $$", "ulimit -c 0; kill -SEGV $$", "kill -- -$$; sleep 60"} {
		var got [2]string
		for i, program := range []string{testedBash, safesh} {
			cmd := w.command(program, "-c", "touch made; "+end)
			cmd.SysProcAttr.Setpgid = true
			w.finish(cmd)
			got[i] = cmd.ProcessState.String()
		}
		if got[0] != got[1] {
			t.Errorf("%s: bash ends with %s, and safesh with %s", end, got[0], got[1])
		}
	}
}

func TestPortableParentPassesSignalsOn(t *testing.T) {
	w, safesh := portableWorld(t)
	const line = `trap 'echo "got $((++n))"' INT TERM; touch made; echo started; until [ "$word" = end ]; do read -r -t 1 word; done; echo "$n in all"`
	y := startOnTTY(w, w.command(safesh, "-c", line))
	y.awaitText("started")
	y.press("\x03")
	y.awaitText("got 1")
	must(t, y.cmd.Process.Signal(syscall.SIGTERM))
	y.awaitText("got 2")
	y.press("end\r")
	y.awaitText("2 in all")
}

func TestPortableParentTakesItsBashAlong(t *testing.T) {
	w, safesh := portableWorld(t)
	cmd := w.command(safesh, "-c", "touch made; until [ $(pgrep -c -P $PPID) = 2 ]; do :; done; kill -KILL $PPID; exec sleep 1000")
	need(t, "pgrep")
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_, _ = output.Read(make([]byte, 1)) // which returns when the last writer has gone
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(ttyPatience):
		t.Error("bash has outlived safesh")
	}
	_ = cmd.Wait()
}

func TestPortableLineStopsWithItsJob(t *testing.T) {
	w, _ := portableWorld(t)
	w.write(w.home+"/.bashrc", bashShell.rc)
	ty := bashShell.start(w)
	ty.press("safesh -c 'echo sta''rted; read -r x; echo $x >out'\r")
	ty.awaitText("started")
	ty.press("\x1a")
	ty.await().wantStatus(128 + int(syscall.SIGTSTP)).wantOutput("Stopped")
	ty.press("fg\r")
	ty.until("the job", func() bool { return strings.Contains(ty.raw()[ty.read:], "read -r x") })
	ty.run("resumed").wantStatus(0)
	w.wantContent("out", "resumed\n")
}

func TestPortablePromptAndPipe(t *testing.T) {
	w, safesh := portableWorld(t, "a")
	skipOldBash(w, "they need a newer bash")
	y := w.prompt(safesh, "alias long='"+strings.Repeat("x", 20_000)+"'")
	y.expect("sleep 0.3; unlink a", "safesh undo")
	y.expect("safesh undo", "restored")
	piped := w.command(safesh)
	piped.Stdin = strings.NewReader("sleep 0.3\necho one\nrm -rf .\n")
	w.finish(piped).wantStatus(77).wantStdout("one\n")
}

// withOldBash has the tested bash if that is old, and otherwise one that says it is 3.2.
func withOldBash(w *world) *world {
	w.t.Helper()
	program, err := os.ReadFile(need(w.t, testedBash))
	must(w.t, err)
	version := w.exec(testedBash, "-c", `printf %s.%s "${BASH_VERSINFO[@]::2}"`).stdout
	w.writeProgram(w.base+"/bash", strings.ReplaceAll(string(program), version+"\x00", "3.2\x00"))
	return w.with("SAFESH_BASH=" + w.base + "/bash")
}

func TestOldBashDoesAllThatAnAgentAsksOfIt(t *testing.T) {
	t.Parallel()
	w := withOldBash(newWorld(t, "a")).with("SAFESH_WATCH=off")
	w.write("script", "unlink a")
	w.write("env", "unlink a")
	w.write(w.home+"/.bash_profile", "PATH=/usr/bin:/bin")
	for _, line := range []string{
		"echo 'unlink a' | bash", "echo 'unlink $1' | bash -s a", "bash -ic 'unlink a'", "bash -lc 'rm a'", "bash script",
		": >empty; BASH_ENV='$PWD/env' bash empty",
	} {
		w.safesh("wrap", "sh", "-c", line).wantStatus(0)
		w.wantGone("a")
		w.safesh("undo", "--yes", "a").wantStatus(0)
	}
	w.safesh("wrap", "sh", "-c", `echo 'rm -rf "$PWD"' | bash`).wantStatus(77)
	w.safesh("wrap", "sh", "-c", `bash -c "bash -lc 'command -v rm'"`).wantStatus(0).wantStdout(w.state + "/bin/rm")
	w.sh(w.base + "/bash -lc 'command -v rm'").wantStatus(0).wantStdout(w.state + "/bin/rm")
}

// foldingWorld has its project, and the state folder, on a disk that ignores the case of names.
func foldingWorld(t *testing.T) *world {
	t.Parallel()
	ownMounts(t)
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import fusepy").Run() != nil {
		unavailable(t, "python3-fusepy is not installed")
	}
	w := newWorld(t)
	disk := w.base + "/disk"
	w.create(disk+"/", w.base+"/under/app/")
	script, err := filepath.Abs("addons/folding_disk.py")
	must(t, err)
	w.exec(python, script, w.base+"/under", disk).wantStatus(0)
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	w.app = disk + "/app"
	return w.in(w.app).with("SAFESH_STATE_DIR="+disk+"/state", "SAFESH_WATCH=off")
}

func TestUndoOnADiskThatFoldsCase(t *testing.T) {
	const rename = `python3 -c 'import os, sys; os.rename(*sys.argv[1:])' `
	need(t, "python3")
	t.Parallel()
	for _, line := range []string{
		"echo new >README.MD", "rm readme.md", "rm -r DOCS", "rm docs/GUIDE.txt", "echo new >cafe\u0301", "rm Readme.md; echo new >README.md",
		rename + "Readme.md README.md", rename + "Docs docs", rename + "Docs docs; echo new >docs/guide.TXT", "rm -r docs; mkdir DOCS; echo new >DOCS/guide.txt",
		"cd ../APP && rm -r docs", "echo new >../OUTSIDE/note", "rm ../outside/NOTE",
	} {
		t.Run(line, func(t *testing.T) {
			w := foldingWorld(t)
			w.create("Readme.md", "Docs/Guide.txt", "caf\u00e9", "../Outside/Note")
			look := func() string {
				return w.exec("sh", "-c", "grep -r '' . ../Outside | sort; ls -R . ../Outside").wantStatus(0).stdout
			}
			before := look()
			w.sh(line).wantStatus(0)
			after := look()
			for _, step := range []struct{ command, want string }{{"undo", before}, {"redo", after}} {
				if r := w.safesh(step.command, "--yes"); r.status != 0 || look() != step.want {
					t.Fatalf("%s gives %s\nand leaves:\n%swant:\n%s", step.command, r, look(), step.want)
				}
			}
		})
	}
}

func TestReviewOnADiskThatFoldsCase(t *testing.T) {
	w := foldingWorld(t)
	w.create("Docs/draft", "caf\u00e9/draft")
	w.exec("git", "init", "-q").wantStatus(0)
	w.sh("rm -rf ../APP").wantStatus(77).wantStderr("working directory")
	for _, line := range []string{"rm -rf DOCS", "rm -rf CAFE\u0301"} {
		w.safesh("validate", w.stop(line)).wantStatus(0).wantStdout("1 untracked file")
	}
}
