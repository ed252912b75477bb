package editor

import (
	"strings"
	"unicode"
)

// A viMemory holds what ; and n and . repeat, and the marks.
type viMemory struct {
	findKey, findTarget rune
	search              string
	change              viChange
	marks               [26]int // a position, plus one
}

// class tells vi's words apart: blanks, letters and the rest. To the motions in
// capitals, all but blanks are alike.
func class(c rune, big bool) int {
	switch {
	case unicode.IsSpace(c):
		return 0
	case big || c == '_' || isWord(c):
		return 1
	}
	return 2
}

// viMove runs one of vi's motions. The key tells its variants apart.
func (e *Editor) viMove(b binding) bool {
	line, pos, big := e.buffer.runes(), e.buffer.pos(), unicode.IsUpper(b.key)
	// skip returns the first position from pos, in a direction, that is not of a class.
	skip := func(pos, direction, kind int) int {
		for pos >= 0 && pos < len(line) && class(line[pos], big) == kind {
			pos += direction
		}
		return pos
	}
	// across skips blanks and then a word, and stays on that word's far end.
	across := func(direction int) int {
		pos = skip(pos+direction, direction, 0)
		if pos < 0 || pos >= len(line) {
			return pos
		}
		return skip(pos, direction, class(line[pos], big)) - direction
	}
	switch b.function {
	case "vi-next-word":
		if pos < len(line) {
			pos = skip(skip(pos, 1, class(line[pos], big)), 1, 0)
		}
	case "vi-prev-word":
		pos = across(-1)
	case "vi-end-word":
		pos = across(1)
	case "vi-first-print":
		pos = skip(0, 1, 0)
	case "vi-char-search":
		return e.viFind(b)
	case "vi-match":
		pos = matchingBracket(line, pos)
		if pos < 0 {
			return false
		}
	case "vi-goto-mark":
		if b.operand < 'a' || b.operand > 'z' || e.memory.marks[b.operand-'a'] == 0 {
			return false
		}
		pos = e.memory.marks[b.operand-'a'] - 1
	default:
		return false
	}
	e.buffer.moveTo(pos)
	return true
}

// matchingBracket finds the partner of the first bracket from pos on, or returns -1.
func matchingBracket(line []rune, pos int) int {
	const brackets = "()[]{}"
	for pos < len(line) && !strings.ContainsRune(brackets, line[pos]) {
		pos++
	}
	if pos == len(line) {
		return -1
	}
	i := strings.IndexRune(brackets, line[pos])
	own, partner := line[pos], rune(brackets[i^1])
	direction := 1 - 2*(i%2)
	for depth := 0; pos >= 0 && pos < len(line); pos += direction {
		switch line[pos] {
		case own:
			depth++
		case partner:
			depth--
		}
		if depth == 0 {
			return pos
		}
	}
	return -1
}

func (e *Editor) viFind(b binding) bool {
	key := b.key
	if b.takesKey() {
		e.memory.findKey, e.memory.findTarget = key, b.operand
	}
	backward := unicode.IsUpper(e.memory.findKey) != (key == ',')
	return e.buffer.find(e.memory.findTarget, unicode.ToLower(e.memory.findKey) == 't', backward)
}

// operate runs d, c or y with the motion that follows, and reports whether b is one.
func (e *Editor) operate(b binding) bool {
	if b.function != "vi-delete-to" && b.function != "vi-change-to" && b.function != "vi-yank-to" {
		return false
	}
	from, to := e.buffer.pos(), e.buffer.size()
	if unicode.IsLower(b.key) {
		motion := e.readBinding()
		digits := 0
		// A 0 with no digit before it is a motion.
		for '0' <= motion.key && motion.key <= '9' && (motion.key != '0' || digits > 0) {
			digits = min(digits*10+int(motion.key-'0'), maxCount)
			motion = e.readBinding()
		}
		if motion.takesKey() {
			motion.operand = e.readRune()
		}
		var ok bool
		if from, to, ok = e.span(b, motion, min(e.argument.size*max(digits, 1), maxCount)); !ok {
			e.bell()
			return true
		}
	}
	line := e.buffer.runes()
	e.buffer.moveTo(from)
	e.kill(to)
	if b.function == "vi-yank-to" {
		e.buffer.set(line, min(from, to))
	}
	e.commandMode = b.function != "vi-change-to"
	return true
}

// span returns the text that a motion covers for an operator.
func (e *Editor) span(operator, motion binding, count int) (from, to int, ok bool) {
	if motion.function == operator.function {
		return 0, e.buffer.size(), true
	}
	from = e.buffer.pos()
	for range count {
		if !e.move(motion) {
			return 0, 0, false
		}
	}
	line, to := e.buffer.runes(), e.buffer.pos()
	switch {
	case motion.function == "vi-match" && to < from:
		from++
	case motion.function == "vi-end-word", motion.function == "vi-match",
		motion.function == "vi-char-search" && to >= from:
		to++
	case motion.function == "vi-next-word" && operator.function == "vi-change-to":
		for to > from+1 && unicode.IsSpace(line[to-1]) {
			to--
		}
	}
	return from, to, true
}

// viEdit runs the rest of vi's functions.
func (e *Editor) viEdit(b binding) bool {
	line, pos := e.buffer.runes(), e.buffer.pos()
	insertAt := func(pos int) {
		e.buffer.moveTo(pos)
		e.commandMode = false
	}
	switch b.function {
	case "vi-movement-mode":
		e.enterCommandMode()
	case "vi-replace":
		e.commandMode = false
		e.overwrite = true
	case "vi-set-mark":
		if b.operand < 'a' || b.operand > 'z' {
			return false
		}
		e.memory.marks[b.operand-'a'] = pos + 1
	case "vi-complete", "bash-vi-complete":
		e.viComplete(b.key)
	case "vi-insertion-mode":
		insertAt(pos)
	case "vi-append-mode":
		insertAt(step(line, pos, 1))
	case "vi-append-eol":
		insertAt(len(line))
	case "vi-insert-beg":
		insertAt(0)
	case "vi-delete":
		e.kill(step(line, pos, 1))
	case "vi-rubout":
		e.kill(step(line, pos, -1))
	case "vi-subst":
		if b.key == 'S' {
			e.buffer.moveTo(0)
			e.kill(len(line))
		} else {
			e.kill(step(line, pos, 1))
		}
		e.commandMode = false
	case "vi-change-case":
		if pos >= len(line) {
			return false
		}
		if unicode.IsUpper(line[pos]) {
			line[pos] = unicode.ToLower(line[pos])
		} else {
			line[pos] = unicode.ToUpper(line[pos])
		}
		e.buffer.set(line, pos+1)
	case "vi-put":
		if b.key == 'p' {
			e.buffer.moveTo(step(line, pos, 1))
		}
		found := e.yank()
		e.buffer.moveTo(e.buffer.pos() - 1)
		return found
	case "vi-search", "vi-search-again":
		direction := 1
		if b.key == '?' || b.key == 'N' {
			direction = -1
		}
		return (b.function == "vi-search-again" || e.askSearch(string(b.key))) && e.searchAgain(direction)
	default:
		return false
	}
	return true
}

// replaceCharacters is r.
func (e *Editor) replaceCharacters(with rune) bool {
	line, pos := e.buffer.runes(), e.buffer.pos()
	end := min(pos+e.argument.size, len(line))
	if with == escape || end == pos {
		return with == escape
	}
	for i := pos; i < end; i++ {
		line[i] = with
	}
	e.buffer.set(line, end-1)
	return true
}

// viComplete completes the word under the cursor: = lists, * inserts all the
// matches, and a backslash is Tab.
func (e *Editor) viComplete(key rune) {
	line, pos := e.buffer.runes(), e.buffer.pos()
	if pos < len(line) && isNotBlank(line[pos]) {
		e.buffer.moveTo(wordEnd(line, pos, isNotBlank))
	}
	function := "complete"
	switch key {
	case '=':
		function = "possible-completions"
	case '*':
		function = "insert-completions"
	}
	e.complete(binding{function: function, key: key})
	e.commandMode = key == '='
}
