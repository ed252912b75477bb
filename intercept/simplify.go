package intercept

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/text"
)

// A simplification writes the construct around a call more plainly, for advice. It
// keeps all the rest of the line, and what the line does; except that prose,
// which bash would have run by accident, becomes text.
type simplification struct {
	program *program
	prose   bool
	// edits gives nothing if there is no exact way. It runs only for a refused call.
	edits func() []edit
}

// simplifiedBy returns the scope inside a construct. The outermost one is simplified first.
func (s scope) simplifiedBy(edits func() []edit) scope {
	s.simplify = cmp.Or(s.simplify, &simplification{program: s.program, edits: edits})
	return s
}

// inProse is simplifiedBy for a substitution that was probably meant as text.
func (s scope) inProse(edits func() []edit) scope {
	s.simplify = cmp.Or(s.simplify, &simplification{program: s.program, prose: true, edits: edits})
	return s
}

// isProse reports whether a part of a text is a command that is only mentioned.
func isProse(part syntax.WordPart) bool {
	subst, ok := part.(*syntax.CmdSubst)
	return ok && (subst.Backquotes || isLoneRm(subst))
}

// hasWords reports whether double quotes hold running text.
func hasWords(quotes *syntax.DblQuoted) bool {
	return quotes != nil && slices.ContainsFunc(quotes.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, " ")
	})
}

func isLoneRm(subst *syntax.CmdSubst) bool {
	call := onlyCall(subst)
	return call != nil && isRm(call.Args[0].Lit())
}

// singleQuoted puts double-quoted text in single quotes. Other expansions keep their double ones.
func (p *program) singleQuoted(quotes *syntax.DblQuoted) []edit {
	if quotes == nil {
		return nil
	}
	var out, run strings.Builder
	flush := func() {
		if run.Len() > 0 {
			out.WriteString(text.Quote(run.String()))
			run.Reset()
		}
	}
	for _, part := range quotes.Parts {
		switch lit, isLit := part.(*syntax.Lit); {
		case isLit:
			run.WriteString(join(readParts(nil, []syntax.WordPart{lit}, true, nil)))
		case isProse(part):
			run.WriteString(p.text(part))
		default:
			flush()
			out.WriteString(`"` + p.text(part) + `"`)
		}
	}
	flush()
	return []edit{{p.spanOf(quotes), out.String()}}
}

// quotedDelimiter makes a here-document plain text, unless it needs an expansion.
func (p *program) quotedDelimiter(redirect *syntax.Redirect) []edit {
	for _, part := range redirect.Hdoc.Parts {
		isText := isProse(part)
		if lit, ok := part.(*syntax.Lit); ok {
			isText = !strings.Contains(lit.Value, `\`)
		}
		if !isText {
			return nil
		}
	}
	return []edit{{p.spanOf(redirect.Word), text.Quote(p.text(redirect.Word))}}
}

// withoutEval puts what eval would run in its place.
func (s site) withoutEval(c command) []edit {
	whole := s.program.spanOf(c.node)
	inexact := slices.ContainsFunc(c.args, func(g arg) bool { return !g.isExact() })
	interleaved := slices.ContainsFunc(s.stmt.Redirs, func(r *syntax.Redirect) bool {
		return s.program.spanOf(r).start < whole.end
	})
	if inexact || interleaved || len(c.node.Assigns) > 0 {
		return nil
	}
	program := strings.Join(texts(c.args), " ")
	if strings.ContainsAny(program, ";&|#!\n") {
		program = "{ " + program + "\n}"
	}
	return []edit{{whole, program}}
}

// spelledProgram writes out the argument of -c.
func (p *program) spelledProgram(program arg) []edit {
	if !program.isExact() || slices.ContainsFunc(program.pieces, func(p piece) bool { return !p.quoted }) {
		return nil
	}
	return []edit{{p.spanOf(program.word), text.Quote(program.text)}}
}

// spelledName writes out the word that gives a command its name, and maybe more.
func spelledName(args []arg, p *program, repeats bool) func() []edit {
	return func() []edit {
		var words []string
		for _, g := range args {
			switch {
			case g.word != args[0].word:
			case g.isCertain():
				words = append(words, g.spelled())
			case isRm(path.Base(g.text)) && !strings.Contains(g.text, unknown) && !repeats:
				words = append(words, text.Show(g.text))
			case !g.isUnset():
				return nil
			}
		}
		if len(words) == 0 {
			return []edit{p.removal(p.spanOf(args[0].word))}
		}
		return []edit{{p.spanOf(args[0].word), strings.Join(words, " ")}}
	}
}

// isUnset reports whether the argument vanishes, being a variable that has no value.
func (g arg) isUnset() bool {
	return len(g.pieces) == 1 && g.pieces[0].unset != "" && !g.pieces[0].quoted
}

// inputAsProgram gives a shell the script on its input as the argument of -c.
func (a *analyzer) inputAsProgram(c command, s scope) (edits []edit) {
	in, p := s.stdin, s.program
	if in == nil || in.scope.program != p || !isLiteral(in.from) {
		return nil
	}
	script, exact := a.inputText(in)
	if in.piped {
		source, shell := p.extent(in.from), p.extent(s.stmt)
		exact = exact && !strings.Contains(script, `\`) && strings.Trim(p.src[source.end:shell.start], " \t") == "|"
		edits = append(edits, edit{span: span{source.start, shell.start}})
	} else {
		exact = exact && in.from == s.stmt
	}
	if !exact {
		return nil
	}
	for _, redirect := range in.from.Redirs {
		if !in.piped && isHereText(redirect) {
			edits = append(edits, p.removal(span{p.spanOf(redirect).start, p.spanOf(redirect.Word).end}))
		}
		if redirect.Hdoc != nil {
			body, _ := p.hereDocument(redirect)
			delimiter, _, _ := strings.Cut(p.src[body.end:], "\n")
			edits = append(edits, edit{span: span{body.start - 1, body.end + len(delimiter)}})
		}
	}
	for _, g := range c.args {
		if listed("- -- -s", g.text) {
			edits = append(edits, p.removal(p.spanOf(g.word)))
		}
	}
	end := p.spanOf(c.node).end
	return append(edits, edit{span{end, end}, " -c " + text.Quote(strings.TrimSuffix(script, "\n"))})
}

// isLiteral reports whether a simple command and its input have no expansion.
func isLiteral(stmt *syntax.Stmt) bool {
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	return simple && allLiteral(outermost[*syntax.Word](stmt))
}

// removal takes a span out, with the blanks before it.
func (p *program) removal(at span) edit {
	at.start = len(strings.TrimRight(p.src[:at.start], " \t"))
	return edit{span: at}
}

// lateScratch turns trap "rm -rf $t" into trap 'rm -rf "$t"', if t is from mktemp.
func (p *program) lateScratch(word *syntax.Word, f flow) []edit {
	quotes, ok := word.Parts[0].(*syntax.DblQuoted)
	if !ok || len(word.Parts) > 1 {
		return nil
	}
	var program strings.Builder
	var unquote []string
	for _, part := range quotes.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			program.WriteString(join(readParts(nil, []syntax.WordPart{lit}, true, nil)))
			continue
		}
		name, _ := scratchName(&syntax.Word{Parts: []syntax.WordPart{part}}, f)
		if name == "" {
			return nil
		}
		late := `"$` + name + `"`
		program.WriteString(late)
		unquote = append(unquote, `"`+late+`"`, late, "'"+late+"'", late)
	}
	return []edit{{p.spanOf(word), text.Quote(strings.NewReplacer(unquote...).Replace(program.String()))}}
}

// verbatim reads a word as if its expansions and braces were part of a name.
// See Word.Verbatim.
func (a *analyzer) verbatim(word *syntax.Word, s scope) (start, quoted string) {
	pieces := readParts(nil, word.Parts, false, func(pieces []piece, part syntax.WordPart, _ bool) []piece {
		return append(pieces, piece{text: s.program.text(part), origin: guessed, quoted: true})
	})
	g := argOf(pieces...)
	end := 0
	for _, p := range g.pieces {
		if p.isSyntax() && strings.Contains(p.text, "{") {
			end += strings.Index(p.text, "{")
			break
		}
		end += len(p.text)
		if p.origin != written {
			break
		}
	}
	name, _, _ := strings.Cut(g.text[end:], "/")
	end += len(name)
	start = g.text[:end]
	if strings.HasPrefix(start, "~/") && g.tilde() {
		start = a.shell.Getenv("HOME") + start[1:]
	}
	switch after := g.slice(end, len(g.text)); {
	case after.text == "":
		return start, text.Show(start)
	case after.dynamic() || strings.Contains(after.text, "{"):
		return start, ""
	default:
		return start, text.Show(start) + after.spelled()
	}
}
