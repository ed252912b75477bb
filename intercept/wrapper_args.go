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

func (w wrapperArgs) given(list string) bool {
	return slices.ContainsFunc(w.options, func(o option) bool { return listed(list, o.name) })
}

// valuesOf returns the values that were given to any option in a list.
func (w wrapperArgs) valuesOf(list string) (values []arg) {
	for _, o := range w.options {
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
func (a *analyzer) readWrapper(w *wrapper, args []arg) (parsed wrapperArgs, ok bool) {
	parsed, ok = w.read(args, 0)
	if len(parsed.unknown) == 0 || (ok && a.endsAtKnownCommand(w, parsed)) {
		return parsed, ok
	}
	for swapped := 1; swapped < 1<<maxUnknownOptions; swapped++ {
		other, fits := w.read(args, swapped)
		if fits && swapped < 1<<len(other.unknown) && a.endsAtKnownCommand(w, other) {
			return other, true
		}
	}
	return parsed, ok
}

// endsAtKnownCommand reports whether a reading ends at a command that accounts for an rm after it.
func (a *analyzer) endsAtKnownCommand(w *wrapper, parsed wrapperArgs) bool {
	if len(parsed.command) == 0 {
		return parsed.given(w.program)
	}
	name, _, _ := strings.Cut(parsed.command[0].text, " ")
	return a.knows(path.Base(name)) || name == "echo"
}

// read takes the arguments apart. It fails if the subcommand is another.
func (w *wrapper) read(args []arg, swapped int) (parsed wrapperArgs, ok bool) {
	parsed.swapped = swapped
	subcommand := strings.Fields(w.subcommand)
	skip := w.skip
	optionsEnded := false
	for len(args) > 0 {
		text, rest := args[0].text, args[1:]
		switch {
		case w.opener != "" && len(subcommand) == 0:
			if listed(w.opener, text) {
				parsed.command = rest
				return parsed, true
			}
		case text == "--" && (!optionsEnded || w.has(remote)):
			optionsEnded = true
		case strings.HasPrefix(text, "-") && !optionsEnded:
			rest = w.readOption(args[0], rest, &parsed)
		case len(subcommand) > 0:
			if text != subcommand[0] {
				return parsed, false
			}
			subcommand = subcommand[1:]
		case w.has(assigns) && strings.Contains(text, "=") && !parsed.given(w.program):
			parsed.assigns = append(parsed.assigns, text)
		case skip > 0 && !isRm(path.Base(text)): // setarch and chrt can do without the operand
			skip--
			optionsEnded = optionsEnded || w.has(mounts) // what follows the image is for its entry point
		case !w.has(viaShell):
			parsed.command = args
			if at := slices.IndexFunc(args, func(g arg) bool { return g.text == "--" }); at >= 0 && w.has(permutes) && !optionsEnded {
				parsed.command = slices.Concat(args[:at], args[at+1:])
			}
			return parsed, true
		}
		args = rest
	}
	return parsed, len(subcommand) == 0
}

// readOption reads one long option or a cluster of short ones, with any value.
func (w *wrapper) readOption(given arg, rest []arg, parsed *wrapperArgs) []arg {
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
		parsed.options = append(parsed.options, option{name: name})
	}
	takesValue := w.takesValue(name)
	if !attached && (abbreviated || !w.knows(name)) {
		if len(parsed.unknown) < maxUnknownOptions && parsed.swapped>>len(parsed.unknown)&1 == 1 {
			takesValue = !takesValue
		}
		parsed.unknown = append(parsed.unknown, name)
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
	parsed.options = append(parsed.options, read)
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
