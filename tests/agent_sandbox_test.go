package tests

import (
	"os"
	"strings"
	"testing"
)

// defaultState leaves safesh to find its own places, all inside the world.
var defaultState = []string{"SAFESH_STATE_DIR=", "SAFESH_SESSION="}

// inAgentSandbox runs a line with its own pids, where only the project and what
// mounts names can be written.
func inAgentSandbox(w *world, shell string, mounts []string, line string) result {
	w.t.Helper()
	args := append([]string{"--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--bind", w.app, w.app}, mounts...)
	r := w.exec(need(w.t, "bwrap"), append(args, shell, "-c", line)...)
	if strings.HasPrefix(r.stderr, "bwrap:") {
		unavailable(w.t, r.stderr)
	}
	return r
}

func TestCycleInsideAgentSandboxes(t *testing.T) {
	for _, sandbox := range []struct {
		name   string
		env    []string
		mounts func(temp string) []string
	}{
		{"the temporary folder is kept", codexMarks, func(temp string) []string { return []string{"--bind", temp, temp} }},
		{"the temporary folder is lost", []string{"GEMINI_CLI=1"}, func(temp string) []string { return []string{"--tmpfs", temp} }},
		{"the temporary folder is read-only", claudeMarks, func(string) []string { return nil }},
	} {
		t.Run(sandbox.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a", "sub/").with(defaultState...).with(sandbox.env...)
			w.exec(need(t, "git"), "init", "-q").wantStatus(0)
			if sandbox.mounts("") == nil {
				w.sh("true").wantStatus(0) // the guard's links have to be somewhere
			}
			mounts := sandbox.mounts(w.base + "/tmp")
			id := inAgentSandbox(w, safeshBin, mounts, "rm -rf build").requestID()
			inAgentSandbox(w.in("sub"), safeshBin, mounts, "validate_rm "+id).wantStatus(0)
			inAgentSandbox(w, safeshBin, mounts, "rm -rf build").wantStatus(0).wantStderr("safesh undo")
			w.wantGone("build")
			if r := w.exec("git", "status", "--porcelain"); r.stdout != "" {
				t.Errorf("git sees safesh's files: %s", r)
			}
			inAgentSandbox(w, safeshBin, mounts, "safesh undo").wantStatus(0)
			w.wantPresent("build/a")
			inAgentSandbox(w, safeshBin, mounts, "rm -rf build").wantStatus(75)
		})
	}
}

func TestGeminiHooksApprovalIsReadableInItsSandbox(t *testing.T) {
	w := newWorld(t, "build/a").with(defaultState...)
	a := hookedAgent{world: w, name: "gemini", event: "BeforeTool", tool: "run_shell_command", conversation: "one"}
	// Outside the hook the request is found too, as safesh review must find it.
	w.safesh("validate", "--json", requestIn(t, a.ask("rm -rf build").blocked)).wantStatus(1).wantStdout("cross_session")
	command := a.approved("rm -rf build").rewritten.Command
	inAgentSandbox(w, "/bin/bash", []string{"--tmpfs", w.base + "/tmp"}, command).wantStatus(0).wantStderr("safesh undo")
	w.wantGone("build")
}

func TestRequestsThatCameWithACloneAreIgnored(t *testing.T) {
	w := newWorld(t, "build/a").with(defaultState...).with("TMPDIR=/dev/null", "SAFESH_SESSION=test")
	id := w.stop("rm -rf build")
	must(t, os.Chmod(w.home+"/work/.safesh/requests", 0o755))
	w.safesh("validate", "--json", id).wantStatus(1).wantStdout("unknown_request")
}

func TestRequestsAreFoundFromOutsideClaudesSandbox(t *testing.T) {
	w := newWorld(t, "build/a").with(defaultState...).with(claudeMarks...)
	temp := w.base + "/tmp/claude"
	must(t, os.Mkdir(temp, 0o700))
	id := w.with("TMPDIR=" + temp).stop("rm -rf build")
	w.safesh("validate", id).wantStatus(0)
}

func TestSessionWithoutAnyID(t *testing.T) {
	w := newWorld(t, "build/a").with("SAFESH_SESSION=")
	id := w.stop("rm -rf build")
	// find stands for another program that sends commands; timeout only relays.
	w.exec("/usr/bin/find", ".", "-maxdepth", "0", "-exec", safeshBin, "validate", "--json", id, ";").wantStatus(0).
		wantStdout("cross_session")
	w.exec("/bin/sh", "-c", `timeout 100 "$0" validate "$1"; exit $?`, safeshBin, id).wantStatus(0)
	w.sh("rm -rf build").wantStatus(0)
	w.wantGone("build")
}

func TestSessionSurvivesNesting(t *testing.T) {
	w := newWorld(t)
	const show = `echo "$SAFESH_SESSION"`
	for _, env := range [][]string{nil, {"SAFESH_SESSION="}, claudeMarks, {"GEMINI_CLI=1"}, append([]string{"SAFESH_SESSION="}, codexMarks...)} {
		nested := "safesh -c '" + show + "'"
		r := w.with(env...).sh(show + "; " + nested + "; unset CLAUDECODE CLAUDE_CODE_SESSION_ID GEMINI_CLI CODEX_THREAD_ID; " + nested)
		first, _, _ := strings.Cut(r.stdout, "\n")
		if first == "" || r.stdout != strings.Repeat(first+"\n", 3) || env == nil && first != "test" {
			t.Errorf("with %v: %s", env, r)
		}
	}
}
