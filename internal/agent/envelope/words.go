package envelope

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/internal/bounded"
)

// outermostCalls lists the simple commands of masked text that are not inside another's words.
func outermostCalls(src string) (calls []*syntax.CallExpr, isValid bool) {
	file, err := bounded.Parse(src)
	if err != nil {
		return nil, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if ok && len(call.Args) > 0 {
			calls = append(calls, call)
			return false
		}
		return true
	})
	return calls, true
}

// callWords returns the words of a simple command, if all of them are literal.
func callWords(stmt *syntax.Stmt) (words []string) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) {
		return nil
	}
	for _, arg := range call.Args {
		word, ok := intercept.Literal(arg)
		if !ok || slices.ContainsFunc(arg.Parts, mayExpand) {
			return nil
		}
		words = append(words, word)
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

func startOf(node syntax.Node) int { return int(node.Pos().Offset()) }

func endOf(node syntax.Node) int { return int(node.End().Offset()) }
