package intercept

import "strings"

// longOptions are bash's own. Before any short option it takes them with one
// dash as well, so -norc is not -n.
const longOptions = "debug debugger dump-po-strings dump-strings help init-file login noediting noprofile norc " +
	"posix pretty-print rcfile restricted verbose version"

func isShellOption(word string) bool { return len(word) > 1 && (word[0] == '-' || word[0] == '+') }

// shellOptions reads the options of set or, with starting, those of a shell's command
// line. It returns the letters that end up turned on, and the other arguments.
func shellOptions(args []arg, options Options, starting bool) (_ Options, letters string, rest []arg) {
	for len(args) > 0 {
		option := args[0].knownText()
		name := strings.TrimPrefix(strings.TrimPrefix(option, "-"), "-")
		starting = starting && name != option && listed(longOptions, name)
		if starting {
			option = "--" + name
		}
		switch {
		case option == "-" || option == "--":
			return options, letters, args[1:]
		case !isShellOption(option):
			return options, letters, args
		case option == "--login":
			letters += "l"
		case listed("--rcfile --init-file --emulate", option):
			args = args[min(1, len(args)-1):]
		}
		args = args[1:]
		on := option[0] == '-'
		for _, letter := range option[1:] {
			switch {
			case option[1] == '-':
			case letter == 'f':
				options = options.turn(arg{text: "noglob"}, on)
			case letter == 'P':
				options = options.turn(arg{text: "physical"}, on)
			case letter == 'o' || letter == 'O':
				if len(args) == 0 {
					break
				}
				if !on && (args[0].text == "noexec" || args[0].dynamic()) {
					letters = strings.ReplaceAll(letters, "n", "")
				}
				options = options.turn(args[0], on)
				args = args[1:]
			case on || letter == 'c':
				letters += string(letter)
			default:
				letters = strings.ReplaceAll(letters, string(letter), "")
			}
		}
	}
	return options, letters, nil
}
