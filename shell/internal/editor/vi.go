package editor

import (
	"slices"
	"strings"
	"unicode"
)

// A viMemory holds what ; and n repeat.
type viMemory struct {
	findKey, findTarget rune
	search              string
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
		if pos = skip(pos+direction, direction, 0); pos < 0 || pos >= len(line) {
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
		return e.viFind(b.key)
	default:
		return false
	}
	e.buffer.moveTo(pos)
	return true
}

func (e *Editor) viFind(key rune) bool {
	if key != ';' && key != ',' {
		e.vi.findKey, e.vi.findTarget = key, e.readRune()
	}
	backward := unicode.IsUpper(e.vi.findKey) != (key == ',')
	return e.buffer.find(e.vi.findTarget, unicode.ToLower(e.vi.findKey) == 't', backward)
}

// operate runs d, c or y with the motion that follows, and reports whether b is one.
func (e *Editor) operate(b binding, count int) bool {
	if b.function != "vi-delete-to" && b.function != "vi-change-to" && b.function != "vi-yank-to" {
		return false
	}
	from, to := e.buffer.pos(), e.buffer.size()
	if unicode.IsLower(b.key) {
		motion, digits := e.readBinding(), 0
		for ; '1' <= motion.key && motion.key <= '9' || digits > 0 && motion.key == '0'; motion = e.readBinding() {
			digits = min(digits*10+int(motion.key-'0'), maxCount)
		}
		var ok bool
		if from, to, ok = e.span(b, motion, min(count*max(digits, 1), maxCount)); !ok {
			e.bell()
			return true
		}
	}
	line := e.buffer.runes()
	e.buffer.moveTo(from)
	if e.kill(to); b.function == "vi-yank-to" {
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
	case motion.function == "vi-end-word", motion.function == "vi-char-search" && to >= from:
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
		e.buffer.moveTo(step(line, pos, -1))
		e.commandMode = true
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
	case "vi-change-char", "vi-change-case":
		if pos >= len(line) {
			return false
		}
		switch c := line[pos]; {
		case b.function == "vi-change-char":
			if typed := e.readRune(); typed != escape {
				e.buffer.set(slices.Replace(line, pos, pos+1, typed), pos)
			}
		case unicode.IsUpper(c):
			e.buffer.set(slices.Replace(line, pos, pos+1, unicode.ToLower(c)), pos+1)
		default:
			e.buffer.set(slices.Replace(line, pos, pos+1, unicode.ToUpper(c)), pos+1)
		}
	case "vi-put":
		if b.key == 'p' {
			e.buffer.moveTo(step(line, pos, 1))
		}
		found := e.yankKill(false)
		e.buffer.moveTo(e.buffer.pos() - 1)
		return found
	case "vi-search", "vi-search-again":
		return e.viSearch(b)
	default:
		return false
	}
	return true
}

func (e *Editor) viSearch(b binding) bool {
	if b.function == "vi-search" {
		line, pos := e.buffer.runes(), e.buffer.pos()
		e.buffer.setText("")
		e.screen.setPrompt(e.screen.prompt + string(b.key))
		if query, entered := e.readShort(); entered && query != "" {
			e.vi.search = query
		}
		e.screen.setPrompt("")
		e.buffer.set(line, pos)
	}
	direction := 1
	if b.key == '?' || b.key == 'N' {
		direction = -1
	}
	return e.recallWhere(direction, func(entry string) bool { return strings.Contains(entry, e.vi.search) })
}
