package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"safesh/internal/text"
)

// An agentShape imitates the structure of the text that an agent sends to its
// shell. Each call names another temporary file, as the agent's do.
type agentShape struct {
	name string
	env  []string
	wrap func(w *world, command string) string
}

func scratchName(w *world) string {
	return fmt.Sprintf("%s/tmp/scratch-%x", w.base, rand.Uint64())
}

// bashLink returns a link named bash that leads to safesh.
func bashLink(w *world) string {
	link := w.base + "/links/bash"
	if !w.exists(link) {
		w.create(w.base + "/links/")
		must(w.t, os.Symlink(safeshBin, link))
	}
	return link
}

// shellSnapshot returns a file that resets PATH, as the agents' snapshots do.
func shellSnapshot(w *world) string {
	path := w.base + "/snapshot.sh"
	if !w.exists(path) {
		w.write(path, "export PATH=/usr/bin:/bin\n")
	}
	return path
}

func wrapTrapped(w *world, command string) string {
	return "shopt -u nullglob dotglob; pids=" + scratchName(w) + "\n(\n  trap 'jobs -p >\"$pids\"' EXIT\n" +
		command + "\n)\nstatus=$?\nexit $status"
}

func wrapEvaluated(w *world, command string) string {
	return "source " + shellSnapshot(w) + " 2>/dev/null || true && shopt -u extglob || true && { 'eval' 'unset SCRATCH' || :; } && " +
		"{ /bin/rm -f >/dev/null || :; } && eval " + text.Quote(command) + " < /dev/null && pwd -P >| " + scratchName(w)
}

func wrapExeced(w *world, shell, command string) string {
	return "saved=" + scratchName(w) + "\nif . " + shellSnapshot(w) + "; then :; fi\n" +
		strings.Repeat("if [ -n \"${saved-}\" ]; then export SOME_PROXY=\"$saved\"; else unset SOME_PROXY; fi\n", 450) +
		"exec " + text.Quote(shell) + " -c " + text.Quote(command)
}

var (
	claudeMarks = []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one"}
	codexMarks  = []string{"CODEX_THREAD_ID=one"}
)

func wrapPrefixed(w *world, command string) string {
	w.writeProgram(w.base+"/prefix", "#!/bin/bash\nshift\neval \"$1\"\n")
	return w.base + "/prefix --log " + text.Quote(wrapEvaluated(w, command))
}

var agentShapes = []agentShape{
	{"pi", []string{"PI_SESSION_ID=one"}, func(_ *world, command string) string { return command }},
	{"opencode", []string{"OPENCODE_PID=one"}, func(_ *world, command string) string { return command }},
	{"gemini", []string{"GEMINI_CLI=1"}, wrapTrapped},
	{"claude", claudeMarks, wrapEvaluated},
	{"claude in its sandbox", claudeMarks, func(w *world, command string) string {
		launcher := w.base + "/apply-seccomp"
		w.writeProgram(launcher, "#!/bin/sh\nexec \"$@\"\n")
		middle := "socket=" + scratchName(w) + "\ntrap 'exit $?' EXIT\nMODE=0 " + launcher + " " + bashLink(w) + " -c " +
			text.Quote("exec 3<&- || exit 126; "+wrapEvaluated(w, command))
		return bashLink(w) + " -c " + text.Quote(middle)
	}},
	{"claude with an environment file", claudeMarks, func(w *world, command string) string {
		return "export XDG_CONFIG_HOME=" + w.base + "/elsewhere\n: && " + wrapEvaluated(w, command)
	}},
	{"qwen", []string{"QWEN_CODE_SESSION_ID=one"}, func(_ *world, command string) string { return command }},
	{"codex", codexMarks, func(w *world, command string) string { return wrapExeced(w, bashLink(w), command) }},
	{"codex with a real inner bash", codexMarks, func(w *world, command string) string { return wrapExeced(w, "/bin/bash", command) }},
}

func forEachAgentShape(t *testing.T, test func(w *world, run func(w *world, command string) result)) {
	for _, shape := range agentShapes {
		t.Run(shape.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a", "sub/build/b").with("SAFESH_SESSION=").with(shape.env...)
			test(w, func(w *world, command string) result {
				return w.exec(bashLink(w), "-c", shape.wrap(w, command))
			})
		})
	}
}

func TestWrappedCycle(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		const line = "rm -rf 'build' && echo \"it's gone\" > mark # a comment"
		id := run(w, line).requestID()
		run(w, line).wantStatus(75).wantStderr(id)
		w.wantGone("mark")
		run(w.in("sub"), "validate_rm "+id).wantStatus(0)
		run(w, line+".").wantStatus(75)
		run(w, line).wantStatus(0)
		w.wantGone("build")
		w.wantPresent("mark", "sub/build/b")
		run(w, "safesh undo").wantStatus(0)
		w.wantPresent("build/a")
		run(w, line).wantStatus(75)
		w.wantPresent("build/a")
	})
}

func TestWrappedApprovalStaysInItsConversation(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		w = w.with("SAFESH_SESSION=the-terminal-that-started-both")
		other := w.with(strings.Replace(w.env[len(w.env)-2], "=one", "=two", 1))
		if strings.HasPrefix(w.env[len(w.env)-2], "GEMINI") {
			other = w.with("SAFESH_SESSION=another-terminal") // it gives no id
		}
		id := run(w, "rm -rf build").requestID()
		run(other, "validate_rm --json "+id).wantStatus(1).wantStdout("cross_session")
		run(w, "validate_rm "+id).wantStatus(0)
		run(other, "rm -rf build").wantStatus(75)
		w.wantPresent("build/a")
		run(w, "rm -rf build").wantStatus(0)
		w.wantGone("build")
	})
}

func TestWrappedHarmlessLinesRunAsInBash(t *testing.T) {
	lines := []string{
		`echo 'a  b' "it's"; exit 7`, "cat <<'E'\nrm -rf build ${{ x }}\n)\nE", "echo rm -rf build # )", "echo $LINENO; no-such-command",
		"cd sub && ls", `echo trailing\ `, "cat <<E\n${a.b}\nE",
	}
	for _, shape := range agentShapes {
		t.Run(shape.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a", "sub/b").with(shape.env...)
			for _, line := range lines {
				wrapped := shape.wrap(w, line)
				got := w.sh(wrapped)
				want := w.bash(strings.ReplaceAll(wrapped, bashLink(w), "/bin/bash"))
				if got.status != want.status || got.stdout != want.stdout || (got.stderr == "") != (want.stderr == "") {
					t.Errorf("%q gave %s\nwant %s", line, got, want)
				}
			}
			w.wantPresent("build/a")
		})
	}
}

func TestWrappedScriptsMeetTheGuard(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		w.write("clean.sh", "rm -rf build\n")
		run(w, "sh clean.sh").wantStatus(0)
		w.wantGone("build")
		run(w, "safesh undo").wantStatus(0)
		w.wantPresent("build/a")
	})
}

func TestWrappedDenial(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		run(w, `touch mark; rm -rf "$PWD"/build`).wantStatus(77)
		run(w, "touch mark; rm -rf ../app").wantStatus(77)
		w.wantGone("mark")
		w.wantPresent("build/a")
	})
}

func TestWrappersOwnDeletionIsSeen(t *testing.T) {
	w := newWorld(t, "build/a")
	for _, line := range []string{
		"rm -rf build; " + wrapEvaluated(w, "true"),
		strings.Replace(wrapTrapped(w, "true"), "jobs -p", "rm -rf build", 1),
		strings.Replace(wrapTrapped(w, "true"), "status=$?", "status=$(rm -rf build)", 1),
		wrapTrapped(w, "true\n)\n(rm -rf build"),
		"rm -rf build\n" + wrapExeced(w, bashLink(w), "true"),
	} {
		if r := w.sh(line); r.status != 75 && r.status != 77 {
			t.Errorf("%.200q gave %s", line, r)
		}
		w.wantPresent("build/a")
	}
}

func TestWrapperThatMovesNeverDeletesTheWrongTree(t *testing.T) {
	w := newWorld(t, "build/a", "sub/build/b")
	w.approve("rm -rf build")
	for _, setup := range []string{"cd sub", `\builtin pushd sub`, "export HOME=$PWD/sub", "set -f"} {
		w.sh(setup + " && " + wrapEvaluated(w, "rm -rf build")).wantStatus(77)
	}
	w.write(shellSnapshot(w), "cd sub\n")
	if r := w.sh(wrapEvaluated(w, "rm -rf build")); r.status == 0 || !strings.Contains(r.stderr, "runs in "+w.path("sub")) {
		t.Errorf("after an unseen cd: %s", r)
	}
	w.wantPresent("build/a", "sub/build/b")
}

func TestWrapperOptionsDecideWhatAWildcardMatches(t *testing.T) {
	w := newWorld(t, "build/a", "build/.hidden")
	w.write(shellSnapshot(w), "shopt -s dotglob\nshopt -u nullglob\n")
	w.sh(wrapEvaluated(w, "rm -rf build/*")).wantStatus(75).wantStderr(".hidden")

	if r := w.with("BASHOPTS=dotglob").sh(wrapTrapped(w, "rm -rf ./build/*")); r.status != 75 || strings.Contains(r.stderr, ".hidden") {
		t.Errorf("the wrapper turns dotglob off, but got %s", r)
	}
}

func TestOnlyASafeshIsDeferredTo(t *testing.T) {
	w := newWorld(t, "build/a")
	for _, line := range []string{
		"exec /bin/bash -c 'rm -rf build'",
		"true\nexec bash -c 'rm -rf build'",
		"touch mark; " + bashLink(w) + " -c 'rm -rf build'",
		"touch mark; SAFESH_CONFIG=/dev/null exec " + bashLink(w) + " -c 'rm -rf build'",
	} {
		if r := w.sh(line); r.status != 75 && r.status != 77 {
			t.Errorf("%q gave %s", line, r)
		}
		w.wantPresent("build/a")
		w.wantGone("mark")
	}
}

func TestUnknownWrapperIsBoundWhole(t *testing.T) {
	w := newWorld(t, "build/a")
	wrapped := func() string { return "{ rm -rf build; }; echo $? > " + scratchName(w) }
	w.approve(wrapped())
	w.sh(wrapped()).wantStatus(75)
	w.wantPresent("build/a")
}

func TestCodexReviewsPlainRecursiveRm(t *testing.T) {
	w := newWorld(t, "build/a")
	w.with(codexMarks...).safesh("-lc", "rm -r build").wantStatus(75)
	w.wantPresent("build/a")
	w.with(claudeMarks...).sh("rm -r build").wantStatus(0)
	w.wantGone("build")
}

func TestAgentIsNeverPrompted(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		w.configure(`approve = "ask"`)
		run(w, "rm -rf build").wantStatus(75)
		w.wantPresent("build/a")
	})
}

func TestCommandBehindTheUsersPrefix(t *testing.T) {
	w := newWorld(t, "build/a").with(claudeMarks...)
	// Without the variable, the text is just an argument of some program.
	w.sh("echo " + text.Quote(wrapEvaluated(w, "rm -rf build"))).wantStatus(0).wantStdout("rm -rf build")

	w = w.with("CLAUDE_CODE_SHELL_PREFIX=" + w.base + "/prefix --log")
	w.sh(wrapPrefixed(w, "safesh doctor")).wantStatus(0).wantStdout("Claude Code is guarded")
	w.sh("exec 3<&- || exit 126; " + wrapPrefixed(w, "rm -rf ../app")).wantStatus(77) // as in its sandbox
	id := w.sh(wrapPrefixed(w, "rm -rf 'build'")).requestID()
	w.wantPresent("build/a")
	w.sh(wrapPrefixed(w, "validate_rm "+id)).wantStatus(0)
	w.sh(wrapPrefixed(w, "rm -rf 'build'")).wantStatus(0).wantStderr("safesh undo")
	w.wantGone("build")
}

func TestEnvironmentFileDoesNotLoosenTheSettings(t *testing.T) {
	w := newWorld(t, "build/a").with(claudeMarks...)
	w.configure(`approve = "person"`)
	run := func(command string) result {
		return w.sh("export XDG_CONFIG_HOME=" + w.base + "/elsewhere\n: && " + wrapEvaluated(w, command))
	}
	run("validate_rm " + run("rm -rf build").requestID())
	run("rm -rf build").wantStatus(75)
	w.wantPresent("build/a")
}

func TestCommandAsTheShellsArgument(t *testing.T) {
	for _, wrapper := range []string{
		`eval "$1"`,
		`state='PATH=/usr/bin:/bin' && builtin eval -- "$state" && { builtin set +u || true; ` +
			`builtin export PWD="$(builtin pwd)"; builtin eval "$1" </dev/null; }; code=$?; builtin exit $code`,
	} {
		w := newWorld(t, "build/a").with("CURSOR_AGENT=1")
		run := func(command string) result { return w.safesh("-O", "extglob", "-c", wrapper, "--", command) }
		run(`echo "it's" $#; (exit 7)`).wantStatus(7).wantStdout("it's 1")
		run("rm -rf ../app").wantStatus(77)
		run("validate_rm " + run("rm -rf build").requestID()).wantStatus(0)
		run("rm -rf build").wantStatus(0)
		w.wantGone("build")
		run("safesh undo").wantStatus(0)
		w.wantPresent("build/a")
	}
}

func TestArgumentThatIsNotPlainlyEvaluatedIsNotPeeled(t *testing.T) {
	w := newWorld(t, "build/a", "sub/build/b")
	for _, wrapper := range []string{
		`cd sub; eval "$1"`, `for d in . sub; do eval "$1"; cd sub; done`, `PWD=sub; eval "$1"`,
	} {
		w.safesh("-c", wrapper, "--", "rm -rf build").wantStatus(77)
	}
	w.safesh("-c", `shift; eval "$1"`, "--", "echo first", "echo second").wantStatus(0).wantStdout("second")
	w.safesh("-c", `set -- "echo other"; eval "$1"`, "--", "echo first").wantStatus(0).wantStdout("other")
	w.safesh("-c", `echo 'eval "$1"'`, "--", "echo first").wantStatus(0).wantStdout(`eval "$1"`)
	w.wantPresent("build/a", "sub/build/b")
}
