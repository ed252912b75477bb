package hooks

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/text"
	"safesh/shell/internal/judge"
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
	listing:    []string{"for", "foreach", "select", "repeat", "case", "function", "coproc"},
	operators:  []string{">>!", ">>", ">>|", ">>", ">!", ">", "&!", "&", "&|", "&", "<(", "$(", ">(", "$(", "=(", "$(", ";;", ";"},
	qualifiers: true,
}

// zshFlags matches the start of ${(@)list} or ${^list}, but not of ${(e)code}, which runs that.
const zshFlags = `\$\{(\([^)e]*\))?[=^]*`

// zshAsBash flattens only what bash cannot parse. Its *(...) is another thing.
func zshAsBash(t Typed) string {
	code := regexp.MustCompile(zshFlags).ReplaceAllLiteralString(cmp.Or(t.aliases, t.Text), "${")
	if _, err := judge.Parse(code); err != nil || strings.Contains(code, "*(") {
		code = zshSyntax.flatten(code)
	}
	return withWholeValues(code)
}

// zshrc asks zsh for ZDOTDIR, since ~/.zshenv may set it without exporting it.
func zshrc() string {
	dir := cmp.Or(os.Getenv("ZDOTDIR"), state.Home())
	if printed, err := exec.Command("zsh", "-c", `print -rn -- $'\0'${ZDOTDIR-}`).Output(); err == nil {
		dir = cmp.Or(string(printed[strings.LastIndexByte(string(printed), 0)+1:]), dir)
	}
	return filepath.Join(dir, ".zshrc")
}
