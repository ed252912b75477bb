package editor

import (
	"slices"
	"strings"
	"unicode"
)

// A viMemory holds what ; and n and . repeat, and the marks.
type viMemory struct {
	find   binding
	search string
	change viChange
	marks  map[rune]int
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
	big := unicode.IsUpper(b.key)
	// pastWord returns the first position from pos, in a direction, that is of another class.
	pastWord := func(pos, direction int) int {
		return skip(e.line, pos, direction, func(c rune) bool { return class(c, big) == class(e.line[pos], big) })
	}
	switch b.function {
	case "vi-next-word":
		e.moveTo(skip(e.line, pastWord(e.pos, 1), 1, unicode.IsSpace))
	case "vi-prev-word":
		e.moveTo(pastWord(skip(e.line, e.pos-1, -1, unicode.IsSpace), -1) + 1)
	case "vi-end-word":
		start := skip(e.line, e.pos+1, 1, unicode.IsSpace)
		e.moveTo(max(pastWord(start, 1)-1, start))
	case "vi-first-print":
		e.moveTo(skip(e.line, 0, 1, unicode.IsSpace))
	case "vi-char-search":
		if b.takesKey() {
			e.memory.find = b
		}
		find := e.memory.find
		return e.find(find.operand, unicode.ToLower(find.key) == 't', unicode.IsUpper(find.key) != (b.key == ','))
	case "vi-match":
		return e.matchBracket()
	case "vi-goto-mark":
		pos, isSet := e.memory.marks[b.operand]
		if isSet {
			e.moveTo(pos)
		}
		return isSet
	default:
		return false
	}
	return true
}

// matchBracket moves to the partner of the first bracket from the cursor on.
func (b *buffer) matchBracket() bool {
	const brackets = "()[]{}"
	pos := skip(b.line, b.pos, 1, func(c rune) bool { return !strings.ContainsRune(brackets, c) })
	if pos == len(b.line) {
		return false
	}
	i := strings.IndexRune(brackets, b.line[pos])
	direction := 1 - 2*(i%2)
	for depth := 0; pos >= 0 && pos < len(b.line); pos += direction {
		switch b.line[pos] {
		case rune(brackets[i]):
			depth++
		case rune(brackets[i^1]):
			depth--
		}
		if depth == 0 {
			b.pos = pos
			return true
		}
	}
	return false
}

// operate runs d, c or y with the motion that follows, and reports whether b is one.
func (e *Editor) operate(b binding) bool {
	if b.function != "vi-delete-to" && b.function != "vi-change-to" && b.function != "vi-yank-to" {
		return false
	}
	from, to := e.pos, len(e.line)
	if unicode.IsLower(b.key) {
		motion := e.readBinding()
		count := noArgument
		for count.extend(motion) {
			motion = e.readBinding()
		}
		if motion.takesKey() {
			motion.operand = e.readRune()
		}
		var ok bool
		if from, to, ok = e.span(b, motion, min(e.argument.size*count.size, maxCount)); !ok {
			e.bell()
			return true
		}
	}
	before := e.line
	e.moveTo(from)
	e.kill(to)
	if b.function == "vi-yank-to" {
		e.line = before
	}
	e.commandMode = b.function != "vi-change-to"
	return true
}

// span returns the text that a motion covers for an operator.
func (e *Editor) span(operator, motion binding, count int) (from, to int, ok bool) {
	if motion.function == operator.function {
		return 0, len(e.line), true
	}
	from = e.pos
	for range count {
		if !e.move(motion) {
			return 0, 0, false
		}
	}
	to = e.pos
	switch {
	case motion.function == "vi-match" && to < from:
		from++
	case motion.function == "vi-end-word", motion.function == "vi-match",
		motion.function == "vi-char-search" && to >= from:
		to++
	case motion.function == "vi-next-word" && operator.function == "vi-change-to":
		for to > from+1 && unicode.IsSpace(e.line[to-1]) {
			to--
		}
	}
	return from, to, true
}

// viEdit runs the rest of vi's functions.
func (e *Editor) viEdit(b binding) bool {
	switch b.function {
	case "vi-movement-mode":
		e.enterCommandMode()
	case "vi-replace":
		e.insertAt(e.pos)
		e.overwrite = true
	case "vi-set-mark":
		if b.operand < 'a' || b.operand > 'z' {
			return false
		}
		e.memory.marks[b.operand] = e.pos
	case "vi-complete", "bash-vi-complete":
		e.viComplete(b.key)
	case "vi-insertion-mode":
		e.insertAt(e.pos)
	case "vi-append-mode":
		e.insertAt(e.ahead())
	case "vi-append-eol":
		e.insertAt(len(e.line))
	case "vi-insert-beg":
		e.insertAt(0)
	case "vi-delete":
		e.kill(e.ahead())
	case "vi-rubout":
		e.kill(e.behind())
	case "vi-subst":
		e.commandMode = false
		if b.key == 'S' {
			return e.cutOrYank(binding{function: "kill-whole-line"})
		}
		e.kill(e.ahead())
	case "vi-change-case":
		if e.pos == len(e.line) {
			return false
		}
		other := unicode.ToUpper(e.line[e.pos])
		if unicode.IsUpper(e.line[e.pos]) {
			other = unicode.ToLower(other)
		}
		e.replace(e.pos, e.pos+1, []rune{other})
	case "vi-put":
		if b.key == 'p' {
			e.moveTo(e.ahead())
		}
		found := e.yank()
		e.moveTo(e.pos - 1)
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

func (e *Editor) insertAt(pos int) {
	e.moveTo(pos)
	e.commandMode = false
}

// replaceCharacters is r.
func (e *Editor) replaceCharacters(with rune) bool {
	n := min(e.argument.size, len(e.line)-e.pos)
	if with != escape && n > 0 {
		e.replace(e.pos, e.pos+n, slices.Repeat([]rune{with}, n))
		e.pos--
	}
	return with == escape || n > 0
}

// viComplete completes the word under the cursor: = lists, * inserts all the
// matches, and a backslash is Tab.
func (e *Editor) viComplete(key rune) {
	e.moveTo(skip(e.line, e.pos, 1, nonBlanks))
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
