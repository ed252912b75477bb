package tests

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const toolsRC = `safesh() { "$UNDER_TEST" "$@"; }
alias m=mv cp='cp -p' remove=/bin/rm
move() { mv "$@"; }; outer() { move a b; }; save() { local file=$1; echo new >"$file"; }
discard() { command -v git >/dev/null && git reset -q --hard; }
`

// forEachUser runs a test as an ordinary user, whose tools are watched one by one, and
// with the whole shell watched. The project has the files a to c, sub/x, and an edit to t.
func forEachUser(t *testing.T, test func(t *testing.T, w *world)) {
	need(t, "git")
	for name, watch := range map[string]string{"tools": "auto", "whole": "on"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "t", "sub/x").with("SAFESH_WATCH="+watch, "UNDER_TEST="+safeshBin)
			w.exec("sh", "-c", `git init -q && git add t && git -c user.name=a -c user.email=a@b commit -qm a &&
				git config alias.back 'checkout -q' && git config alias.hard 'reset --hard' && git config alias.wipe 'hard -q' &&
				echo edit >>t && for f in a b c sub/x; do echo $f >$f; done && mkfifo ../pipe`).wantStatus(0)
			test(t, w.unprivileged())
		})
	}
}

func projectTexts(w *world) map[string]string {
	texts := map[string]string{}
	for _, name := range []string{"a", "b", "c", "t", "sub/x"} {
		if data, err := os.ReadFile(w.path(name)); err == nil {
			texts[name] = string(data)
		}
	}
	return texts
}

var toolLosses = []string{
	"mv a b", "cp a b", "git reset -q --hard", "sed -i s/a/z/ a", "find sub -type f -delete", "echo new >a",
	"m a b", `\cp a b`, "command mv a b", "outer", "save c", "discard", "eval 'mv a b'", "tool=mv; $tool a b",
	"echo new | tee a | cat", "echo a | xargs -I{} mv {} b", "x=$(cp a b)", "env X=1 mv a b", "timeout 60 cp a b",
	"for f in a b; do cp c $f; done", `for f in sub/*; do : >"$f"; done`, "name=b; echo new >$name",
	"mv a b; echo new >b", "mv sub moved; echo new >moved/x", "mv a sub; echo new >sub/a",
	"type mv; mv a b", "hash -r; mv a b", "PATH=$PATH:/nowhere; mv a b", ". /dev/null; mv a b", "set +h; mv a b; set -h",
	"git -c color.ui=never reset -q --hard", "git back t", "git -C sub wipe",
	"env -u X mv a b", "timeout -s KILL 60 mv a b", "stdbuf -o L mv a b", "echo a | xargs --max-args 1 unlink",
	`find sub -type f -exec grep -q x {} \; -delete`,
	"echo new >s*/x", `f=a.c; echo new >"${f%.*}"`, `echo new >"${unset:-b}"`, `for f in s*/?; do echo new >"sub/${f##*/}"; done`,
	"for f in {a,sub/{x,y}}; do echo new >$f; done", "sed -i s/a/z/ a e",
	"/bin/rm a", "/bin/rm -r sub", "/bin/mv a b", "/usr/bin/find sub -type f -delete", "remove a", "echo a | xargs /bin/rm",
	`find a -exec sh -c 'sed s/a/z/ "$1" >"$1.t" && mv "$1.t" "$1"' _ {} \;`, `echo a | xargs sh -e -c -- 'set -u; exec cp $0 b'`,
	`find a -exec bash -euo pipefail -c 'awk 1 b >|"$0"' {} \;`, "ulimit -Sv unlimited; cp a b", "trap : USR1; cp a b",
	`find sub -type f -exec sh -c 'mv "$1" b' - {} \;`, `echo a | xargs -I{} bash -ec 'test -f {} && echo new >{}'`,
	`find a -exec sh -c 'for f; do mkdir -p "$(dirname "$f")"; sed -i s/a/z/ "$f"; done' sh {} +`,
}

func TestPromptUndoesFileTools(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		before, y := projectTexts(w), w.prompt(safeshBin, toolsRC)
		for _, line := range toolLosses {
			if y.enter(line); maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s took nothing:\n%s", line, y.screen())
			}
			if y.enter("safesh undo"); !maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s was not taken back:\n%s", line, y.screen())
			}
		}
	})
}

func TestPipedInputUndoesFileTools(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		before := projectTexts(w)
		const input = toolsRC + "set -e\nouter\necho new >c\ndiscard\nsafesh undo\nsafesh undo\nsafesh undo\n"
		if r := w.piped(input).wantStatus(0).wantStdout("Took back `outer`"); !maps.Equal(projectTexts(w), before) {
			t.Errorf("not all is back: %s", r)
		}
	})
}

func TestNoticeFollowsALoss(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		before, y := projectTexts(w), w.prompt(safeshBin, toolsRC)
		takeBack := func(printed string) {
			t.Helper()
			y.enter(regexp.MustCompile(`safesh undo \w+`).FindString(printed) + " --yes")
			if !maps.Equal(projectTexts(w), before) {
				t.Fatalf("not all is back:\n%s", y.screen())
			}
		}
		takeBack(y.expect("find sub -type f -delete", "safesh: this line deleted sub/x. "))
		takeBack(y.expect(": >a", "safesh: this line emptied a. "))

		y.enter("{ cat ../pipe; find sub -type f -delete; } &")
		takeBack(y.expect(": >../pipe; wait", "...` deleted sub/x. "))

		// What a job writes after its line is over is no conflict.
		y.enter("{ cat ../pipe & } >b")
		y.enter("echo late >../pipe; wait")
		takeBack(y.raw()[strings.LastIndex(y.raw(), "To put back"):])

		y.play("~sh -c 'echo on$0 >&2; exec cat' air >c\r", "?onair", "\x1a", "~fg\r", "?fg\nsh", "~late\r")
		y.until("the job to write", func() bool { return projectTexts(w)["c"] == "late\n" })
		y.play("\x03")
		takeBack(y.raw()[strings.LastIndex(y.raw(), "To put back"):])
	})
}

func TestHooksAreNoPartOfALine(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		const rc = `echo 0 >~/turn; PROMPT_COMMAND='echo $((++n)) >~/turn; cp ~/turn ~/copy'; bind -x '"\C-t": cp a ~/copy'
trap 'sh -c "echo \$\$ >~/began"' DEBUG`
		before, y := projectTexts(w), w.prompt(safeshBin, toolsRC+rc)
		y.play("cp a b\r", "\x14", "true\r")
		if printed := y.enter("safesh undo"); !maps.Equal(projectTexts(w), before) || strings.Contains(printed, "home/copy") ||
			strings.Contains(printed, "began") {
			t.Errorf("want b back, and nothing else:\n%s", y.screen())
		}
	})
}

func TestPromptsAreNoPartOfALine(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		const rc = `echo 0 | tee ~/zero ~/one >/dev/null; unset PROMPT_COMMAND
PS0='$(echo $RANDOM >~/zero)' PS1='$(echo $RANDOM >~/one)'$PS1`
		before, y := projectTexts(w), w.prompt(safeshBin, toolsRC+rc)
		y.play("cp a b\r", "true\r")
		printed := y.enter("safesh undo")
		if !maps.Equal(projectTexts(w), before) || strings.Contains(printed, "zero") || strings.Contains(printed, "home/one") {
			t.Errorf("want b back, and nothing else:\n%s", y.screen())
		}
	})
}

func TestPromptsThatRunCommandsMatchBash(t *testing.T) {
	t.Parallel()
	const prompts = `PS0='[$? $_ $((++n)) $(history 1)]\n' PS1='$? ${PIPESTATUS[*]} $_ $(echo \#) '$PS1`
	forEachUser(t, func(t *testing.T, w *world) {
		play := func(shell string) string {
			y := w.with(useTestedBash).prompt(shell, "HISTFILE=")
			y.play(prompts+"; : start\r", "false one\r", "\r", "(exit 3) | (exit 4)\r", "echo $? ${PIPESTATUS[*]} $_\r", "echo \"$PS0\" two\r")
			return y.lastScreen()
		}
		if want, got := play(testedBash), play(safeshBin); got != want {
			t.Errorf("bash and safesh differ:\n%s", sideBySide(want, got))
		}
	})
}

func TestWatchedToolsLookAsTyped(t *testing.T) {
	t.Parallel()
	steps := []string{
		"hash\r", "cp a b\r", "echo $_\r", "type cp; command -v cp\r", "cp a b; cp a b; mv b c\r", "cp a b | cat\r", "false && sed -i s/a/b/ c\r", "hash\r",
		"type cp; cp a b; command -v cp; hash\r", "cp nothing b\r", "echo $?\r", "set -x\r", "mv b c\r", "set +x\r", "cp <(echo hi) b; cat b\r",
		"~cp -i a b\r", "?overwrite", "y\r", "timeout 0.05 cp ../pipe b; echo $?\r",
		"~for i in 1 2; do sh -c 'echo one; exec cat ../pipe' | tee -a new; echo no; done\r", "?\none\n", "\x03", "echo $?\r",
		"~sh -c 'echo two; exec cat ../pipe' | tee -a new\r", "?\ntwo\n", "\x1a", "jobs\r",
		"{ echo three >../pipe & } 2>/dev/null; disown $!\r", "fg\r",
		"{ cp ../pipe b & } 2>/dev/null\r", "jobs\r", "{ kill $!; wait $!; } 2>/dev/null; echo $?\r",
		"/bin/cp b new\r", "echo $_; type /bin/cp\r", "/bin/rm nothing\r", "echo $? $_; declare -F /bin/cp /bin/rm\r",
		"set -a\r", "/bin/rm -f $(bash -c :)\r", "set +a -o posix\r", "/bin/rm -f nothing\r", "set +o posix\r",
		"set -E; trap 'echo failed' ERR\r", "/bin/rm nothing\r", "set +E; trap - ERR\r",
		"hash -p /bin/echo mv\r", "mv a b\r", "hash -r; set +h\r", "mv a b\r", "set -h; hash\r",
		". /dev/null; cp b c; cp() { echo mine; }\r", "cp; declare -F mv type hash command\r", "history\r",
	}
	play := func(w *world, shell string) string {
		w.configure(`notice = "never"`)
		y := w.prompt(shell, "")
		y.play(steps...)
		return y.lastScreen()
	}
	forEachUser(t, func(t *testing.T, w *world) {
		w = w.with(useTestedBash)
		want := play(w, testedBash)
		w.exec("sh", "-c", "mv b a; mv c b; rm ~/.bash_history").wantStatus(0)
		if got := play(w, safeshBin); got != want {
			t.Errorf("bash and safesh differ:\n%s", sideBySide(want, got))
		}
	})
}

func TestCommandOptionUndoesFileTools(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		before := projectTexts(w)
		for _, line := range []string{
			"/bin/rm a", `/bin/mv "$(echo a)" b`, `find a -exec sh -c 'cp "$0" b' {} \;`,
		} {
			if w.sh(line).wantStatus(0); maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s took nothing", line)
			}
			if r := w.safesh("undo"); !maps.Equal(projectTexts(w), before) {
				t.Fatalf("%s was not taken back: %s", line, r)
			}
		}
		for _, options := range []string{"-c", "-ac", "-o posix -c"} {
			args := append(strings.Fields(options), `/bin/rm nothing "$(bash -c :)"`)
			want, got := w.exec("bash", args...), w.safesh(args...)
			if got.status != want.status || got.stderr != want.stderr {
				t.Errorf("%s: bash gives %s, and safesh %s", options, want, got)
			}
		}
	})
}

func TestASignalEndsALoneTool(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		for _, tool := range []string{"cp", "/bin/cp", "cd . && cp"} {
			for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
				cmd := w.processes().start(safeshBin, tool+" ../pipe b")
				pipe, err := os.OpenFile(w.path("../pipe"), os.O_WRONLY, 0) // which waits for cp
				must(t, err)
				must(t, cmd.Process.Signal(sig))
				if got := ending(cmd); got != "signal: "+sig.String() {
					t.Errorf("%s ended with %s", tool, got)
				}
				w.processes().awaitNone()
				must(t, pipe.Close())
			}
		}
	})
}

func TestKeysEndALoopOfTools(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		for _, tool := range []string{"cp", "/bin/cp", ". /dev/null; cp"} {
			for _, key := range []string{"\x03", "\x1a"} {
				y := w.prompt(safeshBin, "")
				y.play("~for i in 1 2; do : >round$i; "+tool+" -i a b; done\r", "?overwrite", key)
				w.wantGone("round2")

				y = startOnTTY(w, shellCommand(w, safeshBin, "-ic", "for i in 1 2; do : >round$i; "+tool+" -i a b; done"))
				y.play("?overwrite", "~"+key)
				y.end()
				w.wantGone("round2")
			}
		}
	})
}

// A stand-in is safesh, which cannot start under some limits, and resets ignored signals.
func TestToolsWorkWhereAStandInWouldNot(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, w *world) {
		const tee = "seq 200000 | tee new | head -1; wc -l new"
		for _, first := range []string{"ulimit -v 512000", "ulimit -Sv512000", "ulimit -d 30000", "ulimit -n 8"} {
			w.sh(first + "; cp a new").wantStatus(0)
		}
		w.sh("trap '' PIPE; " + tee).wantStatus(0).wantStdout("200000 new")

		y := w.prompt(safeshBin, "")
		y.expect("(ulimit -Sv 512000; mv new other); echo status $?", "status 0")
		y.enter("trap '' PIPE")
		y.expect(tee, "200000 new")
		y.enter("trap - PIPE; ulimit -v 512000")
		y.expect("cp a new; echo status $?", "status 0")
		y.enter("/bin/rm c")
		w.wantGone("c")
	})
}

// A setuid copy of id stands for sudo. It exists only in a mount namespace of the test's.
func TestSetuidWorksAtAnOrdinaryPrompt(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can make a setuid program")
	}
	setpriv := need(t, "setpriv")
	w := newWorld(t, "a", "b", "c", "mount/").with("UNDER_TEST=" + safeshBin)
	w.write(w.home+"/.bashrc", plainRC+toolsRC+"PATH=$PWD/mount:$PATH; both() { cp a b; sudo -u; }\n")
	w.write("b", "old\n")
	w.unprivileged()
	cmd := w.command("sh", "-c", `mount -t tmpfs none mount && install -m 4755 "$(command -v id)" mount/sudo &&
		exec "$0" --reuid 65534 --regid 65534 --clear-groups "$1"`, setpriv, safeshBin)
	cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	if probe := w.exec(filepath.Join(filepath.Dir(setpriv), "unshare"), "-m", "true"); probe.status != 0 {
		unavailable(t, "there are no mount namespaces here")
	}
	y := startOnTTY(w, cmd)
	y.awaitPrompts(1)
	for _, line := range []string{
		"sudo -u", "both", "sudo -u | tee c", "sudo -u >c; cat c", "env sudo -u", "timeout 60 sudo -u", "echo -u | xargs sudo",
		`find a -exec cp {} c \; -exec sudo -u \;`, "sed -i '1e sudo -u' c; head -1 c",
		"/usr/bin/env sudo -u", `find a -exec sh -c 'cp a c; sudo -u' \;`, `find a -exec sh -c 'cp a c; $0 -u' sudo \;`,
		`find a -exec sh -c 'cp a c; echo $(sudo -u)' \;`, `find a -exec sh -c 'cp a c; env $0 -u' sudo \;`, `find a -exec sh -c "cp a c; sed '1e sudo -u' a" \;`,
	} {
		if printed := y.enter(line); !strings.HasPrefix(printed, "0\n") {
			t.Errorf("%s: want the user 0, got:\n%s", line, printed)
		}
	}
	y.enter("safesh undo b")
	y.expect("cat b", "old\n")
}
