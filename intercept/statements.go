package intercept

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyzer) list(stmts []*syntax.Stmt, s scope, f flow) outcome {
	result := either(f)
	for _, stmt := range stmts {
		result = a.stmt(stmt, s, result.merged())
	}
	return result
}

// subshell follows statements whose effects end with them.
func (a *analyzer) subshell(stmts []*syntax.Stmt, s scope, f flow) outcome {
	if a.descend(&s) {
		a.isolate(func() { a.list(stmts, s, f) })
	}
	return either(f)
}

func (a *analyzer) stmt(stmt *syntax.Stmt, s scope, f flow) outcome {
	if a.Exceeded != 0 {
		return either(f)
	}
	s.stmt = stmt
	s.inJob = s.inJob || stmt.Background
	for _, redirect := range stmt.Redirs {
		a.redirect(redirect, s, f)
		a.mayHaveWritten = a.mayHaveWritten || mayFail(redirect)
		if isHereText(redirect) || redirect.Op == syntax.RdrIn {
			s.stdin = &input{from: stmt, scope: s, flow: f}
		}
	}
	if stmt.Background {
		a.isolate(func() { a.compound(stmt, s, f) })
		return either(f)
	}
	result := a.compound(stmt, s, f)
	if stmt.Negated {
		result.ok, result.failed = result.failed, result.ok
	}
	if slices.ContainsFunc(stmt.Redirs, mayFail) {
		result.failed = result.failed.merge(f) // then the command does not run at all
	}
	return result
}

// onlyChangesShell reports whether a command changes nothing but the shell's own state.
func (a *analyzer) onlyChangesShell(call *syntax.CallExpr) bool {
	if len(call.Args) == 0 {
		return true
	}
	name := call.Args[0].Lit()
	return listed("cd pushd popd set shopt", name) && !a.isFunction(name)
}

// mayFail reports whether a redirection opens a file, and so may fail or change it.
func mayFail(redirect *syntax.Redirect) bool {
	target, _ := Literal(redirect.Word)
	return !isHereText(redirect) && !listed("/dev/null 1 2", target)
}

// isHereText reports whether a redirection is a here-document or a here-string.
func isHereText(redirect *syntax.Redirect) bool {
	return redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc
}

func (a *analyzer) compound(stmt *syntax.Stmt, s scope, f flow) outcome {
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		result := a.simple(cmd, s, f)
		a.mayHaveWritten = a.mayHaveWritten || !a.onlyChangesShell(cmd)
		return result
	case *syntax.BinaryCmd:
		return a.binary(cmd, s, f)
	case *syntax.Block:
		return a.list(cmd.Stmts, s, f)
	case *syntax.Subshell:
		return a.subshell(cmd.Stmts, s, f)
	case *syntax.IfClause:
		end := f.unreached()
		for clause := cmd; clause != nil; clause = clause.Else {
			test := outcome{f, f.unreached()}
			if len(clause.Cond) > 0 {
				test = a.list(clause.Cond, s, f)
			}
			end = end.merge(a.list(clause.Then, s, test.ok).merged())
			f = test.failed
		}
		return either(end.merge(f))
	case *syntax.CaseClause:
		a.expansions(cmd.Word, s, f)
		end := f
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				a.expansions(pattern, s, f)
			}
			after := a.list(item.Stmts, s, f).merged()
			end = end.merge(after)
			if item.Op != syntax.Break {
				f = f.merge(after)
			}
		}
		return either(end)
	case *syntax.WhileClause:
		return a.repeat(slices.Concat(cmd.Cond, cmd.Do), nil, s, f)
	case *syntax.ForClause:
		a.expansions(cmd.Loop, s, f)
		return a.repeat(cmd.Do, a.iterate(cmd, s, f), s, f)
	case *syntax.FuncDecl:
		a.define(cmd, s, f)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, s, f)
		}
	case *syntax.CoprocClause:
		// The parser may take the command's name for the name of the coprocess.
		a.scan(s.program.text(cmd), Obstacle{Unparsed, "coproc"})
		if cmd.Name != nil {
			s.vars.set(s.program.text(cmd.Name), cmd)
			a.expansions(cmd.Name, s, f)
		}
		s.inJob = true
		a.subshell([]*syntax.Stmt{cmd.Stmt}, s, f)
	case *syntax.DeclClause:
		a.expansions(cmd, s, f)
		return either(a.declare(cmd, s, f))
	default: // [[ ]], (( )) and let
		a.expansions(cmd, s, f)
	}
	return either(f)
}

func (a *analyzer) binary(cmd *syntax.BinaryCmd, s scope, f flow) outcome {
	switch cmd.Op {
	case syntax.AndStmt:
		left := a.stmt(cmd.X, s, f)
		right := a.stmt(cmd.Y, s, left.ok)
		return outcome{right.ok, left.failed.merge(right.failed)}
	case syntax.OrStmt:
		left := a.stmt(cmd.X, s, f)
		right := a.stmt(cmd.Y, s, left.failed)
		return outcome{left.ok.merge(right.ok), right.failed}
	}
	writer := s
	writer.piped = true
	a.isolate(func() { a.stmt(cmd.X, writer, f) })
	s.stdin = &input{from: cmd.X, piped: true, scope: s, flow: f}
	last := a.isolate(func() { a.stmt(cmd.Y, s, f) })
	if f.options&(lastpipe|unsure) != 0 {
		return either(a.applyEffects(last, f))
	}
	return either(f)
}

func (a *analyzer) repeat(body []*syntax.Stmt, unrollable *loop, s scope, f flow) outcome {
	a.Trace.Loops = true
	s = s.repeating("a loop")
	s.loop = unrollable
	first := len(a.Calls)
	had := a.isolate(func() { a.list(body, s, f) })
	for i := first; i < len(a.Calls); i++ {
		a.Calls[i].confirmRoute() // for the next turn
	}
	return either(a.applyEffects(had, f))
}

// iterate notes the variable of a for loop, and returns the loop if one call could replace it.
func (a *analyzer) iterate(cmd *syntax.ForClause, s scope, f flow) *loop {
	over, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		return nil
	}
	items := a.fields(over.Items, s, f)
	s.vars.set(over.Name.Value, over)
	s.vars.noteValues(over.Name.Value, items, f)
	if i := slices.IndexFunc(items, func(item arg) bool { return suspicious([]string{item.text}) }); i >= 0 {
		s.vars.set(over.Name.Value, over, items[i].text)
	}
	const maxItems = 100
	vague := func(item arg) bool { return !item.isExact() || item.text == "" }
	unrollable := len(items) > 0 && len(items) <= maxItems && !slices.ContainsFunc(items, vague)
	alone := len(cmd.Do) == 1 && s.obstacle.Cause == 0
	if cmd.Select || !unrollable || !alone {
		return nil
	}
	return &loop{clause: cmd, name: over.Name.Value, items: texts(items)}
}

func (a *analyzer) define(cmd *syntax.FuncDecl, s scope, f flow) {
	fn := &function{body: cmd.Body, program: s.program}
	s = s.postponing("a function")
	s.args = nil
	s.stdin = nil
	s.inFunction = true
	if cmd.Name != nil {
		s.function = cmd.Name.Value
		f.place = &place{function: s.function}
		a.Trace.Functions = append(a.Trace.Functions, s.function)
	}
	fn.effects = a.isolate(func() { a.stmt(cmd.Body, s, f.withUnknownDir()) })
	if cmd.Name != nil {
		a.functions[cmd.Name.Value] = fn
	}
}

// invoke follows a function of the line again if its arguments could make a
// deletion, as in run() { "$@"; }.
func (a *analyzer) invoke(fn *function, args []arg, s scope, f flow) outcome {
	body := fn.program.spanOf(fn.body)
	s.args = texts(args)
	mayDelete := !fn.running && suspicious(s.args)
	if mayDelete && a.afford(body.end-body.start) && a.descend(&s) {
		s = s.postponing("a function")
		s.program = fn.program
		s.inFunction = true
		fn.running = true
		a.isolate(func() { a.stmt(fn.body, s, f) })
		fn.running = false
	}
	return either(a.applyEffects(fn.effects, f))
}
