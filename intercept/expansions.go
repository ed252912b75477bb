package intercept

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyzer) redirect(redirect *syntax.Redirect, s scope, f flow) {
	if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
		s.vars.set(strings.Trim(redirect.N.Value, "{}"), redirect)
		a.Trace.Evaluates = true
	}
	if redirect.Hdoc == nil {
		a.expansions(redirect.Word, s, f)
		a.traceRedirect(redirect, s, f)
		return
	}
	if body, agreed := s.program.hereDocument(redirect); !agreed {
		a.scanFrom(s.program, body.start)
	}
	p := s.program
	s = s.inProse(func() []edit { return p.quotedDelimiter(redirect) })
	a.expansions(redirect.Hdoc, s.withObstacle(Embedded, "a here-document"), f)
}

// expansions follows the commands that expanding a node would run, and scans
// the places in it where the parser takes a command for text.
func (a *analyzer) expansions(node syntax.Node, s scope, f flow) {
	if word, ok := node.(*syntax.Word); ok && len(word.Parts) == 1 && is[*syntax.Lit](word.Parts[0]) {
		return
	}
	type setting struct {
		quotes    *syntax.DblQuoted
		evaluated bool
	}
	settings := []setting{{}}
	syntax.Walk(node, func(node syntax.Node) bool {
		here := settings[len(settings)-1]
		a.Trace.Evaluates = a.Trace.Evaluates || evaluates(node)
		switch node := node.(type) {
		case nil:
			settings = settings[:len(settings)-1]
			return true
		case *syntax.CmdSubst:
			a.substitution(node, here.quotes, s, f)
			return false
		case *syntax.ProcSubst:
			inside := s
			inside.substituted = true
			a.subshell(node.Stmts, inside, f)
			return false
		case *syntax.ExtGlob:
			a.scan(node.Pattern.Value, Obstacle{Unparsed, "an extended pattern"})
			return false
		case *syntax.DblQuoted:
			here.quotes = node
		case *syntax.ParamExp:
			here.evaluated = true
			if node.Param != nil && assignsDefault(node) {
				s.vars.set(node.Param.Value, node, a.guess(node, &piece{}, s, f)...)
			}
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			here.evaluated = true
		case *syntax.BinaryArithm:
			if target, ok := node.X.(*syntax.Word); ok && strings.HasSuffix(node.Op.String(), "=") {
				s.vars.set(target.Lit(), node)
			}
		case *syntax.UnaryArithm:
			if target, ok := node.X.(*syntax.Word); ok && (node.Op == syntax.Inc || node.Op == syntax.Dec) {
				s.vars.set(target.Lit(), node)
			}
		case *syntax.Assign:
			here.evaluated = here.evaluated || node.Index != nil
		case *syntax.ArrayElem:
			here.evaluated = here.evaluated || node.Index != nil
		case *syntax.SglQuoted:
			if here.evaluated && hidesCommand(decodeEscapes(node.Value, false)) {
				a.scan(node.Value, Obstacle{Cause: Unparsed})
			}
		case *syntax.Lit:
			if here.evaluated && hidesCommand(node.Value) {
				a.scan(node.Value, Obstacle{Cause: Unparsed})
			}
		}
		settings = append(settings, here)
		return true
	})
}

func (a *analyzer) substitution(subst *syntax.CmdSubst, quotes *syntax.DblQuoted, s scope, f flow) {
	s.substituted = true
	if p := s.program; subst.Backquotes || (isLoneRm(subst) && hasWords(quotes)) {
		s = s.inProse(func() []edit { return p.singleQuoted(quotes) })
	}
	if !subst.Backquotes {
		a.subshell(subst.Stmts, s, f)
		return
	}
	// The parser's offsets are wrong between backquotes, so read them afresh.
	text, agreed := s.program.backquoted(subst, quotes != nil)
	if !agreed {
		a.scanFrom(s.program, s.program.spanOf(subst).start)
	}
	from := nesting{parent: s.program, at: s.program.spanOf(subst)}
	a.isolate(func() { a.nested(from, text, s.withObstacle(Embedded, "backquotes"), f) })
}
