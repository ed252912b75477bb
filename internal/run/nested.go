package run

import (
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/intercept/reading"
)

// shellTakes judges the arguments of a shell that a tool would run, as in
// `find -exec sh -c 'mv ...'`: whether its code may lose a file, and names only
// programs that need no privileges.
func shellTakes(args []string) bool {
	trace := intercept.TraceOf(shellCode(args), intercept.Shell{})
	takes := slices.ContainsFunc(trace.Redirections, func(r intercept.Redirection) bool { return !r.Appends })
	for _, c := range trace.Commands {
		words := c.Words
		if len(words) > 1 && words[0] == "exec" {
			words = words[1:]
		}
		switch {
		case !c.Own:
		case takesAsTool(words):
			takes = true
		case !needsNoPrivileges(words):
			return false
		}
	}
	return takes && !trace.Partial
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

// needsNoPrivileges knows the programs with which find is often told to test, to
// prepare or to report.
func needsNoPrivileges(argv []string) bool {
	name, args := reading.SystemName(argv[0]), argv[1:]
	switch name {
	case "sed":
		return !slices.ContainsFunc(args, mayExecute)
	case "awk":
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "system") || strings.Contains(arg, "|") })
	case "rm", "mkdir", "touch", "chmod", "sort", "uniq", "tac", "iconv", "jq", "date", "mktemp", "set", "shopt", "shift", "read":
		return true
	}
	return reading.OnlyReads(name)
}
