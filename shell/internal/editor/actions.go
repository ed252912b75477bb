package editor

import (
	"io"
	"slices"
	"strings"
	"unicode"
)

// dispatch does what a key is bound to.
func (e *Editor) dispatch(b binding) {
	switch {
	case e.err != nil:
		return
	case e.argument.extend(b):
		e.screen.setPrompt("(arg: " + e.argument.String() + ") ")
		return
	case b.isMacro:
		e.keys.play(b.macro)
		return
	case e.argument.negative:
		b.function = opposite(b.function)
	}
	e.screen.setPrompt("")
	before := revision{e.buffer.runes(), e.buffer.pos()}
	depth := len(e.undo)
	commanding := e.commandMode
	if !e.perform(b) {
		e.bell()
	}
	if commanding {
		e.noteChange(b)
	}
	e.previous = b.function
	e.argument = noArgument
	if e.commandMode && e.buffer.pos() == e.buffer.size() {
		e.buffer.moveTo(e.buffer.size() - 1)
	}
	e.mark = min(e.mark, e.buffer.size())
	// The function's name does not tell: execute-named-command may have run undo.
	undoes := len(e.undo) < depth
	if !undoes && (len(e.undo) > depth || !slices.Equal(before.line, e.buffer.runes())) {
		e.undo = slices.Insert(e.undo, depth, before)
	}
	e.screen.setMode(e.modeSign())
}

// perform runs a function, as often as its argument says, and reports whether it
// could. Functions go by the names that bash gives them.
func (e *Editor) perform(b binding) bool {
	if b.command != "" {
		e.runCommand(b.command)
		return true
	}
	if b.takesKey() {
		b.operand = e.readOperand(b)
	}
	if e.err != nil || e.complete(b) || e.operate(b) || e.useArgument(b) || e.expand(b) || e.control(b) {
		return true
	}
	for range e.argument.size {
		if !e.move(b) && !e.change(b) && !e.cutOrYank(b) && !e.browse(b) && !e.record(b) && !e.viEdit(b) {
			return false
		}
		e.previous = b.function
	}
	return true
}

// takesKey reports whether the function acts on the key that follows it.
func (b binding) takesKey() bool {
	switch b.function {
	case "quoted-insert", "character-search", "character-search-backward",
		"vi-change-char", "vi-set-mark", "vi-goto-mark":
		return true
	}
	return b.function == "vi-char-search" && b.key != ';' && b.key != ','
}

func (e *Editor) readOperand(b binding) rune {
	c := e.readRune()
	if c == ctrlC && b.function == "quoted-insert" {
		e.err = nil
	}
	return c
}

// move runs a function that only moves the cursor. Like the other groups, it
// returns false if b is not one of them, or cannot be done.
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
		pos = shellWordEnd(line, pos)
	case "shell-backward-word":
		pos = shellWordStart(line, pos)
	case "character-search", "character-search-backward":
		return e.buffer.find(b.operand, false, b.function != "character-search")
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
	case "self-insert":
		e.write([]rune{b.key})
	case "tab-insert":
		e.write([]rune{'\t'})
	case "quoted-insert":
		e.write([]rune{b.operand})
	case "bracketed-paste-begin":
		e.paste()
	case "delete-char":
		return len(e.buffer.cut(pos, step(line, pos, 1))) > 0
	case "delete-char-or-list":
		return len(e.buffer.cut(pos, step(line, pos, 1))) > 0 || e.complete(binding{function: "possible-completions"})
	case "backward-delete-char":
		return e.rubOut(line, pos)
	case "forward-backward-delete-char":
		return len(e.buffer.cut(pos, step(line, pos, 1))) > 0 || e.rubOut(line, pos)
	case "delete-horizontal-space":
		e.deleteBlanks(line, pos)
	case "transpose-chars":
		if pos == 0 || len(line) < 2 {
			return false
		}
		e.buffer.transpose()
	case "transpose-words":
		e.transposeWords(func(pos int) int { return wordStart(line, pos, isWord) },
			func(pos int) int { return wordEnd(line, pos, isWord) })
	case "shell-transpose-words":
		e.transposeWords(func(pos int) int { return shellWordStart(line, pos) },
			func(pos int) int { return shellWordEnd(line, pos) })
	case "undo", "vi-undo":
		return e.revert(len(e.undo) - 1)
	case "revert-line":
		return e.revert(0)
	default:
		return false
	}
	return true
}

// useArgument runs a function to which the argument is not a count of repeats.
func (e *Editor) useArgument(b binding) bool {
	switch b.function {
	case "set-mark":
		e.mark = e.buffer.pos()
		if e.argument.given {
			e.mark = max(e.argument.value(), 0)
		}
	case "overwrite-mode":
		e.overwrite = !e.overwrite
		if e.argument.given {
			e.overwrite = e.argument.value() > 0
		}
	case "insert-comment":
		e.comment()
	case "upcase-word", "downcase-word", "capitalize-word":
		e.changeCase(b.function)
	case "yank-last-arg", "insert-last-argument", "yank-nth-arg", "vi-yank-arg":
		return e.yankArgument(b.function)
	case "fetch-history", "vi-fetch-history":
		e.entry(wholeHistory)
		return e.recall(len(e.history.entries) + 1 - max(e.argument.size, 1))
	case "vi-column":
		e.buffer.moveTo(e.argument.size - 1)
	case "vi-change-char":
		return e.replaceCharacters(b.operand)
	case "vi-redo":
		return e.redo()
	default:
		return false
	}
	return true
}

// control runs a function that ends the line, or acts on the editor or on bash.
func (e *Editor) control(b binding) bool {
	switch b.function {
	case "accept-line", "vi-eof-maybe":
		e.done = true
	case "end-of-file":
		e.err = io.EOF
	case "abort":
		e.keys.abandon()
		e.bell()
	case "clear-screen", "clear-display":
		e.screen.clear()
	case "redraw-current-line":
		e.screen.redraw()
	case "emacs-editing-mode", "vi-editing-mode":
		mode := strings.TrimSuffix(b.function, "-editing-mode")
		e.bindings.variables["editing-mode"] = mode
		e.commandMode = false
		e.host.SetMode(mode)
	case "re-read-init-file":
		e.host.ReadInputrc()
		e.refreshBindings()
	case "display-shell-version":
		var version string
		version, e.err = e.host.Version()
		e.screen.close(e.buffer.runes(), "\n")
		e.screen.open(version + "\n")
	case "execute-named-command":
		name, entered := e.readWithPrompt("!")
		return entered && name != b.function && e.perform(binding{function: name})
	case "edit-and-execute-command", "vi-edit-and-execute-command":
		e.screen.close(e.buffer.runes(), "\n"+e.pasteMode(pasteOff))
		var edited string
		edited, e.err = e.host.Edit(e.buffer.text())
		e.buffer.setText(edited)
		e.screen = newScreen(e.terminal, "", e.modeSign())
		e.done = true
	case "ignore":
	default:
		return false
	}
	return true
}

// runCommand hands the terminal and the line to a command of `bind -x`. The keys
// that follow go by the bindings that it leaves.
func (e *Editor) runCommand(command string) {
	e.screen.erase()
	line, err := e.host.Run(command, Variables{e.buffer.text(), e.buffer.pos(), e.mark}, e.argument.String())
	e.err = err
	if err != nil {
		return
	}
	e.buffer.set(decode(line.Text), line.Point)
	e.mark = max(line.Mark, 0)
	e.history.forget()
	e.refreshBindings()
	e.terminal.Write(e.pasteMode(pasteOn))
	e.screen.redraw()
}

// write types text, over what is there in overwrite mode.
func (e *Editor) write(text []rune) {
	if e.overwrite {
		e.buffer.cut(e.buffer.pos(), e.buffer.pos()+len(text))
	}
	e.buffer.insert(text)
}

func (e *Editor) rubOut(line []rune, pos int) bool {
	if len(e.buffer.cut(step(line, pos, -1), pos)) == 0 {
		return false
	}
	if e.overwrite && pos < len(line) {
		e.buffer.insert([]rune{' '})
		e.buffer.moveTo(e.buffer.pos() - 1)
	}
	return true
}

func (e *Editor) deleteBlanks(line []rune, pos int) {
	start, end := pos, pos
	for start > 0 && unicode.IsSpace(line[start-1]) {
		start--
	}
	for end < len(line) && unicode.IsSpace(line[end]) {
		end++
	}
	e.buffer.cut(start, end)
}

// comment enters the line as a comment. With an argument it takes a comment sign off.
func (e *Editor) comment() {
	sign := e.bindings.variables["comment-begin"]
	if text, commented := strings.CutPrefix(e.buffer.text(), sign); commented && e.argument.given {
		e.buffer.setText(text)
	} else {
		e.buffer.setText(sign + strings.ReplaceAll(e.buffer.text(), "\n", "\n"+sign))
	}
	e.done = true
}

func (e *Editor) revert(index int) bool {
	if len(e.undo) == 0 {
		return false
	}
	e.buffer.set(e.undo[index].line, e.undo[index].pos)
	e.undo = e.undo[:index]
	return true
}

// changeCase acts on the words after the cursor, or with a negative argument before it.
func (e *Editor) changeCase(function string) {
	line := e.buffer.runes()
	start, end := e.buffer.pos(), e.buffer.pos()
	for range e.argument.size {
		if e.argument.negative {
			start = wordStart(line, start, isWord)
		} else {
			end = wordEnd(line, end, isWord)
		}
	}
	for i := start; i < end; i++ {
		first := i == start || !isWord(line[i-1])
		if function == "upcase-word" || (function == "capitalize-word" && first) {
			line[i] = unicode.ToUpper(line[i])
		} else {
			line[i] = unicode.ToLower(line[i])
		}
	}
	e.buffer.set(line, end)
}

func (e *Editor) transposeWords(start, end func(pos int) int) {
	line := e.buffer.runes()
	second := start(end(e.buffer.pos()))
	first := start(second)
	firstEnd, secondEnd := end(first), end(second)
	if firstEnd <= second {
		words := slices.Concat(line[second:secondEnd], line[firstEnd:second], line[first:firstEnd])
		e.buffer.set(slices.Concat(line[:first], words, line[secondEnd:]), secondEnd)
	}
}
