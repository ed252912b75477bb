package run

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
	file, err := bounded.Parse(shellCode(args))
	if err != nil {
		return false
	}
	takes, known := false, true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			truncates := node.Op == syntax.RdrOut || node.Op == syntax.RdrClob || node.Op == syntax.RdrAll
			takes = takes || truncates && node.Word.Lit() != "/dev/null"
		case *syntax.CallExpr:
			words := literalWords(node)
			if len(words) > 1 && words[0] == "exec" {
				words = words[1:]
			}
			if takesAsTool(words) {
				takes = true
			} else if len(words) > 0 && !needsNoPrivileges(words) {
				known = false
			}
		}
		return known
	})
	return takes && known
}

// shellCode returns the operand of -c, or "" if there is none or the shell would read
// start-up files.
func shellCode(args []string) string {
	hasCode := false
	for i := 0; i < len(args); i++ {
		letters, isOption := strings.CutPrefix(args[i], "-")
		switch {
		case !isOption && hasCode:
			return args[i]
		case !isOption || strings.Trim(letters, "-ceEfuxo") != "":
			return ""
		case strings.HasSuffix(letters, "o"):
			i++
		}
		hasCode = hasCode || strings.Contains(letters, "c")
	}
	return ""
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
func needsNoPrivileges(argv []string) bool {
	name, args := systemName(argv[0]), argv[1:]
	switch name {
	case "sed":
		return !slices.ContainsFunc(args, mayExecute)
	case "awk":
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "system") || strings.Contains(arg, "|") })
	case "rm", "mkdir", "touch", "chmod", "sort", "uniq", "tac", "iconv", "jq", "date", "mktemp", "set", "shopt", "shift", "read":
		return true
	}
	return alwaysReads(name) || slices.Contains(testingBuiltins[:], name)
}
