package hooks

import (
	"path/filepath"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/text"
	"safesh/shell/internal/judge"
)

// Bash's hook has these limits:
//
//   - set -x does not trace it, but a few of its lines reach a BASH_XTRACEFD, and set -v echoes its calls.
//   - A line that replaces PROMPT_COMMAND may share its step with the next, and in bash 4.4 and 5.0 with all
//     later ones, which safesh doctor reports.
//   - Before 4.4, a line in parentheses has only the guard, and { ...; } >file empties the file before the checkpoint.
var bash = Shell{
	Name: "bash", quote: text.Quote, asBash: expandAliases,
	startupFile: func() string { return filepath.Join(state.Home(), ".bashrc") },
	profiles:    []string{".bash_profile", ".bash_login", ".profile"},
	loader:      `if command -v @SAFESH@ >/dev/null; then eval "$(@SAFESH@ init bash)"; fi`,
}

func expandAliases(t Typed) string {
	scope := judge.Scope{Options: []string{"expand_aliases"}, Aliases: parseAliases(t.aliases)}
	return scope.Expand(t.Text).Seen
}

// parseAliases reads what `alias -p` prints: alias NAME='VALUE', with '\” for each quote in the value.
func parseAliases(listing string) map[string]string {
	const standIn = "\x00"
	aliases := map[string]string{}
	pieces := strings.Split(strings.ReplaceAll(listing, `'\''`, standIn), "'")
	for i := 1; i < len(pieces); i += 2 {
		head := strings.TrimSuffix(pieces[i-1], "=")
		aliases[head[strings.LastIndexAny(head, " \n")+1:]] = strings.ReplaceAll(pieces[i], standIn, "'")
	}
	return aliases
}
