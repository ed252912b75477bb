package shell

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/text"
)

// An invocation is bash's command line, understood.
type invocation struct {
	bash string // the real one
	name string // its argv[0]
	// long and short are the options that bash gets as they were given.
	long, short []string
	operands    []string

	command, stdin, interactive, login bool // -c, -s, -i, -l
	norc, noprofile, posix, restricted bool
	rcfile                             string
	ask                                bool
	informs                            bool // bash prints something and runs nothing
	// options holds what -o, -O and the letters turn on or off, by name.
	options map[string]bool
}

// optionLetters are the letters that bash takes besides c, i, l, r, s, o and O.
// Those that the gate or a front end has to know about come with their name.
const optionLetters = "abefhkmnptuvxBCDEHPT"

func optionName(letter rune) string {
	switch letter {
	case 'f':
		return "noglob"
	case 'k':
		return "keyword"
	case 'n', 'D':
		return "noexec"
	case 'p':
		return "privileged"
	case 'B':
		return "braceexpand"
	case 'P':
		return "physical"
	}
	return ""
}

// parseInvocation reads options as bash does, except that long options may
// also follow short ones.
func parseInvocation(argv []string) (*invocation, error) {
	in := &invocation{options: map[string]bool{}}
	in.setName(argv[0])
	args := argv[1:]
	for len(args) > 0 && args[0] != "" && strings.ContainsRune("-+", rune(args[0][0])) {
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
	in.operands = args
	if in.command && len(args) == 0 && !in.informs {
		return nil, errors.New("-c needs the line to run; see safesh --help")
	}
	_, strict := os.LookupEnv("POSIXLY_CORRECT")
	in.posix = in.posix || strict || in.options["posix"]
	return in, nil
}

// setName keeps a name that means something to bash, and otherwise says "bash",
// which is what $0 and error messages then show.
func (in *invocation) setName(arg0 string) {
	path, dashed := strings.CutPrefix(arg0, "-")
	in.login = dashed
	switch base := filepath.Base(path); {
	case base == "bash" || base == "rbash":
		in.name, in.restricted = arg0, base == "rbash"
	case base == "sh":
		in.name, in.posix = arg0, true
	case dashed:
		in.name = "-bash"
	default:
		in.name = "bash"
	}
}

func (in *invocation) longOption(option string, args []string) (rest []string, known bool, err error) {
	name, double := strings.CutPrefix(option, "--")
	if !double {
		// Bash takes "-login" too, but only ahead of the short options.
		if option[0] != '-' || len(in.short) > 0 || in.command {
			return args, false, nil
		}
		name = option[1:]
	}
	switch name {
	case "ask":
		in.ask = true
	case "login":
		in.login = true
		in.long = append(in.long, "--login")
	case "norc":
		in.norc = true
	case "noprofile":
		in.noprofile = true
	case "posix":
		in.posix = true
	case "rcfile", "init-file":
		if len(args) == 0 {
			return nil, true, fmt.Errorf("%s needs a file", option)
		}
		in.rcfile, args = args[0], args[1:]
	case "help", "version", "dump-strings", "dump-po-strings":
		in.informs = in.informs || !strings.HasPrefix(name, "dump")
		in.options["noexec"] = true
		in.long = append(in.long, "--"+name)
	case "debug", "debugger", "noediting", "pretty-print", "restricted", "verbose":
		in.restricted = in.restricted || name == "restricted"
		in.long = append(in.long, "--"+name)
	default:
		if double {
			return nil, true, fmt.Errorf("unknown option %s", text.Show(option))
		}
		return args, false, nil
	}
	return args, true, nil
}

func (in *invocation) shortOptions(group string, args []string) (rest []string, err error) {
	sign, on := group[:1], group[0] == '-'
	for _, letter := range group[1:] {
		option := sign + string(letter)
		switch {
		case letter == 'c':
			in.command = true
			continue
		case letter == 's':
			in.stdin = true
		case letter == 'i':
			in.interactive = on
		case letter == 'r':
			in.restricted = on
		case letter == 'l':
			in.login = true
		case letter == 'o' || letter == 'O':
			if len(args) == 0 {
				return nil, fmt.Errorf("%s needs the name of an option", option)
			}
			in.options[args[0]] = on
			in.short, args = append(in.short, option, args[0]), args[1:]
			continue
		case !strings.ContainsRune(optionLetters, letter):
			return nil, fmt.Errorf("unknown option %s", text.Show(option))
		case optionName(letter) != "":
			in.options[optionName(letter)] = on
		}
		in.short = append(in.short, option)
	}
	return args, nil
}

func (in *invocation) hasScript() bool {
	return len(in.operands) > 0 && !in.stdin
}

// argv is the command line for a bash that reads its own start-up files.
func (in *invocation) argv(operands ...string) []string {
	var first, last []string
	if in.norc {
		first = append(first, "--norc")
	}
	if in.noprofile {
		first = append(first, "--noprofile")
	}
	if in.posix {
		first = append(first, "--posix")
	}
	if in.rcfile != "" {
		first = append(first, "--rcfile", in.rcfile)
	}
	if in.command {
		last = []string{"-c"}
	}
	return in.argvWith(first, last, operands)
}

// argvWith puts more long and short options around the user's.
func (in *invocation) argvWith(long, short, operands []string) []string {
	argv := slices.Concat([]string{in.name}, long, in.long, in.short, short)
	if len(operands) > 0 && strings.IndexAny(operands[0], "-+") == 0 {
		argv = append(argv, "--")
	}
	return append(argv, operands...)
}

// optionsOn lists the options that bash will start with, as far as they bear on
// what a line means.
func (in *invocation) optionsOn() []string {
	on := map[string]bool{"braceexpand": true, "globasciiranges": true, "globskipdots": true, "interactive_comments": true}
	maps.Copy(on, in.options)
	if !in.options["privileged"] {
		for name := range strings.SplitSeq(os.Getenv("SHELLOPTS")+":"+os.Getenv("BASHOPTS"), ":") {
			on[name] = name != ""
		}
	}
	on["posix"] = on["posix"] || in.posix
	maps.DeleteFunc(on, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(on))
}
