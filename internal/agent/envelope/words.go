package envelope

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
)

// quotedEnvelope is the envelope whose command is words, joined as eval joins them.
func quotedEnvelope(stmt *syntax.Stmt, words []literalWord) (Envelope, bool) {
	e := Envelope{start: words[0].start, end: words[len(words)-1].end, quoted: true}
	e.statement = int(stmt.Pos().Offset())
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil || int(redirect.Pos().Offset()) < e.end {
			return Envelope{}, false
		}
	}
	values := make([]string, len(words))
	for i, word := range words {
		values[i] = word.value
	}
	e.Command = strings.Join(values, " ")
	return e, true
}

// A literalWord is a word with no expansion, and where it stands.
type literalWord struct {
	value      string
	start, end int
}

// callWords returns the words of a simple command, if all of them are literal.
func callWords(stmt *syntax.Stmt) []literalWord {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) {
		return nil
	}
	words := make([]literalWord, len(call.Args))
	for i, arg := range call.Args {
		value, ok := intercept.Literal(arg)
		if !ok || slices.ContainsFunc(arg.Parts, mayExpand) {
			return nil
		}
		words[i] = literalWord{value, int(arg.Pos().Offset()), int(arg.End().Offset())}
	}
	return words
}

func mayExpand(part syntax.WordPart) bool {
	bare, ok := part.(*syntax.Lit)
	return ok && strings.ContainsAny(bare.Value, "*?[{~")
}

func isPlain(stmt *syntax.Stmt) bool {
	return !stmt.Negated && !stmt.Background && !stmt.Coprocess
}
