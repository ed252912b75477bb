package intercept

import (
	"path"
	"slices"
	"strings"
)

// wrapperArgs is a wrapper's argument list, taken apart.
type wrapperArgs struct {
	options []option
	assigns []string
	command []arg
	// unknown are the options that the table does not list, in order. Bit n of
	// swapped is set if the nth of them was read in the less likely way.
	unknown []string
	swapped int
}

// An option has a value with no pieces if it takes none.
type option struct {
	name  string
	value arg
}

func (u wrapperArgs) given(list string) bool {
	return slices.ContainsFunc(u.options, func(o option) bool { return listed(list, o.name) })
}

// valuesOf returns the values that were given to any option in a list.
func (u wrapperArgs) valuesOf(list string) (values []arg) {
	for _, o := range u.options {
		if listed(list, o.name) && o.value.pieces != nil {
			values = append(values, o.value)
		}
	}
	return values
}

// maxUnknownOptions bounds the unknown options that are read both ways.
const maxUnknownOptions = 4

// readWrapper takes a wrapper's arguments apart. If the likely reading of its
// unknown options leads to no command of interest and another does, it takes that.
func (a *analyzer) readWrapper(w *wrapper, args []arg) (u wrapperArgs, ok bool) {
	u, ok = w.read(args, 0)
	if len(u.unknown) == 0 || (ok && a.endsAtKnownCommand(w, u)) {
		return u, ok
	}
	for swapped := 1; swapped < 1<<maxUnknownOptions; swapped++ {
		other, fits := w.read(args, swapped)
		if fits && swapped < 1<<len(other.unknown) && a.endsAtKnownCommand(w, other) {
			return other, true
		}
	}
	return u, ok
}

// endsAtKnownCommand reports whether a reading ends at a command that accounts for an rm after it.
func (a *analyzer) endsAtKnownCommand(w *wrapper, u wrapperArgs) bool {
	if len(u.command) == 0 {
		return u.given(w.program)
	}
	name, _, _ := strings.Cut(u.command[0].text, " ")
	return a.knows(path.Base(name)) || name == "echo"
}

// read takes the arguments apart. It fails if the subcommand is another.
func (w *wrapper) read(args []arg, swapped int) (u wrapperArgs, ok bool) {
	u.swapped = swapped
	subcommand := strings.Fields(w.subcommand)
	skip := w.skip
	optionsEnded := false
	for len(args) > 0 {
		text, rest := args[0].text, args[1:]
		switch {
		case w.opener != "" && len(subcommand) == 0:
			if listed(w.opener, text) {
				u.command = rest
				return u, true
			}
		case text == "--" && (!optionsEnded || w.has(remote)):
			optionsEnded = true
		case strings.HasPrefix(text, "-") && !optionsEnded:
			rest = w.readOption(args[0], rest, &u)
		case len(subcommand) > 0:
			if text != subcommand[0] {
				return u, false
			}
			subcommand = subcommand[1:]
		case w.has(assigns) && strings.Contains(text, "=") && !u.given(w.program):
			u.assigns = append(u.assigns, text)
		case skip > 0 && !isRm(path.Base(text)): // setarch and chrt can do without the operand
			skip--
			optionsEnded = optionsEnded || w.has(mounts) // what follows the image is for its entry point
		case !w.has(viaShell):
			u.command = args
			if at := slices.IndexFunc(args, func(g arg) bool { return g.text == "--" }); at >= 0 && w.has(permutes) && !optionsEnded {
				u.command = slices.Concat(args[:at], args[at+1:])
			}
			return u, true
		}
		args = rest
	}
	return u, len(subcommand) == 0
}

// readOption reads one long option or a cluster of short ones, with any value.
func (w *wrapper) readOption(given arg, rest []arg, u *wrapperArgs) []arg {
	const longestCluster = 32
	name, end := given.text, len(given.text)
	attached, abbreviated := false, false
	if strings.HasPrefix(name, "--") {
		name, _, attached = strings.Cut(name, "=")
		end = len(name) + 1
		abbreviated = !w.knows(name)
		name = w.longOption(name)
	}
	for i := 1; i < len(given.text) && given.text[1] != '-'; i++ {
		name = "-" + given.text[i:i+1]
		end = i + 1
		attached = end < len(given.text)
		restIsValue := w.takesValue(name) || listed(w.optional, name)
		if !attached || restIsValue || i > longestCluster {
			break
		}
		u.options = append(u.options, option{name: name})
	}
	takesValue := w.takesValue(name)
	if !attached && (abbreviated || !w.knows(name)) {
		if len(u.unknown) < maxUnknownOptions && u.swapped>>len(u.unknown)&1 == 1 {
			takesValue = !takesValue
		}
		u.unknown = append(u.unknown, name)
	}
	read := option{name: name}
	switch {
	case takesValue && attached:
		if w.has(valued) && given.text[1] != '-' && given.text[end] == '=' { // docker takes -v=VALUE
			end++
		}
		read.value = given.slice(end, len(given.text))
	case takesValue && len(rest) > 0:
		read.value = rest[0]
		rest = rest[1:]
	}
	u.options = append(u.options, read)
	return rest
}

func (w *wrapper) optionLists() []string {
	return []string{w.values, w.flags, w.optional, w.idle, w.moving, w.clearing, w.shell, w.joining}
}

func (w *wrapper) knows(option string) bool {
	isNumber := strings.Trim(option, "-0123456789") == "" // nice -5
	return isNumber || slices.ContainsFunc(w.optionLists(), func(list string) bool { return listed(list, option) })
}

// longOption completes an abbreviated long option.
func (w *wrapper) longOption(given string) string {
	if w.has(valued) || w.knows(given) {
		return given
	}
	for _, list := range w.optionLists() {
		for option := range strings.FieldsSeq(list) {
			if strings.HasPrefix(option, given) {
				return option
			}
		}
	}
	return given
}

func (w *wrapper) takesValue(option string) bool {
	return listed(w.values, option) || (w.has(valued) && !listed(w.flags, option))
}
