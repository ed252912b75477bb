package editor

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Kind is what the word at the cursor names.
type Kind string

const (
	kindCommand  Kind = "command"
	kindArgument Kind = "argument"
	kindFile     Kind = "file"
	kindVariable Kind = "variable"
	kindUser     Kind = "user"
)

// A Query asks for the completions of Word, which is unquoted. Line, Words and
// Index are COMP_LINE up to the cursor, COMP_WORDS and COMP_CWORD.
type Query struct {
	Kind       Kind
	Word, Line string
	Words      []string
	Index      int
}

// Matches are completions, with the options of `complete -o` that bear on them.
type Matches struct {
	Words                           []string
	Files, NoSpace, NoQuote, NoSort bool
}

// A completion is the word at the cursor and what could replace it.
type completion struct {
	Matches
	kind Kind
	// typed is the word as it stands, and meant the same without quoting.
	typed word
	meant string
	// braced is set for a variable that follows "${".
	braced bool
}

func (e *Editor) complete(function string) {
	if strings.HasPrefix(function, "menu-") && strings.HasPrefix(e.previous, "menu-") && len(e.menu.Words) > 1 {
		e.cycle(function)
		return
	}
	e.draw()
	c := e.findMatches(function == "complete-filename")
	e.menu = c
	if len(c.Words) == 0 {
		e.bell()
		return
	}
	common := commonPrefix(c.Words, e.bindings.on("completion-ignore-case"))
	switch {
	case function == "possible-completions":
		e.list(c)
	case len(c.Words) == 1:
		e.replaceWord(c.typed.text, e.finished(c, c.Words[0]))
		e.menu.Words = nil
	case strings.HasPrefix(function, "menu-"):
		e.yank.turn, e.yank.size = -1, utf8.RuneCountInString(c.typed.text)
		e.cycle(function)
	case len(common) > len(c.meant):
		e.replaceWord(c.typed.text, c.spell(common))
		if e.bindings.on("show-all-if-ambiguous") {
			e.list(c)
		} else {
			e.bell()
			e.extended = true
			return
		}
	case e.previous == function && !e.extended, e.bindings.on("show-all-if-ambiguous"), e.bindings.on("show-all-if-unmodified"):
		e.list(c)
	default:
		e.bell()
	}
	e.extended = false
}

func (e *Editor) findMatches(files bool) completion {
	line := encode(e.buffer.runes()[:e.buffer.pos()])
	words := lastCommand(line, e.bindings.wordBreaks+"<>")
	index := len(words) - 1
	c := completion{kind: kindArgument, typed: words[index], meant: unquote(words[index].text)}
	dollar := strings.LastIndexByte(c.typed.text, '$')
	switch {
	case files, index > 0 && strings.Trim(words[index-1].text, "<>") == "", index > 1 && words[1].text == "=":
		c.kind = kindFile
	case dollar >= 0 && c.typed.quote != '\'' && isName(strings.TrimPrefix(c.typed.text[dollar+1:], "{")):
		name := strings.TrimPrefix(c.typed.text[dollar+1:], "{")
		c.kind, c.typed, c.meant = kindVariable, word{text: name}, name
		c.braced = strings.HasSuffix(line, "${"+name)
	case strings.HasPrefix(c.typed.text, "~") && !strings.Contains(c.meant, "/"):
		c.kind, c.typed, c.meant = kindUser, word{text: c.typed.text[1:]}, c.meant[1:]
	case index == 0:
		c.kind = kindCommand
	}

	q := Query{Kind: c.kind, Line: line[words[0].start:words[index].start] + c.meant, Index: index}
	for _, w := range words[:index] {
		q.Words = append(q.Words, w.text)
	}
	q.Words = append(q.Words, c.meant)
	// Straight after a break character, bash gives that as the word to complete.
	if index > 0 && c.typed.text == "" && strings.TrimRight(line, blanks) == line && c.kind == kindArgument {
		q.Words, q.Index = q.Words[:index], index-1
	}
	q.Word = c.meant
	c.Matches, e.err = e.host.Complete(q)
	if !c.NoSort {
		slices.Sort(c.Words)
	}
	c.Words = slices.Compact(c.Words)
	return c
}

// spell returns the word that stands for a match, or for the start of some. What
// was typed stays as it is, so a variable or tilde in it still expands.
func (c completion) spell(match string) string {
	opening := ""
	if c.typed.quote != 0 {
		opening = string(c.typed.quote)
	}
	rest, extends := strings.CutPrefix(match, c.meant)
	switch {
	case !c.Files || c.NoQuote:
		return opening + match
	case extends && !endsInEscape(c.typed.text):
		if c.typed.text == "" && strings.HasPrefix(match, "~") {
			opening = `\`
		} else {
			opening = c.typed.text
		}
		return opening + quoteIn(c.typed.quote, rest)
	}
	return opening + quoteIn(c.typed.quote, match)
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// finished spells a match with what comes after a whole word.
func (e *Editor) finished(c completion, match string) string {
	text := c.spell(match)
	after := e.buffer.runes()[e.buffer.pos():]
	switch {
	case c.kind == kindUser, c.Files && e.host.IsDir(match):
		if strings.HasSuffix(match, "/") || len(after) > 0 && after[0] == '/' {
			return text
		}
		return text + "/"
	case len(after) > 0:
		return text
	case c.braced:
		text += "}"
	case c.typed.quote != 0:
		text += string(c.typed.quote)
	}
	if c.NoSpace {
		return text
	}
	return text + " "
}

func (e *Editor) replaceWord(old, text string) {
	e.buffer.cut(e.buffer.pos()-len(decode(old)), e.buffer.pos())
	e.buffer.insert(decode(text))
}

// cycle puts the next or previous match in place of the word.
func (e *Editor) cycle(function string) {
	n := len(e.menu.Words)
	if function == "menu-complete-backward" {
		e.yank.turn = max(e.yank.turn, 0) + n - 2
	}
	e.putYank(true, func(turn int) []rune { return decode(e.finished(e.menu, e.menu.Words[turn%n])) })
}

func commonPrefix(words []string, ignoreCase bool) string {
	prefix := decode(words[0])
	for _, w := range words[1:] {
		other, n := decode(w), 0
		for n < len(prefix) && n < len(other) &&
			(prefix[n] == other[n] || ignoreCase && strings.EqualFold(string(prefix[n]), string(other[n]))) {
			n++
		}
		prefix = prefix[:n]
	}
	return encode(prefix)
}

// list prints the matches in columns below the line, and then the prompt again.
func (e *Editor) list(c completion) {
	e.screen.close(e.buffer.runes(), "\n")
	defer e.screen.open("")
	if len(c.Words) >= e.bindings.number("completion-query-items", 100) {
		e.terminal.Write(fmt.Sprintf("Display all %d possibilities? (y or n)", len(c.Words)))
		if !e.awaitKeys(1, -1) {
			return
		}
		answer := e.terminal.Keys()[0]
		e.terminal.Replace(1, "")
		if e.terminal.Write("\n"); answer != 'y' && answer != 'Y' && answer != ' ' {
			return
		}
	}

	names, widest := make([]string, len(c.Words)), 0
	for i, match := range c.Words {
		if c.Files {
			name := strings.TrimSuffix(match, "/")
			if name = name[strings.LastIndexByte(name, '/')+1:]; e.host.IsDir(match) {
				name += "/"
			}
			match = name
		}
		names[i] = visible(decode(match))
		widest = max(widest, promptWidth(names[i]))
	}
	across := max((e.terminal.Width()-1)/(widest+2), 1)
	rows := (len(names) + across - 1) / across
	var out strings.Builder
	for row := range rows {
		for i := row; i < len(names); i += rows {
			if out.WriteString(names[i]); i+rows < len(names) {
				out.WriteString(strings.Repeat(" ", widest+2-promptWidth(names[i])))
			}
		}
		out.WriteString("\n")
	}
	e.terminal.Write(out.String())
}
