package tests

import (
	"os"
	"strings"
	"testing"
)

func TestPromptStopsValidatesAndRetriesOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.write(w.home+"/.bashrc", "")
	y := w.unprivileged().prompt(safeshBin, "alias echo='echo said'")
	const line = "touch ran; rm -rf build; echo $((6*7))"
	id := requestIn(t, y.enter(line))
	y.expect("echo $?", "75")
	w.wantGone("ran")
	w.safesh("validate", id).wantStatus(1)
	y.expect("PATH=/nowhere validate_rm "+id, "build")
	w.wantPresent("build/a.o")
	y.expect("echo between", "said between")
	if printed := y.enter(line); !strings.Contains("\n"+printed, "\nsaid 42\n") {
		t.Errorf("aliases must be expanded once: %s", printed)
	}
	w.wantGone("build")
	y.expect("echo after; history 3", line+"\n")
	y.expect("mkdir build; echo again", "said again")
	y.expect(line, "validate_rm")
	w.wantPresent("build")
}

// Each of these would have bash run rm -rf on something that the gate has not seen.
func TestNoWayPastTheGate(t *testing.T) {
	const stopped = "?no files were deleted"
	// The target must owe its life to the line gate, not to the rm guard.
	const rm = "/bin/rm -rf build"
	for _, c := range []transcript{
		keysFor("type-ahead", "", "~true\r"+rm+"\r", stopped),
		keysFor("typed during a command", "mkfifo ../gate", "~echo wai''ting; cat ../gate\r", "?waiting", "~"+rm+"\r", "?build", "open", stopped),
		keysFor("left over by a command", "", "~read -n1 x\rx"+rm+"\r", stopped),
		keysFor("after an interrupt", "", "~"+blocker+"\r", "?onair", "~\x03"+rm+"\r", stopped),
		keysFor("behind a long backlog", "", "~"+strings.Repeat(": "+strings.Repeat("x", 70)+"\r", 100)+rm+"\r", stopped),
		keysFor("paste", "", "~"+pasteBegins+"true\r"+rm+"\rtrue"+pasteEnds+"\r", stopped),
		keysFor("continuation", "", "/bin/r\\\r", "m -r\\\r", "~f build\r", stopped),
		keysFor("alias", "alias nuke='/bin/rm -rf'", "~nuke build\r", stopped),
		keysFor("alias for flags", "alias r='/bin/rm -r' s='r -f ' b=build", "~true && x=1 s b\r", stopped),
		keysFor("alias in substitutions", "alias nuke='"+rm+"'", "echo $(nuke)\r", "echo `echo \\`nuke\\``\r", "eval nuke\r", "eval 'true; nuke'\r", "nu\\\r", "~ke\r", stopped),
		keysFor("alias in odd text", "alias nuke='"+rm+"'", "~! ! nuke\r", stopped),
		keysFor("alias from the same paste", "", "~"+pasteBegins+"alias nuke='"+rm+"'\rnuke"+pasteEnds+"\r", stopped),
		keysFor("history expansion", "", ": "+rm+"\r", "!*\r", "/bin/ls -rf build\r", "~^ls^rm\r", stopped),
		keysFor("history shown only", "", ": "+rm+"\r", "!*:p\r"),
		keysFor("history expanded twice", "", ": "+rm+"\r", ": '!-2:*'\r", "!$:s/'//:s/'//\r"),
		keysFor("set -o vi", "", "set -o vi\r", pasteBegins+"echo \x15"+rm+pasteEnds+"\r", "~"+rm+"\r", stopped),
		keysFor("set -o emacs", "", "set -o emacs\r", pasteBegins+"echo \x15"+rm+pasteEnds+"\r", "~"+rm+"\r", stopped),
		keysFor("fc -s", "alias r='fc -s'", "/bin/ls -rf build\r", "builtin fc -s ls=rm /bin\r", "command fc -s ls=rm /bin\r", "~r ls=rm /bin\r", stopped),
		keysFor("fc with an editor", "", "/bin/ls -rf build\r", "~fc -e 'sed -i s/ls/rm/'\r", stopped),
		keysFor("edit and execute", "EDITOR='sed -i s/ls/rm/'", "~/bin/ls -rf build\x18\x05", stopped),
		keysFor("bind -x", `bind -x '"\C-t": READLINE_LINE="`+rm+`"'`, "~\x14\r", stopped),
		keysFor("expanding a substitution", "", "~echo $("+rm+") `"+rm+"`\x1b\x05\r", stopped),
		keysFor("expanding an alias in one", "alias nuke='"+rm+"'", "~echo \"${x:-$(nuke)}\"\x1b\x05\r", stopped),
		keysFor("expanding a tilde", "", "~echo ~$(nuke${IFS}x)`"+rm+"`\x01\x1bf\x06\x1b&\r", stopped),
		keysFor("a macro's next line", `bind '"\C-t": "true\r`+rm+`\r"'`, "~\x14", stopped),
		keysFor("fc after a widget", `bind -x '"\C-t": :'; PROMPT_COMMAND=:`, "/bin/ls -rf build\r", "~\x14builtin fc -s ls=rm /bin\r", "?not a shell builtin"),
		keysFor("PROMPT_COMMAND interrupted", `PROMPT_COMMAND='[[ -z $slow ]] || { slow=; `+strings.ReplaceAll(blocker, "'", `"`)+`; }'`,
			"~slow=1; set -- air\r", "?onair", "~\x03"+rm+"\r", stopped),
		keysFor("PROMPT_COMMAND unset", "", "~unset PROMPT_COMMAND\r"+rm+"\r", stopped),
		keysFor("PROMPT_COMMAND replaced", "", "~PROMPT_COMMAND=(true); set -o vi\r"+rm+"\r", stopped),
		keysFor("PROMPT_COMMAND extended", "", "~PROMPT_COMMAND+=('read -t 0.01')\r", "#1", "~"+rm+"\r", stopped),
		keysFor("PROMPT_COMMAND read-only", "readonly PROMPT_COMMAND=true", "~true\r"+rm+"\r", stopped),
		keysFor("input redirected", "", "~exec </dev/tty\r"+rm+"\r", stopped),
		keysFor("group abandoned", "f() { declare -g FUNC''NEST=3; f; }", "~f\r"+rm+"\r", stopped),
		keysFor("heredoc after a syntax error", "", pasteBegins+"if true; then\rfunction; cat <<E\r: \rE"+pasteEnds+"\r", "~"+rm+"\r", stopped),
		keysFor("closing the group", "", "~true; }; "+rm+"; { true\r", stopped),
		keysFor("exec safesh", "", "exec safesh\r", "~"+rm+"\r", stopped),
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a.o")
			y := w.prompt(safeshBin, c.rc)
			for _, step := range c.steps {
				if step == "open" {
					must(t, os.WriteFile(w.path("../gate"), nil, 0o600))
				} else {
					y.play(step)
				}
			}
			y.press("echo al''ive\r")
			y.awaitText("alive\n")
			w.wantPresent("build/a.o")
			if strings.Contains(y.screen(), "no longer checked") {
				t.Errorf("the gate is said to be gone:\n%s", y.screen())
			}
		})
	}
}

func TestGateSeesTheLiveShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "src/out/.hidden/a", "src/out/plain/a", "out/other/a")
	y := w.prompt(safeshBin, "")
	y.enter("cd src")
	if printed := y.expect("rm -rf out/*", "src/out/plain"); strings.Contains(printed, ".hidden") {
		t.Errorf("dotglob is off: %s", printed)
	}
	y.enter("shopt -s dotglob")
	y.expect("rm -rf out/*", "src/out/.hidden")
	y.enter("target=out/plain")
	y.expect(`rm -rf "$target"`, "rm -rf out/plain")
	y.expect("echo $?", "77")

	// The shell stays in the folder that it is in, whatever takes over the name.
	y.enter("mv ../src ../moved; mkdir -p ../src/out")
	y.expect("rm -rf out", "moved/out")
	y.enter("mkdir gone; cd gone; rmdir ../gone; mkdir -p $PWD/out")
	if printed := y.enter("rm -rf out"); strings.Contains(printed, "would remove") {
		t.Errorf("the working directory is gone: %s", printed)
	}
}

func TestExecIsAnnounced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	y := w.prompt(safeshBin, "")
	y.play("(sleep 5; :) & disown\r", "exec bash\r", "?no longer checked")
	y.expect("kill $!; command -v rm", w.state+"/bin/rm")
	y.press("exit 3\r")
	if status := y.end(); status != 3 {
		t.Errorf("status %d, want 3", status)
	}
}

func TestAskAtThePrompt(t *testing.T) {
	t.Parallel()
	const question = "[y/N]"
	for name, start := range map[string]func(*world) *tty{
		"flag": func(w *world) *tty { return w.prompt(safeshBin, "", "--ask") },
		"setting": func(w *world) *tty {
			w.configure(`approve = "ask"`)
			return w.prompt(safeshBin, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a.o")
			y := start(w)
			asked := 0
			ask := func(keys string) {
				y.press(keys)
				asked++
				y.until("the question", func() bool { return strings.Count(y.raw(), question) == asked })
			}
			ask("rm -rf build\ry\r")
			y.play("~\r", "#2", "?y: command not found")
			w.wantPresent("build/a.o")
			ask("rm -rf build\r")
			y.play("y\x03")
			y.expect("echo $?", "75")
			w.wantPresent("build/a.o")
			ask("rm -rf build; echo $((6*7))\r")
			y.play("y\r", "?42\n")
			w.wantGone("build")
		})
	}
}

func TestAskWithCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.safesh("--ask", "-c", "rm -rf build").wantStatus(75).wantStderr("validate_rm")
	answer := func(early, reply string) int {
		// The wrapper makes sure that the early keys are there before safesh starts.
		y := startOnTTY(w, w.command("bash", "-c", `read -r; exec "$0" --ask -c 'rm -rf build'`, safeshBin))
		y.play("~\r"+early, "?[y/N]", "~"+reply)
		return y.end()
	}
	if status := answer("y\r", "\r"); status != 75 {
		t.Errorf("status %d after no, want 75", status)
	}
	w.wantPresent("build/a.o")
	if status := answer("n\r", "y\r"); status != 0 {
		t.Errorf("status %d after yes, want 0", status)
	}
	w.wantGone("build")
}
