package tests

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// untilGo keeps a line busy until the test makes the file go.
const untilGo = "until [ -e go ]; do sleep 0.01; done"

func TestWatchedLineEndsAsBashDoes(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	for _, last := range []string{
		"exit 7", "exit 143", "kill -TERM $$", "kill -KILL $$", "kill -INT $$", "kill -HUP $$", "kill -PIPE $$", "kill -USR1 $$",
		"ulimit -c 0; kill -SEGV $$", "ulimit -c 0; kill -ABRT $$", "kill -RTMIN+3 $$", "exec sh -c 'kill -ALRM $$'", "kill 0",
		"trap 'exit 9' TERM; kill 0; sleep 9", "trap 'exit 9' ABRT; kill -ABRT 0; sleep 9", "exec no-such-program",
	} {
		line := "echo x > f; " + last
		if got, want := ending(w.processes().start(safeshBin, line)), ending(w.processes().start("/bin/bash", line)); got != want {
			t.Errorf("%s: %s, and in bash %s", last, got, want)
		}
	}
	w.processes().awaitNone()
}

// The line answers each signal sooner than safesh can look into it.
func TestQuickSignalsToTheGroupAreNotPassedOnToo(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	const line = `: >f; trap '((++n))' USR1; for i in {1..200}; do kill -USR1 0; done; sleep 0.2; echo $n >got`
	if how := ending(w.processes().start(safeshBin, line)); how != "exit status 0" {
		t.Error(how)
	}
	w.wantContent("got", "200\n")
}

func TestSignalReachesAWatchedLineOnce(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]int{"to safesh": 1, "to its group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t)
			cmd := w.processes().start(safeshBin, `mkfifo idle; for s in INT TERM HUP USR1; do trap "echo $s >> got" $s; done
				echo $$ > pid; until [ -e go ]; do read -t 0.01 <> idle || :; done`)
			awaitPIDFile(w, "pid")
			want := ""
			for _, sig := range []syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGUSR1} {
				must(t, unix.Kill(sign*cmd.Process.Pid, sig))
				want += strings.TrimPrefix(unix.SignalName(sig), "SIG") + "\n"
				w.eventually(want, func() bool { return w.holds("got", want) })
			}
			w.create("go")
			if how := ending(cmd); how != "exit status 0" {
				t.Error(how)
			}
			w.wantContent("got", want)
		})
	}
}

func TestWatchedLineStopsAndGoesOn(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a", "b")
	cmd := w.processes().start(safeshBin, "kill -TSTP $$; unlink a; kill -STOP $$; unlink b")
	for _, sig := range []syscall.Signal{unix.SIGTSTP, unix.SIGSTOP} {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
		if must(t, err); status.StopSignal() != sig {
			t.Fatalf("status %#x, want a stop by %v", status, sig)
		}
		must(t, unix.Kill(-cmd.Process.Pid, unix.SIGCONT))
	}
	must(t, cmd.Wait())
	w.safesh("undo").wantStatus(0)
	w.wantPresent("a", "b")
	w.processes().awaitNone()
}

func TestKillingSafeshEndsItsBash(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a")
	cmd := w.processes().start(safeshBin, "mkfifo idle; unlink a; echo $$ > pid; read <> idle; echo > survived")
	awaitPIDFile(w, "pid")
	must(t, cmd.Process.Kill())
	ending(cmd)
	w.processes().awaitNone()
	w.wantGone("survived")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("a")
}

func TestDaemonOutlivesItsLine(t *testing.T) {
	t.Parallel()
	const daemon = `setsid sh -c 'echo $$ > pid; ` + untilGo + `; unlink a && echo new > b && mkdir c; echo $? > done' >&- 2>&- 3>&- & `
	for _, end := range []string{"exit", "safesh is killed", "the heir is killed too"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t, "a", "b")
			read, write, err := os.Pipe()
			must(t, err)
			line := daemon
			if end != "exit" {
				line += "wait"
			}
			cmd := w.command(safeshBin, "-c", line)
			cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = write, write, []*os.File{write}
			must(t, cmd.Start())
			must(t, write.Close())
			if awaitPIDFile(w, "pid"); end != "exit" {
				must(t, cmd.Process.Kill())
			}
			if output, err := io.ReadAll(read); err != nil || len(output) > 0 {
				t.Fatalf("output %q, %v", output, err)
			}
			ending(cmd)
			if end == "the heir is killed too" {
				heir := w.processes().await("/proc/self/fd/5")
				w.eventually("its guardian", func() bool { return len(childrenOf(heir)) > 0 })
				must(t, unix.Kill(heir, unix.SIGKILL))
			}

			w.create("go")
			w.processes().awaitNone()
			w.wantContent("done", "0\n")
			if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' && os.Geteuid() != 0 {
				return // an heir is no ancestor, and so may not look
			}
			w.safesh("undo").wantStatus(0)
			w.wantContent("a", "x\n")
			w.wantContent("b", "x\n")
		})
	}
}

func TestJobsOutputIsNoLaterChange(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a")
	w.sh("{ echo 1; " + untilGo + "; echo 2; } > a 2>&- & until grep -q 1 a; do :; done").wantStatus(0)
	w.create("go")
	w.processes().awaitNone()
	w.wantContent("a", "1\n2\n")
	w.safesh("undo").wantStatus(0)
	w.wantContent("a", "x\n")
}

func childrenOf(pid int) (children []string) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		children = append(children, strings.Fields(string(list))...)
	}
	return children
}

// A container's first process often collects no orphans.
func TestWatchLeavesNoZombie(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a")
	const orphans = `for i in 1 2 3; do (true &); done; sleep 0.05; unlink a
		while ps -o stat= --ppid $PPID | grep -q Z; do sleep 0.01; done`
	const first = `import os, subprocess, sys
for line in sys.argv[2:]: subprocess.run([sys.argv[1], "-c", line], check=True)
print([pid for pid in os.listdir("/proc") if pid.isdigit()])`
	cmd := sandboxCommand(w, "--unshare-user", "--unshare-pid", "--as-pid-1",
		"--ro-bind", "/", "/", "--bind", w.base, w.base, "--proc", "/proc", "--dev", "/dev",
		need(t, "python3"), "-c", first, safeshBin, orphans, "echo x > f", "trap : INT; env true")
	w.finish(cmd).wantStatus(0).wantStdout("['1']")
}

func TestZshsHookLeavesNoZombie(t *testing.T) {
	t.Parallel()
	w := withSafeshOnPath(newWorld(t, "a"))
	const first = `import os, subprocess, sys
subprocess.run([sys.argv[1], "-fis"], input=sys.argv[2], text=True, check=True)
print([pid for pid in os.listdir("/proc") if pid.isdigit()])`
	cmd := sandboxCommand(w, "--unshare-user", "--unshare-pid", "--as-pid-1",
		"--ro-bind", "/", "/", "--bind", w.base, w.base, "--proc", "/proc", "--dev", "/dev",
		need(t, "python3"), "-c", first, need(t, "zsh"), "eval \"$(safesh init zsh)\"\nunlink a\nsafesh undo\n")
	w.finish(cmd).wantStatus(0).wantStdout("restored  a", "['1']")
}

func TestKillingTheListenerLosesNothing(t *testing.T) {
	t.Parallel()
	const files = 300
	for _, at := range []int{0, 1, 7, 60, 150, 280} {
		t.Run(fmt.Sprint(at), func(t *testing.T) {
			t.Parallel()
			w := watchedWorld(t)
			for i := range files {
				w.write(fmt.Sprint("f", i), fmt.Sprint("old ", i))
			}
			before := w.tree()
			// The job outlives bash, which goes with safesh.
			cmd := w.processes().start(safeshBin, fmt.Sprintf(`%s -SIc 'import os
for i in range(%d):
	if i %% 2: open(f"f{i}", "w").write("new")
	else: os.unlink(f"f{i}")
os.mkdir("../done")' & wait`, need(t, "python3"), files))
			for name := fmt.Sprint("f", at); w.holds(name, fmt.Sprint("old ", at)); {
			}
			must(t, cmd.Process.Kill())
			ending(cmd)
			w.processes().awaitNone()
			w.wantPresent("../done")
			w.safesh("undo").wantStatus(0)
			w.wantTree("lost", before)
		})
	}
}

// The collector must not stop the listener while the first exec waits for it.
func TestWatchStartsDuringACollection(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t).with("GOGC=1", "GOMEMLIMIT=1MiB")
	for words := range 20 {
		w.with(fmt.Sprint("GOMAXPROCS=", 1+words%2)).sh("env echo" + strings.Repeat(" x", 100*words) + " end").wantStatus(0).
			wantStdout("end")
	}
}

func TestWatchedLineSeesNothingOfTheWatch(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	const line = `: > f; ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; umask; ulimit -n; pwd; echo $-; jobs; wait`
	if got, want := w.sh(line), w.bash(line); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// git ends before it has read the names that safesh asks it about.
func TestAWrappedProgramDoesNotGetTheSignalsOfSafeshsOwnCalls(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t)
	w.mustBash(`git init -q; echo '[broken' >>.git/config
		for i in $(seq 1000); do echo x >$(printf '%0100d' $i).log; done`)
	const program = `sleep 0.1; bash -c 'find . -name "*.log" -delete'; safesh list >/dev/null; sleep 0.3; echo survived`
	w.safesh("wrap", "sh", "-c", program).wantStatus(0).wantStdout("survived")
}

func TestALineDoesNotFindItsOwnTextAmongTheProcesses(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newWorld(t).with(setting)
		need(t, "pgrep")
		line := "touch f && pgrep -f no-such-server" + w.home
		w.bash(line).wantStatus(1)
		w.sh(line).wantStatus(1)
	})
}
