package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
	"safesh/internal/text"
)

// isRm also knows the names that an rm has where it is installed beside another.
func isRm(name string) bool { return listed("rm grm gnurm uu-rm", name) }

// A command is a simple command, or what is left of it behind its wrappers.
type command struct {
	node *syntax.CallExpr
	name string
	// head is the argument that names it.
	head arg
	args []arg
	// traced is its index in the trace, or -1.
	traced int
}

// simple follows a simple command.
func (a *analyzer) simple(call *syntax.CallExpr, s scope, f flow) outcome {
	// The parser counts the commands of one program. Some are followed twice.
	a.commands++
	if a.commands > 2*bounded.MaxCommands {
		a.Exceeded = TooMany
	}
	for _, word := range call.Args {
		a.expansions(word, s, f)
	}
	for _, assign := range call.Assigns {
		a.expansions(assign, s, f)
		switch {
		case len(call.Args) == 0:
			f = a.assign(assign, s, f)
		case assign.Value == nil:
			s = s.exporting(assign.Name.Value, "")
		default:
			value := a.read(assign.Value, s, f)
			a.traceAssignment(assign.Name.Value, value, s, f)
			s = s.exporting(assign.Name.Value, join(value))
		}
	}
	if len(call.Args) == 0 {
		return either(f)
	}
	// Most commands are of no interest to the gate.
	if name := call.Args[0].Lit(); name != "" && !strings.ContainsAny(name, `\{*?[/`) && !a.knows(name) {
		a.tracePlain(call, s, f)
		return either(f)
	}
	// Refuse `eval eval eval ...` before its words are read once for each.
	isLast := func(w *syntax.Word) bool { return w.Lit() != "eval" && !isWrapper(w.Lit()) }
	if len(call.Args) > bounded.MaxDepth && !slices.ContainsFunc(call.Args[:bounded.MaxDepth+1], isLast) {
		a.Exceeded = TooDeep
		return either(f)
	}
	return a.run(call, a.fields(call.Args, s, f), true, s, f)
}

// knows reports whether a command has to be followed.
func (a *analyzer) knows(name string) bool {
	_, aliased := a.aliases[name]
	changesShell := aliased || a.functions[name] != nil || builtinNamed(name) != nil
	runsOthers := isShell(name) || name == "find" || isWrapper(name)
	isJudged := isRm(name) || a.hasRule(name) || isMisread(name)
	return changesShell || runsOthers || isJudged
}

// isMisread reports whether bash would not take name for a command, as after `time --`.
func isMisread(name string) bool { return name == "--" || name == "!" }

// exporting returns the scope of a command that is given a variable.
func (s scope) exporting(name, value string) scope {
	s.exported = &export{name, value, s.exported}
	s.vars.overridden[name] = true
	switch name {
	case "PATH":
		s.offPath = true
	case "POSIXLY_CORRECT":
		s.posixly = true
	}
	return s
}

// An export is a variable that is set for one command.
type export struct {
	name, value string
	previous    *export
}

// run follows a command with its arguments. Only a shell knows functions and
// builtins, so inShell is false behind most wrappers.
func (a *analyzer) run(node *syntax.CallExpr, args []arg, inShell bool, s scope, f flow) outcome {
	if len(args) == 0 || a.Exceeded != 0 {
		return either(f)
	}
	c := command{node: node, name: path.Base(args[0].knownText()), head: args[0], args: args[1:]}
	c.traced = a.traceCommand(node, args, inShell, s, f)
	if c.head.braced || c.head.dynamic() {
		s = s.simplifiedBy(spelledName(args, s.program, s.repeats))
		// A name that is only guessed may be a wrapper, or another rm.
		s.offPath = s.offPath || (!c.head.isCertain() && !c.head.isUnset())
	}
	switch {
	case c.head.braced:
		s = s.withObstacle(Braces, s.program.text(c.head.word))
	case c.head.dynamic():
		source := s.program.text(c.head.word)
		s = s.withObstacle(Computed, source)
		if c.head.knownText() != "" {
			break
		}
		if len(args) == 1 && mentionsRm(s.obstacle.Detail) {
			a.scan(s.obstacle.Detail, s.obstacle) // $(printf 'rm -rf %s' x)
		}
		if mentionsRm(source) {
			c.name = "rm"
			break
		}
		// It may be empty, or a wrapper: $SUDO rm
		next := slices.IndexFunc(args, func(g arg) bool { return g.knownText() != "" })
		if next < 0 || !a.descend(&s) {
			return either(f)
		}
		had := a.isolate(func() { a.run(node, args[next:], inShell, s, f) })
		return either(a.applyEffects(had, f))
	case c.head.glob():
		if matched, _ := path.Match(strings.ReplaceAll(c.name, "[!", "[^"), "rm"); matched && strings.ContainsAny(c.name, "rm") {
			c.name = "rm"
			s = s.withObstacle(Computed, s.program.text(c.head.word))
		}
	}
	if a.hasRule(c.name) {
		a.matchRules(c.name, c.args, s.program.text(node))
		a.MatchedOutside = a.MatchedOutside || s.remote || s.bypass != ""
		a.MatchedIndirectly = a.MatchedIndirectly || !a.isDirect(c, s)
	}
	if inShell && !strings.Contains(c.head.text, "/") {
		if result, ok := a.inShell(c, s, f); ok {
			return result
		}
	}
	switch {
	case isRm(c.name):
		a.call(c, s, f)
	case isShell(c.name):
		a.childShell(c, s, f)
	case c.name == "find":
		a.find(c, s, f)
	case isMisread(c.name):
		a.scanFrom(s.program, s.program.spanOf(node).start)
		return either(a.afterUnknownCode(s, f))
	default:
		return a.unwrap(c, inShell, s, f)
	}
	return either(f)
}

// inShell follows an alias, a function or a builtin.
func (a *analyzer) inShell(c command, s scope, f flow) (outcome, bool) {
	direct := c.head.word == c.node.Args[0] // not behind command or builtin
	if value, ok := a.aliases[c.name]; ok && direct {
		delete(a.aliases, c.name)
		code := value + " " + respell(c.args)
		had := a.isolate(func() { a.nested(nesting{}, code, s.withObstacle(Deferred, "an alias"), f) })
		f = a.applyEffects(had, f)
		a.aliases[c.name] = value
	}
	if fn := a.functions[c.name]; fn != nil && direct && !isRm(c.name) {
		return a.invoke(fn, c.args, s, f), true
	}
	if builtin := builtinNamed(c.name); builtin != nil {
		return builtin(a, c, s, f), true
	}
	return outcome{}, false
}

// respell writes arguments as shell text again.
func respell(args []arg) string { return strings.Join(mapped(texts(args), text.Quote), " ") }

// find follows the commands of -exec and its kin.
func (a *analyzer) find(c command, s scope, f flow) {
	for args := c.args; len(args) > 0; {
		action := args[0].text
		args = args[1:]
		if !listed("-exec -execdir -ok -okdir", action) {
			continue
		}
		end := execEnd(args)
		inner := s.repeating("find " + action)
		there := f
		if strings.HasSuffix(action, "dir") {
			there = f.withUnknownDir()
		}
		if a.descend(&inner) {
			a.run(c.node, args[:end], false, inner, there)
		}
		args = args[end:]
	}
}

// execEnd returns the index of the ; or of the + after {} that ends the command of -exec.
func execEnd(args []arg) int {
	for i, g := range args {
		afterBraces := i > 0 && args[i-1].text == "{}"
		if g.text == ";" || (g.text == "+" && afterBraces) {
			return i
		}
	}
	return len(args)
}
