// Package bounded is the one way in to the parser of bash. The parser recurses, and
// builds a whole statement before anyone can look at it; here no text can make it
// overflow the stack, run for long, use much memory or panic.
package bounded

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits. Together they keep the time for a text to seconds, and its memory under 300 MB.
const (
	MaxBytes = 4 << 20
	MaxDepth = 500
	// MaxChain is for commands with no newline between them.
	MaxChain    = 10_000
	MaxCommands = 100_000
	// MaxWords counts an expansion as a word.
	MaxWords = 400_000
)

// These stop the parser early; measure applies the exact limits.
const (
	maxFrames         = 40 * MaxDepth
	maxStatementBytes = 96 << 20
	maxTreeBytes      = 200 << 20
	// The stack and the memory are looked at once in so many bytes of text.
	depthInterval, memoryInterval = 1 << 10, 32 << 10
)

// A Limit is the error for a text that is past it.
type Limit uint8

// The kinds of Limit.
const (
	ErrTooLong Limit = iota + 1 // over MaxBytes
	ErrTooDeep                  // nested deeper than MaxDepth
	ErrTooMany                  // too many commands in a chain, or commands or words in all
)

func (Limit) Error() string { return "the text is too large to parse" }

// Parse reads src as bash, within the limits. On a syntax error it also returns
// the statements before it.
func Parse(src string) (file *syntax.File, err error) {
	file = &syntax.File{}
	if len(src) > 4*MaxBytes { // a caller may have put up to four bytes for one
		return file, ErrTooLong
	}
	defer survive(&err)
	input := &reader{rest: src}
	chain, end := 0, 0
	var total counter
	for stmt, failure := range syntax.NewParser().StmtsSeq(input) {
		// The loop runs to its end, because the parser panics if it is left.
		if err != nil {
			continue
		}
		err = failure
		if err != nil {
			// An unfinished statement is never measured. The margin is for Continue, which
			// also counts what its caller allocates: where that gives up, so must this.
			if syntax.IsIncomplete(err) && input.read > memoryInterval && input.outgrown(2) {
				err = ErrTooMany
			}
			continue
		}
		if start := int(stmt.Pos().Offset()); start > end && strings.Contains(src[end:min(start, len(src))], "\n") {
			chain = 0
		}
		length, limit := total.measure(stmt, src)
		chain += length
		if limit == nil && chain > MaxChain {
			limit = ErrTooMany
		}
		if limit != nil {
			err = limit
			input.rest = ""
			continue
		}
		end = int(stmt.End().Offset())
		input.operators = 0
		input.allocated = 0
		file.Stmts = append(file.Stmts, stmt)
	}
	return file, err
}

// Document reads text as the body of a here-document.
func Document(text string) (word *syntax.Word, err error) {
	defer survive(&err)
	return syntax.NewParser().Document(&reader{rest: text})
}

// Continue reads text, and then asks more for the next line for as long as a command
// is unfinished. It is one pass, however many lines there are. more returns "" to stop.
// It reports whether it gave up at a limit, which Parse then finds in the text too.
func Continue(text string, more func() string) (gaveUp bool) {
	defer survive(new(error))
	parser := syntax.NewParser()
	_, err := parser.Parse(&reader{rest: text, spareFrames: maxFrames, more: func() string {
		if !parser.Incomplete() {
			return ""
		}
		return more()
	}}, "")
	return errors.Is(err, ErrTooMany) || errors.Is(err, ErrTooDeep)
}

func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the parser failed: %v", cause)
	}
}

// A reader fails once the parser that reads it is past a limit.
type reader struct {
	rest string
	// more, if it is set, is called when rest is used up.
	more func() string
	// spareFrames may be on the stack beyond maxFrames.
	spareFrames int
	read        int
	operators   int    // in the current statement
	allocated   uint64 // when it had more than MaxChain of them
	before      uint64 // what was allocated when the text turned out to be long
}

func (r *reader) Read(buffer []byte) (int, error) {
	if r.rest == "" && r.more != nil {
		r.rest = r.more()
	}
	n, err := strings.NewReader(r.rest).Read(buffer)
	for _, operator := range []string{"&", "|", ";"} {
		r.operators += strings.Count(r.rest[:n], operator)
	}
	passes := func(interval int) bool { return r.read/interval != (r.read+n)/interval }
	var frame [1]uintptr
	switch {
	case passes(depthInterval) && runtime.Callers(maxFrames+r.spareFrames, frame[:]) > 0:
		return 0, ErrTooDeep
	case passes(memoryInterval) && r.outgrown(1):
		return 0, ErrTooMany
	}
	r.rest = r.rest[n:]
	r.read += n
	return n, err
}

// outgrown reports whether the tree so far takes more memory than one within the limits
// does, or would if it were some times as large.
func (r *reader) outgrown(times uint64) bool {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	r.before = cmp.Or(r.before, memory.TotalAlloc)
	if r.operators > MaxChain {
		r.allocated = cmp.Or(r.allocated, memory.TotalAlloc)
	}
	return times*(memory.TotalAlloc-r.before) > maxTreeBytes ||
		(r.allocated > 0 && times*(memory.TotalAlloc-r.allocated) > maxStatementBytes)
}
