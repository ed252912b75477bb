package editor

import (
	"io/fs"
	"strings"
)

// A Style is what becomes of the matches. The values are those of COMP_TYPE.
type Style rune

const (
	styleInsert Style = '\t'
	styleList   Style = '?'
	// These two insert, and list several matches: always, or if they add nothing.
	styleListAmbiguous  Style = '!'
	styleListUnmodified Style = '@'
	styleMenu           Style = '%'
	styleInsertAll      Style = '*'
	styleBraces         Style = '{'
)

// A completer is one of the functions that complete.
type completer struct {
	kind  Kind
	style Style
}

var completers = map[string]completer{
	"complete":                      {kindAny, styleInsert},
	"possible-completions":          {kindAny, styleList},
	"insert-completions":            {kindAny, styleInsertAll},
	"menu-complete":                 {kindAny, styleMenu},
	"menu-complete-backward":        {kindAny, styleMenu},
	"old-menu-complete":             {kindAny, styleMenu},
	"complete-into-braces":          {KindFile, styleBraces},
	"complete-filename":             {KindFile, styleInsert},
	"possible-filename-completions": {KindFile, styleList},
	"complete-command":              {KindCommand, styleInsert},
	"possible-command-completions":  {KindCommand, styleList},
	"complete-variable":             {KindVariable, styleInsert},
	"possible-variable-completions": {KindVariable, styleList},
	"complete-username":             {KindUser, styleInsert},
	"possible-username-completions": {KindUser, styleList},
	"complete-hostname":             {KindHost, styleInsert},
	"possible-hostname-completions": {KindHost, styleList},
	"glob-complete-word":            {KindGlob, styleInsert},
	"glob-expand-word":              {KindGlob, styleInsertAll},
	"glob-list-expansions":          {KindGlob, styleList},
	"dynamic-complete-history":      {kindHistory, styleInsert},
	"dabbrev-expand":                {kindHistory, styleMenu},
}

// A menu is a completion whose matches take turns in the line.
type menu struct {
	completion
	// turn is the match that is there, from 1. At 0 it is what they have in common.
	turn int
	// shown is the text that is there.
	shown string
}

// complete runs a function that completes, and reports whether b is one.
func (e *Editor) complete(b binding) bool {
	how, ok := completers[b.function]
	switch {
	case !ok:
		return false
	case b.function == "complete" && e.bindings.on("disable-completion"):
		e.buffer.insert([]rune{b.key})
		return true
	case how.style == styleMenu && completers[e.previous] == how && len(e.menu.Words) > 1:
		e.turnMenu(b.function)
		return true
	}
	style := e.styleFor(b.function, how.style)
	suffix := ""
	if b.function == "glob-complete-word" || (how.kind == KindGlob && e.argument.given) {
		suffix = "*"
	}
	e.draw()
	before := e.buffer.text()
	c := e.findMatches(how.kind, style, b.key, suffix)
	e.menu = menu{completion: c, shown: c.typed.text}
	if e.err == nil {
		e.offer(c, style, b.function)
	}
	e.listNext = len(c.Words) > 0 && e.buffer.text() == before
	return true
}

// styleFor allows for a second Tab, and for the settings that stand in for one.
func (e *Editor) styleFor(function string, style Style) Style {
	switch {
	case style != styleInsert:
		return style
	case e.previous == function && e.listNext:
		return styleList
	case e.bindings.on("show-all-if-ambiguous"):
		return styleListAmbiguous
	case e.bindings.on("show-all-if-unmodified"):
		return styleListUnmodified
	}
	return style
}

// offer puts the matches in the line, or below it.
func (e *Editor) offer(c completion, style Style, function string) {
	switch {
	case len(c.Words) == 0:
		e.bell()
	case style == styleList:
		e.list(c)
	case style == styleInsertAll:
		e.insertAll(c)
	case len(c.Words) == 1:
		e.finish(c, c.typed.text, c.Words[0])
	case style == styleBraces:
		e.replaceWord(c.typed.text, inBraces(c.Words)+" ")
	case style == styleMenu:
		e.openMenu(function)
	default:
		common := e.commonStart(c)
		// Only a function that is meant for patterns may shorten one.
		shortens := style == styleInsert && (c.kind != KindGlob || function == "glob-complete-word")
		extends := c.kind != KindGlob && len(common) >= len(c.meant)
		if common != c.meant && (shortens || extends) {
			e.replaceWord(c.typed.text, c.spell(common))
		}
		if style == styleListAmbiguous || (style == styleListUnmodified && common == c.meant) {
			e.list(c)
		} else if !e.vi() {
			e.bell()
		}
	}
}

// commonStart returns what all the matches start with, or else what was typed.
func (e *Editor) commonStart(c completion) string {
	if common := commonPrefix(c.Words, e.bindings.on("completion-ignore-case")); common != "" {
		return common
	}
	return c.meant
}

func (e *Editor) insertAll(c completion) {
	var all strings.Builder
	for _, match := range c.Words {
		if c.Files && !c.NoQuote {
			match = quoteIn(0, match)
		}
		all.WriteString(match + " ")
	}
	e.replaceWord(c.typed.text, all.String())
}

// inBraces writes several names as one word with a brace expansion.
func inBraces(names []string) string {
	common := commonPrefix(names, false)
	ends := make([]string, len(names))
	for i, name := range names {
		ends[i] = quoteIn(0, name[len(common):])
	}
	return quoteIn(0, common) + "{" + strings.Join(ends, ",") + "}"
}

// spell returns the word that stands for a match, or for the start of some. What
// was typed stays as it is, so a variable or tilde in it still expands.
func (c completion) spell(match string) string {
	opening := ""
	if c.typed.quote != 0 {
		opening = string(c.typed.quote)
	}
	rest, extends := strings.CutPrefix(match, c.meant)
	folder := c.typed.text[:strings.LastIndexByte(c.typed.text, '/')+1]
	name, inFolder := strings.CutPrefix(match, unquote(folder))
	switch {
	case !c.Files || c.NoQuote:
		return opening + match
	case c.typed.text == "" && strings.HasPrefix(match, "~"):
		return `\` + quoteIn(0, match)
	case extends && !endsInEscape(c.typed.text):
		return c.typed.text + quoteIn(c.typed.quote, rest)
	case folder != "" && inFolder && splitWords(folder, "")[0].quote == c.typed.quote:
		return folder + quoteIn(c.typed.quote, name)
	}
	return opening + quoteIn(c.typed.quote, match)
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// finish puts a whole match in the place of old, and returns what it put there.
func (e *Editor) finish(c completion, old, match string) string {
	text := c.spell(match)
	e.replaceWord(old, text)
	ending := e.ending(c, match)
	e.buffer.insert(decode(ending))
	return text + ending
}

// ending returns what follows a whole match. A link to a folder gets its slash only
// when asked for twice: `rm -r link/` empties the folder, and `rm -r link` does not.
func (e *Editor) ending(c completion, match string) string {
	after := e.buffer.runes()[e.buffer.pos():]
	own, target := fs.ModeIrregular, fs.ModeIrregular
	switch {
	case c.sign == "~" || c.sign == "$":
		own, target = e.host.Stat(c.sign + match)
	case c.Files:
		own, target = e.host.Stat(match)
	}
	if target.IsDir() {
		marksLinks := match == c.meant || c.Folders || e.bindings.on("mark-symlinked-directories")
		marked := own.IsDir() || marksLinks
		slashed := strings.HasSuffix(match, "/") || (len(after) > 0 && after[0] == '/')
		if marked && !slashed && e.bindings.on("mark-directories") {
			return "/"
		}
		return ""
	}
	ending := ""
	switch {
	case len(after) > 0:
		return ""
	case c.sign == "${":
		ending = "}"
	case c.typed.quote != 0:
		ending = string(c.typed.quote)
	}
	if c.NoSpace {
		return ending
	}
	return ending + " "
}

// replaceWord replaces the text before the cursor.
func (e *Editor) replaceWord(old, text string) {
	line, pos := e.buffer.runes(), e.buffer.pos()
	added := decode(text)
	start := pos - len(decode(old))
	end := pos
	if e.bindings.on("skip-completed-text") {
		for end < min(len(line), start+len(added)) && line[end] == added[end-start] {
			end++
		}
	}
	e.buffer.cut(start, end)
	e.buffer.insert(added)
}

func (e *Editor) openMenu(function string) {
	if e.bindings.on("show-all-if-ambiguous") {
		e.list(e.menu.completion)
	}
	if e.bindings.on("menu-complete-display-prefix") {
		e.showTurn()
	} else {
		e.turnMenu(function)
	}
}

// turnMenu puts the next or previous match in place of the word.
func (e *Editor) turnMenu(function string) {
	turns, step := len(e.menu.Words)+1, e.argument.size
	if function == "menu-complete-backward" {
		step = turns - step%turns
	}
	e.menu.turn = (e.menu.turn + step) % turns
	e.showTurn()
}

func (e *Editor) showTurn() {
	m := &e.menu
	if m.turn > 0 {
		m.shown = e.finish(m.completion, m.shown, m.Words[m.turn-1])
		return
	}
	common := m.spell(e.commonStart(m.completion))
	e.replaceWord(m.shown, common)
	m.shown = common
	e.bell()
}

func commonPrefix(words []string, ignoreCase bool) string {
	same := func(a, b rune) bool { return a == b || (ignoreCase && strings.EqualFold(string(a), string(b))) }
	prefix := decode(words[0])
	for _, w := range words[1:] {
		other := decode(w)
		n := 0
		for n < min(len(prefix), len(other)) && same(prefix[n], other[n]) {
			n++
		}
		prefix = prefix[:n]
	}
	return encode(prefix)
}
