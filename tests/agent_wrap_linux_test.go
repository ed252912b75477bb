package tests

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"safesh/internal/text"
)

// puppetScript is an agent that does as it is told. Each line of its input is a list
// of a tool and its arguments, and each line of its output is that tool's answer.
const puppetScript = `#!/usr/bin/env python3
import json, os, subprocess, sys

def run(*argv):
    p = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return p.returncode, p.stdout, p.stderr

def write(path, text):
    with open(path, "w") as f:
        f.write(text)

def replace(path, text):
    write(path + ".new", text)
    os.rename(path + ".new", path)

tools = {"run": run, "write": write, "replace": replace, "delete": os.unlink}
for line in sys.stdin:
    tool, *args = json.loads(line)
    status, out, err = tools[tool](*args) or (0, "", "")
    print(json.dumps({"status": status, "stdout": out, "stderr": err}), flush=True)
`

// A puppet is a running puppetScript.
type puppet struct {
	*world
	cmd     *exec.Cmd
	orders  io.WriteCloser
	answers *json.Decoder
	stderr  strings.Builder
}

// wrapPuppet starts one under wrap.
func wrapPuppet(w *world) *puppet {
	return startPuppet(w, "puppet", func(path string) []string { return []string{"wrap", path} })
}

// startPuppet installs one under a name, and runs safesh with the arguments that start it.
func startPuppet(w *world, name string, args func(path string) []string) *puppet {
	w.t.Helper()
	need(w.t, "python3")
	path := w.base + "/" + name
	w.writeProgram(path, puppetScript)
	p := &puppet{world: w, cmd: w.command(safeshBin, args(path)...)}
	p.cmd.Stderr = &p.stderr
	answers, err := p.cmd.StdoutPipe()
	must(w.t, err)
	p.answers = json.NewDecoder(answers)
	p.orders, err = p.cmd.StdinPipe()
	must(w.t, err)
	must(w.t, p.cmd.Start())
	w.t.Cleanup(func() { p.quit() })
	return p
}

func (p *puppet) use(order ...string) result {
	p.t.Helper()
	var answer struct {
		Status         int
		Stdout, Stderr string
	}
	must(p.t, json.NewEncoder(p.orders).Encode(order))
	if err := p.answers.Decode(&answer); err != nil {
		p.t.Fatalf("%q: %v\n%s", order, err, p.quit())
	}
	return result{p.t, answer.Stdout, answer.Stderr, answer.Status}
}

// quit ends the run, and returns safesh's status and standard error.
func (p *puppet) quit() result {
	p.orders.Close()
	_ = p.cmd.Wait()
	return result{t: p.t, stderr: p.stderr.String(), status: p.cmd.ProcessState.ExitCode()}
}

// outlastPause waits for the end of what an agent has been doing by itself. The watch compares
// the next call's time with the last one's, so a late wake-up does no harm.
func outlastPause() { time.Sleep(1200 * time.Millisecond) }

// The ways in which an agent's command reaches a shell.
var shellCalls = map[string]func(w *world, command string) []string{
	"bash on PATH": func(_ *world, command string) []string { return []string{"bash", "-c", command} },
	"bash by path": func(_ *world, command string) []string { return []string{"/bin/bash", "--norc", "-c", command} },
	"sh":           func(_ *world, command string) []string { return []string{"/bin/sh", "-c", command} },
	"after --": func(_ *world, command string) []string {
		return []string{"/bin/bash", "-eo", "pipefail", "-c", "--", command}
	},
	"trapped":       func(w *world, command string) []string { return []string{"bash", "-c", wrapTrapped(w, command)} },
	"evaluated":     func(w *world, command string) []string { return []string{"bash", "-c", wrapEvaluated(w, command)} },
	"by path, eval": func(w *world, command string) []string { return []string{"/bin/bash", "-c", wrapEvaluated(w, command)} },
	"forwarded": func(w *world, command string) []string {
		return []string{"/bin/bash", "-c", wrapExeced(w, "/bin/bash", command)}
	},
}

func TestWrapMakesALineOfEachCommand(t *testing.T) {
	t.Parallel()
	for name, call := range shellCalls {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "b", "data/c").with(claudeMarks...).unprivileged()
			commands := []string{"echo 'new' > a", "sh -c 'rm b'", "find data -delete"}
			p := wrapPuppet(w)
			for _, command := range commands {
				p.use(append([]string{"run"}, call(w, command)...)...).wantStatus(0)
			}
			steps := w.history().wantSteps(commands...)
			w.safesh("undo", steps[1].ID).wantStatus(0)
			w.wantPresent("b")
			w.wantGone("data")
			w.wantContent("a", "new\n")
			p.use(append([]string{"run"}, call(w, "/usr/bin/env "+safeshBin+" undo")...)...).wantStatus(0)
			w.wantPresent("data/c")
		})
	}
}

func TestWrapGroupsAnAgentsOwnWorkByPauses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a", "b", "c", "d", "e").unprivileged()
	p := wrapPuppet(w)
	p.use("write", "a", "new")
	outlastPause()
	p.use("replace", "b", "new")
	p.use("delete", "c")
	p.use("run", "/bin/bash", "-c", "unlink d")
	p.use("delete", "e")
	p.quit().wantStatus(0)
	steps := w.history().wantSteps("puppet", "puppet", "unlink d", "puppet")
	w.safesh("undo", steps[1].ID).wantStatus(0)
	w.wantContent("a", "new")
	w.wantContent("b", "x\n")
	w.wantPresent("c")
	w.wantGone("d", "e", "b.new")
}

func TestWrapKeepsWhatTheAgentWroteEarlier(t *testing.T) {
	t.Parallel()
	w := newWorld(t).unprivileged()
	p := wrapPuppet(w)
	for _, name := range []string{"a", "b", "c"} {
		p.use("write", name, "a draft")
	}
	outlastPause()
	p.use("delete", "a")
	p.use("run", "bash", "-c", "rm b")
	p.use("run", "/bin/bash", "-c", "/bin/rm c")
	p.quit().wantStatus(0)
	for _, step := range w.history().wantSteps("puppet", "puppet", "rm b", "/bin/rm c")[1:] {
		w.safesh("undo", step.ID).wantStatus(0)
	}
	for _, name := range []string{"a", "b", "c"} {
		w.wantContent(name, "a draft")
	}
}

func TestWrapTakesAnAgentsChurnForRoutine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes")
	settings, history, memory := w.home+"/.claude.json", w.home+"/.claude/history.jsonl", w.home+"/.claude/CLAUDE.md"
	w.create(settings, history, memory, w.home+"/.cache/puppet/index")
	w = w.unprivileged()
	p := wrapPuppet(w)
	p.use("replace", settings, "new")
	p.use("write", "notes", "new")
	p.use("write", history, "new")
	p.use("delete", w.home+"/.cache/puppet/index")
	p.use("run", "/bin/sh", "-c", ":")
	p.use("write", memory, "new")
	p.quit().wantStatus(0).wantStderr("in 2 steps")
	steps := w.history().wantSteps("puppet", "puppet")
	w.safesh("undo", steps[0].ID).wantStatus(0)
	w.wantContent("notes", "x\n")
	w.wantContent(settings, "new")
	w.wantContent(history, "new")
	w.safesh("undo", settings).wantStatus(0)
	w.wantContent(settings, "x\n")
}

func TestWrapTakesASandboxsMountPointsForRoutine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes").unprivileged()
	p := wrapPuppet(w)
	p.use("run", "/bin/sh", "-c", "mkdir .aws; : > .bashrc")
	p.use("run", "rmdir", ".aws")
	p.use("delete", ".bashrc")
	p.use("write", "notes", "new")
	p.quit().wantStatus(0)
	w.safesh("undo", w.history().wantSteps("mkdir .aws; : > .bashrc", "puppet")[1].ID).wantStatus(0)
	w.wantGone(".aws", ".bashrc")
}

func TestWrapTellsTheModelOfALoss(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "data/a").with(claudeMarks...).unprivileged()
	r := wrapPuppet(w).use("run", "bash", "-c", "find data -delete")
	r.wantStatus(0).wantStderr("safesh undo " + w.history().wantSteps("find data -delete")[0].ID)
}

func TestWrapAroundAnAgentsSandbox(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "/bin/bash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "b", "data/c").with(defaultState...).with(claudeMarks...).unprivileged()
			inAgentSandbox(w, "/bin/sh", nil, ":").wantStatus(0)
			p := wrapPuppet(w)
			commands := []string{"echo new > a", "rm b", "find data -delete"}
			for _, command := range commands {
				p.use("run", "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all", "--proc", "/proc",
					"--tmpfs", w.base+"/tmp", "--bind", w.app, w.app, shell, "-c", command).wantStatus(0)
			}
			p.quit().wantStatus(0)
			if left := w.inventory(".").paths(); len(left) != 2 {
				t.Errorf("the workspace has more than itself and a: %q", left)
			}
			for _, step := range w.history().wantSteps(commands...) {
				w.safesh("undo", step.ID).wantStatus(0)
			}
			w.wantContent("a", "x\n")
			w.wantPresent("b", "data/c")
		})
	}
}

// However an agent comes to run under wrap, its commands and its own work are lines apart.
func TestWrapThroughLaunchers(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]func(path string) []string{
		"a shell that stays":   func(path string) []string { return []string{"wrap", "sh", "-c", path + "; :"} },
		"safesh as that shell": func(path string) []string { return []string{"wrap", "bash", "-c", path + "; :"} },
		"npx":                  func(path string) []string { return []string{"wrap", "timeout", "99", "sh", "-c", path + "; :"} },
		"a watched line":       func(path string) []string { return []string{"-c", "safesh wrap " + path + "; :"} },
		"a watched line and a shell": func(path string) []string {
			return []string{"-c", "safesh wrap sh -c '" + path + "; :'"}
		},
		"wrap twice": func(path string) []string { return []string{"wrap", "safesh", "wrap", path} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "a", "b", "c").with("SAFESH_WATCH=on").unprivileged()
			p := startPuppet(w.with("PATH="+strings.TrimSuffix(safeshBin, "/safesh")+":/usr/bin:/bin"), "claude", args)
			p.use("run", "/bin/bash", "-c", "unlink a")
			p.use("run", "bash", "-c", "unlink b")
			p.use("delete", "c")
			p.quit().wantStatus(0).wantStderr("in 3 steps")
			w.history().wantSteps("unlink a", "unlink b", "claude")
			if listed := w.safesh("list", "--json").stdout; strings.Count(listed, `"dir":"`+w.app+`"`) != 3 {
				t.Errorf("not all have run in the project: %s", listed)
			}
		})
	}
}

func TestWrapGatesTheShellThatItGives(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a").with(claudeMarks...).unprivileged()
	p := wrapPuppet(w)
	shell := strings.TrimSpace(p.use("run", "printenv", "SHELL").stdout)
	p.use("run", shell, "-c", "safesh doctor").wantStatus(0).wantStdout("Claude Code is guarded")
	id := p.use("run", shell, "-c", "rm -rf build").requestID()
	p.use("run", "bash", "-c", "validate_rm "+id).wantStatus(0).wantStdout("Undo: possible")
	p.use("run", "bash", "-c", "rm -rf build").wantStatus(0).wantStderr("safesh undo " + id)
	p.quit().wantStatus(0).wantStderr(id, "rm -rf build")
	w.safesh("undo", id).wantStatus(0)
	w.wantPresent("build/a")
}

func TestWrapKeepsTheGuardOnPathInALoginShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "precious/a")
	w.configure(`protect = ["~/work/app/precious"]`)
	w.write(w.home+"/.bash_profile", "PATH=/usr/bin:/bin\n")
	wrapPuppet(w).use("run", "/bin/bash", "-lc", "rm -rf precious").wantStatus(77)
	w.wantPresent("precious/a")
}

func TestDoctorUnderWrapWithoutTheGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(codexMarks...).unprivileged()
	r := wrapPuppet(w).use("run", "/bin/sh", "-c", "safesh doctor").wantStatus(1).
		wantStdout("NOT GATED", "safesh setup codex", "Watch: on.")
	if strings.Contains(r.stdout, "unseen") || strings.Contains(r.stdout, "safesh wrap PROGRAM") {
		t.Errorf("the doctor does not know of wrap: %s", r)
	}
	// The variable alone proves nothing.
	w.with("SAFESH_WRAP=1").safesh("doctor").wantStatus(1).wantStdout("NOT GUARDED")
}

func TestFileHookLeavesTheKeepingToWrap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "notes").unprivileged()
	event := fmt.Sprintf(`{"session_id": "one", "cwd": %q, "tool_name": "Write", "tool_input": {"file_path": "notes"}}`, w.dir)
	p := wrapPuppet(w)
	p.use("run", "/bin/sh", "-c", "echo "+text.Quote(event)+" | safesh hook claude --files").wantStatus(0)
	p.use("write", "notes", "new")
	p.quit().wantStatus(0)
	w.history().wantSteps("puppet")

	useFileTool(w.with("SAFESH_WRAP=1"), "claude", "Write", `{"file_path": "notes"}`)
	w.write("notes", "newer")
	w.history().wantSteps("puppet", "Write notes")
}

func TestCommandHookLeavesTheKeepingToWrap(t *testing.T) {
	t.Parallel()
	for _, dropped := range []bool{false, true} {
		w := newWorld(t, "build/a").with(codexMarks...).unprivileged()
		a := hookedAgent{world: w, name: "codex", event: "PreToolUse", tool: "Bash", conversation: "one"}
		p := wrapPuppet(w)
		ask := func(command string) string {
			return p.use("run", "/bin/sh", "-c", `printf %s "$0" | safesh hook codex`, a.eventFor(command)).wantStatus(0).stdout
		}
		const typed = "rm -r build && echo gone"
		wantIn(t, ask("validate_rm "+requestIn(t, ask(typed))), "Undo: possible")
		var answer struct {
			HookSpecificOutput struct{ UpdatedInput struct{ Command string } }
		}
		must(t, json.Unmarshal([]byte(ask(typed)), &answer))
		shell, run := "/bin/bash", answer.HookSpecificOutput.UpdatedInput.Command
		if dropped {
			shell = "/bin/sh" // a bash would have it reviewed again
			run = typed
		}
		p.use("run", shell, "-c", run).wantStatus(0).wantStdout("gone")
		w.safesh("undo", w.history().wantSteps(typed)[0].ID).wantStatus(0)
		w.wantPresent("build/a")
	}
}

func TestWrapSaysWhatWasLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "0", "1", "2", "3", "4", "5", "thesis", "undone", "x.log")
	w.safesh("wrap", "sh", "-c", "rm x.log").wantNowhere("safesh undo")
	p := wrapPuppet(w)
	p.use("run", "/bin/sh", "-c", "rm thes* # \x1b[2J\n")
	accident := w.history().steps()[0].ID
	p.use("run", "bash", "-c", "rm undone")
	w.safesh("undo", w.history().steps()[0].ID).wantStatus(0)
	for i := range 6 {
		p.use("write", fmt.Sprint(i), "an edit")
		p.use("run", "/bin/sh", "-c", ":")
	}
	r := p.quit().wantStatus(0).
		wantStderr("in 7 steps", accident+"  thesis", "rm thes*", "safesh list", "safesh diff ", "safesh undo ")
	_, summary, _ := strings.Cut(r.stderr, "in 7 steps")
	if strings.Count(summary, "\n") > 9 || strings.Contains(r.stderr, "\x1b") {
		t.Errorf("the summary is long, or not escaped: %q", r.stderr)
	}
}

func TestWrapSaysWhatAJobLost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "thesis")
	p := wrapPuppet(w)
	p.use("run", "bash", "-c", "(until [ -e go ]; do sleep 0.01; done; unlink thesis; : > done) &>/dev/null &")
	p.use("run", "/bin/sh", "-c", ": > go; until [ -e done ]; do sleep 0.01; done")
	p.quit().wantStatus(0).wantStderr("deleted 1 file", "thesis", "(until")
}

func TestWrapWarnsOfSudoWhereItWillNotWork(t *testing.T) {
	t.Parallel()
	const warning = "sudo and other setuid programs will not work"
	w := newWorld(t).unprivileged()
	su, err := os.Stat(need(t, "su"))
	must(t, err)
	worksNow := su.Mode()&os.ModeSetuid != 0 && w.exec("grep", "-q", "NoNewPrivs:.0", "/proc/self/status").status == 0
	if r := w.safesh("wrap", "true"); strings.Contains(r.stderr, warning) != worksNow {
		t.Errorf("su works outside: %v, but: %s", worksNow, r)
	}
	if r := w.exec(need(t, "setpriv"), "--no-new-privs", safeshBin, "wrap", "true"); !r.isSilentSuccess() {
		t.Errorf("sudo did not work before either, but: %s", r)
	}
}

func TestWrapSaysWhenItKeepsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure(`keep = "0s"`)
	w.safesh("wrap", "sh", "-c", `echo "[$SAFESH_WRAP]"; exit 3`).wantStatus(3).
		wantStdout("[]").wantStderr("nothing that sh does can be undone")
}

func TestWrapWarnsOfAContainer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, os.Symlink("/bin/sh", w.path("gemini")))
	w.safesh("wrap", "./gemini", "-c", ":").wantNowhere("container")
	w.with("GEMINI_SANDBOX=docker").safesh("wrap", "./gemini", "-c", ":").wantStatus(0).
		wantStderr("NOT be watched", "GEMINI_SANDBOX = docker")
}

func TestWrapEndsAsItsProgramDoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "plain")
	w.safesh("wrap", "sh", "-c", `printf '[%s]' "$@"; exit 7`, "sh", "--help", "", "a b").wantStatus(7).
		wantStdout("[--help][][a b]")
	w.safesh("wrap", "--", "true").wantStatus(0)
	w.safesh("wrap", "no-such-program").wantStatus(127).wantStderr("cannot run no-such-program")
	w.safesh("wrap", "./plain").wantStatus(126).wantStderr("permission denied")
	w.safesh("wrap").wantStatus(2).wantStderr("name the program")
	w.exec("sh", "-c", `echo in | "$0" wrap sh -c 'cat >&5' 5>&1`, safeshBin).wantStatus(0).wantStdout("in\n")

	killed := w.command(safeshBin, "wrap", "sh", "-c", "kill -USR1 $$")
	w.finish(killed)
	if status := killed.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGUSR1 {
		t.Errorf("wrap ended with %v", killed.ProcessState)
	}
}

func TestWrapPassesSignalsOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cmd := w.command(safeshBin, "wrap", "sh", "-c", `trap 'echo hup' HUP; trap 'exit 9' TERM; echo up; while :; do sleep 0.02; done`)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewScanner(out)
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		if !lines.Scan() {
			t.Errorf("the program ended before %v", sig)
		}
		must(t, cmd.Process.Signal(sig))
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
		t.Errorf("wrap ended with %v", cmd.ProcessState)
	}
}

func TestWrapLeavesTheTerminalToItsProgram(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("program", `import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"<interrupt>\n"))
signal.signal(signal.SIGCONT, lambda *_: os.write(1, b"<continued>\n"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"<%d columns>\n" % os.get_terminal_size().columns))
print("<on %s>" % os.ttyname(0), flush=True)
for line in sys.stdin:
    print("<%s>" % line.strip(), flush=True)
sys.exit(5)
`)
	y := w.prompt(testedBash, "")
	terminal, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", y.cmd.Process.Pid))
	must(t, err)
	need(t, "python3")
	y.press(safeshBin + " wrap python3 program\r")
	y.awaitText("<on " + terminal + ">")
	y.press("\x03")
	y.awaitText("<interrupt>")
	y.resize(200, 70)
	y.awaitText("<70 columns>")
	y.press("\x1a")
	y.awaitPrompts(1)
	y.awaitText("Stopped")
	y.press("fg\r")
	y.awaitText("<continued>")
	y.press("typed\r")
	y.awaitText("<typed>")
	y.press("\x04")
	y.awaitPrompts(1)
	y.expect("echo status $?", "status 5")
	if n := strings.Count(y.screen(), "<interrupt>"); n != 1 {
		t.Errorf("one Ctrl-C came %d times", n)
	}
}
