package intercept

import (
	"math/bits"
	"slices"
	"strings"
)

func isWrapper(name string) bool {
	return slices.ContainsFunc(wrappers, func(w wrapper) bool { return listed(w.names, name) })
}

func (w *wrapper) has(t trait) bool { return w.traits&t != 0 }

// listed reports whether word is in a list that is separated by spaces.
func listed(list, word string) bool {
	if !strings.Contains(list, word) { // which settles nearly every call
		return false
	}
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// unwrap follows the command behind a wrapper.
func (a *analyzer) unwrap(c command, inShell bool, s scope, f flow) outcome {
	for i := range wrappers {
		w := &wrappers[i]
		if !listed(w.names, c.name) {
			continue
		}
		parsed, ok := a.readWrapper(w, c.args)
		if !ok {
			continue
		}
		if parsed.given(w.idle) || !a.descend(&s) {
			break
		}
		inner, there := w.enter(c.name, parsed, s, f)
		there.place = a.traceWrapper(w, c, parsed, s, f)
		if w.has(mounts) && !s.remote {
			inner.container, there.likely = a.newContainer(c.name, parsed, s, f)
		}
		if !w.has(passive) {
			a.mayHaveWritten = true
			inner.writingWrapper = s.stmt
		}
		if w.has(builtin) {
			return a.run(c.node, parsed.command, inShell, inner, there)
		}
		a.isolate(func() { a.wrapped(w, c, parsed, inner, there) })
		break
	}
	return either(f)
}

// enter returns the scope and flow of the wrapped command.
func (w *wrapper) enter(name string, parsed wrapperArgs, s scope, f flow) (scope, flow) {
	for _, assign := range parsed.assigns {
		name, value, _ := strings.Cut(assign, "=")
		s = s.exporting(name, value)
	}
	if parsed.given(w.clearing) || w.has(bypasses) {
		s.offPath = true
		s.otherHome = !listed("busybox toybox coreutils", name)
		s.posixly = s.exported.has("POSIXLY_CORRECT")
	}
	changesArgv0 := name == "exec" && parsed.given("-a -l")
	if s.bypass == "" && (w.has(bypasses) || changesArgv0) {
		s.bypass = name
	}
	if w.has(repeats) {
		s = s.repeating(strings.TrimSpace(name + " " + w.subcommand))
		s.hiddenOperands = s.hiddenOperands || w.has(feeds)
	}
	if w.has(roots) || parsed.given(w.rooting) {
		s = s.withObstacle(Deferred, name)
	}
	if w.has(moves|roots|remote) || parsed.given(w.moving+" "+w.rooting) {
		f = f.withUnknownDir()
	}
	if parsed.swapped != 0 {
		s = s.withObstacle(Deferred, name+" "+parsed.unknown[bits.TrailingZeros(uint(parsed.swapped))])
		s.offPath = true
	}
	if w.has(remote) {
		s.remote = true
		s.obstacle = Obstacle{}
		s.container = nil
		if name == "ssh" {
			f.likely = "~"
		}
	}
	return s, f
}

func (a *analyzer) wrapped(w *wrapper, c command, parsed wrapperArgs, s scope, f flow) {
	inner, start := s.child(f)
	resplit := inner.withObstacle(Embedded, "text that "+c.name+" splits again")
	isOneWordWithBlanks := len(parsed.command) == 1 && strings.ContainsAny(parsed.command[0].text, " \t\n")
	switch {
	case parsed.given(w.program):
		for _, program := range parsed.valuesOf(w.program) {
			program.text += " " + respell(parsed.command) // env -S adds the rest
			program.pieces = append(slices.Clip(program.pieces), piece{text: " " + respell(parsed.command)})
			a.joinedProgram([]arg{program}, resplit, start)
		}
	case len(parsed.command) == 0:
		if w.has(reads) || parsed.given(w.shell) {
			a.readInput(inner, start)
		}
	case parsed.given(w.joining), w.has(splits) && isOneWordWithBlanks:
		a.joinedProgram(parsed.command, resplit, start)
	case w.has(joins):
		// What follows ::: are operands for GNU parallel, or else its commands.
		isSeparator := func(g arg) bool { return strings.HasPrefix(g.text, ":::") }
		a.joinedProgram(slices.DeleteFunc(slices.Clone(parsed.command), isSeparator), inner, start)
	case w.has(remote):
		command := slices.Clone(parsed.command)
		for i, g := range command {
			if g.dynamic() {
				command[i].text = g.forRemote()
				command[i].pieces = quotedArg(command[i].text).pieces
			}
		}
		a.run(c.node, slices.Concat(parsed.valuesOf("--entrypoint"), command), false, s, f)
	default:
		a.run(c.node, parsed.command, false, s, f)
	}
}
