package tests

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// sameAsBash runs the same command line and input through both shells.
func sameAsBash(t *testing.T, prepare func(*world) *world, input string, args ...string) result {
	t.Helper()
	run := func(program string) result {
		w := prepare(newWorld(t, "build/a.o")).with(useTestedBash)
		cmd := shellCommand(w, program, args...)
		cmd.Stdin = strings.NewReader(input)
		r := w.finish(cmd)
		w.wantPresent("build/a.o")
		r.stdout, r.stderr = strings.ReplaceAll(r.stdout, w.base, ""), strings.ReplaceAll(r.stderr, w.base, "")
		return r
	}
	want, got := run(testedBash), run(safeshBin)
	if got != want {
		t.Errorf("%q with input %.300q\nbash: %s\nsafesh: %s", args, input, want, got)
	}
	return got
}

func withStartupFiles(w *world) *world {
	w.write(w.home+"/.profile", "echo profile; PATH=/usr/bin:/bin; declare from=profile\n")
	w.write(w.home+"/.bashrc", "PATH=/usr/bin:/bin; from=bashrc\n")
	w.write("env.sh", "PATH=/usr/bin:/bin; from=env\n")
	w.write("script.sh", `echo "$0" "$@" "$from" "$BASH_ENV" "${BASH_SOURCE[@]}"; ls /proc/self/fd; cat; nope; exit 4`)
	return w
}

func TestCommandMatchesBash(t *testing.T) {
	t.Parallel()
	const show = `echo "$0 $- $SHLVL $# $* $from"; shopt login_shell dotglob`
	for _, args := range [][]string{
		{"-c", show}, {"-c", show, "name", "a", "-b"}, {"-lc", show}, {"-c", "-l", show}, {"--login", "-c", show},
		{"-l", "--", "script.sh", "a"}, {"script.sh", "-c", "b c"}, {"--noprofile", "-l", "-c", show},
		{"-euo", "pipefail", "-c", show}, {"-cO", "dotglob", "--", show}, {"+B", "-c", "echo {a,b}"}, {"--posix", "-c", show},
		{"-c", "echo $_; cat; ls /proc/self/fd; ulimit -Sn; umask"}, {"-c", "declare -F; echo $BASH_EXECUTION_STRING"},
		{"-c", "true\nnope\nfi"}, {"-lc", "true\nnope"}, {"-c", ""}, {"-c", "kill -TERM $$"}, {"-xc", "true"}, {"-nc", "echo no"},
		{"-c", "grep -E 'Sig(Blk|Ign)' /proc/self/status"}, {"missing.sh"}, {"-O", "nonsense", "-c", "true"},
	} {
		sameAsBash(t, withStartupFiles, "input\n", args...)
	}
	withEnvFile := func(w *world) *world { return withStartupFiles(w).with("BASH_ENV=$PWD/env.sh") }
	sameAsBash(t, withEnvFile, "", "script.sh")
	sameAsBash(t, withEnvFile, "", "-c", show)
	sameAsBash(t, withEnvFile, show+"; echo $BASH_ENV")
}

func TestCommandBecomesBash(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	extra, err := os.Create(w.path("extra"))
	must(t, err)
	defer extra.Close()
	for _, args := range [][]string{{"-c", "echo $$ >&3; cat /proc/$$/status"}, {"-c", "echo inherited >&3; trap; ulimit -Sn"}, {"-s"}} {
		cmd := w.command("bash", append([]string{"-c", `trap '' HUP INT; ulimit -Sn 300; exec "$@"`, "-", safeshBin}, args...)...)
		cmd.ExtraFiles = []*os.File{extra}
		cmd.Stdin = strings.NewReader("echo inherited >&3; trap; ulimit -Sn\n")
		r, want := w.finish(cmd), "inherited\n"
		if strings.Contains(args[len(args)-1], "$$") { // a line that writes nothing has safesh's very process
			r.wantStatus(0).wantStdout("SigIgn:\t0000000000000003")
			want = fmt.Sprintln(cmd.Process.Pid)
		} else {
			r.wantStatus(0).wantStdout("'' SIGHUP", "'' SIGINT", "\n300\n")
		}
		if written, _ := os.ReadFile(extra.Name()); !strings.HasSuffix(string(written), want) {
			t.Errorf("%q wrote %q to descriptor 3, want %q", args, written, want)
		}
	}
}

// Where bash becomes a line's last program, a signal to it reaches that program.
func TestBashBecomesTheLastProgramAsItWould(t *testing.T) {
	t.Parallel()
	const last = `sh -c '[ $$ = $0 ] && echo became || echo forked; echo $SHLVL' $$`
	ordinary := func(w *world) *world { return withStartupFiles(w).unprivileged() }
	for _, line := range []string{
		"@", "true && @", "false || @", "true; @", "true; true && @", "true && @;", "true &&\n@\n", "# a\ntrue && @", "true\ntrue && @",
		"! true || @", "true | true && @", "true && @ & wait", "true & @", "false && @", "false && true || @", "{ true && @; }",
		"cat <<E && @\ntext\nE", "set -e; false && true; @", "echo $? ${PIPESTATUS[*]-0} $LINENO && @", "true && nope", "true && @ &",
	} {
		line = strings.ReplaceAll(line, "@", last)
		sameAsBash(t, ordinary, "", "-lc", line)
		sameAsBash(t, ordinary, "", "-elc", line)
		sameAsBash(t, ordinary, "", "-c", strings.Replace(line, "true", "cp build/a.o copy", 1))
	}
	sameAsBash(t, ordinary, "", "-xc", "true && cp build/a.o copy")
}

func TestShellUnderOtherNames(t *testing.T) {
	t.Parallel()
	w := withStartupFiles(newWorld(t, "build/a.o", "bin/"))
	must(t, os.Symlink(safeshBin, w.path("bin/bash")))
	named := w.with("PATH=" + w.path("bin") + ":/usr/bin:/bin")
	named.exec(w.path("bin/bash"), "-c", "echo $0; bash -c 'echo inner'").wantStatus(0).wantStdout("bin/bash\ninner\n")
	named.exec(w.path("bin/bash"), "-c", "rm -rf build").wantStatus(75)

	login := w.command(safeshBin, "-c", "echo $0; shopt login_shell")
	login.Args[0] = "-safesh"
	w.finish(login).wantStatus(0).wantStdout("-bash\n", "\ton\n")
}

func TestGuardIsFirstOnPath(t *testing.T) {
	t.Parallel()
	w := withStartupFiles(newWorld(t))
	const line = `echo "$from $(command -v rm) $SAFESH_SESSION $SAFESH_LINE"`
	w.write("which.sh", line)
	piped := func(w *world, args ...string) result {
		return w.piped("cd ..; PATH=/usr/bin:/bin\n"+line, args...)
	}
	for from, results := range map[string][]result{
		"":        {w.sh(line), w.safesh("which.sh"), piped(w)},
		"profile": {w.safesh("-lc", line), w.safesh("-l", "which.sh"), piped(w, "-l")},
		"bashrc":  {w.safesh("-ic", line), w.with("SSH_CLIENT=1").sh(line), piped(w, "-i")},
		"env":     {w.with("BASH_ENV=env.sh").sh(line), w.with("BASH_ENV=env.sh").safesh("which.sh")},
	} {
		for _, r := range results {
			r.wantStatus(0).wantStdout(from+" "+w.state+"/bin/rm ", ":false:"+w.home+"/work")
		}
	}
}

func TestValidateNeedsNoPath(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	id := w.stop("rm -rf build")
	line := "PATH=/nowhere; validate_rm " + id
	w.write("v.sh", line)
	for _, r := range []result{w.sh(line), w.safesh("-lc", line), w.safesh("v.sh"), w.piped(line)} {
		r.wantStatus(0).wantStdout("build")
	}
}

func TestShellWorksWithoutGuardFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "file")
	w = w.with("SAFESH_STATE_DIR="+w.path("file/state"), "TMPDIR="+w.path("file/tmp"))
	w.sh("echo $PATH; validate_rm 00000000").wantStatus(1).wantStdout("/usr/bin:/bin\n").wantStderr("safesh: ")
	w.prompt(safeshBin, "").expect("type -t validate_rm rm", "function\nfile\n")
}

func TestInteractiveCommandSeesAliases(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "src/build/a.o", "src/kept/a")
	w.write(w.home+"/.bashrc", "alias nuke='rm -rf' echo='echo said'; cd src\n")
	w.safesh("-ic", `echo "$0 $1"; ls /proc/self/fd | wc -l; exit 3`, "name", "one").wantStatus(3).wantStdout("said name one\n")
	const line = "nuke build; echo done"
	id := w.safesh("-i", "-c", line).wantStatus(75).wantStderr("src/build").requestID()
	w.wantPresent("src/build/a.o")
	w.safesh("validate", id).wantStatus(0)
	if r := w.safesh("-i", "-c", line).wantStatus(0); r.stdout != "said done\n" {
		t.Errorf("aliases must be expanded once: %s", r)
	}
	w.wantGone("src/build")
	w.wantPresent("src/kept/a")
}

func TestRewrittenLineLargerThanAnArgument(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	// It fits in one argument as it is, and no longer once it is rewritten.
	line := `rm -rf build; echo "$0 $1 $(cat)"; ls /proc/self/fd >fds; exit 5 #`
	line += strings.Repeat("x", 128<<10-1-len(line))
	w.approve(line)
	w.piped("input", "-c", line, "name", "one").wantStatus(5).wantStdout("name one input\n")
	w.wantGone("build")
	if fds, _ := os.ReadFile(w.path("fds")); strings.Contains(string(fds), "240") {
		t.Errorf("the line's descriptor is still open: %s", fds)
	}
}

func TestBadShellInvocations(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.safesh("-c").wantStatus(2).wantStderr("-c needs the line")
	w.safesh("--nonsense").wantStatus(2).wantStderr("unknown option --nonsense")
	w.safesh("-Z").wantStatus(2).wantStderr("unknown option -Z")
	w.safesh("--rcfile").wantStatus(2).wantStderr("--rcfile needs a file")
	w.safesh("-r").wantStatus(2).wantStderr("restricted")
	w.safesh("-c", "--norc", "echo late").wantStatus(0).wantStdout("late\n")
	w.with("SAFESH_BASH=/nonexistent/bash").sh("true").wantStatus(127).wantStderr("/nonexistent/bash")
}

func TestPipedMatchesBash(t *testing.T) {
	t.Parallel()
	for _, input := range []string{
		"", "echo no newline", "x=1\ncd build\necho $x $PWD $0 $- $#\n",
		"false | true\necho ${PIPESTATUS[@]}\n: a b\necho $_\nfalse\n\n# note\necho $?\n",
		"read x\nhello\necho $x\ncat\nrm -rf build\n",
		"\n\nnope\nif true\nthen\n  nope\nfi\necho $LINENO\nf() {\n  echo $LINENO\n}\nf\n",
		"cat <<EOF\nrm -rf build\nEOF\ncat <<EOF\n${{ x }}\nEOF\necho on\n", "cat <<EOF\nopen", "echo a\nfi\necho no\n", "echo 'open\n",
		"echo a \\\nb # c \\\necho d\n", "echo \\", "ec\x00ho nul\n", "echo cr\r\necho \xff\n", "echo a; }\n",
		"set -e\nfalse && :\necho on\nfalse\necho no\n", "trap 'echo bye $?' EXIT\n(exit 3)\n", "exit 9\necho no\n",
		"trap 'echo err' ERR\nfalse\ntrue\n", "echo $((1/0))\necho on\n", "kill -TERM $$\necho no\n",
		"cat &\nwait\necho after\n", "exec 10>ten\necho a >&10\ncat ten\n", "ls /proc/self/fd\n", "exec cat\nthe rest\n",
		"set -n\necho no\n", "echo a\nset -n\necho no\nrm -rf build\nfi\n", "IFS=1\necho a\nnope\n", "echo a\\\n",
		"builtin() { echo mine; }\necho a\nbuiltin x\ntype builtin\n", "local() { echo mine; }\nexport -f local\nbash -c local\n",
		"a=( x=() )\necho on $?\nnope\n", "if true; then\na=( x=() )\necho in\nfi\necho no\n", "a=( x=() )", "typeset() { echo touch ran; }\nls\n", "set -o posix\na=( x=() )\necho no\n",
		"shopt -u extglob\nf() {\na=( @(x) )\necho in\n}\n",
		"{ :; } >no/x\nfor i in 1; do :; done <no/x\nfor 1 in a; do :; done\nif :\nthen :\nfi >no/x\nnope\n",
		"kill -0 $$\nread x\nhello\necho $x $LINENO\n",
		"shopt -s expand_aliases\nalias e='echo ['\ne x\n", "shopt -s extglob\necho @(build)\n",
		"cat <<EOF | wc -l\n" + strings.Repeat("a line\n", 5000) + "EOF\n{\n" + strings.Repeat("n=$((n+1))\n", 2000) + "}\necho $n\n",
	} {
		sameAsBash(t, withStartupFiles, input)
	}
	sameAsBash(t, withStartupFiles, `echo "$@" $from`, "-ls", "a", "-b")
}

// Bash forgets a killed job if time passes before the wait. Whether it does is a race
// in bash too, so this looks at what runs between the two.
func TestPipedKillAndWaitGoTogether(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("input", "trap 'echo $BASH_COMMAND >>log' DEBUG\nsleep 60 &\nkill -9 %%\nwait %%\necho status $?\n")
	w.exec("bash", "-c", `"$0" <input`, safeshBin)
	if log, _ := os.ReadFile(w.path("log")); !strings.Contains(string(log), "kill -9 %%\nwait %%\n") {
		t.Errorf("bash ran something between the kill and the wait:\n%s", log)
	}
}

func TestPipedLinesAfterAnErrorGoToTheGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.piped("f() {\na=( @(x) )\n/bin/rm -rf build\n}\n").wantStatus(2).wantStderr("validate_rm")
	w.piped("unset -f __safesh_between\n/bin/rm -rf build\n").wantStatus(126).wantStderr("no longer answers")
	w.with("BASH_FUNC_builtin%%=() { :; }").piped("true\n").wantStatus(126).wantStderr("no longer answers")
	w.wantPresent("build/a.o")
}

func TestManyInheritedDescriptors(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	const crowd = `ulimit -n 2000; for ((i = 3; i < 1100; i++)); do ((i == 255)) || eval "exec $i</dev/null"; done; exec "$0"`
	cmd := w.command("bash", "-c", crowd, safeshBin)
	cmd.Stdin = strings.NewReader("read x\nhello\necho $x\nrm -rf build\n")
	w.finish(cmd).wantStatus(75).wantStdout("hello\n")
	y := w.prompt("bash", "", "-c", crowd, safeshBin)
	y.expect("echo $((6*7))", "42")
	y.expect("rm -rf build", "validate_rm")
}

// The old bash is this machine's, with another number in it.
func TestOldBashIsRefusedPlainly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	program, err := os.ReadFile(need(t, "bash"))
	must(t, err)
	version := w.exec("bash", "-c", `printf %s.%s "${BASH_VERSINFO[@]::2}"`).stdout
	w.writeProgram("bash", strings.ReplaceAll(string(program), version+"\x00", "3.2\x00"))
	w = w.with("SAFESH_BASH=" + w.path("bash"))
	w.piped("touch ran\n").wantStatus(126).wantStderr("piped input needs bash 4.1 or later, and this is 3.2.", "SAFESH_BASH")
	w.safesh("-ic", "touch ran").wantStatus(126).wantStderr("-i with -c needs bash 4.0 or later")
	y := startOnTTY(w, w.command(safeshBin))
	if status := y.end(); status != 126 || !strings.Contains(y.screen(), "the prompt needs bash 5.1 or later") {
		t.Errorf("status %d:\n%s", status, y.screen())
	}
	w.wantGone("ran")
	w.sh("echo fine").wantStatus(0).wantStdout("fine")

	// Such a bash has no BASH_CMDS, through which a file tool is watched.
	w.write("a", "first")
	w.write("b", "second")
	w = w.unprivileged()
	w.safesh("-uc", "cp a b; cat b").wantStatus(0).wantStdout("first")
	if runtime.GOOS == "linux" {
		w.safesh("undo").wantStatus(0)
		w.sh("cat b").wantStatus(0).wantStdout("second")
	}
}

func TestPipedInputFromFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("input", "read x\nhello\nhead -n 1\nsecond\necho $x\n")
	w.exec("bash", "-c", `"$0" <input`, safeshBin).wantStatus(0).wantStdout("second\nhello\n")
}

func TestPipedCommandsAnswerAsTheyArrive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "src/build/a.o").unprivileged()
	cmd := w.command(safeshBin)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	replies := bufio.NewReader(out)
	send := func(command string, status int) (reply string) {
		t.Helper()
		fmt.Fprintf(in, "%s\necho \"status $?\"\n", command)
		for {
			line, err := replies.ReadString('\n')
			must(t, err)
			if line == fmt.Sprintf("status %d\n", status) {
				return reply
			} else if strings.HasPrefix(line, "status ") {
				t.Fatalf("%q: want status %d, got %s%s", command, status, reply, line)
			}
			reply += line
		}
	}
	const deletion = "if true; then\n  touch ran\n  r\x00m -rf build\nfi"
	send("cd src; FUNCNEST=2; f() { f; }", 0)
	send("f", 1)
	id := requestIn(t, send(deletion, 75))
	w.wantGone("src/ran")
	send("validate_rm "+id, 0)
	w.wantPresent("src/build/a.o")
	send(deletion, 0)
	w.wantGone("src/build")

	must(t, cmd.Process.Signal(syscall.SIGTERM))
	var ended *exec.ExitError
	if err := cmd.Wait(); !errors.As(err, &ended) || ended.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("want death by SIGTERM, got %v", err)
	}
}

func TestPipedRefusalEndsAStrictScript(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "build/a.o")
	w.piped("set -e\nrm -rf build\ntouch after\n").wantStatus(75)
	w.wantPresent("build/a.o")
	w.wantGone("after")
}
