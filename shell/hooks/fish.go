package hooks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"safesh/internal/env/state"
)

var fish = Shell{
	Name: "fish", quote: fishQuote, asBash: fishAsBash, startupFile: fishConfig, cannotCancel: true,
	loader: `if status is-interactive; and type -q @SAFESH@; @SAFESH@ init fish | source; end`,
}

var fishSyntax = dialect{
	ignored:    []string{"and", "or", "not", "!", "if", "else", "while", "begin", "end", "{", "}", "time"},
	listing:    []string{"for", "switch", "case", "function", "set"},
	operators:  []string{">?", ">", "2>|", "|", "&|", "|", "$(", "$(", "(", "$(", "`", "\\`"},
	comments:   true,
	fishQuotes: true,
}

func fishAsBash(t Typed) string {
	code := regexp.MustCompile(`\{\$(\w+)\}`).ReplaceAllString(t.Text, "$${$1}") // {$dir}/file
	return withWholeValues(fishSyntax.flatten(code))
}

func fishQuote(word string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word) + "'"
}

func fishConfig() string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(state.Home(), ".config")
	}
	return filepath.Join(base, "fish", "config.fish")
}
