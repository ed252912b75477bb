package judge

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

var errUnreadable = errors.New("the parser cannot follow this text")

// Parse reads a command, unless it is too large or bash might read it otherwise.
func Parse(text string) (*syntax.File, error) {
	// To the parser a carriage return is blank, and to bash a letter.
	if len(text) > bounded.MaxBytes || strings.Contains(text, "\r") {
		return nil, errUnreadable
	}
	return bounded.Parse(text + "\n")
}

// wordEnds are the characters that an unquoted word cannot hold.
const wordEnds = " \t\n;&|()<>`\"'\\"

// Words splits text without parsing it, so that a word in quotes or in a comment counts too.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(wordEnds, c) })
}

// A Command is one complete command, as typed and as bash will see it.
type Command struct {
	Typed string
	// Seen has the aliases expanded.
	Seen string
	// Guessed says that the parser could not follow, so that Seen has every word
	// expanded that might be an alias. It is good for judging but not for running.
	Guessed bool
	// Certain has only the expansions that are not guesses.
	Certain string
}

// maxExpansions bounds the work on one command, which is parsed again after each.
const maxExpansions = 500

// Expand works out what bash's alias expansion makes of typed.
func (s *Scope) Expand(typed string) Command {
	if !s.Has("expand_aliases") || !mentionsAlias(typed, s.Aliases) {
		return Command{Typed: typed, Seen: typed, Certain: typed}
	}
	e := expansion{text: typed, aliases: s.Aliases}
	for range maxExpansions {
		start, name, err := e.nextAlias()
		if err != nil {
			break
		}
		if name == "" {
			return Command{Typed: typed, Seen: e.text, Certain: e.text}
		}
		e.replace(start, name)
	}
	seen := e.text
	if joined := strings.ReplaceAll(seen, "\\\n", ""); mentionsAlias(joined, s.Aliases) {
		seen = guessAliases(joined, s.Aliases, nil)
	}
	return Command{Typed: typed, Seen: seen, Guessed: seen != e.text, Certain: e.text}
}

func mentionsAlias(text string, aliases map[string]string) bool {
	return len(AliasesIn(text, aliases)) > 0
}

// AliasesIn lists the aliases that are words of text, in any position.
func AliasesIn(text string, aliases map[string]string) (names []string) {
	for word := range Words(strings.ReplaceAll(text, "\\\n", "")) {
		if _, ok := aliases[word]; ok && !slices.Contains(names, word) {
			names = append(names, word)
		}
	}
	return names
}

// An expansion is a text whose aliases are being replaced from left to right.
type expansion struct {
	text    string
	aliases map[string]string
	spans   []aliasSpan
}

// An aliasSpan is the text that an alias has turned into. Within it, that alias
// is not expanded again.
type aliasSpan struct {
	name       string
	start, end int
}

// nextAlias finds the first word that bash would expand, if there is one.
func (e *expansion) nextAlias() (start int, name string, err error) {
	file, err := Parse(e.text)
	if err != nil {
		return 0, "", err
	}
	consider := func(word string, pos syntax.Pos) {
		at := int(pos.Offset())
		if _, ok := e.aliases[word]; !ok || (name != "" && at >= start) {
			return
		}
		// Offsets are not exact in backquotes, or in a word that is split over lines.
		if at > len(e.text) || !strings.HasPrefix(e.text[at:], word) {
			err = errUnreadable
		} else if !slices.ContainsFunc(e.spans, func(s aliasSpan) bool { return s.name == word && s.start <= at && at < s.end }) {
			start = at
			name = word
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DeclClause:
			consider(node.Variant.Value, node.Pos())
		case *syntax.TimeClause:
			consider("time", node.Pos())
		case *syntax.CallExpr:
			if e.evaluatesAlias(node) {
				err = errUnreadable
			}
			for i, word := range node.Args {
				if i == 0 || e.followsBlank(int(word.Pos().Offset())) {
					consider(word.Lit(), word.Pos())
				}
			}
		}
		return true
	})
	return start, name, err
}

// evaluatesAlias reports whether a call hands bash text to parse later, in which
// there may be an alias.
func (e *expansion) evaluatesAlias(call *syntax.CallExpr) bool {
	if len(call.Args) < 2 || (call.Args[0].Lit() != "eval" && call.Args[0].Lit() != "trap") {
		return false
	}
	end := min(int(call.End().Offset()), len(e.text))
	return mentionsAlias(e.text[min(int(call.Args[1].Pos().Offset()), end):end], e.aliases)
}

// followsBlank reports whether the word at an offset comes straight after an
// alias that ends in a blank, which makes bash look at that word too.
func (e *expansion) followsBlank(at int) bool {
	return at <= len(e.text) && slices.ContainsFunc(e.spans, func(s aliasSpan) bool {
		return s.end <= at && endsInBlank(e.aliases[s.name]) && strings.Trim(e.text[s.end:at], " \t") == ""
	})
}

func endsInBlank(value string) bool { return strings.TrimRight(value, " \t") != value }

func (e *expansion) replace(start int, name string) {
	value := e.aliases[name]
	growth := len(value) - len(name)
	e.text = e.text[:start] + value + e.text[start+len(name):]
	for i := range e.spans {
		if e.spans[i].start > start {
			e.spans[i].start += growth
		}
		if e.spans[i].end > start {
			e.spans[i].end += growth
		}
	}
	e.spans = append(e.spans, aliasSpan{name, start, start + len(value)})
}

// guessAliases expands every word that is an alias, wherever it stands. active
// names the aliases that text came from.
func guessAliases(text string, aliases map[string]string, active []string) string {
	var out strings.Builder
	for text != "" {
		size := strings.IndexAny(text, wordEnds)
		if size < 0 {
			size = len(text)
		}
		word := text[:max(size, 1)]
		text = text[len(word):]
		if value, ok := aliases[word]; ok && !slices.Contains(active, word) && out.Len() < bounded.MaxBytes {
			word = guessAliases(value, aliases, append(slices.Clip(active), word))
		}
		out.WriteString(word)
	}
	return out.String()
}
