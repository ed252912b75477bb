package tests

import (
	"strings"
	"testing"
)

// addOns has each shell's lines for starship, direnv and fzf.
var addOns = map[string]string{
	"zsh":  `eval "$(starship init zsh)"; eval "$(direnv hook zsh)"; eval "$(fzf --zsh)"`,
	"fish": `starship init fish | source; direnv hook fish | source; fzf --fish | source`,
	"bash": `eval "$(starship init bash)"; eval "$(direnv hook bash)"; eval "$(fzf --bash)"`,
}

func TestHookBesideStarshipDirenvAndFzf(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		needNewer(t, "fzf", "--"+sh.name)
		for _, order := range []string{"before them", "after them"} {
			t.Run(order, func(t *testing.T) {
				t.Parallel()
				w := withSafeshOnPath(newWorld(t, "a", "src/old/f"), "starship", "direnv", "fzf").with("TERM=xterm", "STARSHIP_LOG=error")
				w.write("src/.envrc", "export FROM=envrc; PATH=/usr/bin:$PATH\n")
				if order == "after them" {
					sh.setUp(w, addOns[sh.name])
				} else {
					sh.setUp(w, "")
					w.exec("sh", "-c", `echo "$0" >>"$1"`, addOns[sh.name], w.home+"/"+sh.startup).wantStatus(0)
				}
				w.write(w.home+"/.config/starship.toml", "format = '$status '\n[status]\ndisabled = false\nformat = 'failed $status'\n")
				ty := sh.start(w)
				wantIn(t, ty.run("truncate -s 0 a; sh -c 'exit 3'").output, "failed 3", "safesh undo")
				ty.run("cd src; direnv allow")
				ty.run("echo from $FROM").wantStatus(0).wantOutput("from envrc")
				ty.answer("rm -rf old", "y").wantStatus(0)
				ty.run("safesh undo; cd ..; safesh undo --yes a").wantStatus(0)
				w.wantPresent("src/old/f")
				w.wantContent("a", "x\n")
			})
		}
	})
}

func TestHookBesideAZshFramework(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "old/f")
	ty := zshShell.startHooked(w, `autoload -Uz add-zsh-hook
title() { print "title: $1" }; add-zsh-hook preexec title
preexec() { print plain preexec }
alias -g G='| grep'; alias rm='rm -v' printf=false
setopt nounset ksharrays shwordsplit extendedglob noclobber warncreateglobal histignorespace autocd`)
	r := ty.run(" echo one G -v o >|a; true").wantStatus(0).wantOutput("title:  echo one", "plain preexec", "safesh undo")
	if strings.Contains(r.output, "__safesh") {
		t.Errorf("got %s", r)
	}
	ty.answer("rm -rf old", "y").wantStatus(0).wantOutput("removed")
	ty.run("safesh undo && safesh undo").wantStatus(0)
	w.wantContent("a", "x\n")
	w.wantPresent("old/f")
}

func TestHookBesideBashsOtherHooks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rc, says string }{
		"bash-preexec":    {standIn(t, "preexec"), "preexec "},
		"VS Code's marks": {standIn(t, "marks"), "633;E;echo -n"},
		"bash-preexec's own list": {
			`bash_preexec_imported=defined; each() { for f in "${precmd_functions[@]}"; do $f; done; }; PROMPT_COMMAND='ready; each'`, "",
		},
		"strict options": {"set -u -o noclobber; shopt -s extglob failglob; IFS=:; alias printf=false; PS0='own PS0'", ""},
		// This is how a bash before 4.4 is hooked.
		"a DEBUG trap, and no PS0":         {`shopt -u promptvars; trap 'echo "own trap: $BASH_COMMAND"' DEBUG`, "own trap: echo -n"},
		"a comment for a trap, and no PS0": {`shopt -u promptvars; trap '# nothing' DEBUG`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "old/f")
			if name == "bash-preexec" {
				skipOldBash(w, "the stand-in takes PROMPT_COMMAND for an array")
			}
			ty := bashShell.startHooked(w, c.rc)
			ty.run("echo -n >|a").wantStatus(0).wantOutput(c.says, "safesh undo")
			ty.answer("rm -rf old", "y").wantStatus(0)
			ty.run("safesh undo && safesh undo").wantStatus(0).wantOutput("echo -n >|a")
			w.wantContent("a", "x\n")
			w.wantPresent("old/f")
		})
	}
}

func TestHookMendsAReplacedPromptHook(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sh       userShell
		rc, line string
	}{
		"bash":           {bashShell, "", `PROMPT_COMMAND='ready; history -a'`},
		"bash, an array": {bashShell, "set -u", "PROMPT_COMMAND=(ready)"},
		"zsh, precmd":    {zshShell, "", "precmd_functions=(ready)"},
		"zsh, preexec":   {zshShell, "", "preexec_functions=()"},
		"bash, no PS0":   {bashShell, "shopt -u promptvars", "PROMPT_COMMAND=ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "b")
			ty := c.sh.startHooked(w, c.rc)
			ty.press(c.line + "\r")
			ty.await()
			const cannotMend = "((v = BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1], v >= 404 && v < 501))"
			if c.sh.name == "bash" && name != "bash, no PS0" && w.exec(testedBash, "-c", cannotMend).status == 0 {
				ty.run("safesh doctor").wantStatus(1).wantOutput("PROMPT_COMMAND was replaced")
				return
			}
			ty.run("echo one >a").wantStatus(0)
			ty.run("truncate -s 0 b").wantOutput("this line emptied b")
			ty.run("safesh undo").wantStatus(0).wantOutput("`truncate -s 0 b`")
			w.wantContent("a", "one\n")
			ty.run("safesh undo").wantStatus(0).wantOutput("`echo one >a`")
		})
	}
}

func TestHookWithoutPS0TakesNoCommandForAPartOfPromptCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a")
	ty := bashShell.startHooked(w, "shopt -u promptvars; dev() { : >a; }; end() { : >a; }")
	for _, line := range []string{"dev", "end"} {
		ty.run(line).wantStatus(0).wantOutput("this line emptied a")
		ty.run("safesh undo --yes").wantStatus(0).wantOutput("`" + line + "`")
	}
}

func TestHookInBashWithLinesThatItsHistoryLeavesOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "old/f")
	ty := bashShell.startHooked(w, "HISTCONTROL=ignoreboth")
	ty.run(" echo secret >a").wantStatus(0)
	r := ty.run("safesh undo --yes").wantStatus(0).wantOutput("not in the shell's history")
	if strings.Contains(r.output, "secret") {
		t.Errorf("got %s", r)
	}
	w.wantContent("a", "x\n")
	ty.answer(" rm -rf old", "n").wantStatus(75)
}

func TestHookInBashWithOnlyAPartOfALineInItsHistory(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t, "a")).with("TERM=xterm")
	w.create(w.home + "/notes")
	bashShell.setUp(w, "shopt -u cmdhist")
	ty := bashShell.start(w)
	ty.run("echo gone | tee a ~/notes &&\rls").wantStatus(0)
	ty.run("safesh undo --yes").wantStatus(0).wantOutput("echo gone")
	w.wantContent("a", "x\n")
	w.wantContent(w.home+"/notes", "x\n")

	skipOldBash(w, "it has no bracketed paste")
	ty.run("shopt -s cmdhist; HISTCONTROL=ignorespace; bind 'set enable-bracketed-paste on'")
	ty.run("\x1b[200~ls\n echo gone >a\x1b[201~").wantStatus(0)
	ty.run("safesh undo --yes").wantStatus(0)
	w.wantContent("a", "x\n")
}

func TestPastedLinesAreOneStep(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := withSafeshOnPath(newWorld(t, "a", "old/f")).with("TERM=xterm")
		if sh.name == "bash" {
			skipOldBash(w, "it has no bracketed paste")
		}
		w.create(w.home + "/notes")
		sh.setUp(w, "")
		ty := sh.start(w)
		ty.until("the editor", func() bool { return strings.Contains(ty.raw(), promptMark) })
		ty.answer("\x1b[200~echo one >a\necho two >~/notes\nrm -rf old\x1b[201~", "y").wantStatus(0)
		ty.run("safesh undo").wantStatus(0)
		w.wantContent("a", "x\n")
		w.wantContent(w.home+"/notes", "x\n")
		w.wantPresent("old/f")
	})
}

func TestHookDoesNothingAtSafeshsOwnPrompt(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t, "a").with(useTestedBash)).with("TERM=xterm")
	skipOldBash(w, "the prompt needs 5.1")
	y := w.prompt(safeshBin, `eval "$(safesh init bash)"`)
	if printed := y.enter("rm a"); strings.Count(printed, "safesh undo") != 1 {
		t.Errorf("want one notice, got %q", printed)
	}
	y.expect(`echo "[$PS0$SAFESH_SHELL]"`, "[]")
}

// The other shell's line is a step, and the line that started that shell gets none of its changes.
func TestHookInsideAnotherLine(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		for name, outer := range map[string][]string{"safesh -c": {"-c", `"$0" "$@"; exit`}, "wrap": {"wrap"}} {
			for _, watch := range []string{"on", "off"} {
				t.Run(name+", watch "+watch, func(t *testing.T) {
					t.Parallel()
					w := withSafeshOnPath(newWorld(t, "a", "b", "old/f")).with("SAFESH_WATCH=" + watch)
					sh.setUp(w, "")
					args := append(append(outer[:len(outer):len(outer)], need(t, sh.program)), sh.args...)
					ty := &typist{tty: startOnTTY(w, w.command(safeshBin, args...))}
					ty.await()
					if r := ty.run("truncate -s 0 a"); strings.Count(r.output, "safesh undo") != 1 {
						t.Errorf("want one notice, got %s", r)
					}
					ty.run("echo truncate >b") // which the shell does itself
					ty.answer("rm -rf old", "y").wantStatus(0)
					ty.run("safesh undo --yes").wantStatus(0).wantOutput("`rm -rf old`")
					ty.run("safesh undo --yes").wantStatus(0).wantOutput("`echo truncate >b`")
					w.wantPresent("old/f")
					w.wantContent("a", "")
					w.wantContent("b", "x\n")
				})
			}
		}
	})
}

func TestAgentBelowAHookedShellHasAStepForEachCommand(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		for _, start := range []string{"safesh wrap sh agent", "env SHELL=safesh CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=one sh agent"} {
			w := newWorld(t, "a", "b")
			w.write("agent", `"$SHELL" -c 'echo one >a'; "$SHELL" -c 'rm b'`)
			ty := sh.startHooked(w, "")
			ty.run(start).wantStatus(0)
			ty.run(`safesh list --json | grep -c '"run":"[0-9a-f]' | sed 's/$/ steps/'`).wantStatus(0).wantOutput("2 steps")
			ty.run("safesh undo --yes b").wantStatus(0).wantOutput("rm b")
			w.wantContent("a", "one\n")
			w.wantPresent("b")
		}
	})
}

// The agent's bash inherits the variables and the rm guard of the line that has started the agent.
func TestSetUpAgentBelowAHookedShellHasAStepForEachCommand(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a", "b", "old/f")
		w.write("agent", `export CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=one
fire() {
	printf '{"hook_event_name": "%s", "session_id": "one", "cwd": "%s", "tool_name": "Bash", "tool_input": {"command": "%s"}}' \
		"$1" "$PWD" "$line" | safesh hook claude "$2" >/dev/null
}
for line in 'echo one >a' 'rm b' 'rm -r old' 'safesh undo'; do
	fire PreToolUse --step; bash -c "$line"; fire PostToolUse --checkpoint
done`)
		need(t, "python3")
		ty := sh.startHooked(w, "")
		ty.run("python3 -c 'import os; os.system(\"bash agent\")'").wantStatus(0).wantOutput("`rm -r old`")
		w.wantPresent("old/f")
		ty.run(`safesh list --json | grep -c '"agent":"claude"' | sed 's/$/ steps/'`).wantStatus(0).wantOutput("3 steps")
		ty.run("safesh undo --yes b").wantStatus(0).wantOutput("`rm b`")
		w.wantContent("a", "one\n")
	})
}

func TestPromptSaysThatPanesAreNotGuarded(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(useTestedBash).with("SHELL=/bin/bash")
	const rc = "tmux() { :; }"
	y := w.prompt(safeshBin, rc)
	y.expect("tmux", "safesh setup bash")
	if again := y.enter("tmux"); strings.Contains(again, "safesh") {
		t.Errorf("it says so again: %s", again)
	}
	if printed := w.prompt(safeshBin, rc+"\n: safesh init bash").enter("tmux"); strings.Contains(printed, "safesh") {
		t.Errorf("it says so after set-up: %s", printed)
	}
}

func TestHookKeepsNoTextOfALineThatTheHistoryLeavesOut(t *testing.T) {
	inEachShell(t, func(t *testing.T, sh userShell) {
		w := newWorld(t, "a")
		ty := sh.startHooked(w, map[string]string{"zsh": "setopt histignorespace", "bash": "HISTCONTROL=ignorespace"}[sh.name])
		ty.run(" echo secret >a").wantStatus(0)
		r := ty.run("safesh undo --yes; safesh log").wantStatus(0).wantOutput("not in the shell's history")
		if strings.Contains(r.output, "secret") {
			t.Errorf("got %s", r)
		}
		w.wantContent("a", "x\n")
	})
}

func TestALineThatWaitsForWrapGetsNoneOfTheOwnersEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a")
	ty := zshShell.startHooked(w, "")
	w.write(w.base+"/agent.sh", "rm a; touch ~/began; until [ -e ~/saved ]; do sleep 0.02; done\n")
	owner := w.command("sh", "-c", "until [ -e ~/began ]; do sleep 0.02; done; echo mine >mine; touch ~/saved")
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	ty.run("safesh wrap sh " + w.base + "/agent.sh").wantStatus(0).wantOutput("sh deleted 1 file")
	if err := owner.Wait(); err != nil {
		t.Fatal(err)
	}
	if r := ty.run("safesh list").wantStatus(0); strings.Contains(r.output, "safesh wrap") {
		t.Errorf("got %s", r)
	}
}
