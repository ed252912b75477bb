package intercept

import (
	"cmp"
	"runtime"
	"strings"
)

// Rm is an argument list as rm reads it.
type Rm struct {
	Recursive bool
	// Of Force and Interactive the last one given wins.
	Force, Interactive bool
	Verbose            bool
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

// These stand for long options that have no short one.
const (
	optionInert   = 0
	optionUnknown = '?'
)

// rmLongOptions are GNU rm's, each with the short option that means the same.
var rmLongOptions = [...]struct {
	name  string
	short byte
}{
	{"dir", 'd'}, {"force", 'f'}, {"help", optionInert}, {"interactive", 'i'}, {"no-preserve-root", 'd'},
	{"one-file-system", 'd'}, {"preserve-root", 'd'}, {"recursive", 'r'}, {"verbose", 'v'},
	{"version", optionInert}, {"-presume-input-tty", 'd'},
}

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
			rm.apply(rmLongOption(arg[2:]))
		default:
			rm.Flags = append(rm.Flags, arg)
			for _, short := range []byte(arg[1:]) {
				rm.apply(cmp.Or(short, optionUnknown))
			}
		}
	}
	return rm
}

func (rm *Rm) apply(short byte) {
	switch short {
	case 'r', 'R':
		rm.Recursive = true
	case 'f':
		rm.Force = true
		rm.Interactive = false
	case 'i', 'I':
		rm.Force = false
		rm.Interactive = true
	case 'v':
		rm.Verbose = true
	case 'd':
	case optionInert:
		rm.Inert = true
	default:
		rm.Unknown = true
	}
}

// rmLongOption returns the short option with the same effect.
func rmLongOption(option string) byte {
	given, value, hasValue := strings.Cut(option, "=")
	if given == "safesh-grant" { // a call that has had its review, and that only the guard takes
		return optionInert
	}
	name, short := "", byte(optionUnknown)
	for _, long := range rmLongOptions {
		if strings.HasPrefix(long.name, given) {
			if name != "" {
				return optionUnknown
			}
			name = long.name
			short = long.short
		}
	}
	abbreviates := func(word string) bool { return value != "" && strings.HasPrefix(word, value) }
	switch {
	case !hasValue, name == "preserve-root" && value == "all":
		return short
	case name != "interactive":
		return optionUnknown
	case abbreviates("never"), abbreviates("none"):
		return 'f'
	case abbreviates("once"), abbreviates("always"), abbreviates("yes"):
		return 'i'
	}
	return optionUnknown
}
