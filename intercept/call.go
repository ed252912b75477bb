package intercept

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/steering"
)

// A scratchUse is an operand that passes if its variable turns out to be set
// nowhere else in the line.
type scratchUse struct {
	call, operand int
	name          string
	vars          *variables
	// unknownCode is the count of unseen code at the call, if later code matters.
	unknownCode int
	repeats     bool
	quoted      bool
}

// call records a use of rm.
func (a *analyzer) call(c command, s scope, f flow) {
	a.operands += len(c.args)
	if len(a.calls) >= maxCalls || a.operands > maxOperands {
		a.exceeded = TooMany
		return
	}
	call := Call{
		Text: s.program.text(c.node), Dir: f.dir, LikelyDir: f.likely, Options: f.options &^ unsure,
		Obstacle: s.obstacle, HiddenOperands: s.hiddenOperands, Remote: s.remote, Bypass: s.bypass,
		site: site{s.program, s.stmt}, name: s.program.spanOf(c.head.word), simplify: s.simplify,
		Preceded: a.mayHaveWritten, WrapperMayWrite: s.writingWrapper == s.stmt, Simplifiable: s.simplify != nil, Prose: s.simplify != nil && s.simplify.prose,
	}
	call.Rm = a.readRm(c.args, s)
	a.route(&call, c, s)
	isOperand := make([]bool, len(c.args))
	for _, i := range call.Rm.operandAt {
		isOperand[i] = true
		word := a.operand(c.args[i], s, f)
		word.MayBeFlag = word.Glob && i < call.Rm.dashesAt && strings.ContainsAny(word.Text[:1], "*?[-")
		if name, quoted := scratchName(c.args[i].word, f); name != "" {
			a.scratch = append(a.scratch, scratchUse{
				call: len(a.calls), operand: len(call.Operands), name: name,
				vars: s.vars, unknownCode: s.vars.unknownCode, repeats: s.repeats, quoted: quoted,
			})
		}
		call.Operands = append(call.Operands, word)
	}
	for i, g := range c.args {
		if !isOperand[i] {
			call.Obstacle = call.Obstacle.or(argObstacle(g, s.program.text(g.word)))
		}
		if at := s.program.spanOf(g.word); at != call.name && (len(call.args) == 0 || call.args[len(call.args)-1] != at) {
			call.args = append(call.args, at)
		}
	}
	if s.remote {
		call.Obstacle = Obstacle{}
	} else if !s.needsContext {
		a.unrollLoop(&call, c, s, f)
	}
	if s.repeats {
		a.repeated = append(a.repeated, repeatedCall{len(a.calls), s.vars, s.postponed})
	}
	a.calls = append(a.calls, call)
	if s.container != nil {
		a.mountedCall(call, c.args, s, f)
	}
}

// readRm reads a call's flags. A wildcard is an operand until it is expanded.
func (a *analyzer) readRm(args []arg, s scope) Rm {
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

// unrollLoop prepares the advice to replace a loop with one call, if the call is all of its body.
func (a *analyzer) unrollLoop(call *Call, c command, s scope, f flow) {
	if s.loop == nil || s.loop.clause.Do[0] != s.stmt {
		return
	}
	// What stands before rm goes with it, so it must mean the same outside the loop.
	lead := c.node.Args[:slices.Index(c.node.Args, c.head.word)+1]
	var words []string
	for _, word := range lead {
		if _, plain := Literal(word); !plain {
			return
		}
		words = append(words, s.program.text(word))
	}
	call.prefix = strings.Join(words, " ")
	call.loop = s.loop.clause
	// One call with all the items does what the loop did.
	for i, at := range call.Rm.operandAt {
		var spelled []string
		for _, item := range s.loop.items {
			if !a.afford(len(item) + len(call.Operands[i].Source)) {
				spelled = append(spelled, "")
				break
			}
			each := s
			each.loop = &loop{name: s.loop.name, item: item}
			for _, g := range a.fields([]*syntax.Word{c.args[at].word}, each, f) {
				if word := g.spelled(); !slices.Contains(spelled, word) {
					spelled = append(spelled, word)
				}
			}
		}
		call.Operands[i].Spelled = ""
		if !slices.Contains(spelled, "") {
			call.Operands[i].Spelled = strings.Join(spelled, " ")
		}
	}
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
		switch {
		case s.vars.changed("HOME") || (s.otherHome && s.vars.parent != nil):
			return "HOME"
		case first == "~+" && !s.vars.changed("PWD"):
		case len(first) > 1 && first[0] == '~' && strings.Trim(first[1:], "+-0123456789") == "":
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

// confirmScratch passes the scratch operands whose variable was set only once.
func (a *analyzer) confirmScratch() {
	for _, use := range a.scratch {
		v := use.vars.values[use.name]
		setOnce := v != nil && v.setBy != nil && !use.vars.overridden[use.name]
		maySetLater := use.repeats && use.vars.unknownCode != use.unknownCode
		if !setOnce || maySetLater {
			continue
		}
		word := &a.calls[use.call].Operands[use.operand]
		word.Scratch = use.quoted
		word.Unquoted = !use.quoted
	}
}
