package intercept

import (
	"slices"
	"strings"
)

func isWrapper(name string) bool {
	for i := range wrappers {
		if listed(wrappers[i].names, name) {
			return true
		}
	}
	return false
}

func (w *wrapper) has(t trait) bool { return w.traits&t != 0 }

// listed reports whether word is in a list that is separated by spaces.
func listed(list, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') && !strings.Contains(word, " ") {
			return true
		}
		from = start + 1
	}
	return false
}

// longOption completes an abbreviated long option.
func (w *wrapper) longOption(given string) string {
	all := strings.Fields(w.values + " " + w.switches + " " + w.idle + " " + w.moving + " " + w.clearing + " " + w.shell)
	if at := slices.IndexFunc(all, func(option string) bool { return strings.HasPrefix(option, given) }); at >= 0 && w.switches == "" && !slices.Contains(all, given) {
		return all[at]
	}
	return given
}

func (w *wrapper) takesValue(option string) bool {
	return listed(w.values, option) || w.switches != "" && !listed(w.switches, option)
}

// A wrapping is a wrapper's argument list, taken apart.
type wrapping struct {
	options []string
	assigns []string
	program []arg // the value of a program option
	command []arg
}

func (u wrapping) given(list string) bool {
	return slices.ContainsFunc(u.options, func(option string) bool { return listed(list, option) })
}

// read takes the arguments apart. It fails if the subcommand is another.
func (w *wrapper) read(args []arg) (u wrapping, ok bool) {
	subcommand, skip, optionsEnded := strings.Fields(w.subcommand), w.skip, false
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
		case w.has(assigns) && strings.Contains(text, "=") && u.program == nil:
			u.assigns = append(u.assigns, text)
		case skip > 0:
			skip--
		case !w.has(viaShell):
			u.command = args
			return u, true
		}
		args = rest
	}
	return u, len(subcommand) == 0
}

// readOption reads one long option or a cluster of short ones, with any value.
func (w *wrapper) readOption(given arg, rest []arg, u *wrapping) []arg {
	option, value, attached := given.text, "", false
	if strings.HasPrefix(option, "--") {
		option, value, attached = strings.Cut(option, "=")
		option = w.longOption(option)
	}
	for i := 1; i < len(given.text) && given.text[1] != '-'; i++ {
		option, value = "-"+given.text[i:i+1], given.text[i+1:]
		if attached = value != ""; w.takesValue(option) || !attached || i > 32 {
			break
		}
		u.options = append(u.options, option)
	}
	u.options = append(u.options, option)
	if !w.takesValue(option) {
		return rest
	}
	if attached {
		given.text, given.pieces = value, []piece{{text: value, quoted: true}}
	} else if len(rest) > 0 {
		given, rest = rest[0], rest[1:]
	}
	if listed(w.program, option) {
		u.program = append(u.program, given)
	}
	return rest
}

// unwrap follows the command behind a wrapper.
func (a *analyzer) unwrap(c command, inShell bool, s scope, f flow) outcome {
	for i := range wrappers {
		w := &wrappers[i]
		if !listed(w.names, c.name) {
			continue
		}
		u, ok := w.read(c.args)
		if !ok {
			continue
		}
		if u.given(w.idle) || !a.descend(&s) {
			break
		}
		inner, there := w.enter(c.name, u, s, f)
		if w.has(builtin) {
			return a.run(c.node, u.command, inShell, inner, there)
		}
		a.apart(func() { a.wrapped(w, c, u, inner, there) })
		break
	}
	return either(f)
}

// enter returns the scope and flow of the wrapped command.
func (w *wrapper) enter(name string, u wrapping, s scope, f flow) (scope, flow) {
	for _, assign := range u.assigns {
		name, value, _ := strings.Cut(assign, "=")
		s = s.exporting(name, value)
	}
	if u.given(w.clearing) || w.has(bypasses) {
		s.offPath, s.otherHome, s.posixly = true, !listed("busybox toybox coreutils", name), s.exported.has("POSIXLY_CORRECT")
	}
	if s.bypass == "" && (w.has(bypasses) || name == "exec" && u.given("-a -l")) {
		s.bypass = name
	}
	if w.has(repeats) {
		s = s.later(strings.TrimSpace(name + " " + w.subcommand))
		s.detached, s.fed = true, s.fed || w.has(feeds)
	}
	if w.has(roots) || u.given(w.rooting) {
		s = s.under(Deferred, name)
		s.detached = true
	}
	if w.has(moves|roots|remote) || u.given(w.moving+" "+w.rooting) {
		f = f.lost()
	}
	if w.has(remote) {
		if s.remote, s.obstacle = true, (Obstacle{}); name == "ssh" {
			f.likely = "~"
		}
	}
	return s, f
}

func (a *analyzer) wrapped(w *wrapper, c command, u wrapping, s scope, f flow) {
	inner, start := s.child(f)
	switch {
	case u.program != nil:
		for _, program := range u.program {
			program.text += " " + respell(u.command) // env -S adds the rest
			program.pieces = append(slices.Clip(program.pieces), piece{text: " " + respell(u.command)})
			a.assembled([]arg{program}, inner.under(Embedded, "text that "+c.name+" splits again"), start)
		}
	case len(u.command) == 0:
		if w.has(reads) || u.given(w.shell) {
			a.readInput(inner, start)
		}
	case w.has(joins):
		// What follows ::: are operands for GNU parallel, or else its commands.
		a.assembled(slices.DeleteFunc(slices.Clone(u.command), func(g arg) bool { return strings.HasPrefix(g.text, ":::") }), inner, start)
	case w.has(remote):
		command := slices.Clone(u.command)
		for i, g := range command {
			if g.dynamic() {
				text := g.forRemote()
				command[i].text, command[i].pieces = text, []piece{{text: text, quoted: true}}
			}
		}
		a.run(c.node, command, false, s, f)
	default:
		a.run(c.node, u.command, false, s, f)
	}
}
