package intercept

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound an Expander: the texts of a word, the directories of a place, the length
// of a text, and the steps that it takes in all.
const (
	maxTexts, maxDirs = 2000, 16
	longestPath       = 4096
	maxSteps          = 200_000
)

// A Glob returns the names that a pattern matches from a directory, spelled as the
// pattern spells them. A backslash quotes.
type Glob func(dir, pattern string, options Options) []string

// An Expander works out what the values of a trace may stand for.
type Expander struct {
	trace *Trace
	glob  Glob
	steps int
	// These remember each answer, which is empty while it is being worked out: a
	// function may call itself.
	dirs  map[*place][]string
	texts map[*valueSources][]string
}

// Expander returns one that has wildcards matched by glob.
func (t *Trace) Expander(glob Glob) *Expander {
	return &Expander{
		trace: t, glob: glob, steps: maxSteps,
		dirs: map[*place][]string{lineStart: {t.Dir}}, texts: map[*valueSources][]string{},
	}
}

// Texts returns all that a word may become, as far as that can be told.
func (e *Expander) Texts(v Value) (texts []string) {
	for _, pattern := range e.patterns(v) {
		var matches []string
		if strings.ContainsAny(pattern, "*?[") {
			for _, dir := range e.dirsOf(v.place) {
				matches = append(matches, e.glob(dir, pattern, v.options)...)
			}
		}
		if len(matches) == 0 {
			matches = []string{unquoted(pattern)}
		}
		texts = e.add(texts, matches...)
	}
	return texts
}

// Paths returns the clean, absolute paths that a text may mean where a word stands. To cd, ".."
// is the folder that is written before it. To a program, it is the one above where a link there leads.
func (e *Expander) Paths(text string, at Value) (paths []string) {
	written := []string{text}
	if !path.IsAbs(text) {
		written = nil
		for _, dir := range e.dirsOf(at.place) {
			if text != "" && path.IsAbs(dir) && e.steps > 0 {
				written = e.add(written, dir+"/"+text)
			}
		}
	}
	for _, name := range written {
		paths = append(paths, path.Clean(name))
		if end := strings.LastIndex(name, "/../"); end > 0 {
			if above, err := filepath.EvalSymlinks(name[:end] + "/.."); err == nil {
				paths = append(paths, path.Join(above, name[end+len("/.."):]))
			}
		}
	}
	return slices.Compact(paths)
}

// DirsOf returns the directories in which a command may run.
func (e *Expander) DirsOf(c Command) []string { return e.dirsOf(c.place) }

// add appends as many texts as the bounds allow.
func (e *Expander) add(list []string, texts ...string) []string {
	for _, text := range texts {
		e.steps -= 1 + len(text)/64
		if e.steps < 0 || len(list) == maxTexts {
			break
		}
		if len(text) <= longestPath {
			list = append(list, text)
		}
	}
	return list
}

// patterns returns what a word may be before its wildcards are matched.
func (e *Expander) patterns(v Value) []string {
	starts := []string{""}
	for i, p := range v.pieces {
		ends := e.spellings(p)
		user, _, _ := strings.Cut(p.text, "/")
		isHome := user == "~" || user == "~"+path.Base(e.trace.home)
		if i == 0 && p.isSyntax() && isHome {
			ends = []string{quoted(e.trace.home) + p.text[len(user):]}
		}
		var longer []string
		for _, start := range starts {
			for i := 0; i < len(ends) && e.steps > 0 && len(longer) < maxTexts; i++ {
				longer = e.add(longer, start+ends[i])
			}
		}
		starts = longer
	}
	return starts
}

// spellings returns what a piece may add to a pattern.
func (e *Expander) spellings(p piece) (all []string) {
	texts := []string{p.text}
	if p.sources != nil {
		texts = e.possibleTexts(p.sources)
	}
	for _, text := range texts {
		switch {
		case strings.Contains(text, unknown):
		case p.quoted:
			all = e.add(all, quoted(text))
		default:
			all = e.add(all, splitFields(strings.ReplaceAll(text, `\`, `\\`))...)
		}
	}
	return all
}

func quoted(text string) string {
	for _, special := range [...]string{`\`, "*", "?", "["} {
		text = strings.ReplaceAll(text, special, `\`+special)
	}
	return text
}

func unquoted(pattern string) (text string) {
	unescape(pattern, false, func(run string, _ bool) { text += run })
	return text
}

func (e *Expander) possibleTexts(sources *valueSources) []string {
	texts, done := e.texts[sources]
	if done {
		return texts
	}
	e.texts[sources] = nil
	texts = e.add(nil, sources.texts...)
	texts = e.add(texts, e.dirsOf(sources.dir)...)
	values := sources.assigned
	for _, call := range e.callsOf(sources.function) {
		if sources.position == 0 {
			values = append(values, call.Operands...)
		} else if sources.position <= len(call.Operands) {
			values = append(values, call.Operands[sources.position-1])
		}
	}
	for i := 0; i < len(values) && e.steps > 0; i++ {
		e.steps--
		texts = e.add(texts, e.Texts(values[i])...)
	}
	texts = e.operate(sources, texts)
	e.texts[sources] = texts
	return texts
}

func (e *Expander) callsOf(function string) (calls []Command) {
	if function == "" || e.steps <= 0 {
		return nil
	}
	e.steps -= len(e.trace.Commands) / 16 // a comparison is much less than a step
	for _, c := range e.trace.Commands {
		if c.Name() == function {
			calls = append(calls, c)
		}
	}
	return calls
}

// operate applies the operator of ${name:-default}, ${name%end} or ${name#start}.
func (e *Expander) operate(sources *valueSources, texts []string) (results []string) {
	switch sources.op {
	case 0, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return texts
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		return e.add(texts, e.Texts(sources.operand)...)
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		for _, pattern := range e.patterns(sources.operand) {
			for i := 0; i < len(texts) && e.steps > 0; i++ {
				e.steps -= len(texts[i]) * (len(texts[i]) + len(pattern)) / 256
				results = e.add(results, trimmed(texts[i], pattern, sources.op))
			}
		}
	}
	return results
}

// trimmed takes off one end of a text, if a pattern matches there.
func trimmed(text, pattern string, op syntax.ParExpOperator) string {
	ofStart := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	largest := op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix
	// Here a wildcard matches a slash too.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	for size := range len(text) + 1 {
		if largest {
			size = len(text) - size
		}
		taken, left := text[len(text)-size:], text[:len(text)-size]
		if ofStart {
			taken = text[:size]
			left = text[size:]
		}
		if matches, _ := path.Match(flat(pattern), flat(taken)); matches {
			return left
		}
	}
	return text
}

func (e *Expander) dirsOf(p *place) []string {
	dirs, done := e.dirs[p]
	if done || p == nil {
		return dirs
	}
	e.dirs[p] = nil
	add := func(more []string) {
		for _, dir := range more {
			if len(dirs) < maxDirs && len(dir) <= longestPath && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	for _, other := range p.either {
		add(e.dirsOf(other))
	}
	for _, call := range e.callsOf(p.function) {
		add(e.dirsOf(call.place))
	}
	switch {
	case p.move != nil:
		for _, text := range e.Texts(*p.move) {
			add(e.Paths(text, *p.move))
		}
		if dirs == nil { // it may well stay where it is
			add(e.dirsOf(p.move.place))
		}
	case dirs == nil:
		add(e.dirsOf(lineStart))
	}
	e.dirs[p] = dirs
	return dirs
}
