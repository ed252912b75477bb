package editor

import (
	"slices"
	"strings"
)

// A Kind is what the word at the cursor names.
type Kind string

// The kinds. The last two never reach a Host.
const (
	kindCommand  Kind = "command"
	KindArgument Kind = "argument"
	// KindFirst is a command's name, for which there may be a specification.
	KindFirst    Kind = "first"
	kindFile     Kind = "file"
	KindGlob     Kind = "glob"
	kindVariable Kind = "variable"
	kindUser     Kind = "user"
	kindHost     Kind = "hostname"
	kindHistory  Kind = "history"
	// kindAny leaves it to the word and its place.
	kindAny Kind = ""
)

// A Query asks for the completions of Word, which is unquoted and ends at the
// cursor. The rest is for a specification: COMP_LINE, COMP_POINT, COMP_WORDS,
// COMP_CWORD, COMP_TYPE and COMP_KEY.
type Query struct {
	Kind       Kind
	Word, Line string
	Point      int
	Words      []string
	Index      int
	Type       Style
	Key        rune
}

// Matches are completions, with the options of `complete -o` that bear on them.
type Matches struct {
	Words                                        []string
	Files, NoSpace, NoQuote, NoSort, BashDefault bool
	// Folders is set if only folders were asked for, and Programmed if a
	// specification was followed.
	Folders, Programmed bool
	// ExpandFolder and CorrectFolder are the options direxpand and dirspell.
	ExpandFolder, CorrectFolder bool
}

// A completion is the word at the cursor and what could replace it.
type completion struct {
	Matches
	kind Kind
	// typed is the word as it stands, and meant the same without quoting.
	typed word
	meant string
	// sign is what stands before a user or a variable: "~", "$" or "${".
	sign string
	// start is where the word is in the line.
	start int
	// turn is the match that a menu has put there, from 1. At 0 it is what they have in common.
	turn int
}

// wordAtCursor works out what is to be completed, and how to ask for it.
func (e *Editor) wordAtCursor(kind Kind) (completion, Query) {
	line := encode(e.line[:e.pos])
	breaks := e.bindings.wordBreaks + "<>"
	words := lastCommand(line, breaks)
	index := len(words) - 1
	c := completion{kind: kind, typed: words[index], meant: unquote(words[index].text)}
	dollar := strings.LastIndexByte(c.typed.text, '$')
	name := strings.TrimPrefix(c.typed.text[dollar+1:], "{")
	open := kind == kindAny
	mayBeVariable := kind == kindVariable || (open && dollar >= 0)
	mayBeUser := kind == kindUser || open
	isRedirected := index > 0 && strings.Trim(words[index-1].text, "<>") == ""
	isAssigned := index > 1 && words[1].text == "="
	switch {
	case mayBeVariable && c.typed.quote != '\'' && isName(name):
		c.sign = strings.TrimSuffix(c.typed.text[max(dollar, 0):], name)
		c.kind = kindVariable
		c.typed = word{text: name}
		c.meant = name
	case mayBeUser && strings.HasPrefix(c.typed.text, "~") && !strings.Contains(c.meant, "/"):
		c.kind = kindUser
		c.sign = "~"
		c.typed = word{text: c.typed.text[1:]}
		c.meant = c.meant[1:]
	case !open:
	case isRedirected, isAssigned:
		c.kind = kindFile
	case index == 0:
		c.kind = KindFirst
	default:
		c.kind = KindArgument
	}

	c.start = e.pos - len(decode(c.typed.text))
	q := Query{Kind: c.kind, Word: c.meant, Index: index}
	if c.kind != KindArgument && c.kind != KindFirst {
		return c, q
	}
	rest := restOfCommand(c.typed.text, encode(e.line[e.pos:]))
	q.Line = line[words[0].start:c.typed.start] + c.meant
	q.Point = len(decode(q.Line))
	q.Line += rest
	for _, w := range words[:index] {
		q.Words = append(q.Words, w.text)
	}
	later := splitWords(c.typed.text+rest, breaks)
	current := c.meant
	if later[0].start == 0 {
		current += strings.TrimPrefix(later[0].text, c.typed.text)
		later = later[1:]
	}
	// Straight after a break character, bash gives that as the word to complete.
	if current == "" && strings.TrimRight(line, blanks) == line {
		q.Index--
	} else {
		q.Words = append(q.Words, current)
	}
	for _, w := range later {
		if w.text != "" {
			q.Words = append(q.Words, w.text)
		}
	}
	return c, q
}

// restOfCommand cuts what follows the cursor at the end of its command. typed is
// the word before the cursor, which may leave a quote open.
func restOfCommand(typed, after string) string {
	for _, w := range splitWords(typed+after, separators) {
		if w.start >= len(typed) && w.isSeparator() {
			return after[:w.start-len(typed)]
		}
	}
	return after
}

// findMatches asks for the completions of the word at the cursor.
func (e *Editor) findMatches(kind Kind, style Style, key rune, suffix string) completion {
	c, q := e.wordAtCursor(kind)
	q.Type = style
	q.Key = key
	q.Word += suffix
	if kind == kindHistory {
		c.Words = e.historyWords(c.meant)
	} else {
		c.Matches, e.err = e.host.Complete(q)
	}
	namesFile := c.Files && c.kind != KindGlob
	if c.ExpandFolder && namesFile && e.err == nil {
		e.expandFolder(&c, q)
	}
	if c.Programmed && e.err == nil {
		e.refreshBindings()
	}
	if c.BashDefault && e.err == nil {
		e.applyBashDefaults(&c)
	}
	if !c.NoSort {
		slices.Sort(c.Words)
	}
	c.Words = slices.Compact(c.Words)
	return c
}

// expandFolder asks again, with the folder of the word as it is to stand in the line.
func (e *Editor) expandFolder(c *completion, q Query) {
	cut := strings.LastIndexByte(c.meant, '/') + 1
	typed, name := c.meant[:cut], c.meant[cut:]
	if typed == "" {
		return
	}
	folder := e.host.ExpandFolder(typed)
	if own, _ := e.host.Stat(folder); !exists(own) && c.CorrectFolder {
		corrected, ok, err := e.correctPath(folder)
		e.err = err
		if !ok {
			return
		}
		folder = e.host.WholePath(corrected)
	}
	if folder != typed {
		q.Kind = kindFile
		q.Word = folder + name
		var found Matches
		found, e.err = e.host.Complete(q)
		c.Words = slices.DeleteFunc(found.Words, func(match string) bool {
			_, target := e.host.Stat(match)
			cannotRun := c.kind == KindFirst && target&0o111 == 0
			return !target.IsDir() && (c.Folders || cannotRun)
		})
	}
}

// applyBashDefaults tries a host's name after an at sign, and a pattern.
func (e *Editor) applyBashDefaults(c *completion) {
	kind := KindGlob
	switch {
	case !c.Programmed && c.start > 0 && e.line[c.start-1] == '@':
		kind = kindHost
	case len(c.Words) > 0 || !strings.ContainsAny(c.typed.text, "*?[") || c.typed.quote != 0:
		return
	}
	var found Matches
	found, e.err = e.host.Complete(Query{Kind: kind, Word: c.meant})
	if len(found.Words) > 0 {
		c.Matches = found
		c.kind = kind
	}
}

// historyWords returns the words of the history that start with a prefix.
func (e *Editor) historyWords(prefix string) (found []string) {
	for _, entry := range e.wholeHistory() {
		for _, w := range historyTokens(entry) {
			if strings.HasPrefix(w, prefix) {
				found = append(found, w)
			}
		}
	}
	return found
}
