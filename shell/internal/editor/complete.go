package editor

import (
	"cmp"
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
	"complete-into-braces":          {kindFile, styleBraces},
	"complete-filename":             {kindFile, styleInsert},
	"possible-filename-completions": {kindFile, styleList},
	"complete-command":              {kindCommand, styleInsert},
	"possible-command-completions":  {kindCommand, styleList},
	"complete-variable":             {kindVariable, styleInsert},
	"possible-variable-completions": {kindVariable, styleList},
	"complete-username":             {kindUser, styleInsert},
	"possible-username-completions": {kindUser, styleList},
	"complete-hostname":             {kindHost, styleInsert},
	"possible-hostname-completions": {kindHost, styleList},
	"glob-complete-word":            {KindGlob, styleInsert},
	"glob-expand-word":              {KindGlob, styleInsertAll},
	"glob-list-expansions":          {KindGlob, styleList},
	"dynamic-complete-history":      {kindHistory, styleInsert},
	"dabbrev-expand":                {kindHistory, styleMenu},
}

// complete runs a function that completes, and reports whether b is one.
func (e *Editor) complete(b binding) bool {
	how, ok := completers[b.function]
	switch {
	case !ok:
		return false
	case b.function == "complete" && e.bindings.on("disable-completion"):
		e.insert(b.key)
		return true
	case how.style == styleMenu && completers[e.previous] == how && len(e.completion.Words) > 1:
		e.turnMenu(b.function, e.argument.size)
		return true
	}
	style := e.styleFor(b.function, how.style)
	suffix := ""
	if b.function == "glob-complete-word" || (how.kind == KindGlob && e.argument.given) {
		suffix = "*"
	}
	e.draw()
	before := e.text()
	c := e.findMatches(how.kind, style, b.key, suffix)
	e.completion = c
	if e.err == nil {
		e.offer(c, style, b.function)
	}
	e.listNext = len(c.Words) > 0 && e.text() == before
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
		e.finish(c, c.Words[0])
	case style == styleBraces:
		e.replaceWord(inBraces(c.Words) + " ")
	case style == styleMenu:
		if e.bindings.on("show-all-if-ambiguous") {
			e.list(c)
		}
		if e.bindings.on("menu-complete-display-prefix") {
			e.turnMenu(function, 0)
		} else {
			e.turnMenu(function, e.argument.size)
		}
	default:
		common := e.commonStart(c)
		// Only a function that is meant for patterns may shorten one.
		shortens := style == styleInsert && (c.kind != KindGlob || function == "glob-complete-word")
		extends := c.kind != KindGlob && len(common) >= len(c.meant)
		if common != c.meant && (shortens || extends) {
			e.replaceWord(c.spell(common))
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
	return cmp.Or(commonPrefix(c.Words, e.bindings.on("completion-ignore-case")), c.meant)
}

func (e *Editor) insertAll(c completion) {
	var all strings.Builder
	for _, match := range c.Words {
		if c.Files && !c.NoQuote {
			match = quoteIn(0, match)
		}
		all.WriteString(match + " ")
	}
	e.replaceWord(all.String())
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
	case extends && !EndsInEscape(c.typed.text):
		return c.typed.text + quoteIn(c.typed.quote, rest)
	case folder != "" && inFolder && splitWords(folder, "")[0].quote == c.typed.quote:
		return folder + quoteIn(c.typed.quote, name)
	}
	return opening + quoteIn(c.typed.quote, match)
}

// EndsInEscape reports whether text ends in a backslash that is not itself escaped.
func EndsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// finish puts a whole match in the line.
func (e *Editor) finish(c completion, match string) {
	e.replaceWord(c.spell(match))
	e.insert(decode(e.ending(c, match))...)
}

// ending returns what follows a whole match. A link to a folder gets its slash only
// when asked for twice: `rm -r link/` empties the folder, and `rm -r link` does not.
func (e *Editor) ending(c completion, match string) string {
	after := e.line[e.pos:]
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

// replaceWord replaces the word that is being completed, up to the cursor.
func (e *Editor) replaceWord(text string) {
	added := decode(text)
	start := min(e.completion.start, e.pos)
	end := e.pos
	if e.bindings.on("skip-completed-text") {
		for end < min(len(e.line), start+len(added)) && e.line[end] == added[end-start] {
			end++
		}
	}
	e.replace(start, end, added)
}

// turnMenu puts a later or earlier match in place of the word.
func (e *Editor) turnMenu(function string, steps int) {
	c := &e.completion
	turns := len(c.Words) + 1
	if function == "menu-complete-backward" {
		steps = turns - steps%turns
	}
	c.turn = (c.turn + steps) % turns
	if c.turn > 0 {
		e.finish(*c, c.Words[c.turn-1])
	} else {
		e.replaceWord(c.spell(e.commonStart(*c)))
		e.bell()
	}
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
