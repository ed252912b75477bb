package intercept

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func isShell(name string) bool {
	return listed("bash safesh rbash sh dash ash ksh mksh zsh yash csh tcsh", name)
}

// An input is where a command's standard input comes from.
type input struct {
	from  *syntax.Stmt // the command with the redirection, or the one before the pipe
	piped bool
	scope scope
	flow  flow
}

// nesting returns where the text of an input is written.
func (in *input) nesting() nesting {
	p := in.scope.program
	for _, redirect := range slices.Backward(in.from.Redirs) {
		if redirect.Hdoc != nil {
			body, _ := p.hereDocument(redirect)
			return nesting{parent: p, at: body}
		}
	}
	return nesting{parent: p, at: p.spanOf(in.from)}
}

// child returns the scope and flow of a new shell.
func (s scope) child(f flow) (scope, flow) {
	s.vars = newVariables(s.vars)
	for e := s.exported; e != nil; e = e.previous {
		s.vars.set(e.name, nil, e.value)
	}
	s.args = nil
	s.exported = nil
	s.loop = nil
	s.function = ""
	s.inFunction = false
	return s, flow{dir: f.dir, old: f.old, likely: f.likely, place: f.place, unreachable: f.unreachable}
}

// childShell follows bash -c, and a shell that reads its input.
func (a *analyzer) childShell(c command, s scope, f flow) {
	inner, start := s.child(f)
	options, letters, rest := shellOptions(c.args, 0, true)
	start.options = options
	inherits := a.shell.Getenv("BASHOPTS")+a.shell.Getenv("SHELLOPTS") != ""
	if s.vars.changed("BASHOPTS", "SHELLOPTS") || (inherits && f.options != 0) {
		start.options |= unsure
	}
	a.LoginShell = a.LoginShell || (strings.Contains(letters, "l") && !s.remote)
	if strings.ContainsAny(letters, "li") { // it runs start-up files
		inner.afterStartup = true
		a.mayHaveWritten = true
	}
	a.mayHaveWritten = a.mayHaveWritten || s.exported.has("BASH_ENV")
	a.isolate(func() {
		switch {
		case strings.Contains(letters, "n") && !strings.Contains(letters, "i"): // a syntax check
		case strings.Contains(letters, "c") && len(rest) > 0:
			params := rest[min(2, len(rest)):] // after the program and $0
			inner.args = texts(params)
			a.traceOperands(c, params, f)
			a.shellProgram(c.name, rest[0], inner, start)
		case len(rest) == 0 || strings.Contains(letters, "s"):
			inner.args = texts(rest)
			if len(rest) == 0 {
				inner = inner.simplifiedBy(func() []edit { return a.inputAsProgram(c, s) })
			}
			a.readInput(inner, start)
		default:
			a.script(rest[0], inner, start)
		}
	})
}

// shellProgram follows the argument of -c, so that it can be rewritten if it is plain.
func (a *analyzer) shellProgram(shell string, text arg, s scope, f flow) {
	switch p := s.program; {
	case !text.plain():
		s = s.simplifiedBy(func() []edit { return p.spelledProgram(text) })
		a.joinedProgram([]arg{text}, s.withObstacle(Computed, "the program of "+shell+" -c"), f)
	case strings.HasSuffix(shell, "csh"):
		a.nested(nesting{}, text.text, s.withObstacle(Embedded, "the program of "+shell+" -c"), f)
	default:
		if shell == "zsh" {
			f.options |= optionsOf("globstar")
		}
		a.nested(p.inWord(text.word, shell != "bash" && shell != "safesh"), text.text, s, f)
	}
}

// script follows a file that a shell reads, if its text is in the line.
func (a *analyzer) script(file arg, s scope, f flow) {
	if listed("/dev/stdin /dev/fd/0 /proc/self/fd/0", file.text) {
		a.readInput(s, f)
	} else if subst, ok := file.word.Parts[0].(*syntax.ProcSubst); ok {
		a.scanOutput(s.program.text(subst), s)
	}
}

// readInput follows a shell that reads its program from its input.
func (a *analyzer) readInput(s scope, f flow) {
	in := s.stdin
	s.stdin = nil
	for ; in != nil && a.spend(16); in = in.scope.stdin {
		text, exact := a.inputText(in)
		if exact {
			a.nested(in.nesting(), text, s.withObstacle(Embedded, "a shell's input"), f)
			return
		}
		if text != "" {
			a.scanOutput(text, s)
		}
		if !in.piped {
			return
		}
	}
}

// inputText returns what can be read from an input. If that is not exact, it is source
// text that may well end up there.
func (a *analyzer) inputText(in *input) (text string, exact bool) {
	if in.piped {
		return a.output(in.from, in.scope, in.flow)
	}
	return a.redirected(in.from, in.scope, in.flow)
}

// redirected is inputText for what a statement's redirections give it to read.
func (a *analyzer) redirected(stmt *syntax.Stmt, s scope, f flow) (text string, exact bool) {
	for _, redirect := range stmt.Redirs {
		switch {
		case redirect.Hdoc != nil:
			body, _ := s.program.hereDocument(redirect)
			text = Unmask(s.program.src[body.start:body.end])
			exact = true
			if !strings.ContainsAny(s.program.text(redirect.Word), `'"\`) {
				quoted := &syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: redirect.Hdoc.Parts}}}
				text = join(a.read(quoted, s, f))
			}
		case redirect.Op == syntax.WordHdoc:
			text = join(a.read(redirect.Word, s, f))
			exact = true
		case redirect.Op == syntax.RdrIn:
			text = s.program.text(redirect.Word)
			exact = false
		}
	}
	return text, exact
}

// output is inputText for what a statement prints.
func (a *analyzer) output(stmt *syntax.Stmt, s scope, f flow) (text string, exact bool) {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		args := texts(a.fields(call.Args, s, f))
		if len(args) > 0 && path.Base(args[0]) == "echo" && !slices.ContainsFunc(call.Args, hasSubstitution) {
			escapes := s.program.posix
			for len(args) > 1 && strings.HasPrefix(args[1], "-") {
				escapes = escapes || strings.Contains(args[1], "e")
				args = args[1:]
			}
			text = strings.Join(args[1:], " ")
			if escapes && strings.Contains(text, `\`) {
				text += "\n" + decodeEscapes(text, false)
			}
			return text, true
		}
		text, exact = a.redirected(stmt, s, f)
		if exact && len(args) == 1 && path.Base(args[0]) == "cat" {
			return text, true
		}
		text = strings.Join(args, " ") + "\n" + text
	}
	text += "\n" + s.program.text(stmt)
	for _, redirect := range outermost[*syntax.Redirect](stmt) {
		if redirect.Hdoc != nil && a.spend(len(text)) {
			text += "\n" + s.program.text(redirect.Hdoc)
		}
	}
	return text, false
}

func hasSubstitution(word *syntax.Word) bool { return outermost[*syntax.CmdSubst](word) != nil }
