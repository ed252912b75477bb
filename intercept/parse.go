package intercept

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLine  = 4 << 20
	maxDepth = 500
	maxChain = 10_000
	// These keep the time for a line to seconds, and its memory under 300 MB. An
	// expansion counts as a word.
	maxCommands = 100_000
	maxWords    = 400_000
	maxCalls    = 20_000
	maxOperands = 100_000

	// The parser recurses, and builds a whole statement before anyone can count
	// its commands. These bounds stop it early; measure applies the exact ones.
	maxFrames         = 40 * maxDepth
	maxStatementBytes = 96 << 20
	maxTreeBytes      = 200 << 20
)

// Limit is a bound on lines. The zero Limit is none.
type Limit uint8

// The limits.
const (
	TooLong Limit = iota + 1 // over 4 MiB
	TooDeep                  // nested more than 500 deep
	TooMany                  // a chain of more than 10,000 commands, or too many commands or words in all
)

func (l Limit) Error() string { return fmt.Sprintf("the line is past limit %d", uint8(l)) }

// Exceeds returns the limit that the syntax of a line is past, if any. It is
// quick where parsing the whole line would not be.
func Exceeds(line string) Limit {
	if len(line) > maxLine {
		return TooLong
	}
	_, err := parse(mask(line))
	limit, _ := errors.AsType[Limit](err)
	runtime.GC() // the caller will parse it again
	return limit
}

// parse reads src as bash, within the limits. On a syntax error it also returns
// the statements before it.
func parse(src string) (file *syntax.File, err error) {
	file = &syntax.File{}
	if len(src) > 4*maxLine { // masking takes up to four bytes for one
		return file, TooLong
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	input := &boundedReader{rest: src}
	chain, end := 0, 0
	var total tally
	for stmt, failure := range syntax.NewParser().StmtsSeq(input) {
		// The loop runs to its end, because the parser panics if it is left.
		if err != nil {
			continue
		}
		if err = failure; err != nil {
			continue
		}
		if start := int(stmt.Pos().Offset()); start > end && strings.Contains(src[end:min(start, len(src))], "\n") {
			chain = 0
		}
		length, limit := total.measure(stmt, src)
		if chain += length; limit == 0 && chain > maxChain {
			limit = TooMany
		}
		if limit != 0 {
			err, input.rest = limit, ""
			continue
		}
		end = int(stmt.End().Offset())
		input.operators, input.allocated = 0, 0
		file.Stmts = append(file.Stmts, stmt)
	}
	return file, err
}

// A boundedReader fails once the parser that reads it is past a limit.
type boundedReader struct {
	rest      string
	read      int
	operators int    // in the current statement
	allocated uint64 // when it had more than maxChain of them
	before    uint64 // what was allocated when the text turned out to be long
}

func (r *boundedReader) Read(buffer []byte) (int, error) {
	var frame [1]uintptr
	if r.read > 0 && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, TooDeep
	}
	n, err := strings.NewReader(r.rest).Read(buffer)
	for _, operator := range []string{"&", "|", ";"} {
		r.operators += strings.Count(r.rest[:n], operator)
	}
	const interval = 32 << 10
	if r.read/interval != (r.read+n)/interval && r.outgrown() {
		return 0, TooMany
	}
	r.rest, r.read = r.rest[n:], r.read+n
	return n, err
}

// outgrown reports whether the tree so far takes more memory than one within the limits does.
func (r *boundedReader) outgrown() bool {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	r.before = cmp.Or(r.before, memory.TotalAlloc)
	if r.operators > maxChain {
		r.allocated = cmp.Or(r.allocated, memory.TotalAlloc)
	}
	return memory.TotalAlloc-r.before > maxTreeBytes ||
		r.allocated > 0 && memory.TotalAlloc-r.allocated > maxStatementBytes
}

// A tally counts what a text has, over all its statements.
type tally struct{ commands, words int }

// measure returns the number of commands that a statement chains together with
// &&, || and |, and any limit that it or a statement inside it is past.
func (t *tally) measure(stmt *syntax.Stmt, src string) (length int, limit Limit) {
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
			here.depth, list = here.depth+1, node.Stmts
		case *syntax.Block:
			here.depth, list = here.depth+1, node.Stmts
		case *syntax.CmdSubst:
			here.depth, list = here.depth+1, node.Stmts
		case *syntax.WhileClause:
			here.depth, list = here.depth+1, node.Do
		case *syntax.ForClause:
			here.depth, list = here.depth+1, node.Do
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
		case t.commands > maxCommands, t.words > maxWords:
			limit = TooMany
		case here.chain >= maxChain, len(list) > maxChain && !strings.Contains(src[list[0].Pos().Offset():list[maxChain].Pos().Offset()], "\n"):
			limit = TooMany
		case here.depth > maxDepth, len(levels) > 4*maxChain:
			limit = TooDeep
		}
		if limit == 0 {
			levels = append(levels, here)
		}
		return limit == 0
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
