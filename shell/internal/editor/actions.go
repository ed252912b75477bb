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
		e.screen.setLead("(arg: " + e.argument.String() + ") ")
		return
	case b.isMacro:
		e.keys.play(b.macro)
		return
	case e.argument.negative:
		b.function = opposite(b.function)
	}
	e.restorePrompt()
	before := e.buffer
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
	if e.commandMode && e.pos == len(e.line) {
		e.moveTo(len(e.line) - 1)
	}
	e.mark = min(e.mark, len(e.line))
	// The function's name does not tell: execute-named-command may have run undo.
	undoes := len(e.undo) < depth
	if !undoes && (len(e.undo) > depth || !slices.Equal(before.line, e.line)) {
		e.undo = slices.Insert(e.undo, depth, before)
	}
	e.restorePrompt()
}

// perform runs a function, as often as its argument says, and reports whether it
// could. Functions go by the names that bash gives them.
func (e *Editor) perform(b binding) bool {
	if b.command != "" {
		e.runCommand(b.command)
		return true
	}
	if b.takesKey() {
		b.operand = e.readRune()
	}
	if b.operand == ctrlC && b.function == "quoted-insert" {
		e.err = nil
	}
	// Each group returns false if b is not one of its functions, or cannot be done.
	inAnyOf := func(groups ...func(binding) bool) bool {
		return slices.ContainsFunc(groups, func(try func(binding) bool) bool { return try(b) })
	}
	if e.err != nil || inAnyOf(e.complete, e.operate, e.useArgument, e.expand, e.control) {
		return true
	}
	if strings.HasSuffix(b.function, "search-history") { // it asks for its text once
		return e.browse(b)
	}
	for range e.argument.size {
		if !inAnyOf(e.move, e.change, e.cutOrYank, e.browse, e.record, e.viEdit) {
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

// move runs a function that only moves the cursor.
func (e *Editor) move(b binding) bool {
	switch b.function {
	case "beginning-of-line":
		e.pos = 0
	case "end-of-line":
		e.pos = len(e.line)
	case "forward-char", "forward-byte":
		e.pos = e.ahead()
	case "backward-char", "backward-byte":
		e.pos = e.behind()
	case "forward-word":
		e.pos = letters.end(e.line, e.pos)
	case "backward-word":
		e.pos = letters.start(e.line, e.pos)
	case "shell-forward-word":
		e.pos = shellWordEnd(e.line, e.pos)
	case "shell-backward-word":
		e.pos = shellWordStart(e.line, e.pos)
	case "character-search", "character-search-backward":
		return e.find(b.operand, false, b.function != "character-search")
	default:
		return e.viMove(b)
	}
	return true
}

// change runs a function that changes the text.
func (e *Editor) change(b binding) bool {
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
		return len(e.cut(e.ahead())) > 0
	case "delete-char-or-list":
		return len(e.cut(e.ahead())) > 0 || e.complete(binding{function: "possible-completions"})
	case "backward-delete-char":
		return e.rubOut()
	case "forward-backward-delete-char":
		return len(e.cut(e.ahead())) > 0 || e.rubOut()
	case "delete-horizontal-space":
		e.replace(skip(e.line, e.pos-1, -1, unicode.IsSpace)+1, skip(e.line, e.pos, 1, unicode.IsSpace), nil)
	case "transpose-chars":
		return e.transpose()
	case "transpose-words":
		e.transposeWords(letters.start, letters.end)
	case "shell-transpose-words":
		e.transposeWords(shellWordStart, shellWordEnd)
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
		e.mark = e.pos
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
		return e.recall(len(e.wholeHistory()) + 1 - max(e.argument.size, 1))
	case "vi-column":
		e.moveTo(e.argument.size - 1)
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
		e.screen.close(e.line, "\n")
		e.screen.open(version + "\n")
	case "execute-named-command":
		name, entered := e.readWithPrompt("!")
		return entered && name != b.function && e.perform(binding{function: name})
	case "edit-and-execute-command", "vi-edit-and-execute-command":
		e.screen.close(e.line, "\n"+e.pasteMode(pasteOff))
		var edited string
		edited, e.err = e.host.Edit(e.text())
		e.setText(edited)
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
	line, err := e.host.Run(command, Variables{e.text(), e.pos, e.mark}, e.argument.String())
	e.err = err
	if err != nil {
		return
	}
	e.setText(line.Text)
	e.moveTo(line.Point)
	e.mark = max(line.Mark, 0)
	e.history.entries = nil // the command may have changed them
	e.history.whole = false
	e.refreshBindings()
	e.terminal.Write(e.pasteMode(pasteOn))
	e.screen.redraw()
}

// write types text, over what is there in overwrite mode.
func (e *Editor) write(text []rune) {
	if e.overwrite {
		e.cut(e.pos + len(text))
	}
	e.insert(text...)
}

func (e *Editor) rubOut() bool {
	erased := len(e.cut(e.behind())) > 0
	if erased && e.overwrite && e.pos < len(e.line) {
		e.insert(' ')
		e.pos--
	}
	return erased
}

// comment enters the line as a comment. With an argument it takes a comment sign off.
func (e *Editor) comment() {
	sign := e.bindings.variables["comment-begin"]
	if text, commented := strings.CutPrefix(e.text(), sign); commented && e.argument.given {
		e.setText(text)
	} else {
		e.setText(sign + strings.ReplaceAll(e.text(), "\n", "\n"+sign))
	}
	e.done = true
}

func (e *Editor) revert(index int) bool {
	if len(e.undo) == 0 {
		return false
	}
	e.buffer = e.undo[index]
	e.undo = e.undo[:index]
	return true
}

// changeCase acts on the words after the cursor, or with a negative argument before it.
func (e *Editor) changeCase(function string) {
	line := slices.Clone(e.line)
	start, end := e.pos, e.pos
	for range e.argument.size {
		if e.argument.negative {
			start = letters.start(line, start)
		} else {
			end = letters.end(line, end)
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
	e.buffer = buffer{line, end}
}

func (e *Editor) transposeWords(start, end func(line []rune, pos int) int) {
	second := start(e.line, end(e.line, e.pos))
	first := start(e.line, second)
	if firstEnd := end(e.line, first); firstEnd <= second {
		e.swap(first, firstEnd, second, end(e.line, second))
	}
}
