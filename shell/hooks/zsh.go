package hooks

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

var zsh = Shell{
	Name: "zsh", quote: text.Quote, asBash: zshAsBash, startupFile: zshrc,
	loader: `if command -v @SAFESH@ >/dev/null; then eval "$(@SAFESH@ init zsh)"; fi`,
	reader: "() { builtin emulate -L zsh; builtin eval @CODE@; }\n",
}

var zshSyntax = dialect{
	ignored: []string{
		"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "end", "{", "}", "!", "time", "noglob", "nocorrect",
	},
	listing: []string{"for", "foreach", "select", "repeat", "case", "function", "coproc"},
	operators: []string{
		"&>>|", "&>>", "&>|", "&>", ">>!", ">>", ">>|", ">>", ">!", ">", "&!", "&", "&|", "&", "<(", "$(", ">(", "$(", "=(", "$(", ";;", ";",
	},
	qualifiers: true,
}

// zshFlags matches the start of ${(@)list} or ${^list}, but not of ${(e)code}, which runs that.
const zshFlags = `\$\{(\([^)e]*\))?[=^]*`

// zshAsBash flattens only what bash cannot parse. Its *(...) is another thing.
func zshAsBash(t Typed) string {
	code := regexp.MustCompile(zshFlags).ReplaceAllLiteralString(cmp.Or(t.aliases, t.Text), "${")
	code = withoutComments(withoutModifiers(code))
	if !isBash(code) || strings.Contains(code, "*(") {
		code = zshSyntax.flatten(code)
	}
	return withWholeValues(code)
}

// withoutModifiers spells $file:h and ${file:r}, with :t and :e, as bash does.
func withoutModifiers(code string) string {
	removals := map[string]string{"h": "%/*", "t": "##*/", "r": "%.*", "e": "##*."}
	modified := regexp.MustCompile(`\$(?:(\w+):([htre])|\{(\w+):([htre])\})`)
	return modified.ReplaceAllStringFunc(code, func(text string) string {
		parts := modified.FindStringSubmatch(text)
		return "${" + parts[1] + parts[3] + removals[parts[2]+parts[4]] + "}"
	})
}

// withoutComments escapes each # with which bash would begin one. Zsh has removed the real ones,
// and by default has none in a typed line.
func withoutComments(code string) string {
	const most = 100
	for range most {
		start := firstComment(code)
		if start < 0 {
			return code
		}
		code = code[:start] + `\` + code[start:]
	}
	return zshSyntax.flatten(code)
}

// firstComment returns its offset, or -1.
func firstComment(code string) (start int) {
	start = -1
	if !strings.Contains(code, "#") || !isBash(code) {
		return start
	}
	file, _ := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(code), "")
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok && (start < 0 || int(comment.Hash.Offset()) < start) {
			start = int(comment.Hash.Offset())
		}
		_, isLeftAsTyped := node.(*syntax.CmdSubst)
		return !isLeftAsTyped
	})
	return start
}

// zshrc asks zsh for ZDOTDIR, since ~/.zshenv may set it without exporting it.
func zshrc() string {
	dir := cmp.Or(os.Getenv("ZDOTDIR"), state.Home())
	if printed, err := exec.Command("zsh", "-c", `print -rn -- $'\0'${ZDOTDIR-}`).Output(); err == nil {
		dir = cmp.Or(string(printed[strings.LastIndexByte(string(printed), 0)+1:]), dir)
	}
	return filepath.Join(dir, ".zshrc")
}
