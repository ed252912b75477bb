package tests

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestHookMakesEachLineAStep(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b", "data/rows")
		ty := sh.startHooked(w, "")
		ty.run("echo one >a").wantStatus(0)
		ty.run("find data -type f -delete; echo two >>b; false").wantStatus(1).
			wantOutput("this line deleted data/rows", "safesh undo")
		ty.run("safesh list").wantStatus(0).wantOutput("echo one >a", "find data -type f -delete")
		ty.run("safesh undo").wantStatus(0)
		w.wantPresent("data/rows")
		w.wantContent("b", "x\n")
		w.wantContent("a", "one\n")
		ty.run("safesh undo").wantStatus(0)
		w.wantContent("a", "x\n")
	})
}

func TestHookStoresNothingForALineThatOnlyReads(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "src/a")
		ty := sh.startHooked(w, "")
		ty.run("cd src && ls -l | grep -c a").wantStatus(0)
		w.wantGone(w.state + "/store")
		ty.run("touch b").wantStatus(0)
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
		ty := sh.startHooked(w, function+"\nalias wipe='truncate -s 0 ~/docs/notes'\nalias head='truncate -s 0'")
		lines := map[string]string{"cat": "a", "head a": "a", "truncate -s 0 $dir/notes": notes}
		if sh.name != "fish" { // whose aliases are functions
			lines["wipe"] = notes
		}
		ty.run(fmt.Sprintf(sh.assign, "dir", "~/docs"))
		for line, path := range lines {
			ty.run(line).wantStatus(0)
			ty.run("safesh undo --yes").wantStatus(0).wantOutput(line)
			w.wantContent(path, "x\n")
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
			"if [[ -d ~/docs ]] { cp =ls ~/docs/todo }", "(truncate -s 0 ~/docs/todo)", "truncate -s 0 ~/**/notes",
			"cd ~/docs; cp =ls todo; cd -", "cd - && sh -c ': >t''odo'; cd -",
		}},
		{fishShell, []string{
			"for f in ~/docs/t*; truncate -s 0 $f; end", "true; and echo (echo 'it\\'s') >~/docs/todo",
			"cp (command -v ls) ~/docs/todo", "set d ~/docs; truncate -s 0 $d/todo", "begin; cd ~/docs; and sh -c ': >t''odo'; end; cd -",
			"truncate -s 0 ~/**tes",
		}},
	} {
		t.Run(c.sh.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.create(w.home+"/docs/todo", w.home+"/docs/deep/notes")
			ty := c.sh.startHooked(w, "")
			for _, line := range c.lines {
				ty.run(line).wantStatus(0)
				ty.run("safesh undo --yes").wantStatus(0).wantOutput("reverted")
				w.wantContent(w.home+"/docs/todo", "x\n")
				w.wantContent(w.home+"/docs/deep/notes", "x\n")
			}
		})
	}
}

func TestHookKeepsEachPathOfAnArray(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t)
		w.create(w.home+"/o1", w.home+"/o 2")
		assign, lines := "l=(~/o1 ~/'o 2')", []string{`echo new | tee "${l[@]}"`}
		switch sh.name {
		case "zsh":
			assign += "; typeset -A m=(k ~/o1 j ~/'o 2'); f=~/'o 2'"
			lines = []string{"echo new | tee $l", "echo new >~/o{1,' 2'}", "echo new | tee $m[k] $f"}
		case "fish":
			assign = "set l ~/o1 ~/'o 2'"
			lines = []string{"echo new | tee $l"}
		}
		ty := sh.startHooked(w, assign)
		for _, line := range lines {
			ty.run(line).wantStatus(0)
			ty.run("safesh undo --yes").wantStatus(0)
			w.wantContent(w.home+"/o1", "x\n")
			w.wantContent(w.home+"/o 2", "x\n")
		}
	})
}

func TestTypedRmIsReviewedAsItRuns(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "build/a.o", "old/notes")
		ty := sh.startHooked(w, "")
		ty.answer("rm -rf build", "n").wantStatus(75).wantOutput("would delete 2 entries", "deleted no files")
		ty.answer("rm -rf build 2>/dev/null </dev/null", "").wantStatus(75).wantOutput("would delete")
		w.wantPresent("build/a.o")
		ty.answer("echo build old | xargs rm -rf", "y").wantStatus(0).wantOutput("safesh undo")
		w.wantGone("build", "old")
		ty.run("safesh undo").wantStatus(0).wantOutput("echo build old | xargs rm -rf")
		w.wantPresent("build/a.o", "old/notes")
		ty.run("rm -rf " + w.app).wantStatus(77).wantOutput("working directory")
		ty.run("rm -rf missing").wantStatus(0)
		ty.run("rm -r old").wantStatus(0).wantOutput("this line deleted old")
	})
}

func TestTypedRmSparesWhereItsLineBegan(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a")
		const line, cause = "cd ..; rm -rf app", "this is the working directory in which the line began, "
		w.safesh("check", line).wantStatus(77).wantStderr(cause + w.app)
		w.safesh("check", "rm -rf ../app").wantStatus(77).wantStderr("this is the working directory, " + w.app)
		ty := sh.startHooked(w, "")
		ty.run(line).wantStatus(77).wantOutput(cause + w.app)
		w.wantPresent("a")
		ty.answer("rm -rf app", "y").wantStatus(0)
		w.wantGone(w.app)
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
		ty := sh.startHooked(w, function)
		ty.run("rm f && bash clean.sh").wantStatus(0)
		ty.run("tidy").wantStatus(0)
		w.wantGone("f", "build", "old")
		ty.run("safesh undo && safesh undo").wantStatus(0)
		w.wantPresent("f", "build/a.o", "old/notes")
	})
}

func TestTypedRmOfAnAgentIsStoppedWithoutAQuestion(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "build/a.o").with("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one")
		ty := sh.startHooked(w, "")
		id := requestIn(t, ty.run("rm -rf build").wantStatus(75).output)
		ty.run("validate_rm " + id).wantStatus(0)
		ty.run("rm -rf build").wantStatus(0)
		ty.run("safesh undo").wantStatus(0)
		w.wantPresent("build/a.o")
	})
}

func TestHookLeavesTheShellAsItWas(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t)
		ty := sh.startHooked(w, "")
		ty.press("sh -c 'touch made; exit 3' | sh -c 'exit 4' last\r")
		ty.await().wantStatus(4)
		state := map[string]string{"zsh": "$? $pipestatus $_", "fish": "$status $pipestatus", "bash": "$? ${PIPESTATUS[*]}"}
		ty.run(`echo "[` + state[sh.name] + `]" | tee out`).wantStatus(0).wantOutput("[4 3 4")
		if sh.name != "fish" {
			ty.press("mkdir last\r")
			ty.await()
			ty.run(`touch "$_/word"`).wantStatus(0)
			w.wantPresent("last/word")
		}

		ty.press("sh -c 'echo sta''rted; read x; echo $x >out'\r")
		ty.awaitText("started")
		ty.press("\x1a")
		ty.await()
		ty.run("jobs").wantStatus(0).wantOutput("read x")
		ty.press("fg\r")
		ty.until("the job", func() bool { return strings.Contains(ty.raw()[ty.read:], "read x") })
		ty.run("resumed").wantStatus(0)
		w.wantContent("out", "resumed\n")
	})
}

func TestHookLoadsUnderTheUsersOptions(t *testing.T) {
	t.Parallel()
	for rc, sh := range map[string]userShell{"setopt sh_glob": zshShell, "setopt ignore_braces": zshShell, "set -o posix": bashShell} {
		t.Run(rc, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a")
			ty := sh.startHooked(w, rc)
			if r := ty.run("truncate -s 0 a").wantStatus(0); strings.Contains(r.output, "not found") {
				t.Error(r.output)
			}
			ty.run("safesh undo").wantStatus(0)
			w.wantContent("a", "x\n")
		})
	}
}

func TestHookIsNoErrorForBash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ty := bashShell.startHooked(w, "")
	ty.run("trap 'echo >>errors' ERR")
	ty.run("set -e; [ -f missing ] && echo found >out")
	ty.run("[ ! -e errors ] && echo alive").wantOutput("alive")
}

func TestHookExportsNoneOfItsCode(t *testing.T) {
	t.Parallel()
	for _, sh := range []userShell{zshShell, bashShell} {
		t.Run(sh.name, func(t *testing.T) {
			t.Parallel()
			w := withSafeshOnPath(newWorld(t))
			sh.setUp(w, "set -a")
			w.exec("sh", "-c", `echo 'env >at-start' >>"$0"`, w.home+"/"+sh.startup).wantStatus(0)
			ty := sh.start(w)
			ty.run("env >in-a-line").wantStatus(0)
			ty.run("grep -e _safesh -e ^PS0= at-start in-a-line").wantStatus(1)
		})
	}
}

func TestHookStaysOutOfTheTrace(t *testing.T) {
	t.Parallel()
	traceLine := regexp.MustCompile(`.*(\+ |> |_safesh|builtin|own trap).*`)
	const ownTrap = `trap 'echo "own trap: $?" >&2' DEBUG`
	for name, c := range map[string]struct {
		sh          userShell
		rc, on, off string
		// most is how many lines the hook may add to the trace of a typed line.
		most int
	}{
		"zsh -x":           {zshShell, "", "set -x", "set +x", 0},
		"zsh -x, a precmd": {zshShell, "precmd() { : own }", "set -x", "set +x", 0},
		"zsh -v":           {zshShell, "", "set -v", "set +v", 0},
		"fish":             {fishShell, "", "set fish_trace 1", "set -e fish_trace", 0},
		"bash -x":          {bashShell, "", "set -x", "set +x", 0},
		"bash -x, no PS0":  {bashShell, "shopt -u promptvars", "set -x", "set +x", 0},
		"bash -x, a trap":  {bashShell, ownTrap, "set -x", "set +x", 0},
		"bash -x, no trap": {bashShell, "trap '' DEBUG", "set -x", "set +x", 0},
		"bash -v":          {bashShell, "", "set -v", "set +v", 5},
		"bash -x to 5":     {bashShell, "exec 5>&2; BASH_XTRACEFD=5", "set -x", "set +x", 5},
		"bash -x to 1":     {bashShell, "BASH_XTRACEFD=1", "set -x", "set +x", 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withSafeshOnPath(newWorld(t, "a", "b"))
			if c.sh.name != "fish" { // the trace of the usual one would pass for its mark
				c.sh.rc += `ready() { printf '<%s>ready\n' $?; }` + "\n"
			}
			traced := func(line string) string {
				ty := c.sh.start(w)
				ty.run(c.on)
				r := ty.run(line + "; false").wantStatus(1)
				return r.output + ty.run(c.off).output
			}
			w.write(w.home+"/"+c.sh.startup, c.sh.rc+c.rc+"\n")
			plain := traced("truncate -s 0 a")
			c.sh.setUp(w, c.rc)
			hooked := traced("truncate -s 0 b")
			wantIn(t, hooked, "this line emptied b")
			const typedLines = 3
			added := len(traceLine.FindAllString(hooked, -1)) - len(traceLine.FindAllString(plain, -1))
			if added < 0 || added > typedLines*c.most {
				t.Errorf("got\n%s\nand without the hook\n%s", hooked, plain)
			}
		})
	}
}

func TestHookSurvivesAReloadAndExec(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b")
		ty := sh.startHooked(w, "")
		ty.run("echo one >a")
		ty.run("exec " + need(t, sh.program) + " " + strings.Join(sh.args, " "))
		w.write("b", "edited elsewhere\n")
		w.write("reload", withSafeshOnPath(w).safesh("init", sh.name).wantStatus(0).stdout)
		ty.run("source ./reload")
		if r := ty.run("rm reload"); strings.Count(r.output, "safesh undo") != 1 {
			t.Errorf("want one notice, got %s", r)
		}
		ty.run("safesh undo && safesh undo --yes").wantStatus(0).wantOutput("echo one >a")
		w.wantContent("a", "x\n")
		w.wantContent("b", "edited elsewhere\n")
	})
}

func TestHookedShellsHaveSessionsOfTheirOwn(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b")
		first, second := sh.startHooked(w, ""), sh.start(withSafeshOnPath(w))
		first.run("echo one >a")
		second.run("echo two >b")
		first.run("safesh undo --yes").wantStatus(0)
		w.wantContent("a", "x\n")
		w.wantContent("b", "two\n")
	})
}

func TestPromptHooksAreNoPartOfAStep(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a")
		if sh.name == "bash" {
			skipOldBash(w, "without PS0, only the hooks that come before safesh's are told from a line")
		}
		const churn = "echo x >~/cache; rm ~/cache"
		ty := sh.startHooked(w, "")
		ty.run(map[string]string{
			"zsh":  "churn() { " + churn + " }; precmd_functions+=(churn)",
			"fish": "function churn --on-event fish_prompt; " + churn + "; end",
			"bash": "churn() { " + churn + "; }; PROMPT_COMMAND=$PROMPT_COMMAND$'\\n'churn",
		}[sh.name])
		ty.run("echo one >a")
		ty.run("safesh undo").wantStatus(0).wantOutput("echo one >a")
		w.wantContent("a", "x\n")
	})
}

func TestZshsPrecmdIsNoPartOfAStep(t *testing.T) {
	t.Parallel()
	const precmd = `precmd() { print "precmd has $? $pipestatus"; print x >>stamp }`
	w := newWorld(t, "a")
	ty := zshShell.startHooked(w, precmd)
	for range 2 {
		ty.run("echo one >a | (exit 3)").wantStatus(3).wantOutput("precmd has 3 0 3")
		ty.run("safesh undo").wantStatus(0)
		w.wantContent("a", "x\n")
		ty.run(precmd)
	}
}

func TestShellStartsWithoutSafesh(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t))
		sh.setUp(w, "")
		ty := sh.start(w.with("PATH=/usr/bin:/bin"))
		if printed := ty.raw(); strings.Contains(printed, "safesh") || !strings.Contains(printed, "<0>") {
			t.Errorf("the shell starts with %q", printed)
		}
	})
}

func TestHookOutlivesItsProgram(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t, "a"))
		copied := w.base + "/own bin/safesh"
		w.exec("install", "-D", safeshBin, copied).wantStatus(0)
		w.write(w.home+"/"+sh.startup, sh.rc)
		w.exec(copied, "setup", sh.name).wantStatus(0).wantStdout("own bin")
		ty := sh.start(w)
		ty.run("truncate -s 0 a").wantStatus(0).wantOutput("safesh undo")
		must(t, os.Remove(copied))
		if r := ty.run("rm a").wantStatus(0); strings.Contains(r.output, "safesh") {
			t.Errorf("got %s", r)
		}
		w.wantGone("a")
	})
}

// These are the steps of "Installing and removing" in the reference.
func TestRemovalLeavesNothingAndAWorkingRm(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(asPerson(newWorld(t, "a", "b", "old/f").with("SAFESH_STATE_DIR=")))
		copied := w.base + "/bin/safesh"
		w.exec("install", "-D", safeshBin, copied).wantStatus(0)
		w.write(w.home+"/"+sh.startup, sh.rc)
		w.exec(copied, "setup", sh.name).wantStatus(0)
		leftOpen := sh.start(w)
		leftOpen.run("rm a").wantStatus(0).wantOutput("safesh undo")
		leftOpen.answer("rm -rf old", "n").wantStatus(75)

		w.exec(copied, "setup", "--remove", sh.name).wantStatus(0)
		files := []string{copied, w.home + "/.local/state/safesh", fmt.Sprintf("%s/tmp/safesh-%d", w.base, os.Geteuid())}
		sh.start(w).run(copied + " purge --all && rm -r " + strings.Join(files, " ")).wantStatus(0)
		if sh.name != "fish" {
			leftOpen.run("hash -r").wantStatus(0)
		}
		leftOpen.run("rm b").wantStatus(0)
		w.wantGone(append(files, "b")...)
	})
}

func TestSetupOfAShellIsTakenBackByteForByte(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t))
		path := w.home + "/" + sh.startup
		w.safesh("setup", "--dry-run", sh.name).wantStatus(0).wantStdout("Would add")
		w.wantGone(path)
		w.safesh("setup", sh.name).wantStatus(0).wantStdout("Added")
		w.safesh("setup", sh.name, "--remove").wantStatus(0).wantStdout("Removed")
		w.wantGone(path)

		must(t, os.MkdirAll(w.home+"/.config/fish", 0o755))
		must(t, os.Symlink(w.path("dotfile"), path))
		for _, content := range []string{"", "a\n", "no newline", "a\r\n\n\xff"} {
			w.write("dotfile", content)
			w.safesh("setup", sh.name).wantStatus(0).wantStdout("Added")
			w.safesh("setup", sh.name).wantStatus(0).wantStdout("already")
			w.safesh("setup", "--remove", sh.name).wantStatus(0)
			w.wantContent("dotfile", content)
		}

		w.write("dotfile", "before")
		w.safesh("setup", sh.name)
		w.exec("sh", "-c", "echo after >>dotfile").wantStatus(0)
		w.safesh("setup", "--remove", sh.name)
		w.wantContent("dotfile", "before\nafter\n")

		byHand := "safesh init " + sh.name + " | source\n"
		w.write("dotfile", byHand)
		w.safesh("setup", sh.name).wantStatus(0).wantStdout("already")
		w.safesh("setup", "--remove", sh.name).wantStatus(0).wantStdout("for you to remove")
		w.wantContent("dotfile", byHand)

		w.write("dotfile", "managed\n")
		must(t, os.Chmod(w.path("dotfile"), 0o444))
		w.unprivileged().safesh("setup", sh.name).wantStatus(1).wantStderr("Add this line", "safesh init "+sh.name)
	})
}

func TestSetupFindsZshsOwnFolder(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t), "zsh")
	w.write(w.home+"/.zshenv", "ZDOTDIR=~/zsh; echo noise\n")
	w.safesh("setup", "zsh").wantStatus(0)
	w.wantPresent(w.home + "/zsh/.zshrc")
}

func TestSetupOfBashNamesAProfileThatSkipsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/.bash_profile", "umask 022\n")
	w.safesh("setup", "bash").wantStatus(0).wantStdout(".bash_profile")
	w.write(w.home+"/.bash_profile", ". ~/.bashrc\n")
	w.safesh("setup", "bash").wantNowhere("login")
}

// startHookedThrough has the hook call a script in safesh's place.
func (sh userShell) startHookedThrough(w *world, script string) *typist {
	w.t.Helper()
	w = withSafeshOnPath(w)
	w.writeProgram(w.base+"/through", "#!/bin/sh\n"+script+"\nexec safesh \"$@\"\n")
	w.write(w.home+"/hook", strings.ReplaceAll(w.safesh("init", sh.name).wantStatus(0).stdout, safeshBin, w.base+"/through"))
	w.write(w.home+"/"+sh.startup, sh.rc+"source ~/hook\n")
	return sh.start(w)
}

func TestGuardStaysWhenTheHookFails(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "old/f")
		ty := sh.startHookedThrough(w, "exit 2")
		ty.run("rm -rf old").wantStatus(0)
		ty.run("safesh undo").wantStatus(0)
		w.wantPresent("old/f")
	})
}

// interruptAt presses Ctrl-C once a text has come, and passes over all up to the next prompt.
func (ty *typist) interruptAt(text string) {
	ty.awaitText(text)
	before := len(ty.raw())
	ty.press("\x03")
	ty.until("the prompt", func() bool { return strings.Contains(ty.raw()[before:], "$ ") })
	ty.read = len(ty.raw())
}

func TestCtrlCDuringTheHookLosesNothing(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		for _, call := range []string{"--begin", "--end"} {
			for _, goesOn := range []bool{true, false} {
				w := newWorld(t, "a", "b")
				ty := sh.startHookedThrough(w, `[ "$3" != `+call+` ] || ! [ -e ~/slow ] || { unlink ~/slow; echo waiting >&2; exec sleep 1000; }`)
				w.create(w.home + "/slow")
				ty.press("rm a\r")
				ty.interruptAt("waiting")
				if goesOn {
					ty.run("rm b").wantStatus(0)
					ty.run("safesh undo").wantStatus(0).wantOutput("`rm b`")
				}
				if !w.exists("a") { // or the shell has given the line up
					ty.run("safesh undo").wantStatus(0).wantOutput("`rm a`")
				}
				w.wantPresent("a", "b")
			}
		}
	})
}

func TestCtrlCDuringBashsHookLeavesItsOptions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ty := bashShell.startHookedThrough(w, `[ "$3" != --end ] || ! [ -e slow ] || { unlink slow; echo waiting >&2; exec sleep 1000; }`)
	ty.press("touch slow; ready() { printf '<%s>ready\\n' $?; }; set -x\r")
	ty.interruptAt("waiting")
	ty.run("[[ -o xtrace ]]").wantStatus(0)
}

func TestHookLeavesTheTerminalsModesToTheShell(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t))
		modesAfterAStop := func() string {
			ty := sh.start(w)
			ty.run(`sh -c 'stty -icrnl; kill -STOP $$'`)
			ty.run("stty -g >modes")
			modes, err := os.ReadFile(w.path("modes"))
			must(t, err)
			return string(modes)
		}
		w.write(w.home+"/"+sh.startup, sh.rc)
		want := modesAfterAStop()
		sh.setUp(w, "")
		if got := modesAfterAStop(); got != want {
			t.Errorf("got %s, and without the hook %s", got, want)
		}
	})
}

func TestFgGoesOnWithWhatItsJobNames(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t)
		w.create(w.home + "/letter")
		w.writeProgram(w.home+"/editor", "#!/bin/sh\nkill -STOP $$\n: >\"$1\"\n")
		ty := sh.startHooked(w, "")
		ty.run("~/editor ~/letter")
		ty.run("fg").wantStatus(0)
		w.wantContent(w.home+"/letter", "")
		ty.run("safesh undo").wantStatus(0)
		w.wantContent(w.home+"/letter", "x\n")
	})
}

func TestRemovingTheHookLeavesNoEmptyBlock(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.safesh("setup", "bash").wantStatus(0)
	w.mustBash(`printf 'if true; then\n  %s\nfi\n' "$(cat ~/.bashrc)" >~/.bashrc`)
	w.safesh("setup", "--remove", "bash").wantStatus(0)
	w.wantContent(w.home+"/.bashrc", "if true; then\n  :\nfi\n")
}

func TestSetupOfBashReadsAProfileAsBashDoes(t *testing.T) {
	t.Parallel()
	for profile, isInTheWay := range map[string]bool{"# no .bashrc here\n. ~/.bashrc_work\n": true, `. "$HOME/.profile"`: false} {
		w := newWorld(t)
		w.write(w.home+"/.profile", ". ~/.bashrc\n")
		w.write(w.home+"/.bash_profile", profile)
		if said := w.safesh("setup", "bash").wantStatus(0).stdout; strings.Contains(said, "A login shell") != isInTheWay {
			t.Errorf("for %q it says:\n%s", profile, said)
		}
	}
}

func TestSetupOfBashAdvisesNoLoopOfStartupFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/.bashrc", "source ~/.bash_profile\n")
	w.write(w.home+"/.bash_profile", "alias claude='safesh wrap claude'\n")
	_, advice, _ := strings.Cut(w.safesh("setup", "bash").wantStatus(0).stdout, ".bash_profile:\n")
	wantIn(t, advice, "init bash")
	w.write(w.home+"/.bash_profile", advice)
	w.safesh("setup", "bash").wantStatus(0).wantNowhere("login shell")
}

func TestSetupOfAShellLeavesALineThatIsNoLongerItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	rc := w.home + "/.bashrc"
	w.safesh("setup", "bash").wantStatus(0)
	line := w.read(rc)
	for _, edited := range []string{strings.ReplaceAll(line, "; ", "\n"), "alias k=kubectl; " + line, strings.Replace(line, "; fi", "; cd; fi", 1)} {
		w.write(rc, edited)
		w.safesh("setup", "bash").wantStatus(0).wantStdout("already")
		w.safesh("setup", "--remove", "bash").wantStdout("for you to remove")
		w.wantContent(rc, edited)
	}
	w.write(rc, line+"cd\n"+line)
	w.safesh("setup", "--remove", "bash").wantStatus(0)
	w.wantContent(rc, "cd\n")
}
