package cover

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

// shellTakes judges the arguments of a shell that a tool would run, as in
// `find -exec sh -c 'mv ...'`: whether its code may lose a file, and names only
// programs that need no privileges.
func shellTakes(args []string) bool {
	if len(args) < 2 || !strings.HasPrefix(args[0], "-") || strings.Trim(args[0], "-eux") != "c" {
		return false
	}
	file, err := bounded.Parse(args[1])
	if err != nil {
		return false
	}
	takes, known := false, true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			takes = takes || node.Op == syntax.RdrOut && node.Word.Lit() != "/dev/null"
		case *syntax.CallExpr:
			words := literalWords(node)
			if takesAsTool(words) {
				takes = true
			} else if len(words) > 0 && !needsNoPrivileges(words[0]) {
				known = false
			}
		}
		return known
	})
	return takes && known
}

// literalWords has "" for each word that depends on a variable.
func literalWords(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i], _ = literal(arg)
	}
	return words
}

// needsNoPrivileges knows the programs with which find is often told to test, to
// prepare or to report.
func needsNoPrivileges(name string) bool {
	others := [...]string{"rm", "mkdir", "touch", "chmod", "shift", "read"}
	return slices.Contains(slices.Concat(inertPrograms[:], inertBuiltins[:], testingBuiltins[:], others[:]), name)
}
