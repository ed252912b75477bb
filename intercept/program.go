package intercept

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

// A program is shell text: the line, or what a command in it hands to a shell.
type program struct {
	src      string // masked
	stmts    []*syntax.Stmt
	unparsed string // the rest of src, which stmts do not account for
	exceeded Limit
	nesting
}

// A nesting is where a program is written, if that is known: in the arguments of eval,
// say, or a here-document.
type nesting struct {
	parent *program
	at     span
	// wordDepth is 0 for text that is put together. One plain word can be rewritten in
	// its parent, and this counts such words around the program.
	wordDepth int
	// posix is set if the shell that reads it may not know $'...'.
	posix bool
}

// inWord returns the nesting of a program that is one plain word of p.
func (p *program) inWord(word *syntax.Word, posix bool) nesting {
	return nesting{p, p.spanOf(word), p.wordDepth + 1, posix}
}

// A span is a range of a program's src.
type span struct{ start, end int }

func newProgram(text string) *program {
	p := &program{src: Mask(text)}
	// Bash does not continue a comment after a backslash, but the parser does.
	for range 8 {
		file, err := bounded.Parse(p.src)
		p.exceeded, _ = errors.AsType[Limit](err)
		if p.exceeded != 0 {
			return p
		}
		if !p.maskCommentEnds(file) {
			p.accept(file, err)
			return p
		}
	}
	p.unparsed = p.src
	return p
}

// maskCommentEnds hides the backslash at the end of each comment that has one.
// A comment starts at a # that follows a blank or an operator and is in no word.
func (p *program) maskCommentEnds(file *syntax.File) (changed bool) {
	if len(file.Stmts) == 0 || !strings.Contains(p.src, "\\\n") || !strings.Contains(p.src, "#") {
		return false
	}
	inWord := make([]bool, len(p.src))
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if !node.Backquotes {
				return true
			}
		case *syntax.Lit, *syntax.SglQuoted:
		default:
			return true
		}
		for s := p.spanOf(node); s.start < s.end; s.start++ {
			inWord[s.start] = true
		}
		return false
	})
	var masked strings.Builder
	done := 0
	for i, end := 0, p.spanOf(file.Stmts[len(file.Stmts)-1]).end; i < end; i++ {
		startsToken := i == 0 || strings.IndexByte(" \t\n;&|()", p.src[i-1]) >= 0
		if p.src[i] == '#' && !inWord[i] && startsToken {
			comment, _, _ := strings.Cut(p.src[i:], "\n")
			i += len(comment)
			if i < len(p.src) && strings.HasSuffix(comment, `\`) {
				masked.WriteString(p.src[done:i-1] + maskByte('\\'))
				done = i
			}
		}
	}
	p.src = masked.String() + p.src[done:]
	return done > 0
}

// accept keeps the statements that the parser accounts for. Bash runs the lines
// before a syntax error, and may well accept the rest too.
func (p *program) accept(file *syntax.File, err error) {
	if splitsOperator(p.src) {
		p.unparsed = p.src
		return
	}
	if err == nil {
		p.stmts = file.Stmts
		return
	}
	p.unparsed = p.src
	for i := len(file.Stmts) - 1; i >= max(len(file.Stmts)-3, 0); i-- {
		end := min(int(file.Stmts[i].End().Offset()), len(p.src))
		rest, _, hasNewline := strings.Cut(strings.TrimLeft(p.src[end:], " \t"), "\n")
		endsLine := hasNewline && (rest == "" || rest[0] == '#')
		if !endsLine {
			continue
		}
		if whole, err := bounded.Parse(p.src[:end]); err == nil {
			p.stmts = whole.Stmts
			p.unparsed = p.src[end:]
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
		if before != "" {
			last, next := before[len(before)-1], after[0]
			inExpansion := last == '$' && (isNameByte(next) || strings.IndexByte(`({['"@*`, next) >= 0)
			if inExpansion || listed("<( >( << <- &> ((", string([]byte{last, next})) {
				return true
			}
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
	for s.end > s.start {
		text := p.src[s.start:s.end]
		if strings.HasSuffix(text, "\n") {
			text = text[:len(text)-1]
		} else if !strings.HasPrefix(p.src[s.end:], "\n") {
			break
		}
		if !continues(text) {
			break
		}
		s.end = s.start + len(text) - 1
	}
	return s
}

// extent returns where a simple command and its redirections are, without the
// bodies of here-documents.
func (p *program) extent(stmt *syntax.Stmt) span {
	whole := p.spanOf(stmt.Cmd)
	for _, redirect := range stmt.Redirs {
		whole.start = min(whole.start, int(redirect.Pos().Offset()))
		whole.end = max(whole.end, p.spanOf(redirect.Word).end)
	}
	return whole
}

// text returns a node as it was written.
func (p *program) text(node syntax.Node) string {
	s := p.spanOf(node)
	return Unmask(p.src[s.start:s.end])
}

// outermost returns the nodes of one type in a tree, without those inside them.
func outermost[T syntax.Node](tree syntax.Node) (nodes []T) {
	syntax.Walk(tree, func(node syntax.Node) bool {
		found, ok := node.(T)
		if ok {
			nodes = append(nodes, found)
		}
		return !ok
	})
	return nodes
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}
