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

func (w *world) scratchName() string {
	return fmt.Sprintf("%s/tmp/scratch-%x", w.base, rand.Uint64())
}

// bashLink returns a link named bash that leads to safesh.
func (w *world) bashLink() string {
	link := w.base + "/links/bash"
	if !w.exists(link) {
		w.create(w.base + "/links/")
		must(w.t, os.Symlink(safeshBin, link))
	}
	return link
}

// shellSnapshot returns a file that resets PATH, as the agents' snapshots do.
func (w *world) shellSnapshot() string {
	path := w.base + "/snapshot.sh"
	if !w.exists(path) {
		w.write(path, "export PATH=/usr/bin:/bin\n")
	}
	return path
}

func wrapTrapped(w *world, command string) string {
	return "shopt -u nullglob dotglob; pids=" + w.scratchName() + "\n(\n  trap 'jobs -p >\"$pids\"' EXIT\n" +
		command + "\n)\nstatus=$?\nexit $status"
}

func wrapEvaluated(w *world, command string) string {
	return "source " + w.shellSnapshot() + " 2>/dev/null || true && shopt -u extglob || true && { 'eval' 'unset SCRATCH' || :; } && " +
		"{ /bin/rm -f >/dev/null || :; } && eval " + text.Quote(command) + " < /dev/null && pwd -P >| " + w.scratchName()
}

func wrapExeced(w *world, shell, command string) string {
	return "saved=" + w.scratchName() + "\nif . " + w.shellSnapshot() + "; then :; fi\n" +
		strings.Repeat("if [ -n \"${saved-}\" ]; then export SOME_PROXY=\"$saved\"; else unset SOME_PROXY; fi\n", 450) +
		"exec " + text.Quote(shell) + " -c " + text.Quote(command)
}

var (
	claudeMarks = []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one"}
	codexMarks  = []string{"CODEX_THREAD_ID=one"}
)

var agentShapes = []agentShape{
	{"pi", []string{"PI_SESSION_ID=one"}, func(_ *world, command string) string { return command }},
	{"opencode", []string{"OPENCODE_PID=one"}, func(_ *world, command string) string { return command }},
	{"gemini", []string{"GEMINI_CLI=1"}, wrapTrapped},
	{"claude", claudeMarks, wrapEvaluated},
	{"claude in its sandbox", claudeMarks, func(w *world, command string) string {
		launcher := w.base + "/apply-seccomp"
		must(w.t, os.WriteFile(launcher, []byte("#!/bin/sh\nexec \"$@\"\n"), 0o755))
		middle := "socket=" + w.scratchName() + "\ntrap 'exit $?' EXIT\nMODE=0 " + launcher + " " + w.bashLink() + " -c " +
			text.Quote("exec 3<&- || exit 126; "+wrapEvaluated(w, command))
		return w.bashLink() + " -c " + text.Quote(middle)
	}},
	{"codex", codexMarks, func(w *world, command string) string { return wrapExeced(w, w.bashLink(), command) }},
	{"codex with a real inner bash", codexMarks, func(w *world, command string) string { return wrapExeced(w, "/bin/bash", command) }},
}

func forEachAgentShape(t *testing.T, test func(w *world, run func(w *world, command string) result)) {
	for _, shape := range agentShapes {
		t.Run(shape.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a", "sub/build/b").with("SAFESH_SESSION=").with(shape.env...)
			test(w, func(w *world, command string) result {
				return w.finish(w.command(w.bashLink(), "-c", shape.wrap(w, command)))
			})
		})
	}
}

func TestWrappedCycle(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		const line = "rm -rf 'build' && echo \"it's gone\" > mark # a comment"
		id := w.requestID(w.want(run(w, line), 75).stderr)
		w.want(run(w, line), 75, id)
		w.wantGone("mark")
		w.want(run(w.in("sub"), "validate_rm "+id), 0)
		w.want(run(w, line+"."), 75)
		w.want(run(w, line), 0)
		w.wantGone("build")
		w.wantPresent("mark", "sub/build/b")
		w.want(run(w, "safesh undo"), 0)
		w.wantPresent("build/a")
		w.want(run(w, line), 75)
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
		id := w.requestID(w.want(run(w, "rm -rf build"), 75).stderr)
		w.want(run(other, "validate_rm --json "+id), 1, "cross_session")
		w.want(run(w, "validate_rm "+id), 0)
		w.want(run(other, "rm -rf build"), 75)
		w.wantPresent("build/a")
		w.want(run(w, "rm -rf build"), 0)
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
				want := w.finish(w.command("/bin/bash", "-c", strings.ReplaceAll(wrapped, w.bashLink(), "/bin/bash")))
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
		w.want(run(w, "sh clean.sh"), 0)
		w.wantGone("build")
		w.want(run(w, "safesh undo"), 0)
		w.wantPresent("build/a")
	})
}

func TestWrappedDenial(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		w.want(run(w, `touch mark; rm -rf "$PWD"/build`), 77)
		w.want(run(w, "touch mark; rm -rf ../app"), 77)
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
		"rm -rf build\n" + wrapExeced(w, w.bashLink(), "true"),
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
		w.want(w.sh(setup+" && "+wrapEvaluated(w, "rm -rf build")), 77)
	}
	w.write(w.shellSnapshot(), "cd sub\n")
	if r := w.sh(wrapEvaluated(w, "rm -rf build")); r.status == 0 || !strings.Contains(r.stderr, "runs in "+w.path("sub")) {
		t.Errorf("after an unseen cd: %s", r)
	}
	w.wantPresent("build/a", "sub/build/b")
}

func TestWrapperOptionsDecideWhatAWildcardMatches(t *testing.T) {
	w := newWorld(t, "build/a", "build/.hidden")
	w.write(w.shellSnapshot(), "shopt -s dotglob\nshopt -u nullglob\n")
	w.want(w.sh(wrapEvaluated(w, "rm -rf build/*")), 75, ".hidden")

	if r := w.with("BASHOPTS=dotglob").sh(wrapTrapped(w, "rm -rf ./build/*")); r.status != 75 || strings.Contains(r.stderr, ".hidden") {
		t.Errorf("the wrapper turns dotglob off, but got %s", r)
	}
}

func TestOnlyASafeshIsDeferredTo(t *testing.T) {
	w := newWorld(t, "build/a")
	for _, line := range []string{
		"exec /bin/bash -c 'rm -rf build'",
		"true\nexec bash -c 'rm -rf build'",
		"touch mark; " + w.bashLink() + " -c 'rm -rf build'",
		"touch mark; SAFESH_CONFIG=/dev/null exec " + w.bashLink() + " -c 'rm -rf build'",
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
	wrapped := func() string { return "{ rm -rf build; }; echo $? > " + w.scratchName() }
	w.approve(wrapped())
	w.want(w.sh(wrapped()), 75)
	w.wantPresent("build/a")
}

func TestCodexReviewsPlainRecursiveRm(t *testing.T) {
	w := newWorld(t, "build/a")
	w.want(w.with(codexMarks...).safesh("-lc", "rm -r build"), 75)
	w.wantPresent("build/a")
	w.want(w.with(claudeMarks...).sh("rm -r build"), 0)
	w.wantGone("build")
}

func TestAgentIsNeverPrompted(t *testing.T) {
	forEachAgentShape(t, func(w *world, run func(*world, string) result) {
		w.configure(`approve = "ask"`)
		w.want(run(w, "rm -rf build"), 75)
		w.wantPresent("build/a")
	})
}
