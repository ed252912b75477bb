package tests

import (
	"fmt"
	"strings"
	"testing"

	"safesh/internal/text"
)

// The ways in which an agent passes over PATH and SHELL.
var shellsByPath = map[string]func(p *puppet, command string) []string{
	"bash":       func(_ *puppet, command string) []string { return []string{"/bin/bash", "-c", command} },
	"login bash": func(_ *puppet, command string) []string { return []string{"/bin/bash", "-lc", command} },
	"zsh":        func(p *puppet, command string) []string { return []string{need(p.t, "zsh"), "-c", command} },
	"Copilot CLI": func(p *puppet, command string) []string {
		return []string{"/bin/sh", "-c", `unset BASH_ENV; exec "$COPILOT_BASH_PATH" --norc --noprofile -c "$0"`, command}
	},
	"Codex's snapshot": func(p *puppet, command string) []string {
		snapshot := p.base + "/tmp/snapshot"
		p.write(snapshot, p.use("run", "/bin/bash", "-c", "export -p").stdout)
		return []string{"/bin/bash", "-c", "if . " + snapshot + " >/dev/null 2>&1; then :; fi\n\nexec '/bin/bash' -c " + text.Quote(command)}
	},
}

func TestWrapGatesAShellThatIsStartedByItsPath(t *testing.T) {
	t.Parallel()
	for name, call := range shellsByPath {
		for _, kernel := range []string{"watch", "no watch"} {
			t.Run(name+", "+kernel, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, "build/a", "b", "c").with(codexMarks...).with("SHELL=/bin/zsh")
				if kernel == "no watch" {
					refuseSeccomp(t)
				}
				p := wrapPuppet(w)
				run := func(command string) result { return p.use(append([]string{"run"}, call(p, command)...)...) }
				id := run("rm -rf build").requestID()
				w.wantPresent("build/a")
				run("validate_rm " + id).wantStatus(0).wantStdout("Undo: possible")
				run("rm -rf build").wantStatus(0)
				run("rm b; unlink c; exit 3").wantStatus(3).wantStderr("safesh undo")
				if said := p.quit().stderr; strings.Contains(said, "without the watch") != (kernel == "no watch") {
					t.Fatalf("wrap said %s", said)
				}
				w.safesh("undo", "--yes", w.history().wantSteps("rm -rf build", "rm b; unlink c; exit 3")[0].Run).wantStatus(0)
				w.wantPresent("build/a", "b", "c")
			})
		}
	}
}

func TestAHandedOverCommandRunsAsItWouldHave(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(w.home+"/env.sh", "own() { echo mine; }\n")
	w.write(w.home+"/zsh/.zshenv", "own() { echo mine; }\n")
	w.write(w.home+"/.bash_profile", "profiled() { echo yes; }\n")
	w = w.with("BASH_ENV=$HOME/env.sh", "ZDOTDIR="+w.home+"/zsh", "SHELL=/bin/zsh")
	p := wrapPuppet(w)
	for _, argv := range [][]string{
		{"/bin/bash", "-c", `echo "$0" $# $-; own; nope`},
		{"/bin/bash", "-euo", "pipefail", "-c", `printf '[%s]' "$0" "$@" "$SHELLOPTS"; false | true; echo not`, "name", "", "a b"},
		{"/bin/bash", "-lc", "profiled; shopt login_shell; /bin/bash -c 'own; echo $SHLVL' | wc -l"},
		{need(t, "zsh"), "-c", `print -r -- $0 ${(U):-"it's"} $ZDOTDIR; own; exit 4`},
	} {
		if got, want := p.use(append([]string{"run"}, argv...)...), w.exec(argv[0], argv[1:]...); got != want {
			t.Errorf("%q gave %s\nand without wrap %s", argv, got, want)
		}
	}
}

func TestWrapLeavesItsOwnProgramToThatShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a")
	w.safesh("wrap", "/bin/bash", "-c", "/bin/bash -c 'rm -rf build'; echo $?").wantStatus(0).wantStdout("75")
}

func TestAHookedAgentInAWatchedLineHasARunOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b", "notes").with("SAFESH_WATCH=on")
	p := startPuppet(w, "agent", func(path string) []string { return []string{"-c", path + "; :"} })
	fire := func(flag, event, rest string) {
		sent := fmt.Sprintf(`{"hook_event_name": %q, "session_id": "one", "cwd": %q, %s}`, event, w.dir, rest)
		p.use("run", "/bin/sh", "-c", `printf %s "$0" | safesh hook claude `+flag, sent).wantStatus(0)
	}
	const line = "rm a; unlink b"
	command := `"tool_name": "Bash", "tool_input": ` + commandInput(line)
	edit := `"tool_name": "Write", "tool_input": {"file_path": "notes"}`
	fire("--checkpoint", "UserPromptSubmit", `"prompt": "Tidy up"`)
	fire("--step", "PreToolUse", command)
	p.use("run", "/bin/bash", "-c", line)
	fire("--checkpoint", "PostToolUse", command)
	fire("--checkpoint", "PreToolUse", edit)
	p.use("write", "notes", "new")
	fire("--checkpoint", "PostToolUse", edit)
	p.quit().wantStatus(0)

	steps := w.history().wantSteps(line, "claude")
	if steps[0].Agent != "claude" || steps[0].Turn == "" || steps[1].Turn != steps[0].Turn {
		t.Errorf("want both in one turn, got %+v", steps)
	}
	w.safesh("undo", "--yes", steps[0].Run).wantStatus(0)
	w.wantPresent("a", "b")
	w.wantContent("notes", "x\n")
}

func TestAWatchAroundTheHookAloneDoesNotCoverItsAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes").with("SAFESH_WATCH=on")
	for _, event := range []string{"PreToolUse", "PostToolUse"} {
		sent := fmt.Sprintf(`{"hook_event_name": %q, "session_id": "one", "cwd": %q, "tool_name": "Write", "tool_input": {"file_path": "notes"}}`,
			event, w.dir)
		w.sh("env printf %s " + text.Quote(sent) + " | env safesh hook claude --checkpoint").wantStatus(0)
		w.write("notes", "new")
	}
	w.history().wantSteps("Write notes")
}
