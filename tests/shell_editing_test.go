package tests

import (
	"regexp"
	"strings"
	"testing"
)

// These are more transcripts for TestPromptMatchesBash.

const (
	alt, ctrlX = "\x1b", "\x18"
	noSpecs    = "complete -r; "
)

var editingTranscripts = []transcript{
	keysFor("mark", "", "echo a \x1b b c"+ctrlX+ctrlX+"<"+ctrlX+ctrlX+">\x01\x1b2\x1b "+ctrlX+ctrlX+"\x0b\r", "echo a b\x17\x19"+ctrlX+ctrlX+"x\r"),
	keysFor("region", `bind '"\ew": copy-region-as-kill' '"\eq": kill-region'`, "echo \x1b ab\x1bw \x19 \x1b cd\x1bq\x19\x19\r"),
	keysFor("kill ring turns", "", "one\x15two\x05\x15three\x05\x15echo \x19\x1by \x19\r", "echo \x19\x1by\x1f.\x19\r"),
	keysFor("keyboard macro", "", "echo "+ctrlX+"(a\x02-\x05"+ctrlX+")"+ctrlX+"e\r", "echo \x1b2"+ctrlX+"e\r"),
	keysFor("macro over two lines", `bind '"\C-t": "read -t 0.1 x\recho \"<$x>\""'`, "\x14", "\r"),
	keysFor("arguments", "", "echo a b c d\x1b-\x1bd\x1b-2\x1bu\r", "echo abc\x1b2\x02\x1b-\x0becho \r", "echo \x1b12y\x1b3\x16z\r", "\x05#echo a\x1b1\x1b#"),
	keysFor("nth word", "", "echo a b c\r", "echo d e|cat\r", "echo \x1b1\x1b. \x1b1\x1b.\x1b. \x1b\x19 \x1b0\x1b. \x1b-\x1b.\r", "echo $(echo x y)\r", "echo \x1b.\r"),
	keysFor("shell words", "", "echo 'a b' c\x1b\x14\r", "echo 'a b' c;echo d\x1b\x02\x1b\x02\x1b\x02\x1b\x02\x1b\x04\x1b\x06x\r"),
	keysFor("blanks and overwriting", `bind '"\eo": overwrite-mode'`, "echo a   b\x02\x02\x1b\\\r", "echo abcd\x1bb\x1boxy\x7f\x1boz\r"),
	keysFor("expand the line", "alias e='echo ['; x='1  2'", "echo a\r", "e $x \"$x\" '$x' $(echo b) `echo c` $((2*3)) !$ s* {a,b};  echo d\x1b\x05\r", "history 1\r"),
	keysFor("expand history and tilde", "HOME=/nowhere", "echo a\r", "!! b\x1b^ c\r", "echo ~/x\x1b& ~root\x1b&\r", "HOME=${HISTFILE%/*}\r"),
	keysFor("magic space", "bind Space:magic-space", "echo a b\r", "echo !$ c '!!' !nope \x17\r"),
	keysFor("patterns", "", "echo src/*.c"+ctrlX+"*\r", "echo *.txt"+ctrlX+"*\r", "echo s*/m\x1bg\r", "~echo src/*"+ctrlX+"g", "?util.c\n$ echo src/*", "\r"),
	keysFor("plain search", "", "echo apple\r", "echo berry\r", "\x1bpapp\r\x05 pie\r", "\x1bp^echo b\r\r"),
	keysFor("spelling", "", "echo scr/mian.c\x02"+ctrlX+"s\r"),
	keysFor("version", "", "~echo a"+ctrlX+"\x16", "?GNU bash", "\r"),
	keysFor("inputrc again", ": >~/.inputrc", `echo '"\C-t": "echo new"' >~/.inputrc`+"\r", ctrlX+"\x12\x14\r"),
	keysFor("changing modes", `bind '"\C-t": vi-editing-mode'; bind -m vi-insert '"\C-t": emacs-editing-mode'`,
		"echo ab\x14\x1bhx\r", "echo cd\x1bhxa\x14\x01\x06\x06\x06\x06 \r", "bind -v | grep editing\r"),
	keysFor("vi repeats", "set -o vi", "echo a b c d e\x1b0wdw.\r", "echo a b c\x1b0wcwx\x1bw.w.\r", "echo abcdefg\x1b0w2x.1.\r", "echo a\x1bA b\x1b..\r", "echo abc\x1b0wrxl.\r"),
	keysFor("vi replaces and jumps", "set -o vi", "echo abcd\x1b0wRxy\x1bl2rz\r", "echo {a,{b,c}}d\x1b0%ax\x1b0w%%ay\r", "echo a b c\x1bbma0`ax7|iz\r", "echo x{a,b}y\x1bF{d%\r"),
	keysFor("vi undoes", "set -o vi", "echo a\x1bu\r", "echo a b\x1bxuu\r", "echo c\x1bAd\x1buu\r", "echo e f\x1b0dtfU\r"),
	keysFor("vi history", "set -o vi", "echo a b\r", "echo c\r", "\x1b1G\r", "echo\x1b_\r", "\x1b/c\r\r"),
	keysFor("vi completes", "set -o vi", "echo sr\x1b\\m\x1b\\\r", "echo src/\x1b*\r"),
	keysFor("mode in the prompt", `set -o vi; bind 'set show-mode-in-prompt on'; PS1='top\n$ '`, "echo a\r", "echo b\x1b\r", "~echo c\x1b", "?(cmd)$ echo c", "a\r",
		`bind 'set vi-ins-mode-string \1\e[1m\2+\1\e[0m\2'`+"\r", "set -o emacs\r"),
	keysFor("widget sees the line", `w() { echo "$READLINE_LINE,$READLINE_POINT,$READLINE_MARK"; ((READLINE_POINT -= 2)); }; bind -x '"\C-t": w'`, "~echo \x1b héllo\x14", "?,10,5\n$ echo héllo", "~x\r", "?hélxlo\n$"),
	keysFor("widget changes the bindings", `bind '"\C-t": "\C-xa\C-xb"' '"\C-xb": accept-line'; bind -x '"\C-xa": w'
w() { READLINE_LINE="echo $((++n))" READLINE_POINT=6; if ((n == 1)); then builtin bind '"\C-xb": ""' 2>&-; else bind '"\C-xb": accept-line'; fi; }`,
		"~\x14", "?$ echo 1", "~0\r", "?\n10\n$", "~\x14", "?\n2\n$"),
	keysFor("widget lists the history", `bind -x '"\C-t": builtin fc -lnr -5 | cat'`, "echo a\r", "echo b\r", "~\x14", "?echo b\n         echo a\n$"),
	keysFor("widget fails", `bind -x '"\C-t": : $((1/0))'`, "~echo a\x14", "?\"0\")\n$ echo a", "~\r", "?\na\n$"),
}

const links = noSpecs + "ln -s src lnk; "

var completionTranscripts = []transcript{
	keysFor("link to a folder", links, "echo ln\t.\r", "echo ln\t\t.\r", "echo lnk\t.\r", "echo ln\x1b/.\r", "echo \"ln\t\".\r", "complete -d echo\r", "echo ln\t.\r"),
	keysFor("marked links", links+"bind 'set mark-symlinked-directories on'", "echo ln\t.\r"),
	keysFor("unmarked folders", links+"bind 'set mark-directories off'", "echo sr\t.\r", "echo \x1b?\r"),
	keysFor("listed types", links+"mkfifo pipe; chmod +x my*", "echo \x1b?\r", "bind 'set visible-stats on' 'set colored-stats on'\r", "echo \x1b?\r"),
	keysFor("listed across", noSpecs+"touch long_name_{10..29}; bind 'set print-completions-horizontally on'", "echo lo\t\t\t\r",
		"bind 'set completion-display-width 30' 'set completion-prefix-display-length 4'\r", "echo lo\x1b?\r"),
	keysFor("many matches", noSpecs+"touch f{100..330}; bind 'set completion-display-width 0'",
		"~echo f\x1b?", "?(y or n)", "~xy", "?--More--", "~\r", "?f299\n--More--", "q\r", "~echo f\x1b?", "n\r"),
	keysFor("list at once", noSpecs+"touch ab1 ab2; bind 'set show-all-if-unmodified on'", "echo a\t\t\r", "bind 'set show-all-if-ambiguous on'\r", "echo a\t\r", "echo ab*\t\r"),
	keysFor("case and hidden files", noSpecs+"touch src/.h A_b; d=src; bind 'set completion-ignore-case on' 'set completion-map-case on' 'set match-hidden-files off'",
		"echo SR\tMA\t a-\t $d/UT\t\r", "echo src/\x1b?\r"),
	keysFor("inside a word", noSpecs, "echo src/main.c\x02\x02\x02\t\r", "bind 'set skip-completed-text on'\r", "echo src/main.c\x02\x02\x02\t\r"),
	keysFor("completion disabled", "bind 'set disable-completion on'", "echo sr\tx\r"),
	keysFor("menu", links+`bind TAB:menu-complete '"\e[Z": menu-complete-backward'`, "echo src/\t\r", "echo src/\t\t\r", "echo src/\t\t\t\r", "echo src/\x1b[Z\r", "echo ln\t.\r",
		"bind 'set menu-complete-display-prefix on'\r", "echo src/\t\t\r"),
	keysFor("complete a pattern", noSpecs, "echo src/m*.c\t\r", "echo m*.txt\t\r", "echo src/*.c\t\r", "echo src/*.c\t\t\r", "echo no*\t\r"),
	keysFor("ignored suffixes", noSpecs+"FIGNORE=.o:~; touch build/a.c build/b.o", "echo build/a\t\r", "echo build/b\t\r", "shopt -u force_fignore\r", "echo build/b\t\r"),
	keysFor("complete by kind", noSpecs+"uniquevariable=5 uniquefolder=src; uniquefunction() { :; }; echo 1.1.1.1 uniquehost >../hosts; HOSTFILE=../hosts",
		"echo uniquev\x1b$ uniquef\x1b! roo\x1b~ uniq\x1b@ a@uniq\t $uniquef\t\r", "echo $unique"+ctrlX+"$\r", "echo uniquef"+ctrlX+"! src/"+ctrlX+"/\r"),
	keysFor("variable that names no folder", noSpecs+"uniqueempty=", "echo $uniquee\t.\r"),
	keysFor("expanded tilde", noSpecs+"HOME=/usr", "echo ~/bi\t\r", "bind 'set expand-tilde on'\r", "echo ~/bi\t\r"),
	keysFor("specification for an empty line", `complete -E -W 'pwd'; uniquefunction() { echo ran; }`, "\t>/dev/null\r", "uniquef\t\r"),
	keysFor("specification for a command's name", `f() { seen="$1|$2|$COMP_LINE"; [[ $2 != e ]] || COMPREPLY=(echo); }; complete -I -F f; uniquefunction() { :; }`,
		"e\t$seen\r", "true; e\ta\r", "uniquef\t\x01: \r", "complete -I -o bashdefault -F f\r", "uniquef\t\r"),
	keysFor("expanded folders", noSpecs+"d=../share u=/usr; shopt -s direxpand", "echo src/ma\t ./sr\t\r",
		"cd /usr/bin; HOME=/usr\r", "echo $d/base-f\t $u/bi\t\r", "echo ../sha\t ~/bi\t /usr/./bi\t ./bashb\t\r", "echo $u/nope/\t\r"),
	keysFor("mended folders", noSpecs+"cd /usr; shopt -s dirspell direxpand", "echo bni/bashb\t\r", "echo /usr/shrae/base-f\t\r", "echo nothing/a\t\r"),
	keysFor("insert all", noSpecs, "echo src/\x1b*\r", "echo src/\x1b{\r", "echo aardvark\r", "echo aar\x1b\t\r"),
	keysFor("whole line for a specification", `f() { seen="$COMP_LINE|$COMP_POINT|$COMP_CWORD|${COMP_WORDS[*]}|$2|$3|$COMP_TYPE"; }; complete -F f :`,
		": a bc d; echo \"$seen\"\x01\x1b5\x06\t\r", ": a   'b c'\x01\x1b4\x06\x1b?\x05; echo \"$seen\"\r", "true; : --x=y z\x1b3\x02\t\x05; echo \"$seen\"\r"),
	keysFor("specification uses the terminal", `f() { echo as''king >&2; read -r -n2 x; COMPREPLY=("got$x"); }; complete -F f echo`, "~echo \t", "?asking", "~ok", "?gotok", "\r"),
}

var hookTranscripts = []transcript{
	keysFor("debug trap", `PROMPT_COMMAND='true'; seen=(); trap 'seen+=("$BASH_COMMAND")' DEBUG`,
		"seen=()\r", "echo a; echo b\r", "\r", "~no", "?$ no", "\x03", "set -T\r", "f() { :; }; f\r", "printf '%s\\n' \"${seen[@]}\"\r"),
	keysFor("debug trap set later", "", `trap 'echo "<$? $_ $BASH_COMMAND>"' DEBUG`+"\r", "false x\r", "true\r", "trap - DEBUG\r"),
	keysFor("prompt command sees itself", `PROMPT_COMMAND=('echo "$? $_ ${PIPESTATUS[*]} ${PROMPT_COMMAND[1]} ${#PROMPT_COMMAND[@]}"' 'echo $? ${PIPESTATUS[*]}')`,
		"false | true | false x\r", "! true y\r", "PROMPT_COMMAND[1]=:\r", "\r"),
	keysFor("prompt command edits itself", `once() { echo once; PROMPT_COMMAND=${PROMPT_COMMAND/once/echo again}; PROMPT_COMMAND+=('echo last'); }; PROMPT_COMMAND=once`, "\r", "\r"),
	keysFor("prompt command copied", `PROMPT_COMMAND=('echo own'); saved=("${PROMPT_COMMAND[@]}"); all() { for c in "${saved[@]}"; do eval "$c"; done; }; PROMPT_COMMAND=all`, "echo a\r"),
	keysFor("prompt command run by hand", `PROMPT_COMMAND='echo own'; w() { for c in "${PROMPT_COMMAND[@]}"; do eval "$c"; done; }; bind -x '"\C-t": w'`,
		`eval "$PROMPT_COMMAND"`+"\r", "~echo a\x14", "?own\nown\nown\n$ echo a", "~\r", "?\na\nown\n$"),
	keysFor("prompt command lists the history", `PROMPT_COMMAND='builtin fc -ln -1 2>&-'`, "echo a\r", "echo b\r"),
	keysFor("traced prompt command", `PROMPT_COMMAND=true`, "set -x\r", "echo a\r", "set +x\r"),
	keysFor("function named builtin", "", "builtin() { echo mine; false; }\r", "builtin x\r", "set -o vi\r", "unset -f builtin\r"),
}

func TestColouredCompletions(t *testing.T) {
	t.Parallel()
	coloured := regexp.MustCompile(`\x1b\[(0?1;3\d)m(\w+)`)
	const rc = `export LS_COLORS='di=01;33:*.c=01;31:so=01;35'; complete -r; echo set colored-stats on >~/.inputrc`
	got := besideBash(t, nil, rc, func(_ *world, y *tty) string {
		y.play(": src/\x1b?\r", "touch ab1 ab2; bind 'set colored-completion-prefix on' 'set colored-stats off'\r", ": a\x1b?\r")
		y.lastScreen()
		var seen []string
		for _, match := range coloured.FindAllStringSubmatch(y.raw(), -1) {
			seen = append(seen, match[1]+" "+match[2])
		}
		return strings.Join(seen, ", ")
	})
	wantIn(t, got, "01;33 deep, 01;31 main, 01;35 ab, 01;35 ab")
}
