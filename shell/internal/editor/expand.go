package editor

import (
	"slices"
	"strings"
	"unicode"
)

// expand runs a function that replaces part of the line by what it stands for.
func (e *Editor) expand(b binding) bool {
	switch b.function {
	case "history-expand-line":
		return e.rewrite(e.host.ExpandHistory)
	case "alias-expand-line":
		return e.rewrite(e.host.ExpandAliases)
	case "history-and-alias-expand-line":
		return e.rewrite(e.host.ExpandHistory) && e.rewrite(e.host.ExpandAliases)
	case "shell-expand-line":
		e.draw()
		return e.rewrite(e.host.ExpandHistory) && e.rewrite(e.host.ExpandAliases) && e.rewrite(e.host.ExpandWords)
	case "magic-space":
		if e.rewritePart(0, e.pos, e.host.ExpandHistory) {
			e.insert(' ')
		}
		return true
	case "tilde-expand", "vi-tilde-expand":
		e.commandMode = false
		return e.expandTilde()
	case "spell-correct-word":
		end := shellWordEnd(e.line, e.pos)
		return e.rewritePart(shellWordStart(e.line, end), end, e.correctPath)
	}
	return false
}

// An expander returns what text stands for, if anything.
type expander func(text string) (expanded string, ok bool, err error)

// rewrite expands the whole line. A cursor inside it goes to the end of a word.
func (e *Editor) rewrite(expand expander) bool {
	before := e.buffer
	if !e.rewritePart(0, len(e.line), expand) {
		return false
	}
	switch pos := before.pos; {
	case pos == len(before.line) || pos >= len(e.line):
	case unicode.IsSpace(e.line[pos]):
		e.moveTo(pos)
	default:
		e.moveTo(letters.end(e.line, pos))
	}
	return true
}

// rewritePart expands a part of the line, and leaves the cursor after it.
func (e *Editor) rewritePart(from, to int, expand expander) bool {
	expanded, ok, err := expand(encode(e.line[from:to]))
	e.err = err
	if !ok && expanded != "" {
		e.screen.close(e.line, "\n")
		e.screen.open(expanded)
	}
	if !ok || err != nil {
		return false
	}
	e.replace(from, to, decode(expanded))
	return true
}

func (e *Editor) expandTilde() bool {
	start := skip(e.line, e.pos-1, -1, nonBlanks) + 1
	if start == len(e.line) || e.line[start] != '~' {
		return true
	}
	return e.rewritePart(start, nonBlanks.end(e.line, start), func(word string) (string, bool, error) {
		user, _, _ := strings.Cut(word, "/")
		if strings.ContainsAny(user, "$`") {
			return word, true, nil
		}
		home, ok, err := e.host.ExpandWords(user)
		if ok {
			home += word[len(user):]
		}
		return home, ok, err
	})
}

// correctPath corrects one typo in each name of a path, as the option cdspell does.
func (e *Editor) correctPath(path string) (string, bool, error) {
	corrected := ""
	for part := range strings.SplitAfterSeq(path, "/") {
		name := strings.TrimSuffix(part, "/")
		if own, _ := e.host.Stat(corrected + name); name == "" || exists(own) {
			corrected += part
			continue
		}
		siblings, err := e.host.Complete(Query{Kind: kindFile, Word: corrected})
		slices.Sort(siblings.Words)
		i := slices.IndexFunc(siblings.Words, func(other string) bool {
			return oneTypoApart(name, strings.TrimPrefix(other, corrected))
		})
		if i < 0 {
			return "", false, err
		}
		corrected = siblings.Words[i] + part[len(name):]
	}
	return corrected, true, nil
}

// oneTypoApart reports whether a character is wrong, missing, extra or swapped.
func oneTypoApart(typed, name string) bool {
	a, b := decode(typed), decode(name)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	if len(a) == 2 && len(b) == 2 {
		return a[0] == b[1] && a[1] == b[0]
	}
	return len(a) <= 1 && len(b) <= 1
}
