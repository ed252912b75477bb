package editor

import (
	"slices"
	"strings"
)

// A killRing holds what has been cut. at is the entry that the next yank puts back.
type killRing struct {
	entries [][]rune
	at      int
}

// cutOrYank runs a function that uses the kill ring or the mark.
func (e *Editor) cutOrYank(b binding) bool {
	switch b.function {
	case "kill-line":
		e.kill(len(e.line))
	case "unix-line-discard", "backward-kill-line":
		e.kill(0)
	case "kill-whole-line":
		e.moveTo(0)
		e.kill(len(e.line))
	case "kill-word":
		e.kill(letters.end(e.line, e.pos))
	case "shell-kill-word":
		e.kill(shellWordEnd(e.line, e.pos))
	case "backward-kill-word", "vi-unix-word-rubout":
		e.kill(letters.start(e.line, e.pos))
	case "unix-word-rubout":
		e.kill(nonBlanks.start(e.line, e.pos))
	case "shell-backward-kill-word":
		e.kill(shellWordStart(e.line, e.pos))
	case "unix-filename-rubout":
		e.kill(fileName.start(e.line, e.pos))
	case "kill-region":
		e.kill(e.mark)
	case "copy-region-as-kill":
		region := e.buffer
		e.keep(region.cut(e.mark), false)
	case "copy-forward-word":
		end := letters.end(e.line, e.pos)
		e.keep(e.line[letters.start(e.line, end):end], false)
	case "copy-backward-word":
		start := letters.start(e.line, e.pos)
		e.keep(e.line[start:letters.end(e.line, start)], true)
	case "yank":
		return e.yank()
	case "yank-pop":
		return e.yankEarlier()
	case "exchange-point-and-mark":
		mark := e.mark
		e.mark = e.pos
		e.moveTo(mark)
	default:
		return false
	}
	return true
}

// kill cuts from the cursor to a position.
func (e *Editor) kill(to int) {
	backward := to < e.pos
	e.keep(e.cut(to), backward)
	e.mark = e.pos
}

// keep adds text to the kill ring. Kills in a row are yanked as one.
func (e *Editor) keep(text []rune, before bool) {
	const size = 10
	ring := &e.kills
	last := len(ring.entries) - 1
	followsKill := strings.Contains(e.previous, "kill") || strings.HasPrefix(e.previous, "unix-")
	switch {
	case len(text) == 0:
		return
	case last < 0 || !followsKill:
		ring.entries = append(ring.entries[max(len(ring.entries)-size+1, 0):], text)
	case before:
		ring.entries[last] = slices.Concat(text, ring.entries[last])
	default:
		ring.entries[last] = slices.Concat(ring.entries[last], text)
	}
	ring.at = len(ring.entries) - 1
}

func (e *Editor) yank() bool {
	if len(e.kills.entries) == 0 {
		return false
	}
	e.put(e.kills.entries[e.kills.at])
	return true
}

// yankEarlier turns the ring. Undo takes back only its second half, as in bash:
// macros rely on that to turn the ring and leave the line as it is.
func (e *Editor) yankEarlier() bool {
	n := len(e.kills.entries)
	if n == 0 || (e.previous != "yank" && e.previous != "yank-pop") {
		return false
	}
	e.takeBack()
	e.checkpoint()
	e.kills.at = (e.kills.at + n - 1) % n
	return e.yank()
}

// put inserts text, with the mark at its start. takeBack removes it again.
func (e *Editor) put(text []rune) {
	e.mark = e.pos
	e.insert(text...)
}

func (e *Editor) takeBack() { e.cut(e.mark) }
