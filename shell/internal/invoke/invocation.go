// Package invoke is how a bash gets started: its command line, its environment and
// the script that reads its start-up files. It runs no line, and never asks the gate.
package invoke

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/internal/text"
)

// An Invocation is bash's command line, understood.
type Invocation struct {
	Bash string // the real one
	name string // its argv[0]
	// long and short are the options that bash gets as they were given.
	long, short            []string
	stdin, norc, noprofile bool // -s, --norc, --noprofile
	rcfile                 string

	Operands                    []string
	Command, Interactive, Login bool // -c, -i, -l
	Posix, Restricted           bool
	Ask                         bool
	Informs                     bool // bash prints something and runs nothing
	// Options holds what -o, -O and the letters turn on or off, by name.
	Options map[string]bool
}

// optionLetters are the letters that bash takes besides c, i, l, r, s, o and O.
const optionLetters = "abefhkmnptuvxBCDEHPT"

// optionNames has those of them that the gate or a front end has to know about.
var optionNames = ['z']string{
	'f': "noglob", 'k': "keyword", 'n': "noexec", 'D': "noexec", 'p': "privileged", 'B': "braceexpand", 'P': "physical",
}

// Parse reads options as bash does, except that long options may
// also follow short ones.
func Parse(argv []string) (*Invocation, error) {
	in := &Invocation{Options: map[string]bool{}}
	in.setName(argv[0])
	args := argv[1:]
	for len(args) > 0 && isOption(args[0]) {
		option := args[0]
		args = args[1:]
		if option == "-" || option == "--" {
			break
		}
		rest, known, err := in.longOption(option, args)
		if !known {
			rest, err = in.shortOptions(option, args)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; see safesh --help", err)
		}
		args = rest
	}
	in.Operands = args
	if in.Command && len(args) == 0 && !in.Informs {
		return nil, errors.New("-c needs the line to run; see safesh --help")
	}
	_, strict := os.LookupEnv("POSIXLY_CORRECT")
	in.Posix = in.Posix || strict || in.Options["posix"]
	return in, nil
}

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") }

// setName keeps a name that means something to bash, and otherwise says "bash",
// which is what $0 and error messages then show.
func (in *Invocation) setName(arg0 string) {
	path, dashed := strings.CutPrefix(arg0, "-")
	in.Login = dashed
	switch base := filepath.Base(path); {
	case base == "bash" || base == "rbash":
		in.name = arg0
		in.Restricted = base == "rbash"
	case base == "sh":
		in.name = arg0
		in.Posix = true
	case dashed:
		in.name = "-bash"
	default:
		in.name = "bash"
	}
}

func (in *Invocation) longOption(option string, args []string) (rest []string, known bool, err error) {
	name, double := strings.CutPrefix(option, "--")
	if !double {
		// Bash takes "-login" too, but only ahead of the short options.
		if option[0] != '-' || len(in.short) > 0 || in.Command {
			return args, false, nil
		}
		name = option[1:]
	}
	switch name {
	case "ask":
		in.Ask = true
	case "norc":
		in.norc = true
	case "noprofile":
		in.noprofile = true
	case "posix":
		in.Posix = true
	case "rcfile", "init-file":
		if len(args) == 0 {
			return nil, true, fmt.Errorf("%s needs a file", option)
		}
		in.rcfile = args[0]
		args = args[1:]
	case "help", "version", "dump-strings", "dump-po-strings":
		in.Informs = in.Informs || !strings.HasPrefix(name, "dump")
		in.Options["noexec"] = true
		in.long = append(in.long, "--"+name)
	case "debug", "debugger", "login", "noediting", "pretty-print", "restricted", "verbose":
		in.Login = in.Login || name == "login"
		in.Restricted = in.Restricted || name == "restricted"
		in.long = append(in.long, "--"+name)
	default:
		if double {
			return nil, true, fmt.Errorf("unknown option %s", text.Show(option))
		}
		return args, false, nil
	}
	return args, true, nil
}

func (in *Invocation) shortOptions(group string, args []string) (rest []string, err error) {
	sign, on := group[:1], group[0] == '-'
	for _, letter := range group[1:] {
		option := sign + string(letter)
		switch {
		case letter == 'c':
			in.Command = true
			continue
		case letter == 's':
			in.stdin = true
		case letter == 'i':
			in.Interactive = on
		case letter == 'r':
			in.Restricted = on
		case letter == 'l':
			in.Login = true
		case letter == 'o' || letter == 'O':
			if len(args) == 0 {
				return nil, fmt.Errorf("%s needs the name of an option", option)
			}
			in.Options[args[0]] = on
			in.short = append(in.short, option, args[0])
			args = args[1:]
			continue
		case !strings.ContainsRune(optionLetters, letter):
			return nil, fmt.Errorf("unknown option %s", text.Show(option))
		case optionNames[letter] != "":
			in.Options[optionNames[letter]] = on
		}
		in.short = append(in.short, option)
	}
	return args, nil
}

// ReadsProfile reports whether bash is a login shell that has not been told to skip its profile.
func (in *Invocation) ReadsProfile() bool { return in.Login && !in.noprofile }

// HasScript reports whether the first operand is a file to run.
func (in *Invocation) HasScript() bool {
	return len(in.Operands) > 0 && !in.stdin
}

// Argv is the command line for a bash that reads its own start-up files.
func (in *Invocation) Argv(operands ...string) []string {
	var first, last []string
	if in.norc {
		first = append(first, "--norc")
	}
	if in.noprofile {
		first = append(first, "--noprofile")
	}
	if in.Posix {
		first = append(first, "--posix")
	}
	if in.rcfile != "" {
		first = append(first, "--rcfile", in.rcfile)
	}
	if in.Command {
		last = []string{"-c"}
	}
	return in.ArgvWith(first, last, operands)
}

// ArgvWith puts more long and short options around the user's.
func (in *Invocation) ArgvWith(long, short, operands []string) []string {
	argv := slices.Concat([]string{in.name}, long, in.long, in.short, short)
	if len(operands) > 0 && isOption(operands[0]) {
		argv = append(argv, "--")
	}
	return append(argv, operands...)
}

// OptionsOn lists the options that bash will start with, as far as they bear on
// what a line means.
func (in *Invocation) OptionsOn() []string {
	on := map[string]bool{"braceexpand": true, "globasciiranges": true, "globskipdots": true, "interactive_comments": true}
	maps.Copy(on, in.Options)
	if !in.Options["privileged"] {
		for name := range strings.SplitSeq(os.Getenv("SHELLOPTS")+":"+os.Getenv("BASHOPTS"), ":") {
			on[name] = name != ""
		}
	}
	on["posix"] = on["posix"] || in.Posix
	maps.DeleteFunc(on, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(on))
}

// TakesFunctions reports whether bash will define the functions in its environment.
func (in *Invocation) TakesFunctions() bool {
	return !in.Options["privileged"] && os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid()
}

// ReadsStartupFiles reports whether bash may run a file, which may reset PATH,
// before the line.
func (in *Invocation) ReadsStartupFiles() bool {
	if in.Login || in.Interactive || os.Getenv("BASH_ENV") != "" {
		return true
	}
	// An outermost bash that seems to serve a remote user reads ~/.bashrc.
	if level, _ := strconv.Atoi(os.Getenv("SHLVL")); level > 0 || in.norc {
		return false
	}
	_, err := unix.Getpeername(0)
	return err == nil || os.Getenv("SSH_CLIENT") != "" || os.Getenv("SSH2_CLIENT") != ""
}

// Replace turns this process into bash, with nothing of safesh's. It returns only on failure.
func (in *Invocation) Replace() int {
	return FailToStart(in.Bash, syscall.Exec(in.Bash, in.Argv(in.Operands...), os.Environ()))
}
