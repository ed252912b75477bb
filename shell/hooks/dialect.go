package hooks

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/shell/internal/judge"
)

// A dialect says how another shell's syntax differs from bash's, as far as that hides which
// commands a line runs and which paths it names.
type dialect struct {
	// ignored are the keywords that only steer, and listing those whose words may be paths.
	ignored, listing []string
	// operators has pairs: one of the shell's, and bash's for it. The first that fits is taken.
	operators []string
	// qualifiers is set if a group may be part of a word, as in *(.) and (a|b).txt.
	qualifiers bool
	// comments is set if a line may have one.
	comments bool
	// fishQuotes is set if \' and \\ are escapes between single quotes, and a backquote is text between double ones.
	fishQuotes bool
}

// unknownCommand takes the place of a listing keyword, so that the words after it count as named.
const unknownCommand = "keyword "

// flatten returns the commands of a line as a list that bash can parse, without its loops
// and branches. The result is only read, and never run.
func (d dialect) flatten(line string) string {
	f := flattening{dialect: d, rest: line, atCommand: true}
	for f.rest != "" {
		f.next()
	}
	return string(f.out)
}

type flattening struct {
	dialect
	rest string
	out  []byte
	// atCommand is set where a command's name may come, and inWord after a part of a word.
	atCommand, inWord bool
	// inLoopHead is set among the words after `for NAME in`.
	inLoopHead bool
	// substitutions says, for each open parenthesis, whether it began one.
	substitutions []bool
}

func (f *flattening) next() {
	if f.atCommand && f.keyword() {
		return
	}
	token := f.token()
	switch token {
	case " ", "\t", "\\\n":
		f.put(" ", f.atCommand, false)
	case ";", "\n", "&", "|", "&&", "||", "|&":
		f.separate(token)
	case "$(":
		f.substitutions = append(f.substitutions, true)
		f.put(token, true, false)
	case "(":
		f.openGroup()
	case ")":
		f.closeGroup()
	case "#":
		if f.inWord {
			f.put(token, false, true)
		} else if f.comments {
			f.rest = f.rest[len(upTo(f.rest, "\n")):]
		} else {
			f.put(`\#`, false, true)
		}
	default:
		f.put(token, false, true)
	}
}

func (f *flattening) put(text string, atCommand, inWord bool) {
	f.out = append(f.out, text...)
	f.atCommand = atCommand
	f.inWord = inWord
}

// separate ends a command, if there is one.
func (f *flattening) separate(by string) {
	switch {
	case f.atCommand:
	case f.inLoopHead && len(f.substitutions) == 0: // its variable keeps its values after that
		f.inLoopHead = false
		f.put("; do :; done\n", true, false)
	case by == "&", by == "|", by == "|&":
		f.put(by+"\n", true, false)
	default:
		f.put("\n", true, false)
	}
}

// keyword takes one from the start of a command, if there is one.
func (f *flattening) keyword() (found bool) {
	word := upTo(f.rest, " \t\n;&|)<>")
	switch words := strings.SplitN(f.rest, " ", 4); {
	case slices.Contains(f.ignored, word):
	case word == "for" && len(words) == 4 && words[2] == "in" && len(f.substitutions) == 0:
		f.inLoopHead = true
		f.put(word, false, false)
	case slices.Contains(f.listing, word):
		f.put(unknownCommand, false, false)
	default:
		return false
	}
	f.rest = f.rest[len(word):]
	return true
}

func (f *flattening) openGroup() {
	if f.qualifiers && f.inWord {
		var group string
		if group, f.rest, _ = strings.Cut(f.rest, ")"); strings.Contains(group, "|") {
			f.put("*", false, true)
		}
		return
	}
	f.substitutions = append(f.substitutions, false) // a subshell, or a list as in `for f (a b)`
}

func (f *flattening) closeGroup() {
	last := len(f.substitutions) - 1
	if last >= 0 && f.substitutions[last] {
		f.put(")", false, true)
	} else {
		f.separate(";")
	}
	f.substitutions = f.substitutions[:max(last, 0)]
}

// bashOperators have to be told from the single characters in them.
var bashOperators = []string{"&&", "||", "|&", "&>", ">&", "<&", ">|", "$("}

// token takes an operator, a quotation, an escaped character or one byte, and returns it as bash writes it.
func (f *flattening) token() string {
	take := func(n int) string {
		token := f.rest[:min(n, len(f.rest))]
		f.rest = f.rest[len(token):]
		return token
	}
	for pair := range slices.Chunk(f.operators, 2) {
		if strings.HasPrefix(f.rest, pair[0]) {
			take(len(pair[0]))
			return pair[1]
		}
	}
	for _, operator := range bashOperators {
		if strings.HasPrefix(f.rest, operator) {
			return take(len(operator))
		}
	}
	switch f.rest[0] {
	case '\\':
		return take(2)
	case '"':
		quoted := take(quotedLength(f.rest, true))
		if f.fishQuotes {
			return strings.NewReplacer(`\\`, `\\`, "\\`", "\\\\\\`", "`", "\\`").Replace(quoted)
		}
		return quoted
	case '\'':
		quoted := take(quotedLength(f.rest, f.fishQuotes))
		if f.fishQuotes {
			return strings.NewReplacer(`\\`, `\`, `\'`, `'\''`).Replace(quoted)
		}
		return quoted
	}
	return take(1)
}

// quotedLength measures the quotation that text starts with.
func quotedLength(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if escapes && text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

// subscripted matches $list[1], unless the subscript runs a command.
const subscripted = `\$([A-Za-z_]\w*)\[[^](\x60]*\]`

// withWholeValues has bash expand variables as zsh and fish do, which split no value at its
// spaces. A part of an array is taken for all of it.
func withWholeValues(code string) string {
	code = regexp.MustCompile(subscripted).ReplaceAllString(code, "$${${1}[@]}")
	file, err := judge.Parse(code)
	if err != nil {
		return code
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			quoteVariables(word)
		}
		return true
	})
	var quoted strings.Builder
	if syntax.NewPrinter().Print(&quoted, file) != nil {
		return code
	}
	return quoted.String()
}

func quoteVariables(word *syntax.Word) {
	for i, part := range word.Parts {
		if _, ok := part.(*syntax.ParamExp); ok {
			word.Parts[i] = &syntax.DblQuoted{Left: part.Pos(), Right: part.End(), Parts: []syntax.WordPart{part}}
		}
	}
}

// upTo returns a text up to the first of some characters, or all of it.
func upTo(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}
