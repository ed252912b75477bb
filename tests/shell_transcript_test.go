package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// A transcript is keys for tty.play, and what the rc file holds.
type transcript struct {
	name, rc string
	steps    []string
}

func keysFor(name, rc string, steps ...string) transcript { return transcript{name, rc, steps} }

const (
	keyUp, keyDown, keyRight, keyLeft = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	pasteBegins, pasteEnds            = "\x1b[200~", "\x1b[201~"
	// blocker takes its time, says that it has the terminal, and then waits.
	blocker = "sh -c 'sleep 0.1; echo on$1; exec sleep 100' - air"
)

var transcripts = []transcript{
	keysFor("echo", "", "echo hello\r"),
	keysFor("empty line keeps status", "", "false\r", "\r", "   \r", "echo $?\r"),
	keysFor("comment", "", " # rm -rf build\r", "echo a # b \\\r", "history\r"),
	keysFor("status", "", "(exit 7)\r", "echo $?\r", "nosuchcommand\r", "echo $?\r"),
	keysFor("last argument", "", ": one two\r", "echo $_\r"),
	keysFor("pipe status", "", "false | true | (exit 3)\r", "echo ${PIPESTATUS[@]}\r"),
	keysFor("variables", "", "x=1; declare -A m=([a]=b)\r", "echo $x ${m[a]}\r"),
	keysFor("directory", "", "cd src\r", "echo ${PWD##*/}\r", "cd - >/dev/null; ls\r"),
	keysFor("identity", "", "echo $0 $SHLVL $# $-; [ -t 0 -a -t 1 -a -t 2 ] && echo tty\r", "tty | cut -c1-8\r"),
	keysFor("descriptors", "", "ls /proc/self/fd\r", "exec 3>out 10>ten\r", "echo a >&3; echo b >&10; cat out ten\r"),
	keysFor("environment", "", "env | grep -v '^SAFESH_\\|^PATH\\|/safesh-test' | sort\r"),
	keysFor("functions", "greet() { echo hi $1; }", "greet you\r", "f() {\r", "echo in $1\r", "}\r", "f x; type f\r"),
	keysFor("aliases", "alias e='echo [' ls='ls -1' s='command '", "e a; s e b\r", "ls src\r", "alias n='echo new'\r", "n; \\e\r"),
	keysFor("alias opens a group", "alias begin='{' quiet='#'", "begin echo a; }\r", "begin echo b |\r", "cat; }\r", "quiet x\r"),
	keysFor("alias in a sourced file", "alias e=echo", "echo 'e sourced' >f; . ./f\r"),
	keysFor("continuation", "", "echo a \\\r", "b |\r", "tr a-z A-Z &&\r", "echo c\r", "history\r"),
	keysFor("open quote", "", "echo 'a\r", "b!'\r", "echo \"c\r", "$(echo d\r", ")\"\r"),
	keysFor("loop", "", "for i in 1 2\r", "do\r", "echo $i\r", "done\r", keyUp+"\r"),
	keysFor("case and test", "", "case a in\r", "a) echo A;;\r", "esac\r", "[[ a &&\r", "b ]] && echo yes\r"),
	keysFor("heredoc", "", "cat <<EOF\r", "$((1+1)) !x\r", "rm -rf build\r", "EOF\r", "ls\r"),
	keysFor("quoted heredoc", "", "cat <<-'E F'\r", "${{ x }} \\\r", "E F\r"),
	keysFor("text that only bash can parse", "", "declare -A m; m[a.txt]=1; echo ${!m[@]}\r", "! ! true; echo $?\r"),
	keysFor("syntax error", "", "echo a; fi\r", "echo $?\r", "echo b; }\r", "if true\r", "done\r", "echo $?\r"),
	keysFor("extglob", "shopt -u extglob", "echo !(src)\r", "shopt -s extglob\r", "echo @(src|build)\r"),
	keysFor("expansion error", "", "echo $((1/0)); echo no\r", "echo $?\r", "echo ${nope?}\r", "echo on\r"),
	keysFor("nesting limit", "", "f() { f; }; FUNCNEST=3\r", "f 2>&1 | grep -c nesting\r", "echo on\r"),
	keysFor("strict options", "", "set -eu\r", "echo a\r", "false && :\r", "\r", "echo $?\r"),
	keysFor("trace", "", "set -x\r", "echo a\r", "\r", "set +x\r"),
	keysFor("posix mode", "", "set -o posix\r", "echo $HISTCMD sr\t\r", "set +o posix\r", "echo b\r"),
	keysFor("all exported", "", "set -a\r", "x=1\r", "env | grep -c '^__\\|^x='\r"),
	keysFor("all exported for a while", "export PS2", "set -a\r", "x=1\r", "set +a\r", "env | grep -o '^PS.\\|^histchars'\r"),
	keysFor("odd IFS", "", "IFS=25\r", "set -- a 'b c'\r", "echo \"$*\"\r"),
	keysFor("error trap", "", "trap 'echo trapped' ERR\r", "false\r", "true\r"),
	keysFor("exit trap", "", "trap 'echo bye' EXIT\r"),
	keysFor("read", "", "~read -p 'name: ' x\r", "?\nname:", "some one\r", "echo $x\r"),
	keysFor("end of input for cat", "", "~echo re''ady; cat\r", "?ready", "~line\r", "?line\nline\n", "\x04"),
	keysFor("interrupt a command", "", "~"+blocker+"; echo no\r", "?onair", "\x03", "echo $?\r"),
	keysFor("interrupt a loop of builtins", "", "~echo on''air; while :; do :; done\r", "?onair", "\x03", "echo $?\r"),
	keysFor("interrupt while typing", "", ": last\r", "~echo no", "?echo no", "\x03", "echo $? $_\r"),
	keysFor("interrupt a continuation", "", "if true; then\r", "~echo no", "?echo no", "\x03", "echo $?\r"),
	keysFor("stop and resume", "", "~"+blocker+"\r", "?onair", "\x1a", "jobs\r", "bg\r", "jobs\r", "{ kill -9 %1; wait $!; } 2>/dev/null; echo $?\r"),
	keysFor("stopped jobs delay exit", "", "~"+blocker+"\r", "?onair", "\x1a", "exit\r"),
	keysFor("background job", "", "{ sleep 100 & } 2>/dev/null\r", "jobs\r", "disown; kill $!\r"),
	keysFor("job notice", "mkfifo gate", "{ cat gate & } 2>/dev/null\r", ": >gate; while kill -0 $! 2>/dev/null; do :; done; env true\r", "echo next\r"),
	keysFor("ignoreeof", "IGNOREEOF=1", "\x04", "echo on\r"),
	keysFor("type-ahead", "", "~echo a\recho b\recho c\r", "#3"),
	keysFor("type-ahead for read", "", "~read x\nvalue\n", "#1", "echo $x\r"),
	keysFor("paste", "", "~"+pasteBegins+"echo a\rfor i in 1; do\r\techo $i\rdone"+pasteEnds, "?done", "\r"),
	keysFor("pasted control keys", "", pasteBegins+"echo 'a\x15b' | od -c"+pasteEnds+"\r"),
	keysFor("coloured prompt", `PS1='\[\e]0;title\a\e[1;32m\]\W\[\e[0m\] \$ '`, "echo "+strings.Repeat("x", 90)+"\x01\x06\x06\x06\x06 y\r"),
	keysFor("two-line prompt", `PS1='top $?\nlow> '`, "false\r", "echo ac"+keyLeft+"b\r"),
	keysFor("prompt numbers", `PS1='\! \# $ '`, "true\r", "echo a\r", "\r", "~no", "?$ no", "\x03", "set -o vi\r", "true\r"),
	keysFor("changed prompts", `PS0='go\n'`, "PS1=$'\\001\\002a\\\\\\\\ \"b\" $x> '; x=1\r", "PS2=\r", "echo \\\r", "\"$PS2\" ${#PS1}\r"),
	keysFor("prompt command", `PROMPT_COMMAND='PS1="$? ${PIPESTATUS[*]} $((++n))> "'`, "true | false\r", "\r", "PROMPT_COMMAND=\"echo x;$PROMPT_COMMAND\"\r", "\r"),
	keysFor("prompt command array", `PROMPT_COMMAND=('echo one' 'stty size; ls /proc/self/fd')`, "true\r"),
	keysFor("output without a newline", "", "printf abc\r", "echo ac"+keyLeft+"b\r"),
	keysFor("no echo", "", "stty -echo\r", "echo hidden\r", "stty echo\r"),
	keysFor("size", "", "echo $COLUMNS $LINES; stty size\r"),
	keysFor("history keys", "", "echo 1\r", "echo 2\r", keyUp+keyUp+"\r", "echo 3"+keyUp+keyDown+"\r", "\x10\x10\x10\x0e\r", "history\r"),
	keysFor("history controls", "HISTCONTROL=ignoreboth HISTIGNORE=ls", "echo a\r", "echo a\r", " echo b\r", "ls\r", "set +o history\r", "echo c\r", "history\r"),
	keysFor("text that looks like a modifier", "", "echo a b\r", "^a^host:path\r", "!!:s/b/c/ x:port\r", "!!:s/c/d/:p y:p\r", "history\r"),
	keysFor("history expansion", "", "echo one two\r", "!!\r", "echo !$ '!!' !e:1\r", "^one^1\r", "!nope\r", "!ec:p\r", "history\r", "set +H\r", "echo !!\r"),
	keysFor("history verify", "shopt -s histverify", "echo a\r", "!! b\r", " c\r"),
	keysFor("search", "", "echo apple\r", "echo berry\r", "echo apricot\r", "\x12ap\x12\r", "\x12err\x05 pie\r", "echo x\x12zzz\x07y\r"),
	keysFor("fc", "FCEDIT='sed -i s/two/three/'", "echo one\r", "fc -s one=two\r", "fc\r", "fc -l\r", "fc -ln -2\r", "history\r"),
	keysFor("last word", "", "echo a 'b c'\r", "echo d\r", "echo \x1b. \x1b.\x1b.\r"),
	keysFor("motion", "", "cho b d\x01e\x05 e\x1bb\x1bbc \x1bf!\x02\x04\r", "echo b\x1b[H:\x1b[3~\x1b[H\x1b[3~e\x1b[F c\x1b[1;5Dx\r"),
	keysFor("kill and yank", "", "echo a/b c-d\x17\x19 \x19\x1b\x7f\r", "junk\x15echo \x19\x02\x02\x0b\r", "echo one two\x1bb\x1bb\x1bd\x05\x19\x19\x1by\r"),
	keysFor("case, order and undo", "", "echo ab cd\x14\x1bt\r", "echo ab cd\x1bb\x1bb\x1bu\x1bc\r", "echo keep\x17\x1f\r", "echo \x1b3x\r"),
	keysFor("quoted insert", "", "echo 'a\x16\tb' | od -c\r"),
	keysFor("clear screen", `PS1='top\n$ '`, "echo gone\r", "echo kept\x0c\r"),
	keysFor("UTF-8", "", "echo héllo 日本語"+keyLeft+keyLeft+"\x7f中"+keyRight+"x\r", "echo "+strings.Repeat("語", 45)+"\x01\x1bf a\r"),
	keysFor("line that fills the row", "", "echo "+strings.Repeat("x", 73)+"\r", "~echo "+strings.Repeat("y", 80), "?yyy\nyyyyyyy\n", "\x17z\r"),
	keysFor("vi mode", "set -o vi", "echo one two\x1bbcwthree\x1b0wiX\r", "echo a b c\x1bFaxA d\r", "\x1bkdbD\r"),
	keysFor("vi mode at the prompt", "", "set -o vi\r", "echo ab\x1bhrx\r", "set -o emacs\r", "cho c\x01e\r"),
	keysFor("bindings", `bind '"\e[A": history-search-backward'`, "echo a\r", "true\r", "ec"+keyUp+"\r", `bind '"\C-t": "echo macro"'`+"\r", "\x14\r"),
	keysFor("complete a command", "uniquefunction() { echo ran; }", "uniquef\t\r", "true; uniquef\t\r"),
	keysFor("complete a file", "complete -r", "echo sr\tma\t\r", "echo my\t\r", "echo 'my\t\r", "echo \"it\t\r", "echo my\\ f\t\r", "cat <sr\tma\t\r"),
	keysFor("complete after a sign", "complete -r; uniquevariable=5", "echo --in=sr\t\r", "echo $uniquev\t\r", "echo ~/wo\t >/dev/null\r"),
	keysFor("list completions", "complete -r", "~echo src/\t", "~\t", "?main.c", "\r"),
	keysFor("completion specifications", `complete -W 'start stop' svc; svc() { echo $*; }; f() { COMPREPLY=("$1-$2-$3-$COMP_CWORD"); compopt -o nospace; }; complete -F f echo`,
		"svc sto\tsta\t\r", "echo a b\tc\r"),
}

// Each transcript leaves the same screen, history file and status in both shells.
func TestPromptMatchesBash(t *testing.T) {
	for _, c := range slices.Concat(transcripts, editingTranscripts, completionTranscripts, hookTranscripts) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			compareWithBash(t, c)
		})
	}
}

func compareWithBash(t *testing.T, c transcript) {
	t.Helper()
	play := func(program string) (seen string, status int) {
		w := newWorld(t, "build/a.o", "src/main.c", "src/util.c", "my file.txt", "it's.txt").with(useTestedBash)
		y := w.prompt(program, c.rc)
		y.play(c.steps...)
		y.press("exit\r")
		status = y.end()
		w.wantPresent("build/a.o")
		history, _ := os.ReadFile(w.home + "/.bash_history")
		return y.screen() + "--- history file\n" + strings.ReplaceAll(string(history), "\n\n", "\n"), status
	}
	want, wantStatus := play(testedBash)
	got, gotStatus := play(safeshBin)
	if got != want || gotStatus != wantStatus {
		t.Errorf("status %d under bash and %d under safesh\n%s", wantStatus, gotStatus, sideBySide(want, got))
	}
}

func sideBySide(left, right string) string {
	var out strings.Builder
	for left != "" || right != "" {
		var a, b string
		a, left, _ = strings.Cut(left, "\n")
		b, right, _ = strings.Cut(right, "\n")
		if a == b {
			fmt.Fprintf(&out, "  %s\n", a)
		} else {
			fmt.Fprintf(&out, "! %-40s | %s\n", a, b)
		}
	}
	return out.String()
}

func TestPromptUsesBashCompletion(t *testing.T) {
	need(t, "git")
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		unavailable(t, "bash-completion is not installed")
	}
	t.Parallel()
	compareWithBash(t, keysFor("", ". "+library+"; git init -q -b trunk; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a",
		"git checko\ttru\t\r", "git log --onel\t--form\t%s\r", "ls my\t\r", "ls my\\ f\t\r", "ls 'my f\t\r", "ls it\t\r", "cd sr\t\r", "ls --colo\tnev\t\r"))
}
