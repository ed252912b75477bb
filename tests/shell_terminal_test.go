package tests

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (y *tty) number(line string) int {
	y.t.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(y.enter(line)))
	must(y.t, err)
	return n
}

// processRuns is false for a zombie too, which has ended whoever is to collect it.
func processRuns(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestEndsRestoreTheTerminal(t *testing.T) {
	type pids struct{ safesh, frontEnd, bash int }
	kill := func(pid int, sig syscall.Signal) { _ = syscall.Kill(pid, sig) }
	for _, c := range []struct {
		name     string
		end      func(*tty, pids)
		status   int
		jobsLive bool
	}{
		{"exit", func(y *tty, _ pids) { y.press("exit 3\r") }, 3, true},
		{"hang-up", func(_ *tty, p pids) { kill(p.safesh, syscall.SIGHUP) }, 129, false},
		{"SIGTERM", func(_ *tty, p pids) { kill(p.safesh, syscall.SIGTERM) }, 143, false},
		{"SIGTERM during a command", func(y *tty, p pids) {
			y.play("~"+blocker+"\r", "?onair")
			kill(p.safesh, syscall.SIGTERM)
		}, 143, false},
		{"crash", func(_ *tty, p pids) { kill(p.frontEnd, syscall.SIGABRT) }, 2, false},
		{"front end killed", func(_ *tty, p pids) { kill(p.frontEnd, syscall.SIGKILL) }, 137, false},
		{"safesh killed", func(_ *tty, p pids) { kill(p.safesh, syscall.SIGKILL) }, 137, false},
		{"bash killed", func(_ *tty, p pids) { kill(p.bash, syscall.SIGKILL) }, 137, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.write(w.home+"/.bashrc", plainRC)
			// The reads hold sh back until the test has seen everything end.
			y := startOnTTY(w, w.command("sh", "-c", `stty -g; "$0"; echo "status $?."; read x; echo now $(stty -g); read x`, safeshBin))
			y.awaitPrompts(1)
			p := pids{frontEnd: y.number("echo $PPID"), bash: y.number("echo $$"), safesh: y.number("cut -d' ' -f4 /proc/$PPID/stat")}
			job := y.number("{ sleep 60 >&- 2>&- & } 2>/dev/null; echo $!")
			spared := y.number("{ sleep 60 >&- 2>&- & } 2>/dev/null; disown; echo $!")
			defer kill(spared, syscall.SIGKILL)

			c.end(y, p)
			y.awaitText(fmt.Sprintf("status %d.", c.status))
			y.until("safesh and bash to end", func() bool { return !processRuns(p.frontEnd) && !processRuns(p.bash) })
			if c.jobsLive {
				if !processRuns(job) {
					t.Error("the job has ended, as it would not under bash")
				}
				kill(job, syscall.SIGKILL)
			}
			y.until("the job to end", func() bool { return !processRuns(job) })
			if !processRuns(spared) {
				t.Error("a disowned job has ended")
			}
			modes := strings.Fields(y.raw())[0]
			y.press("\n")
			y.until("the modes that the terminal had at first", func() bool { return strings.Contains(y.raw(), "now "+modes) })
			if raw := y.raw(); strings.LastIndex(raw, promptMark) > strings.LastIndex(raw, "\x1b[?2004l") {
				t.Error("bracketed paste is still on")
			}
		})
	}
}

func TestClosedTerminalSavesHistoryAndEndsJobs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	old := strings.Repeat("echo old\n", 3000)
	w.write(w.home+"/.bash_history", old)
	y := w.prompt(safeshBin, "HISTSIZE=-1 HISTFILESIZE=-1")
	const line = "{ sleep 60 & } 2>/dev/null; echo $!"
	job := y.number(line)
	must(t, y.master.Close())
	y.until("the job to end", func() bool { return !processRuns(job) })
	y.until("the history to be saved", func() bool {
		saved, _ := os.ReadFile(w.home + "/.bash_history")
		return string(saved) == old+line+"\n"
	})
}

func TestHangUpTrapDoesNotRepeat(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	y := w.prompt(safeshBin, "trap 'echo hung >>log' HUP")
	frontEnd, bash := y.number("echo $PPID"), y.number("echo $$")
	must(t, y.master.Close())
	y.until("safesh and bash to end", func() bool { return !processRuns(frontEnd) && !processRuns(bash) })
	// Two more may come at the very end: from the kernel, and from bash on losing its link.
	if log, _ := os.ReadFile(w.path("log")); len(log) == 0 || strings.Count(string(log), "\n") > 3 {
		t.Errorf("the trap wrote %.100q", log)
	}
}

func TestClosedTerminalEndsAWidget(t *testing.T) {
	for name, key := range map[string]string{"widget": "\x14", "completion": ": \t"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			y := w.prompt(safeshBin, `w() { x=$(sh -c 'echo $$ >pid; echo on$0 >&2; exec cat >&2' air | cat); }
bind -x '"\C-t": w'; complete -F w :`)
			const line = "{ sleep 60 & } 2>/dev/null; echo $!"
			bash, job := y.number("echo $$"), y.number(line)
			y.play("~"+key, "?onair", "~typed\n", "?typed\n")
			written, _ := os.ReadFile(w.path("pid"))
			widget, err := strconv.Atoi(strings.TrimSpace(string(written)))
			must(t, errors.Join(err, y.master.Close()))
			y.until("the widget to end", func() bool { return !processRuns(widget) })
			y.until("bash to end", func() bool { return !processRuns(bash) })
			y.until("the job to end", func() bool { return !processRuns(job) })
			if saved, _ := os.ReadFile(w.home + "/.bash_history"); !strings.Contains(string(saved), line) {
				t.Errorf("the history holds %q", saved)
			}
		})
	}
}

func TestCompletionThatGoesWrong(t *testing.T) {
	t.Parallel()
	y := newWorld(t).prompt(safeshBin, `bad() { : $((1/0)); }; slow() { `+blocker+`; }; complete -F bad a; complete -F slow b`)
	y.play("~a \t", "?division by 0", "\x15\r", "~b \t", "?onair", "~\x03")
	y.until("a working prompt", func() bool {
		y.press("\x15echo al''ive\r")
		time.Sleep(20 * time.Millisecond)
		return strings.Contains(y.screen(), "alive\n")
	})
}

func TestStartupFilesMatchBash(t *testing.T) {
	const show = `echo "<$0 $read $HISTFILE $- $SHELLOPTS $BASHOPTS $ENV>"`
	for name, args := range map[string][]string{
		"plain": {}, "dash": {}, "login": {"-l"}, "norc": {"--norc"}, "noprofile": {"--noprofile", "--login"},
		"rcfile": {"--rcfile", "other"}, "init-file": {"--init-file", "other", "-i"}, "posix": {"--posix"},
		"missing": {"--rcfile", "missing"}, "arguments": {"-s", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := func(program, dashed string) string {
				w := newWorld(t)
				for _, file := range []string{w.home + "/.bash_profile", w.home + "/.profile", w.home + "/.bashrc", "other", "env"} {
					w.write(file, "declare read+=,${BASH_SOURCE##*/}; [ -t 0 ] || read+=:blind\n")
				}
				w.write(w.home+"/.bash_logout", "echo farewell\n")
				cmd := w.with("ENV=./env").command(program, args...)
				if name == "dash" {
					cmd.Args[0] = dashed
				}
				y := startOnTTY(w, cmd)
				y.awaitPrompts(1)
				_, shown, _ := strings.Cut(y.enter(show), "<")
				shown, _, _ = strings.Cut(shown, ">")
				y.press("\x04")
				y.end()
				return strings.NewReplacer(w.base, "", "emacs:", "").Replace(shown) + fmt.Sprint(strings.Contains(y.screen(), "farewell"))
			}
			if want, got := state("bash", "-bash"), state(safeshBin, "-safesh"); got != want {
				t.Errorf("bash:   %s\nsafesh: %s", want, got)
			}
		})
	}
}

func TestShellSurvivesItsSurroundings(t *testing.T) {
	for name, start := range map[string]func(*world) *tty{
		"broken rc file": func(w *world) *tty { return w.prompt(safeshBin, "nope; ${x?}\nPATH=/nowhere:/bin\nif then") },
		"hostile rc file": func(w *world) *tty {
			return w.prompt(safeshBin, "set -euCo pipefail; IFS=; alias read=no local=no; printf() { :; }; shopt -s nullglob failglob nocasematch")
		},
		"interrupted rc file": func(w *world) *tty {
			w.write(w.home+"/.bashrc", blocker)
			y := startOnTTY(w, w.command(safeshBin))
			y.play("?onair", "\x03")
			return y
		},
		"deleted directory": func(w *world) *tty {
			w.create("gone/")
			return w.in("gone").prompt("sh", "", "-c", `rmdir ../gone; exec "$0"`, safeshBin)
		},
		"signals": func(w *world) *tty {
			y := w.prompt(safeshBin, "trap 'got=usr1' USR1")
			pid := y.number("echo $$")
			y.play("~echo dropped", "?dropped")
			must(w.t, errors.Join(syscall.Kill(pid, syscall.SIGUSR1), syscall.Kill(pid, syscall.SIGINT)))
			y.awaitPrompts(1)
			y.expect("suspend -f; echo $got", "usr1")
			return y
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "build/a.o")
			y := start(w)
			y.expect("cd "+w.app+"; echo $((6*7))", "42\n")
			y.expect("rm -rf build", "validate_rm")
			w.wantPresent("build/a.o")
		})
	}
}

func TestPromptWithOutputElsewhere(t *testing.T) {
	t.Parallel()
	for _, redirection := range []string{">log", "-i >log 2>&1"} {
		w := newWorld(t, "build/a.o")
		y := w.prompt("sh", "", "-c", `exec "$0" `+redirection, safeshBin)
		y.play("~read x; echo \"got $x\"\rhello\r", "#1")
		y.expect("rm -rf build", "validate_rm")
		if log, _ := os.ReadFile(w.path("log")); !strings.HasSuffix(string(log), "got hello\n") {
			t.Errorf("with %s the log holds %q", redirection, log)
		}
	}
}

func TestIdleTimeout(t *testing.T) {
	t.Parallel()
	y := newWorld(t).prompt(safeshBin, "")
	y.press("trap 'echo by''e >/dev/tty' EXIT; TMOUT=1\r")
	y.end()
	y.awaitText("bye\n")
}

func TestDumbTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("TERM=dumb")
	w.write(w.home+"/.bashrc", plainRC)
	y := startOnTTY(w, w.command(safeshBin))
	y.play("?$", "~echo abx", "?abx", "~\x7f\x7f", "?echo a\n", "~c\x02b\r", "?$ echo abc\nabc\n$")
	if strings.Contains(y.raw(), "\x1b") {
		t.Errorf("escape codes on a dumb terminal: %q", y.raw())
	}
}

// A program that reads the bytes, as pexpect does, gets the same from both shells.
func TestOnePromptAndOneEcho(t *testing.T) {
	t.Parallel()
	bytesOf := func(program string) string {
		y := newWorld(t).prompt(program, "")
		for i, key := range "echo hi" {
			y.play("~"+string(key), "?$ "+strings.TrimSpace("echo hi"[:i+1]))
		}
		y.play("\r", "~echo a\necho b\n", "#2", "~exit\n")
		y.end()
		return y.raw()
	}
	if want, got := bytesOf("bash"), bytesOf(safeshBin); got != want {
		t.Errorf("bash:   %q\nsafesh: %q", want, got)
	}
}

func TestNothingIsLostOrReordered(t *testing.T) {
	t.Parallel()
	y := newWorld(t).prompt(safeshBin, "")
	var numbers, commands strings.Builder
	for i := 1; i <= 20000; i++ {
		fmt.Fprintln(&numbers, i)
	}
	if y.enter("seq 20000") != numbers.String() {
		t.Error("the output of seq has changed on its way")
	}

	long := strings.Repeat("0123456789é\xff", 8000)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(long)))
	before := len(y.raw())
	y.expect("printf %s "+long+" | sha256sum", sum)
	y.expect(pasteBegins+"printf %s "+long+pasteEnds+" | sha256sum", sum)
	if written := len(y.raw()) - before; written > 3*len(long) {
		t.Errorf("two lines of %d bytes were echoed in %d", len(long), written)
	}

	const queued = 300
	for i := 1; i <= queued; i++ {
		fmt.Fprintf(&commands, "all+=%d,\r", i)
	}
	y.press(commands.String())
	y.awaitPrompts(queued)
	y.expect("echo $all", strings.Join(strings.Fields(numbers.String())[:queued], ",")+",\n")
}

func TestResizeReachesBashAndItsCommands(t *testing.T) {
	t.Parallel()
	y := newWorld(t).prompt(safeshBin, "")
	y.resize(30, 100)
	y.until("the new size", func() bool { return y.enter("echo $LINES $COLUMNS") == "30 100\n" })
	y.play("~sh -c 'trap \"stty size; exit\" WINCH; echo on$0; while sleep 0.01; do :; done' air\r", "?onair")
	y.resize(40, 90)
	y.play("?40 90", "#1")
}

func TestDirenv(t *testing.T) {
	t.Parallel()
	direnv := need(t, "direnv")
	w := newWorld(t, "build/a.o")
	w.write("src/.envrc", "export FROM=envrc; PATH_add bin\n")
	y := w.prompt(safeshBin, `eval "$(`+direnv+` hook bash)"`)
	y.expect("cd src; direnv allow", "direnv: loading")
	y.expect(`echo "$FROM ${PATH%%:*}"`, "envrc "+w.state+"/bin\n")
	y.expect("cd ..", "direnv: unloading")
	y.expect(`. ~/.bashrc; echo "<$FROM>"`, "<>")
	y.expect("rm -rf build", "validate_rm")
}

func TestInTmux(t *testing.T) {
	t.Parallel()
	program := need(t, "tmux")
	w := newWorld(t, "build/a.o")
	w.write(w.home+"/.bash_profile", plainRC)
	tmux := func(args ...string) string {
		t.Helper()
		return w.exec(program, append([]string{"-u", "-S", w.base + "/tmux", "-f", "/dev/null"}, args...)...).wantStatus(0).stdout
	}
	pane := func(want string) (screen string) {
		t.Helper()
		for deadline := time.Now().Add(ttyPatience); !strings.Contains(screen, want); screen = tmux("capture-pane", "-p") {
			if time.Now().After(deadline) {
				t.Fatalf("want %q, got:\n%s", want, screen)
			}
		}
		return screen
	}
	w = w.with("SHELL=" + safeshBin)
	tmux("new-session", "-d", "-x", "100", "-y", "60")
	defer tmux("kill-server")
	pane("$\n")
	// Drawing the top row again leaves no copy of it in the history.
	tmux("send-keys", "C-r")
	pane("search")
	tmux("send-keys", "C-g")
	pane("$\n")
	if size := tmux("display", "-p", "#{history_size}"); size != "0\n" {
		t.Errorf("lines in tmux's history: %s", size)
	}

	tmux("send-keys", "cho 日本 $", "Home", "e", "End", "0", "C-Left", "Left", "Left", "語", "Enter")
	pane("$ echo 日本語 $0\n日本語 -bash\n$\n")

	// A full-screen program gets each key at once, and leaves the screen as it was.
	tmux("send-keys", `tput smcup; echo fu''ll; read -sn3 key; tput rmcup; echo "${key:1}"`, "Enter")
	pane("full\n")
	tmux("send-keys", "Up")
	pane("\n[A\n$\n")

	// New panes open where tmux takes the shell, or its running command, to be.
	for _, step := range [][2]string{{"cd build", "build"}, {"(cd ../..; exec cat)", ".."}, {"C-d", "build"}, {"cd ..", "."}} {
		tmux("send-keys", step[0], "Enter")
		for deadline := time.Now().Add(ttyPatience); tmux("display", "-p", "#{pane_current_path}") != w.path(step[1])+"\n"; {
			if time.Now().After(deadline) {
				t.Fatalf("after %s, tmux is in %s", step[0], tmux("display", "-p", "#{pane_current_path}"))
			}
		}
	}

	tmux("send-keys", "rm -rf build", "Enter")
	id := requestIn(t, pane("first: validate_rm"))
	tmux("send-keys", "validate_rm "+id, "Enter", "Up", "Up", "Enter", "echo fini''shed", "Enter")
	pane("finished\n")
	w.wantGone("build")
}
