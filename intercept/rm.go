package intercept

import (
	"runtime"
	"strings"
)

// Rm is an argument list as rm reads it.
type Rm struct {
	Recursive bool
	// Of Force and Interactive the last one given wins.
	Force, Interactive bool
	// Once is set if Interactive is from -I, and NeverAsks if --interactive=never was given,
	// which unlike -f is not silent about a missing name.
	Once, NeverAsks bool
	// These are -v, -d, --one-file-system, --preserve-root=all and ---presume-input-tty.
	Verbose, EmptyDirs, OneFileSystem, PreserveAll, PresumeTerminal bool
	// Inert is set by --help or --version: rm deletes nothing. An option that GNU
	// rm rejects does not set it, because another rm may take that option.
	Inert bool
	// Unknown is set if an option is not one of GNU rm's. Another rm may take it.
	Unknown bool
	// Flags are as given, without a closing --.
	Flags    []string
	Operands []string

	operandAt []int // the index of each operand
	dashesAt  int   // the index from which nothing is an option
}

// Recurses reports whether rm would descend into folders.
func (rm Rm) Recurses() bool { return rm.Recursive && !rm.Inert }

// ParseRm reads the arguments after the name. Options may follow operands
// unless posixlyCorrect is set, and long ones may be abbreviated.
func ParseRm(args []string, posixlyCorrect bool) Rm {
	rm := Rm{dashesAt: len(args)}
	for i, arg := range args {
		switch {
		case i >= rm.dashesAt || len(arg) < 2 || arg[0] != '-':
			rm.Operands = append(rm.Operands, arg)
			rm.operandAt = append(rm.operandAt, i)
			if posixlyCorrect || runtime.GOOS == "darwin" {
				rm.dashesAt = min(rm.dashesAt, i+1)
			}
		case arg == "--":
			rm.dashesAt = i
		case arg[1] == '-':
			rm.Flags = append(rm.Flags, arg)
			rm.apply(inFull(arg))
		default:
			rm.Flags = append(rm.Flags, arg)
			for i := 1; i < len(arg); i++ {
				rm.apply("-" + arg[i:i+1])
			}
		}
	}
	return rm
}

func (rm *Rm) apply(option string) {
	switch option {
	case "-r", "-R", "--recursive":
		rm.Recursive = true
	case "--interactive=never", "--interactive=none":
		rm.NeverAsks = true
		fallthrough
	case "-f", "--force":
		rm.Force = true
		rm.Interactive = false
	case "-i", "-I", "--interactive", "--interactive=once", "--interactive=always", "--interactive=yes":
		rm.Force = false
		rm.Interactive = true
		rm.Once = option == "-I" || option == "--interactive=once"
	case "-v", "--verbose":
		rm.Verbose = true
	case "-d", "--dir":
		rm.EmptyDirs = true
	case "--one-file-system":
		rm.OneFileSystem = true
	case "--preserve-root=all":
		rm.PreserveAll = true
	case "---presume-input-tty":
		rm.PresumeTerminal = true
	case "--preserve-root", "--no-preserve-root":
	case "--help", "--version", grantOption:
		rm.Inert = true
	default:
		rm.Unknown = true
	}
}

const (
	// rmLongOptions are GNU rm's.
	rmLongOptions = "--dir --force --help --interactive --no-preserve-root --one-file-system --preserve-root " +
		"--recursive --verbose --version ---presume-input-tty"
	// grantOption marks a call that has had its review, and that only the guard takes.
	grantOption = "--safesh-grant"
)

// inFull undoes the abbreviations in a long option.
func inFull(option string) string {
	given, value, hasValue := strings.Cut(option, "=")
	name := completion(given, rmLongOptions)
	switch {
	case given == grantOption:
		return given
	case name == "--no-preserve-root": // which GNU rm takes only in full
		return option
	case !hasValue:
		return name
	case name != "--interactive":
		return name + "=" + value
	case value == "n": // never or none, which mean the same
		return name + "=never"
	}
	return name + "=" + completion(value, "never none once always yes")
}

// completion returns the one word of a list that starts with a prefix, or "".
func completion(prefix, list string) (found string) {
	for word := range strings.FieldsSeq(list) {
		if strings.HasPrefix(word, prefix) {
			if found != "" {
				return ""
			}
			found = word
		}
	}
	return found
}
