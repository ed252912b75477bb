package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestHookMakesEachLineAStep(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b", "data/rows")
		ty := w.hooked(sh, "")
		w.want(ty.run("echo one >a"), 0)
		w.want(ty.run("find data -type f -delete; echo two >>b; false"), 1, "this line deleted data/rows", "safesh undo")
		w.want(ty.run("safesh list"), 0, "echo one >a", "find data -type f -delete")
		w.want(ty.run("safesh undo"), 0)
		w.wantPresent("data/rows")
		w.wantText("b", "x\n")
		w.wantText("a", "one\n")
		w.want(ty.run("safesh undo"), 0)
		w.wantText("a", "x\n")
	})
}

func TestHookStoresNothingForALineThatOnlyReads(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "src/a")
		ty := w.hooked(sh, "")
		w.want(ty.run("cd src && ls -l | grep -c a"), 0)
		w.wantGone(w.state + "/store")
		w.want(ty.run("touch b"), 0)
		w.wantPresent(w.state + "/store")
	})
}

func TestHookSeesThroughTheShellsOwnNames(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a")
		notes := w.home + "/docs/notes"
		w.create(notes)
		function := "cat() { echo lost >a; }"
		if sh.name == "fish" {
			function = "function cat; echo lost >a; end"
		}
		ty := w.hooked(sh, function+"\nalias wipe='truncate -s 0 ~/docs/notes'\nalias head='truncate -s 0'")
		lines := map[string]string{"cat": "a", "head a": "a", "truncate -s 0 $dir/notes": notes}
		if sh.name != "fish" { // whose aliases are functions
			lines["wipe"] = notes
		}
		ty.run(fmt.Sprintf(sh.assign, "dir", "~/docs"))
		for line, path := range lines {
			w.want(ty.run(line), 0)
			w.want(ty.run("safesh undo --yes"), 0, line)
			w.wantText(path, "x\n")
		}
	})
}

func TestHookReadsEachShellsOwnSyntax(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sh    userShell
		lines []string
	}{
		{zshShell, []string{
			"for f (~/docs/*(.)) truncate -s 0 $f", "echo new >! ~/docs/deep/notes", "truncate -s 0 ~/docs/**/notes",
			"if [[ -d ~/docs ]] { cp =ls ~/docs/todo }", "(truncate -s 0 ~/docs/todo)",
		}},
		{fishShell, []string{
			"for f in ~/docs/t*; truncate -s 0 $f; end", "true; and echo (echo 'it\\'s') >~/docs/todo",
			"cp (command -v ls) ~/docs/todo", "set d ~/docs; truncate -s 0 $d/todo", "begin; cd ~/docs; and sh -c ': >t''odo'; end; cd -",
		}},
	} {
		t.Run(c.sh.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.create(w.home+"/docs/todo", w.home+"/docs/deep/notes")
			ty := w.hooked(c.sh, "")
			for _, line := range c.lines {
				w.want(ty.run(line), 0)
				w.want(ty.run("safesh undo --yes"), 0, "reverted")
				w.wantText(w.home+"/docs/todo", "x\n")
				w.wantText(w.home+"/docs/deep/notes", "x\n")
			}
		})
	}
}

func TestTypedRmIsReviewedAsItRuns(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "build/a.o", "old/notes")
		ty := w.hooked(sh, "")
		w.want(ty.answer("rm -rf build", "n"), 75, "would delete 2 entries", "deleted no files")
		w.want(ty.answer("rm -rf build 2>/dev/null </dev/null", ""), 75, "would delete")
		w.wantPresent("build/a.o")
		w.want(ty.answer("echo build old | xargs rm -rf", "y"), 0, "safesh undo")
		w.wantGone("build", "old")
		w.want(ty.run("safesh undo"), 0, "echo build old | xargs rm -rf")
		w.wantPresent("build/a.o", "old/notes")
		w.want(ty.run("rm -rf "+w.app), 77, "working directory")
		w.want(ty.run("rm -rf missing"), 0)
		w.want(ty.run("rm -r old"), 0, "this line deleted old")
	})
}

func TestOnlyATypedRmIsReviewed(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "build/a.o", "old/notes", "f")
		w.write("clean.sh", "rm -rf build\n")
		function := "tidy() { rm -rf old; }"
		if sh.name == "fish" {
			function = "function tidy; rm -rf old; end"
		}
		ty := w.hooked(sh, function)
		w.want(ty.run("rm f && bash clean.sh"), 0)
		w.want(ty.run("tidy"), 0)
		w.wantGone("f", "build", "old")
		w.want(ty.run("safesh undo && safesh undo"), 0)
		w.wantPresent("f", "build/a.o", "old/notes")
	})
}

func TestTypedRmOfAnAgentIsStoppedWithoutAQuestion(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "build/a.o").with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one")
		ty := w.hooked(sh, "")
		id := w.requestID(w.want(ty.run("rm -rf build"), 75).stdout)
		w.want(ty.run("validate_rm "+id), 0)
		w.want(ty.run("rm -rf build"), 0)
		w.want(ty.run("safesh undo"), 0)
		w.wantPresent("build/a.o")
	})
}

func TestHookLeavesTheShellAsItWas(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t)
		ty := w.hooked(sh, "")
		ty.press("sh -c 'touch made; exit 3' | sh -c 'exit 4' last\r")
		w.want(ty.await(), 4)
		state := map[string]string{"zsh": "$? $pipestatus $_", "fish": "$status $pipestatus", "bash": "$? ${PIPESTATUS[*]}"}
		w.want(ty.run(`echo "[`+state[sh.name]+`]" | tee out`), 0, "[4 3 4")
		if sh.name != "fish" {
			ty.press("mkdir last\r")
			ty.await()
			w.want(ty.run(`touch "$_/word"`), 0)
			w.wantPresent("last/word")
		}

		ty.press("sh -c 'echo sta''rted; read x; echo $x >out'\r")
		ty.awaitText("started")
		ty.press("\x1a")
		ty.await()
		w.want(ty.run("jobs"), 0, "read x")
		ty.press("fg\r")
		ty.until("the job", func() bool { return strings.Contains(ty.raw()[ty.read:], "read x") })
		w.want(ty.run("resumed"), 0)
		w.wantText("out", "resumed\n")
	})
}

func TestHookSurvivesAReloadAndExec(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b")
		ty := w.hooked(sh, "")
		ty.run("echo one >a")
		ty.run("exec " + need(t, sh.program) + " " + strings.Join(sh.args, " "))
		w.write("b", "edited elsewhere\n")
		w.write("reload", w.want(w.withSafeshOnPath().safesh("init", sh.name), 0).stdout)
		ty.run("source ./reload")
		if r := ty.run("rm reload"); strings.Count(r.stdout, "safesh undo") != 1 {
			t.Errorf("want one notice, got %s", r)
		}
		w.want(ty.run("safesh undo && safesh undo --yes"), 0, "echo one >a")
		w.wantText("a", "x\n")
		w.wantText("b", "edited elsewhere\n")
	})
}

func TestHookedShellsHaveSessionsOfTheirOwn(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b")
		first, second := w.hooked(sh, ""), w.withSafeshOnPath().start(sh)
		first.run("echo one >a")
		second.run("echo two >b")
		w.want(first.run("safesh undo --yes"), 0)
		w.wantText("a", "x\n")
		w.wantText("b", "two\n")
	})
}

func TestPromptHooksAreNoPartOfAStep(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a")
		if sh.name == "bash" {
			w.skipOldBash("without PS0, only the hooks that come before safesh's are told from a line")
		}
		const churn = "echo x >~/cache; rm ~/cache"
		ty := w.hooked(sh, "")
		ty.run(map[string]string{
			"zsh":  "churn() { " + churn + " }; precmd_functions+=(churn)",
			"fish": "function churn --on-event fish_prompt; " + churn + "; end",
			"bash": "churn() { " + churn + "; }; PROMPT_COMMAND=$PROMPT_COMMAND$'\\n'churn",
		}[sh.name])
		ty.run("echo one >a")
		w.want(ty.run("safesh undo"), 0, "echo one >a")
		w.wantText("a", "x\n")
	})
}

func TestShellStartsWithoutSafesh(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t).withSafeshOnPath()
		w.setUp(sh, "")
		ty := w.with("PATH=/usr/bin:/bin").start(sh)
		if printed := ty.raw(); strings.Contains(printed, "safesh") || !strings.Contains(printed, "<0>") {
			t.Errorf("the shell starts with %q", printed)
		}
	})
}

func TestHookOutlivesItsProgram(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a").withSafeshOnPath()
		copied := w.base + "/own bin/safesh"
		w.want(w.finish(w.command("install", "-D", safeshBin, copied)), 0)
		w.write(w.home+"/"+sh.startup, sh.rc)
		w.want(w.finish(w.command(copied, "setup", sh.name)), 0, "own bin")
		ty := w.start(sh)
		w.want(ty.run("truncate -s 0 a"), 0, "safesh undo")
		must(t, os.Remove(copied))
		if r := w.want(ty.run("rm a"), 0); strings.Contains(r.stdout, "safesh") {
			t.Errorf("got %s", r)
		}
		w.wantGone("a")
	})
}

func TestSetupOfAShellIsTakenBackByteForByte(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t).withSafeshOnPath()
		path := w.home + "/" + sh.startup
		w.want(w.safesh("setup", "--dry-run", sh.name), 0, "Would add")
		w.wantGone(path)
		w.want(w.safesh("setup", sh.name), 0, "Added")
		w.want(w.safesh("setup", sh.name, "--remove"), 0, "Removed")
		w.wantGone(path)

		must(t, os.MkdirAll(w.home+"/.config/fish", 0o755))
		must(t, os.Symlink(w.path("dotfile"), path))
		for _, content := range []string{"", "a\n", "no newline", "a\r\n\n\xff"} {
			w.write("dotfile", content)
			w.want(w.safesh("setup", sh.name), 0, "Added")
			w.want(w.safesh("setup", sh.name), 0, "already")
			w.want(w.safesh("setup", "--remove", sh.name), 0)
			w.wantText("dotfile", content)
		}

		w.write("dotfile", "before")
		w.safesh("setup", sh.name)
		w.want(w.finish(w.command("sh", "-c", "echo after >>dotfile")), 0)
		w.safesh("setup", "--remove", sh.name)
		w.wantText("dotfile", "before\nafter\n")

		byHand := "safesh init " + sh.name + " | source\n"
		w.write("dotfile", byHand)
		w.want(w.safesh("setup", sh.name), 0, "already")
		w.want(w.safesh("setup", "--remove", sh.name), 0, "for you to remove")
		w.wantText("dotfile", byHand)

		w.write("dotfile", "managed\n")
		must(t, os.Chmod(w.path("dotfile"), 0o444))
		w.want(w.unprivileged().safesh("setup", sh.name), 1, "Add this line", "safesh init "+sh.name)
	})
}

func TestSetupFindsZshsOwnFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withSafeshOnPath("zsh")
	w.write(w.home+"/.zshenv", "ZDOTDIR=~/zsh; echo noise\n")
	w.want(w.safesh("setup", "zsh"), 0)
	w.wantPresent(w.home + "/zsh/.zshrc")
}

func TestSetupOfBashNamesAProfileThatSkipsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/.bash_profile", "umask 022\n")
	w.want(w.safesh("setup", "bash"), 0, ".bash_profile")
	w.write(w.home+"/.bash_profile", ". ~/.bashrc\n")
	if r := w.safesh("setup", "bash"); strings.Contains(r.stdout, "login") {
		t.Errorf("got %s", r)
	}
}

// hookedThrough has the hook call a script in safesh's place.
func (w *world) hookedThrough(sh userShell, script string) *typist {
	w.t.Helper()
	w = w.withSafeshOnPath()
	w.write(w.base+"/through.sh", "#!/bin/sh\n"+script+"\nexec safesh \"$@\"\n")
	w.want(w.finish(w.command("install", w.base+"/through.sh", w.base+"/through")), 0)
	w.write(w.home+"/hook", strings.ReplaceAll(w.want(w.safesh("init", sh.name), 0).stdout, safeshBin, w.base+"/through"))
	w.write(w.home+"/"+sh.startup, sh.rc+"source ~/hook\n")
	return w.start(sh)
}

func TestGuardStaysWhenTheHookFails(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "old/f")
		ty := w.hookedThrough(sh, "exit 2")
		w.want(ty.run("rm -rf old"), 0)
		w.want(ty.run("safesh undo"), 0)
		w.wantPresent("old/f")
	})
}

func TestCtrlCDuringTheHookLosesNothing(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		for _, call := range []string{"--begin", "--end"} {
			w := newWorld(t, "a", "b")
			ty := w.hookedThrough(sh, `[ "$3" != `+call+` ] || ! [ -e ~/slow ] || { unlink ~/slow; echo waiting >&2; exec sleep 1000; }`)
			w.create(w.home + "/slow")
			ty.press("rm a\r")
			ty.awaitText("waiting")
			before := len(ty.raw())
			ty.press("\x03")
			ty.until("the prompt", func() bool { return strings.Contains(ty.raw()[before:], "$ ") })
			ty.read = len(ty.raw())
			w.want(ty.run("rm b"), 0)
			w.want(ty.run("safesh undo"), 0, "`rm b`")
			if !w.exists("a") { // or the shell has given the line up
				w.want(ty.run("safesh undo"), 0, "`rm a`")
			}
			w.wantPresent("a", "b")
		}
	})
}

func TestHookLeavesTheTerminalsModesToTheShell(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t).withSafeshOnPath()
		modesAfterAStop := func() string {
			ty := w.start(sh)
			ty.run(`sh -c 'stty -icrnl; kill -STOP $$'`)
			ty.run("stty -g >modes")
			modes, err := os.ReadFile(w.path("modes"))
			must(t, err)
			return string(modes)
		}
		w.write(w.home+"/"+sh.startup, sh.rc)
		want := modesAfterAStop()
		w.setUp(sh, "")
		if got := modesAfterAStop(); got != want {
			t.Errorf("got %s, and without the hook %s", got, want)
		}
	})
}
