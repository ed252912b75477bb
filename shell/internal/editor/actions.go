package editor

import (
	"io"
	"slices"
	"strings"
	"unicode"
)

// maxCount bounds a numeric argument, and maxMacroKeys a macro that calls itself.
const (
	maxCount     = 10000
	maxMacroKeys = 1 << 16
)

// dispatch does what a key is bound to.
func (e *Editor) dispatch(b binding) {
	if e.err != nil {
		return
	}
	if b.function == "digit-argument" || b.function == "vi-arg-digit" || e.count > 0 && '0' <= b.key && b.key <= '9' {
		if '0' <= b.key && b.key <= '9' {
			e.count = min(e.count*10+int(b.key-'0'), maxCount)
		}
		return
	}
	count := max(e.count, 1)
	e.count = 0
	before := revision{e.buffer.runes(), e.buffer.pos()}
	switch {
	case b.macro != "":
		if e.macroKeys += len(b.macro); e.macroKeys < maxMacroKeys {
			e.terminal.Replace(0, b.macro)
		}
	case b.command != "":
		e.runCommand(b.command)
	case e.operate(b, count):
	default:
		for range count {
			if !e.move(b) && !e.change(b) && !e.browse(b) && !e.control(b) && !e.viEdit(b) {
				e.bell()
				break
			}
			e.previous = b.function
		}
	}
	e.previous = b.function
	if e.commandMode && e.buffer.pos() == e.buffer.size() {
		e.buffer.moveTo(e.buffer.size() - 1)
	}
	if !slices.Equal(before.line, e.buffer.runes()) && !strings.HasSuffix(b.function, "undo") && b.function != "revert-line" {
		e.undo = append(e.undo, before)
	}
}

// move runs a function that only moves the cursor, and reports whether b is one.
// Like the groups below, it knows functions by the names that bash gives them.
func (e *Editor) move(b binding) bool {
	line, pos := e.buffer.runes(), e.buffer.pos()
	switch b.function {
	case "beginning-of-line":
		pos = 0
	case "end-of-line":
		pos = len(line)
	case "forward-char", "forward-byte":
		pos = step(line, pos, 1)
	case "backward-char", "backward-byte":
		pos = step(line, pos, -1)
	case "forward-word":
		pos = wordEnd(line, pos, isWord)
	case "backward-word":
		pos = wordStart(line, pos, isWord)
	case "shell-forward-word":
		pos = wordEnd(line, pos, isNotBlank)
	case "shell-backward-word":
		pos = wordStart(line, pos, isNotBlank)
	case "character-search", "character-search-backward":
		e.buffer.find(e.readRune(), false, b.function != "character-search")
		return true
	default:
		return e.viMove(b)
	}
	e.buffer.moveTo(pos)
	return true
}

// change runs a function that changes the text.
func (e *Editor) change(b binding) bool {
	line, pos := e.buffer.runes(), e.buffer.pos()
	switch b.function {
	case "self-insert", "magic-space":
		e.buffer.insert([]rune{b.key})
	case "tab-insert":
		e.buffer.insert([]rune{'\t'})
	case "quoted-insert":
		c := e.readRune()
		if c == ctrlC {
			e.err = nil
		}
		e.buffer.insert([]rune{c})
	case "bracketed-paste-begin":
		e.paste()
	case "delete-char", "delete-char-or-list":
		return len(e.buffer.cut(pos, step(line, pos, 1))) > 0
	case "backward-delete-char":
		return len(e.buffer.cut(step(line, pos, -1), pos)) > 0
	case "transpose-chars":
		if pos == 0 || len(line) < 2 {
			return false
		}
		e.buffer.transpose()
	case "transpose-words":
		e.transposeWords(line, pos)
	case "upcase-word", "downcase-word", "capitalize-word":
		e.changeCase(line, pos, b.function)
	case "kill-line":
		e.kill(len(line))
	case "unix-line-discard", "backward-kill-line":
		e.kill(0)
	case "kill-whole-line":
		e.buffer.moveTo(0)
		e.kill(len(line))
	case "kill-word":
		e.kill(wordEnd(line, pos, isWord))
	case "shell-kill-word":
		e.kill(wordEnd(line, pos, isNotBlank))
	case "backward-kill-word", "vi-unix-word-rubout":
		e.kill(wordStart(line, pos, isWord))
	case "unix-word-rubout", "shell-backward-kill-word":
		e.kill(wordStart(line, pos, isNotBlank))
	case "unix-filename-rubout":
		e.kill(wordStart(line, pos, func(c rune) bool { return c != '/' && isNotBlank(c) }))
	case "yank", "yank-pop":
		return e.yankKill(b.function == "yank-pop")
	case "undo", "vi-undo":
		return e.revert(len(e.undo) - 1)
	case "revert-line":
		return e.revert(0)
	default:
		return false
	}
	return true
}

// control runs a function that ends the line or calls on bash.
func (e *Editor) control(b binding) bool {
	switch b.function {
	case "accept-line", "vi-eof-maybe":
		e.done = true
	case "end-of-file":
		e.err = io.EOF
	case "insert-comment":
		e.buffer.setText("#" + strings.ReplaceAll(e.buffer.text(), "\n", "\n#"))
		e.done = true
	case "clear-screen", "clear-display":
		e.screen.clear()
	case "redraw-current-line":
		e.screen.redraw()
	case "complete", "menu-complete", "menu-complete-backward", "possible-completions", "complete-filename":
		e.complete(b.function)
	case "edit-and-execute-command", "vi-edit-and-execute-command":
		e.screen.close(e.buffer.runes(), "\n"+e.pasteMode(pasteOff))
		var edited string
		edited, e.err = e.host.Edit(e.buffer.text())
		e.buffer.setText(edited)
		e.screen = newScreen(e.terminal, "")
		e.done = true
	case "set-mark":
	default:
		return false
	}
	return true
}

// runCommand hands the terminal and the line to a command of `bind -x`.
func (e *Editor) runCommand(command string) {
	e.screen.erase()
	line, point, err := e.host.Run(command, e.buffer.text(), e.buffer.pos())
	if e.err = err; err == nil {
		e.buffer.set(decode(line), point)
		e.terminal.Write(e.pasteMode(pasteOn))
		e.screen.redraw()
	}
}

// kill cuts from the cursor to a position. Kills in a row are yanked as one.
func (e *Editor) kill(to int) {
	backward := to < e.buffer.pos()
	removed := e.buffer.cut(e.buffer.pos(), to)
	last := len(e.kills) - 1
	switch {
	case len(removed) == 0:
	case last < 0 || !strings.Contains(e.previous, "kill") && !strings.HasPrefix(e.previous, "unix-"):
		const ring = 10
		e.kills = append(e.kills[max(len(e.kills)-ring+1, 0):], removed)
	case backward:
		e.kills[last] = append(removed, e.kills[last]...)
	default:
		e.kills[last] = append(e.kills[last], removed...)
	}
}

func (e *Editor) yankKill(again bool) bool {
	if len(e.kills) == 0 || again && e.previous != "yank" && e.previous != "yank-pop" {
		return false
	}
	e.putYank(again, func(turn int) []rune { return e.kills[len(e.kills)-1-turn%len(e.kills)] })
	return true
}

// putYank inserts the first choice, or puts the next in place of the last one.
func (e *Editor) putYank(again bool, choice func(turn int) []rune) {
	if again {
		e.buffer.cut(e.buffer.pos()-e.yank.size, e.buffer.pos())
		e.yank.turn++
	} else {
		e.yank.turn = 0
	}
	text := choice(e.yank.turn)
	e.buffer.insert(text)
	e.yank.size = len(text)
}

func (e *Editor) revert(index int) bool {
	if len(e.undo) == 0 {
		return false
	}
	e.buffer.set(e.undo[index].line, e.undo[index].pos)
	e.undo = e.undo[:index]
	return true
}

func (e *Editor) changeCase(line []rune, pos int, function string) {
	end, first := wordEnd(line, pos, isWord), true
	for i := pos; i < end; i++ {
		if function == "upcase-word" || function == "capitalize-word" && first {
			line[i] = unicode.ToUpper(line[i])
		} else {
			line[i] = unicode.ToLower(line[i])
		}
		first = first && !isWord(line[i])
	}
	e.buffer.set(line, end)
}

func (e *Editor) transposeWords(line []rune, pos int) {
	second := wordStart(line, wordEnd(line, pos, isWord), isWord)
	first := wordStart(line, second, isWord)
	firstEnd, secondEnd := wordEnd(line, first, isWord), wordEnd(line, second, isWord)
	if firstEnd <= second {
		swapped := slices.Concat(line[:first], line[second:secondEnd], line[firstEnd:second], line[first:firstEnd], line[secondEnd:])
		e.buffer.set(swapped, secondEnd)
	}
}
