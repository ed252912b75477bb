package intercept

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/steering"
)

// call records a use of rm.
func (a *analyzer) call(c command, s scope, f flow) {
	a.operands += len(c.args)
	if len(a.Calls) >= maxCalls || a.operands > maxOperands {
		a.Exceeded = TooMany
		return
	}
	call := Call{
		Text: s.program.text(c.node), Dir: f.dir, LikelyDir: f.likely, Options: f.options &^ unsure,
		Obstacle: s.obstacle, HiddenOperands: s.hiddenOperands, Remote: s.remote, Bypass: s.bypass,
		Rm: readRm(c.args, s), Preceded: a.mayHaveWritten, WrapperMayWrite: s.writingWrapper == s.stmt,
		Simplifiable: s.simplify != nil, Prose: s.simplify != nil && s.simplify.prose,
		site: s.site, vars: s.vars, name: s.program.spanOf(c.head.word), simplify: s.simplify,
	}
	a.route(&call, c, s)
	call.Operands = make([]Word, len(call.Rm.operandAt))
	for i, g := range c.args {
		if n, isOperand := slices.BinarySearch(call.Rm.operandAt, i); isOperand {
			word := &call.Operands[n]
			*word = a.operand(g, s, f)
			word.MayBeFlag = word.Glob && i < call.Rm.dashesAt && strings.ContainsAny(word.Text[:1], "*?[-")
			a.passIfScratch(word, g, s, f)
		} else {
			call.Obstacle = cmp.Or(call.Obstacle, argObstacle(g, s.program.text(g.word)))
		}
		if at := s.program.spanOf(g.word); at != call.name {
			call.args = append(call.args, at)
		}
	}
	call.args = slices.Compact(call.args)
	if s.remote {
		call.Obstacle = Obstacle{}
	} else if s.loop != nil && s.loop.clause.Do[0] == s.stmt {
		a.unrollLoop(&call, c, s, f)
	}
	if i := len(a.Calls); s.postponed {
		a.atEnd = append(a.atEnd, func() { a.Calls[i].confirmRoute() })
	}
	a.Calls = append(a.Calls, call)
	if s.container != nil {
		a.mountedCall(call, c.args, s, f)
	}
}

// readRm reads a call's flags. A wildcard is an operand until it is expanded.
func readRm(args []arg, s scope) Rm {
	words := make([]string, len(args))
	for i, g := range args {
		words[i] = g.knownText()
		if g.dynamic() {
			// A guess may make a call look worse, but never better.
			flag := ParseRm(words[i:i+1], false)
			worsens := !flag.Inert && (flag.Recursive || flag.Force)
			if !worsens || g.text[0] != '-' {
				words[i] = "operand"
			} else if flag.Interactive {
				words[i] = "-r"
			}
		} else if g.glob() {
			words[i] = "operand"
		}
	}
	rm := ParseRm(words, s.posixly)
	isWorst := rm.Recurses() && rm.Force
	if !isWorst && s.vars.changed("POSIXLY_CORRECT") {
		if other := ParseRm(words, !s.posixly); other.Recurses() {
			return other
		}
	}
	return rm
}

func (a *analyzer) isFunction(name string) bool {
	return a.functions[name] != nil || a.shell.Getenv("BASH_FUNC_"+name+"%%") != ""
}

// unrollLoop prepares the advice to replace a loop with the call that is all of its body.
func (a *analyzer) unrollLoop(call *Call, c command, s scope, f flow) {
	// What stands before rm goes with it, so it must mean the same outside the loop.
	lead := c.node.Args[:slices.Index(c.node.Args, c.head.word)+1]
	if !allLiteral(lead) {
		return
	}
	call.prefix = strings.Join(mapped(lead, func(word *syntax.Word) string { return s.program.text(word) }), " ")
	call.loop = s.loop.clause
	for i, at := range call.Rm.operandAt {
		call.Operands[i].Spelled = a.spelledForAll(c.args[at].word, s, f)
	}
}

// spelledForAll writes out all that a word becomes in the turns of a loop, or returns "".
func (a *analyzer) spelledForAll(word *syntax.Word, s scope, f flow) string {
	var all []string
	whole := s.loop
	for _, item := range whole.items {
		if !a.afford(len(item) + len(s.program.text(word))) {
			return ""
		}
		s.loop = &loop{name: whole.name, item: item}
		for _, g := range a.fields([]*syntax.Word{word}, s, f) {
			switch spelled := g.spelled(); {
			case spelled == "":
				return ""
			case !slices.Contains(all, spelled):
				all = append(all, spelled)
			}
		}
	}
	return strings.Join(all, " ")
}

func argObstacle(g arg, source string) Obstacle {
	switch {
	case g.dynamic() && (!g.braced || strings.ContainsAny(source, "$`")):
		if at := slices.IndexFunc(g.pieces, func(p piece) bool { return p.unset != "" }); at >= 0 {
			return Obstacle{Unset, g.pieces[at].unset}
		}
		return Obstacle{Expansion, source}
	case g.braced:
		return Obstacle{Braces, source}
	case g.extglob:
		return Obstacle{Extglob, source}
	}
	return Obstacle{}
}

// longestName bounds the words that are tried as names, for advice.
const longestName = 255

// operand describes one argument that names files.
func (a *analyzer) operand(g arg, s scope, f flow) Word {
	word := Word{Source: g.text, Text: g.knownText(), Glob: g.glob(), Spelled: g.spelled()}
	if g.word != nil {
		word.Source = s.program.text(g.word)
	}
	word.Obstacle = argObstacle(g, word.Source)
	if s.remote {
		word.Text = remotePath(f.likely, g)
		word.Obstacle = Obstacle{}
		if strings.Contains(word.Text, unknown) {
			word.Obstacle = Obstacle{Expansion, strings.ReplaceAll(word.Text, unknown, "$...")}
		}
		return word
	}
	expands := g.dynamic() || g.braced
	if g.word != nil && expands && len(word.Source) <= longestName {
		word.Verbatim, word.Quoted = a.verbatim(g.word, s)
	}
	if g.isCertain() && (word.Glob || g.tilde()) {
		word.Pattern = g.pattern()
		word.Bare = word.Glob && g.bareWildcard()
	}
	if g.dynamic() {
		return word
	}
	if changed := changedState(g, s, f); changed != "" {
		word.Obstacle = Obstacle{ShellState, changed}
		word.Spelled = ""
	} else if f.dir == "" && !isAbsolute(g) && g.text != "" {
		word.Obstacle = Obstacle{Cause: Directory}
	}
	return word
}

func isAbsolute(g arg) bool {
	first, _, _ := strings.Cut(g.unquotedText(), "/")
	inHome := first == "~" && g.pieces[0].text != "" && g.tilde()
	return inHome || strings.HasPrefix(g.text, "/")
}

// changedState names what the line may have done to the meaning of a word.
func changedState(g arg, s scope, f flow) string {
	if g.tilde() {
		first, _, _ := strings.Cut(g.text, "/")
		inStack := len(first) > 1 && first[0] == '~' && strings.Trim(first[1:], "+-0123456789") == ""
		isKnownDir := first == "~+" && !s.vars.changed("PWD")
		switch {
		case s.vars.changed("HOME"), s.otherHome && s.vars.parent != nil:
			return "HOME"
		case inStack && !isKnownDir:
			return "the directory stack"
		}
	}
	switch {
	case !g.glob():
	case f.options&unsure != 0:
		return "the shell's options"
	case s.vars.changed(steering.Variables(steering.Matches)...):
		return "GLOBIGNORE"
	case strings.ContainsAny(g.text, "?[") && s.vars.changed(steering.Variables(steering.Locale)...):
		return "the locale"
	}
	return ""
}

// passIfScratch passes an operand from mktemp, if its variable turns out to be set
// nowhere else in the line.
func (a *analyzer) passIfScratch(word *Word, g arg, s scope, f flow) {
	name, quoted := scratchName(g.word, f)
	if name == "" {
		return
	}
	unknownBefore := s.vars.unknownCode
	a.atEnd = append(a.atEnd, func() {
		v := s.vars.values[name]
		setOnce := v != nil && v.setBy != nil && !s.vars.overridden[name]
		maySetLater := s.repeats && s.vars.unknownCode != unknownBefore
		if setOnce && !maySetLater {
			word.Scratch = quoted
			word.Unquoted = !quoted
		}
	})
}
