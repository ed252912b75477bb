package reading

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/env/state"
)

// WritesNothing reports whether the line is sure to create, change and remove no file,
// other than by those commands of safesh that take their own checkpoints. For a live
// shell it holds only after Follow. Where its descriptors lead is up to whoever opened them.
func (e *Effects) WritesNothing() bool {
	t := e.Trace
	switch {
	case t.Partial, t.Evaluates, e.unfollowed, len(t.Redirections) > 0:
		return false
	case len(t.Functions) > len(e.followed): // the line defines one, or fails to
		return false
	case slices.ContainsFunc(t.Assignments, func(a intercept.Assignment) bool { return !onlyFormats(a.Name) }):
		return false
	}
	var programs []string
	for _, c := range t.Commands {
		switch name := c.Name(); {
		case c.Direct && slices.Contains(e.followed, name): // its body is among the commands
		case !alwaysReads(name) && (!c.Known || !readsWith(name, c.Args())):
			return false
		case e.getenv("BASH_FUNC_"+name+"%%") != "":
			return false
		case !isBuiltin(name) && !slices.Contains(programs, name):
			programs = append(programs, name)
		}
	}
	return !slices.ContainsFunc(programs, e.isOverridden)
}

// isOverridden reports whether PATH leads to something other than the usual program.
func (e *Effects) isOverridden(name string) bool {
	path := e.Find(name)
	if filepath.Base(name) == "safesh" {
		return !state.IsSafesh(path)
	}
	return filepath.Dir(path) != "/usr/bin" && filepath.Dir(path) != "/bin"
}

// OnlyReads reports whether a command is one that is used to read, and runs no other.
func OnlyReads(name string) bool {
	runsAnother := name == "command" || name == "builtin"
	return (alwaysReads(name) && !runsAnother) || slices.Contains(testingBuiltins[:], name)
}

// Commands that write to no file, whatever their arguments.
var (
	readingBuiltins = [...]string{
		":", "true", "false", "echo", "pwd", "cd", "pushd", "popd", "dirs", "exit", "return", "type", "help", "break", "continue",
		"command", "builtin", // what these run is a command of its own
	}
	readingPrograms = [...]string{
		"ls", "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "cut", "tr", "stat", "du", "df", "id", "whoami", "uname",
		"basename", "dirname", "realpath", "readlink", "sleep", "seq", "nl", "cmp", "diff", "comm", "printenv", "nproc",
		"sha1sum", "sha256sum", "sha512sum", "md5sum", "cksum", "od", "hexdump", "strings", "tac", "rev", "paste", "column",
		"fold", "jq", "which", "date", "ps", "pgrep", "free", "uptime", "who", "groups", "tty", "clear",
	}
	// testingBuiltins do so unless they are given -v, which evaluates a subscript.
	testingBuiltins = [...]string{"test", "[", "printf"}
	// historyCommands are those of safesh that take their own checkpoints.
	historyCommands = [...]string{"list", "undo", "redo", "show", "diff", "log", "purge", "hook"}
)

// alwaysReads reports whether a command writes to no file, whatever its arguments.
func alwaysReads(name string) bool {
	return slices.Contains(readingBuiltins[:], name) || slices.Contains(readingPrograms[:], name)
}

// isBuiltin tells the shell's own among the commands that may only read.
func isBuiltin(name string) bool {
	return slices.Contains(readingBuiltins[:], name) || slices.Contains(testingBuiltins[:], name) ||
		slices.Contains([]string{"history", "jobs", "alias"}, name)
}

// readsWith reports whether a command writes to no file when it has exactly these arguments.
func readsWith(name string, args []string) bool {
	if filepath.Base(name) == "safesh" { // an agent's hook has its path
		return len(args) > 0 && slices.Contains(historyCommands[:], args[0])
	}
	switch name {
	case "test", "[", "printf":
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-v") })
	case "env", "history", "jobs", "alias", "hostname":
		return len(args) == 0
	case "find":
		return !slices.ContainsFunc(args, isFindAction)
	case "sort":
		return !hasOption(args, "oT", "--output", "--compress-program", "--temporary-directory")
	case "tree":
		return !hasOption(args, "oR")
	case "file":
		return !hasOption(args, "CzZp", "--compile", "--uncompress", "--uncompress-noreport", "--preserve-date")
	case "rg":
		return !hasOption(args, "", "--pre", "--hostname-bin")
	case "uniq": // its second operand is the output
		return len(args) == 0 || !slices.ContainsFunc(args[:len(args)-1], isOperand)
	case "sed":
		return sedPrints(args)
	}
	return false
}

func isOperand(arg string) bool { return len(arg) < 2 || arg[0] != '-' || arg == "--" }

func isFindAction(arg string) bool {
	return slices.ContainsFunc([]string{"-delete", "-exec", "-ok", "-fprint", "-fls"}, func(start string) bool {
		return strings.HasPrefix(arg, start)
	})
}

// hasOption looks for any of some short options, or a long one however it is abbreviated.
// It reads on after --, which may be an option's value.
func hasOption(args []string, letters string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if !strings.HasPrefix(arg, "--") {
			return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
		}
		name, _, _ := strings.Cut(arg, "=")
		return name != "--" && slices.ContainsFunc(long, func(option string) bool { return strings.HasPrefix(option, name) })
	})
}

// sedPrints knows one use of sed, to print lines by their numbers: sed -n 10,20p FILE.
func sedPrints(args []string) bool {
	if len(args) < 2 || args[0] != "-n" {
		return false
	}
	byNumber := strings.Trim(args[1], "0123456789,$+p; ") == ""
	return byNumber && !slices.ContainsFunc(args[2:], func(arg string) bool { return !isOperand(arg) })
}

// onlyFormats reports whether a variable can do no more than change how a program words its output.
func onlyFormats(name string) bool {
	return strings.HasPrefix(name, "LC_") || slices.Contains([]string{"LANG", "TZ", "NO_COLOR", "COLUMNS"}, name)
}
