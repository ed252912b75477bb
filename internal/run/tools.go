package run

import (
	"slices"
	"strings"

	"safesh/intercept/reading"
)

// toolTest returns the test of a file tool's arguments: whether it may then lose a file, and is
// not told to run a program that might need privileges. It is nil for any other program.
func toolTest(name string) func(args []string) bool {
	switch name {
	case "mv", "cp", "ln", "rmdir", "unlink", "truncate", "tee", "dd", "sponge", "patch", "rename", "unzip", "zip", "cpio",
		"gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd", "dos2unix", "unix2dos":
		return always
	case "sed":
		return sedEdits
	case "find":
		return findTakes
	case "git":
		return gitMayDiscard
	case "xargs":
		return prefix("-a", "-d", "-E", "-I", "--arg-file", "--delimiter")
	case "install":
		return without("", "--strip-program")
	case "rsync":
		return without("e", "--rsh", "--rsync-path")
	case "tar":
		return tarRunsNothing
	case "sort":
		return with("o", "--output")
	case "curl":
		return with("oO", "--output", "--remote-name")
	case "wget":
		return with("ON", "--output-document", "--timestamping")
	case "gofmt":
		return with("w")
	case "env":
		return prefix("-u", "--unset", "-C", "--chdir")
	case "timeout":
		return prefix("-s", "--signal")
	case "ionice":
		return prefix("-c", "--class")
	case "stdbuf":
		return prefix("-i", "-o", "-e")
	case "nice", "nohup":
		return prefix()
	}
	return nil
}

// IsTool reports whether safesh may be standing in for a program of that name.
func IsTool(name string) bool { return toolTest(name) != nil }

// with tests for any of some short options, or a long one.
func with(letters string, long ...string) func(args []string) bool {
	return func(args []string) bool {
		for _, arg := range args {
			name, _, _ := strings.Cut(arg, "=")
			switch {
			case arg == "--":
				return false
			case strings.HasPrefix(arg, "--"):
				if slices.ContainsFunc(long, func(option string) bool { return len(name) > 3 && strings.HasPrefix(option, name) }) {
					return true
				}
			case strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters):
				return true
			}
		}
		return false
	}
}

func without(letters string, long ...string) func(args []string) bool {
	return func(args []string) bool { return !with(letters, long...)(args) }
}

func sedEdits(args []string) bool {
	for i, arg := range args {
		// What follows another operand is a file, whatever its name.
		if (i == 0 || strings.HasPrefix(args[i-1], "-")) && mayExecute(arg) {
			return false
		}
	}
	return with("i", "--in-place")(args)
}

// mayExecute looks for sed's e, as a command or as a flag of s.
func mayExecute(script string) bool {
	for command := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";{}\n", r) }) {
		command = strings.TrimLeft(command, " \t0123456789,$!")
		if strings.HasPrefix(command, "/") {
			_, command, _ = strings.Cut(command[1:], "/")
		}
		if command == "e" || strings.HasPrefix(command, "e ") {
			return true
		}
		if len(command) > 3 && command[0] == 's' && strings.ContainsRune("/|#,:@", rune(command[1])) {
			parts := strings.Split(command, command[1:2])
			if flags := parts[len(parts)-1]; len(parts) > 3 && strings.Contains(flags, "e") && strings.Trim(flags, "egpiImM0123456789") == "" {
				return true
			}
		}
	}
	return false
}

func tarRunsNothing(args []string) bool {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args = append([]string{"-" + args[0]}, args[1:]...)
	}
	return without("IF", "--use-compress-program", "--to-command", "--checkpoint-action", "--info-script",
		"--new-volume-script", "--rsh-command", "--rmt-command")(args)
}

// takesAsTool judges a command that another tool would run.
func takesAsTool(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	switch reading.SystemName(argv[0]) {
	case "git":
		return gitDiscards(argv[1:])
	case "sh", "bash", "dash":
		return shellTakes(argv[1:])
	}
	atWork := testFor(argv[0])
	return atWork != nil && atWork(argv[1:])
}

// testFor returns the test of the tool that a command names, or nil. rm is a tool only
// under a path, since the guard has it otherwise.
func testFor(command string) func(args []string) bool {
	name := reading.SystemName(command)
	if name == "rm" && name != command {
		return always
	}
	return toolTest(name)
}

func always([]string) bool { return true }

// prefix tests a program that runs one command, which follows its own options. withName
// are those of them whose value is a word of its own, and need not be a number.
func prefix(withName ...string) func(args []string) bool {
	return func(args []string) bool {
		for i, arg := range args {
			isOption := strings.HasPrefix(arg, "-") || strings.Contains(arg, "=")
			isNumber := strings.IndexAny(arg, ".0123456789") == 0 && !strings.Contains(arg, "/")
			isOwn := arg == "" || isOption || isNumber
			if !isOwn && (i == 0 || !slices.Contains(withName, args[i-1])) {
				return takesAsTool(args[i:])
			}
		}
		return false
	}
}

func findTakes(args []string) (takes bool) {
	for i, arg := range args {
		switch arg {
		case "-delete", "-fprint", "-fprint0", "-fprintf", "-fls":
			takes = true
		case "-exec", "-execdir", "-ok", "-okdir":
			command := args[i+1:]
			if takesAsTool(command) {
				takes = true
			} else if len(command) == 0 || !needsNoPrivileges(command) {
				return false
			}
		}
	}
	return takes
}
