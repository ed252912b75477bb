package intercept

import (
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

	// The parser recurses, and builds a whole statement before anyone can count
	// its commands. These bounds stop it early; measure applies the exact ones.
	maxFrames         = 40 * maxDepth
	maxStatementBytes = 96 << 20
)

// Limit is a bound on lines. The zero Limit is none.
type Limit uint8

// The limits.
const (
	TooLong Limit = iota + 1 // over 4 MiB
	TooDeep                  // nested more than 500 deep
	TooMany                  // a chain of more than 10,000 commands
)

func (l Limit) Error() string { return fmt.Sprintf("the line is past limit %d", uint8(l)) }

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
	for stmt, failure := range syntax.NewParser(syntax.KeepComments(true)).StmtsSeq(input) {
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
		length, limit := measure(stmt, src)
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
	if r.operators > maxChain && r.read/interval != (r.read+n)/interval {
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		if r.allocated == 0 {
			r.allocated = memory.TotalAlloc
		}
		if memory.TotalAlloc-r.allocated > maxStatementBytes {
			return 0, TooMany
		}
	}
	r.rest, r.read = r.rest[n:], r.read+n
	return n, err
}

// measure returns the number of commands that a statement chains together with
// &&, || and |, and any limit that it or a statement inside it is past.
func measure(stmt *syntax.Stmt, src string) (length int, limit Limit) {
	type level struct{ depth, chain int }
	levels := []level{{}}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		if node == nil {
			levels = levels[:len(levels)-1]
			return true
		}
		here := levels[len(levels)-1]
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
		case *syntax.IfClause:
			if start := int(node.Pos().Offset()); start < len(src) && src[start] == 'i' { // not elif or else
				here.depth++
			}
		case *syntax.ProcSubst, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause, *syntax.ArithmExp,
			*syntax.ParenArithm, *syntax.ParenTest, *syntax.TimeClause, *syntax.CoprocClause:
			here.depth++
		case *syntax.ParamExp:
			if !node.Short {
				here.depth++
			}
		}
		switch {
		case here.chain >= maxChain, len(list) > maxChain && list[maxChain].Pos().Line() == list[0].Pos().Line():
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

// A program is shell text: the line, or what a command in it hands to a shell.
type program struct {
	src      string // masked
	stmts    []*syntax.Stmt
	unparsed string // the rest of src, which stmts do not account for
	exceeded Limit

	// A nested program that is one literal word can be rewritten in its parent.
	parent *program
	word   span
	// posix is set if the shell that reads it may not know $'...'.
	posix bool
}

// A span is a range of a program's src.
type span struct{ start, end int }

func newProgram(text string) *program {
	p := &program{src: mask(text)}
	file, err := parse(p.src)
	// Bash does not continue a comment after a backslash, but the parser does.
	for range 8 {
		if errors.As(err, &p.exceeded) {
			return p
		}
		if !p.maskCommentEnds(file) {
			p.accept(file, err)
			return p
		}
		file, err = parse(p.src)
	}
	p.unparsed = p.src
	return p
}

// maskCommentEnds hides the backslash at the end of each comment that has one.
func (p *program) maskCommentEnds(file *syntax.File) (changed bool) {
	if !strings.Contains(p.src, "\\\n") || !strings.Contains(p.src, "#") {
		return false
	}
	var edits []edit
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			start := min(int(comment.Hash.Offset()), len(p.src))
			if n := strings.IndexByte(p.src[start:], '\n'); n > 0 && p.src[start+n-1] == '\\' {
				edits = append(edits, edit{span{start + n - 1, start + n}, maskByte('\\')})
			}
		}
		return true
	})
	src, ok := splice(p.src, edits)
	if ok {
		p.src = src
	}
	return len(edits) > 0
}

// accept keeps the statements that the parser accounts for. Bash runs the lines
// before a syntax error, and may well accept the rest too.
func (p *program) accept(file *syntax.File, err error) {
	switch {
	case splitsOperator(p.src):
		p.unparsed = p.src
		return
	case err == nil:
		p.stmts = file.Stmts
		return
	}
	p.unparsed = p.src
	for i := len(file.Stmts) - 1; i >= max(len(file.Stmts)-3, 0); i-- {
		end := min(int(file.Stmts[i].End().Offset()), len(p.src))
		rest, _, ok := strings.Cut(p.src[end:], "\n")
		if trimmed := strings.TrimLeft(rest, " \t"); !ok || trimmed != "" && trimmed[0] != '#' {
			continue
		}
		if whole, err := parse(p.src[:end]); err == nil {
			p.stmts, p.unparsed = whole.Stmts, p.src[end:]
			return
		}
	}
}

// splitsOperator reports whether a line is continued in the middle of a token
// such as $( or <<, which bash joins and the parser does not.
func splitsOperator(src string) bool {
	for {
		before, after, found := strings.Cut(src, "\\\n")
		for strings.HasPrefix(after, "\\\n") {
			after = after[2:]
		}
		if !found || after == "" {
			return false
		}
		if before != "" && strings.IndexByte("$<>", before[len(before)-1]) >= 0 && strings.IndexByte("('<-{", after[0]) >= 0 {
			return true
		}
		src = after
	}
}

// spanOf returns where a node is. The parser may count a continued line at
// either end as part of it, whole or in part.
func (p *program) spanOf(node syntax.Node) span {
	end := min(int(node.End().Offset()), len(p.src))
	s := span{min(int(node.Pos().Offset()), end), end}
	if s.start > 0 && s.start < s.end && p.src[s.start-1:s.start+1] == "\\\n" {
		s.start++
	}
	if s.end > s.start && s.end < len(p.src) && p.src[s.end-1:s.end+1] == "\\\n" {
		if text := p.src[s.start:s.end]; (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 {
			s.end--
		}
	}
	return s
}

// text returns a node as it was written.
func (p *program) text(node syntax.Node) string {
	s := p.spanOf(node)
	return unmask(p.src[s.start:s.end])
}
