package intercept

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/agent/agents"
	"safesh/internal/bounded"
	"safesh/internal/text"
)

// An Envelope is the text that a coding agent puts around the model's command.
// It often differs from call to call, so it is told by its structure alone.
type Envelope struct {
	// Wrapper is the shape that the text has.
	Wrapper agents.Wrapper
	// Command is what the model wrote.
	Command string
	// Shell is the program that gets Command with -c, as it is written. It is ""
	// if Command runs in the shell that reads the envelope.
	Shell string
	// Launched is set if more than an exec stands between the set-up and Shell.
	Launched bool
	// Setup lists, in order, what may change the meaning of a wildcard.
	Setup []SetupStep

	src        string // masked
	start, end int    // of Command, with its quotes
	quoted     bool
	statement  int // where the statement that runs a quoted Command starts
}

// A SetupStep reads the file Source, or else turns Option on or off.
type SetupStep struct {
	Source string
	Option string
	On     bool
}

// Peel finds the envelope that src is. It finds none if the set-up visibly
// changes what an operand would name, as cd does. What the envelope's own text
// deletes is for the caller to check, in Wrap("", ":").
func Peel(src string) (Envelope, bool) {
	var file *syntax.File
	for wrapper := range agents.Wrappers() {
		shape := envelopeShapes[wrapper]
		if !shape.hint(src) {
			continue
		}
		if file == nil {
			var err error
			src = mask(src)
			file, err = bounded.Parse(src)
			if err != nil || len(file.Stmts) == 0 {
				break
			}
		}
		if e, ok := shape.match(file, src); ok {
			e.src = src
			e.Wrapper = wrapper
			return e, e.readSetup(file)
		}
	}
	return Envelope{}, false
}

// Wrap returns the envelope with command in place of the model's. If prelude is
// not empty, and the envelope has set-up that could call for one, it runs after
// that set-up, and command runs only if it succeeds.
func (e Envelope) Wrap(prelude, command string) string {
	if !e.quoted {
		return unmask(e.src[:e.start]) + command + unmask(e.src[e.end:])
	}
	word := unmask(e.src[e.start:e.end])
	if command != e.Command {
		word = text.Quote(command)
	}
	if prelude != "" {
		prelude += " && "
	}
	head := unmask(e.src[:e.statement]) + prelude + unmask(e.src[e.statement:e.start])
	return head + word + unmask(e.src[e.end:])
}

// quotedEnvelope is the envelope whose command is words, joined as eval joins them.
func quotedEnvelope(stmt *syntax.Stmt, words []envelopeWord) (Envelope, bool) {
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

type envelopeWord struct {
	value      string
	start, end int
}

// callWords returns the words of a simple command, if all of them are literal.
func callWords(stmt *syntax.Stmt) []envelopeWord {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || !isPlain(stmt) {
		return nil
	}
	words := make([]envelopeWord, len(call.Args))
	for i, arg := range call.Args {
		value, ok := literal(arg)
		if !ok || slices.ContainsFunc(arg.Parts, mayExpand) {
			return nil
		}
		words[i] = envelopeWord{value, int(arg.Pos().Offset()), int(arg.End().Offset())}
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
