package intercept

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound a trace: its words, and the bytes of their values.
const maxTraceWords, maxTraceBytes = 20_000, 4 << 20

func newTrace(line string, shell Shell) *Trace {
	return &Trace{
		Text: line, Dir: shell.Dir, home: shell.Getenv("HOME"),
		vars: newVariables(nil), wordsLeft: maxTraceWords, guessBudget: maxTraceBytes,
	}
}

// traces reports whether some more words belong in the trace, and charges for them.
func (a *analyzer) traces(words int, s scope) bool {
	if s.remote {
		return false
	}
	a.Trace.wordsLeft -= words
	if a.Trace.wordsLeft < 0 {
		a.Trace.Partial = true
	}
	return a.Trace.wordsLeft >= 0
}

// forTrace reads words that the gate has no need of. That has a budget of its own, so
// that it cannot change a verdict.
func (a *analyzer) forTrace(read func()) {
	gateBudget := a.guessBudget
	a.guessBudget = a.Trace.guessBudget
	read()
	a.Trace.guessBudget = a.guessBudget
	a.guessBudget = gateBudget
}

func (f flow) value(pieces []piece) Value { return Value{pieces, f.place, f.options} }

func (f flow) values(args []arg) []Value {
	return mapped(args, func(g arg) Value { return f.value(g.pieces) })
}

// tracePlain traces a command that the gate passes over.
func (a *analyzer) tracePlain(call *syntax.CallExpr, s scope, f flow) {
	if a.traces(len(call.Args), s) {
		a.forTrace(func() { a.traceCommand(call, a.fields(call.Args, s, f), true, s, f) })
	}
}

// traceCommand returns the command's index in the trace, or -1.
func (a *analyzer) traceCommand(call *syntax.CallExpr, args []arg, inShell bool, s scope, f flow) int {
	if len(args) == 0 || !a.traces(len(args), s) {
		return -1
	}
	c := Command{
		Words: make([]string, len(args)), Operands: f.values(args[1:]), Known: true, Literal: true,
		Own: inShell && s.vars.parent == nil, InJob: s.inJob, Fed: s.hiddenOperands, place: f.place,
		Quiet: slices.ContainsFunc(s.stmt.Redirs, discardsOutput), Piped: s.piped, Substituted: s.substituted,
	}
	if len(s.stmt.Redirs) > 0 {
		a.forTrace(func() { c.Documents = a.documents(s, f) })
	}
	c.Direct = c.Own && args[0].word == call.Args[0]
	for i, g := range args {
		known := g.isCertain() && !g.glob() && !g.extglob
		if known || (i == 0 && !strings.Contains(g.text, unknown)) {
			c.Words[i] = g.text
		}
		if strings.HasPrefix(c.Words[i], "~/") && g.tilde() {
			c.Words[i] = a.Trace.home + g.text[1:]
		}
		c.Known = c.Known && known
		c.Literal = c.Literal && known && !g.dynamic()
	}
	a.Trace.Evaluates = a.Trace.Evaluates || args[0].dynamic()
	a.Trace.Commands = append(a.Trace.Commands, c)
	return len(a.Trace.Commands) - 1
}

func discardsOutput(redirect *syntax.Redirect) bool {
	ofOutput := redirect.Op == syntax.RdrOut && (redirect.N == nil || redirect.N.Value == "1")
	return (ofOutput || redirect.Op == syntax.RdrAll) && redirect.Word.Lit() == "/dev/null"
}

// traceOperands narrows a command's operands, once the rest has turned out to be code.
func (a *analyzer) traceOperands(c command, operands []arg, f flow) {
	if c.traced >= 0 {
		a.Trace.Commands[c.traced].Operands = f.values(operands)
	}
}

// traceWrapper leaves a wrapper its own arguments, and returns the place of its command.
func (a *analyzer) traceWrapper(w *wrapper, c command, parsed wrapperArgs, s scope, f flow) *place {
	own := c.args[:len(c.args)-len(parsed.command)]
	for _, g := range own {
		if name, _, _ := strings.Cut(g.text, "="); slices.Contains(parsed.assigns, g.text) {
			a.traceAssignment(name, g.slice(len(name)+1, len(g.text)).pieces, s, f)
		}
	}
	if w.has(passive) {
		own = nil
	}
	a.traceOperands(c, own, f)
	for _, dir := range parsed.valuesOf(w.moving) {
		f.place = a.traceMove(dir.pieces, s, f)
	}
	return f.place
}

func (a *analyzer) traceRedirect(redirect *syntax.Redirect, s scope, f flow) {
	if redirect.N != nil {
		a.Trace.opened |= descriptorBit(redirect.N.Value)
	}
	appends := false
	switch redirect.Op {
	case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.RdrInOut:
	case syntax.AppOut, syntax.AppAll:
		appends = true
	case syntax.DplOut:
		if descriptor := redirect.Word.Lit(); descriptor != "" && strings.Trim(descriptor, "0123456789-") == "" {
			a.Trace.duplicated |= descriptorBit(descriptor)
			return
		}
	default:
		return
	}
	if redirect.Word.Lit() == "/dev/null" || !a.traces(1, s) {
		return
	}
	a.forTrace(func() {
		// Bash opens a target only if its braces give one word. Zsh opens each.
		targets, _ := a.expandBraces(a.read(redirect.Word, s, f))
		for _, target := range targets {
			a.Trace.Redirections = append(a.Trace.Redirections, Redirection{f.value(target), appends, s.inJob, len(a.Trace.Commands)})
		}
	})
}

func (a *analyzer) documents(s scope, f flow) (bodies []Value) {
	const longest = 16 << 10
	for _, redirect := range s.stmt.Redirs {
		body := cmp.Or(redirect.Hdoc, redirect.Word)
		if isHereText(redirect) && body.End().Offset()-body.Pos().Offset() <= longest {
			bodies = append(bodies, f.value(a.read(body, s, f)))
		}
	}
	return bodies
}

func (a *analyzer) traceAssignment(name string, pieces []piece, s scope, f flow) {
	if a.traces(1, s) {
		a.Trace.Assignments = append(a.Trace.Assignments, Assignment{name, f.value(pieces)})
	}
}

// traceChdir returns where cd or pushd leads if it succeeds.
func (a *analyzer) traceChdir(c command, s scope, f flow) *place {
	operands := slices.DeleteFunc(slices.Clone(c.args), arg.isOption)
	switch {
	case len(operands) == 0 && c.name == "cd":
		return a.traceMove([]piece{{text: "~"}}, s, f)
	case len(operands) == 1 && operands[0].text == "-" && f.old != "":
		return a.traceMove(quotedArg(f.old).pieces, s, f)
	case len(operands) != 1 || operands[0].text == "-":
		return f.place.or(lineStart)
	}
	return a.traceMove(operands[0].pieces, s, f)
}

func (a *analyzer) traceMove(to []piece, s scope, f flow) *place {
	if !a.traces(1, s) {
		return f.place
	}
	move := f.value(to)
	a.Trace.Moves = append(a.Trace.Moves, move)
	return &place{move: &move}
}

// evaluates reports whether a node can run what a variable holds, or set any variable.
func evaluates(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.DeclClause, *syntax.TestClause:
		return true
	case *syntax.Assign:
		return node.Index != nil || node.Value == nil
	case *syntax.WordIter: // PATH and its like steer what follows
		return node.Name.Value == strings.ToUpper(node.Name.Value)
	case *syntax.ParamExp:
		if node.Param == nil || node.Param.Value == "_" {
			return true
		}
		if assignsDefault(node) || (node.Exp != nil && node.Exp.Op == syntax.OtherParamOps) {
			return true
		}
		return node.Excl || node.Index != nil || node.Slice != nil
	}
	return false
}

func (p *program) shape() Shape {
	inForeground := func(stmt *syntax.Stmt) bool { return !stmt.Background }
	switch {
	case p.unparsed != "":
		return 0
	case !slices.ContainsFunc(p.stmts, inForeground):
		return Jobs
	case len(p.stmts) > 1:
		return 0
	}
	switch cmd := p.stmts[0].Cmd.(type) {
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 && !p.stmts[0].Negated {
			return Simple
		}
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
			return AndOr
		}
	}
	return 0
}
