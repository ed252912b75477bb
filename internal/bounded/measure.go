package bounded

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A counter counts what a text has, over all its statements.
type counter struct{ commands, words int }

// measure returns the number of commands that a statement chains together with
// &&, || and |, and any limit that it or a statement inside it is past.
func (t *counter) measure(stmt *syntax.Stmt, src string) (length int, limit error) {
	type level struct{ depth, chain int }
	levels := []level{{}}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		if node == nil {
			levels = levels[:len(levels)-1]
			return true
		}
		here := levels[len(levels)-1]
		switch node.(type) {
		case *syntax.CallExpr:
			t.commands++
		case *syntax.Word, *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp:
			t.words++
		}
		var list []*syntax.Stmt
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			here.chain++
		case *syntax.Subshell:
			here.depth++
			list = node.Stmts
		case *syntax.Block:
			here.depth++
			list = node.Stmts
		case *syntax.CmdSubst:
			here.depth++
			list = node.Stmts
		case *syntax.WhileClause:
			here.depth++
			list = node.Do
		case *syntax.ForClause:
			here.depth++
			list = node.Do
		case *syntax.CaseItem:
			list = node.Stmts
		case *syntax.IfClause:
			list = node.Then
			if start := int(node.Pos().Offset()); start < len(src) && src[start] == 'i' { // not elif or else
				here.depth++
			}
		case *syntax.ProcSubst, *syntax.CaseClause, *syntax.ArithmExp,
			*syntax.ParenArithm, *syntax.ParenTest, *syntax.TimeClause, *syntax.CoprocClause:
			here.depth++
		case *syntax.ParamExp:
			if !node.Short {
				here.depth++
			}
		}
		switch {
		case t.commands > MaxCommands, t.words > MaxWords:
			limit = ErrTooMany
		case here.chain >= MaxChain, isLongChain(list, src):
			limit = ErrTooMany
		case here.depth > MaxDepth, len(levels) > 4*MaxChain:
			limit = ErrTooDeep
		}
		if limit == nil {
			levels = append(levels, here)
		}
		return limit == nil
	})
	for pending := []*syntax.Stmt{stmt}; len(pending) > 0; {
		last := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if binary, ok := last.Cmd.(*syntax.BinaryCmd); ok {
			pending = append(pending, binary.X, binary.Y)
		} else {
			length++
		}
	}
	return length, limit
}

func isLongChain(list []*syntax.Stmt, src string) bool {
	return len(list) > MaxChain && !strings.Contains(src[list[0].Pos().Offset():list[MaxChain].Pos().Offset()], "\n")
}
