package git

import (
	"slices"
	"strings"
)

// ValueOptions lists git's own options that take the next word as their value.
const ValueOptions = "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix"

// Split returns the subcommand among git's arguments, and the words before and after it.
// Without a subcommand, all are options.
func Split(args []string) (options []string, command string, rest []string) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[:i], args[i], args[i+1:]
		}
		if slices.Contains(strings.Fields(ValueOptions), args[i]) {
			i++
		}
	}
	return args, "", nil
}
