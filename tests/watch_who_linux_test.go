package tests

import (
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// withSetuid returns an ordinary user's world. Its PATH has whoami as a real setuid
// program, named raise, on a mount that only this test has.
func withSetuid(t *testing.T) *world {
	t.Helper()
	ownMounts(t)
	w := newWorld(t, "by-program", "by-tool", "by-redirection")
	w.write("new", "new\n")
	w.write("script.sh", "raise\n")
	w = w.unprivileged().with("PATH=" + w.base + "/setuid:/usr/bin:/bin")
	mount(w, w.base+"/setuid", "tmpfs", "tmpfs", 0, "mode=755")
	must(t, exec.Command("install", "-m", "4755", need(t, "whoami"), w.base+"/setuid/raise").Run())
	w.bash("raise").wantStatus(0).wantStdout("root")
	return w
}

func TestWhoIsWatched(t *testing.T) {
	t.Parallel()
	const agent, all, tools = "CLAUDECODE=1", "by-program by-redirection by-tool", "by-redirection by-tool"
	for _, c := range []struct {
		who, env, settings, before, last string
		// back is what undo brings back, and stdout and stderr are in the line's.
		back, stdout, stderr string
	}{
		{who: "a person", last: "raise", back: tools, stdout: "root"},
		{who: "a person's script", last: "sh script.sh", back: tools, stdout: "root"},
		{who: "a tool that is to run a program", last: `find new -exec raise \;`, back: tools, stdout: "root"},
		{who: "an agent", env: agent, last: "true", back: all},
		{who: "an agent that names it", env: agent, last: "raise", back: tools, stdout: "root"},
		{who: "an agent that names it behind a wrapper", env: agent, last: "env A=b timeout 60 raise", back: tools, stdout: "root"},
		{who: "an agent whose script runs it", env: agent, last: "sh script.sh", back: all, stdout: "nobody", stderr: "repeat:\n  SAFESH_WATCH=off "},
		{who: "an agent that does as advised", env: agent, last: "SAFESH_WATCH=off sh script.sh", back: tools, stdout: "root"},
		{who: "watch is on", settings: `watch = "on"`, last: "raise", back: all, stdout: "nobody", stderr: "raise ran without its privileges"},
		{who: "watch is off", settings: `watch = "off"`, env: agent, last: "sh script.sh", back: "by-redirection", stdout: "root"},
		{who: "the variable wins", settings: `watch = "on"`, env: "SAFESH_WATCH=off", last: "raise", back: "by-redirection", stdout: "root"},
		{who: "nothing is kept", settings: "watch = \"on\"\nkeep = \"0s\"", last: "raise", stdout: "root"},
		{who: "a sandbox has taken setuid already", before: "setpriv --no-new-privs", last: "raise", back: all, stdout: "nobody"},
	} {
		t.Run(c.who, func(t *testing.T) {
			t.Parallel()
			w := withSetuid(t).with(strings.Fields(c.env)...)
			w.write(w.base+"/settings.toml", "checkpoint = false\n"+c.settings) // or all would come back
			w = w.with("SAFESH_CONFIG=" + w.base + "/settings.toml")
			line := fileop(t) + " write by-program new; cp new by-tool; echo new > by-redirection; " + c.last
			argv := append(strings.Fields(c.before), safeshBin, "-c", line)
			r := w.exec(argv[0], argv[1:]...).wantStatus(0).wantStdout(c.stdout).wantStderr(c.stderr)
			if c.stdout == "root" && strings.Contains(r.stderr, "privileges") {
				t.Errorf("a false alarm: %s", r)
			}
			w.safesh("undo")
			var back []string
			for _, name := range strings.Fields(all) {
				if w.holds(name, "x\n") {
					back = append(back, name)
				}
			}
			if got := strings.Join(back, " "); got != c.back {
				t.Errorf("undo brought back %q, want %q", got, c.back)
			}
		})
	}
}

func TestScriptOfAnOrdinaryUserKeepsSetuid(t *testing.T) {
	t.Parallel()
	w := withSetuid(t)
	w.write("script.sh", "raise\nrm by-tool\n")
	w.safesh("script.sh").wantStatus(0).wantStdout("root")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("by-tool")
	w.sh("safesh doctor").wantStatus(0).wantStdout("Watch: on in part, so that sudo works")
}

func TestRootKeepsSetuidUnderTheWatch(t *testing.T) {
	t.Parallel()
	w := withSetuid(t)
	w.user = nil
	w.sh("unlink by-program; setpriv --reuid 65534 raise").wantStatus(0).wantStdout("root")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("by-program")
}

// refuseSeccomp makes seccomp(2) fail for the test's thread and its children, as in gVisor.
func refuseSeccomp(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_SECCOMP, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EINVAL)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	whole := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&whole))); errno != 0 {
		t.Fatal(errno)
	}
}

func TestWithoutSeccompTheProjectStillComesBack(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a", "b", "c")
	refuseSeccomp(t)
	if r := w.sh("rm a; echo new > b; unlink c; exit 3").wantStatus(3); r.stderr != "" {
		t.Error(r)
	}
	w.safesh("undo").wantStatus(0)
	w.wantContent("a", "x\n")
	w.wantContent("b", "x\n")
	w.wantContent("c", "x\n")
	w.sh("safesh doctor").wantStatus(0).wantStdout("Watch: off, because the kernel refused the seccomp filter")
}

func TestNestedSafeshHasLinesOfItsOwn(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a", "b", "c")
	w.write(w.base+"/outer.sh", "safesh -c 'unlink a'\nsafesh -c 'unlink b'\nunlink c\n")
	w.sh("sh " + w.base + "/outer.sh").wantStatus(0)
	ids := map[string]string{}
	for _, line := range w.history().shownSteps() {
		ids[line.Command] = line.ID
	}
	w.safesh("undo", ids["unlink a"]).wantStatus(0)
	w.wantPresent("a")
	w.wantGone("b", "c")
	if len(ids) != 3 {
		t.Errorf("the lines are %v", ids)
	}
}

func TestProcessThatMayNotBeReadIsNamed(t *testing.T) {
	need(t, "perl")
	t.Parallel()
	w := watchedWorld(t, "a").unprivileged().with("CLAUDECODE=1")
	w.sh(`perl -e 'syscall(` + strconv.Itoa(unix.SYS_PRCTL) + `, 4, 0); unlink "a" or die'`).wantStatus(0).
		wantStderr("could not keep")
	w.wantGone("a")
	if steps := w.history().shownSteps(); len(steps) != 1 || len(steps[0].Missed) != 1 || !strings.Contains(steps[0].Missed[0].Reason, "may not look") {
		t.Errorf("the store has %+v", steps)
	}
}
