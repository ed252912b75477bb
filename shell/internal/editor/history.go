package editor

import (
	"math"
	"slices"
	"strings"
)

// A history is bash's list, as far as this line has needed it. Entries are
// counted backwards: 1 is the newest, and 0 is the line being typed.
type history struct {
	entries []string
	whole   bool
	at      int
	// edits holds the lines that have been left for another.
	edits map[int]string
	// prefix is what a search by prefix began with.
	prefix []rune
}

// entry fetches the newest few first, because a history can be very long.
func (e *Editor) entry(back int) (text string, ok bool) {
	const few = 100
	h := &e.history
	if back > len(h.entries) && !h.whole && e.err == nil {
		limit := few
		if back > few {
			limit = 0
		}
		h.entries, e.err = e.host.History(limit)
		h.whole = limit == 0 || len(h.entries) < few
	}
	if edited, ok := h.edits[back]; ok {
		return edited, true
	}
	if back < 1 || back > len(h.entries) {
		return "", false
	}
	return h.entries[len(h.entries)-back], true
}

func (e *Editor) wholeHistory() []string {
	e.entry(math.MaxInt)
	return e.history.entries
}

func (e *Editor) recall(back int) bool {
	e.history.edits[e.history.at] = e.text()
	text, ok := e.entry(back)
	if ok {
		e.history.at = back
		e.mark = 0
		e.setText(text)
		if e.commandMode {
			e.moveTo(0)
		}
	}
	return ok
}

// browse runs a function that uses the history.
func (e *Editor) browse(b binding) bool {
	switch b.function {
	case "previous-history":
		return e.recall(e.history.at + 1)
	case "next-history":
		return e.recall(e.history.at - 1)
	case "beginning-of-history":
		return e.recall(len(e.wholeHistory()))
	case "end-of-history":
		return e.recall(0)
	case "operate-and-get-next":
		e.resume = e.history.at
		e.done = true
	case "history-search-backward":
		return e.recallByStart(1, strings.HasPrefix)
	case "history-search-forward":
		return e.recallByStart(-1, strings.HasPrefix)
	case "history-substring-search-backward":
		return e.recallByStart(1, strings.Contains)
	case "history-substring-search-forward":
		return e.recallByStart(-1, strings.Contains)
	case "non-incremental-reverse-search-history":
		return e.askSearch(":") && e.searchAgain(1)
	case "non-incremental-forward-search-history":
		return e.askSearch(":") && e.searchAgain(-1)
	case "non-incremental-reverse-search-history-again":
		return e.searchAgain(1)
	case "non-incremental-forward-search-history-again":
		return e.searchAgain(-1)
	case "reverse-search-history":
		e.search(1)
	case "forward-search-history":
		e.search(-1)
	default:
		return false
	}
	return true
}

// A fetchedWord is a word of an earlier entry.
type fetchedWord struct {
	// back counts entries from the current one, and moves by step.
	back, step int
	// index counts from the first word, or if negative from one past the last.
	index int
}

// yankArgument puts in a word of the entry before. Pressed again, the key for the
// last word goes on to other entries.
func (e *Editor) yankArgument(function string) bool {
	f := &e.fetched
	repeats := function == "yank-last-arg" || function == "insert-last-argument"
	switch {
	case repeats && function == e.previous:
		e.takeBack()
		if e.argument.negative {
			f.step = -f.step
		}
		f.back = max(f.back+f.step, 1)
	case e.argument.negative:
		*f = fetchedWord{1, 1, e.argument.value() - 1}
	case function == "vi-yank-arg" && e.argument.given:
		*f = fetchedWord{1, 1, e.argument.size - 1}
	case function == "yank-nth-arg" || e.argument.given:
		*f = fetchedWord{1, 1, e.argument.size}
	default:
		*f = fetchedWord{1, 1, -1}
	}
	entry, _ := e.entry(e.history.at + f.back)
	words, index := historyTokens(entry), f.index
	if index < 0 {
		index += len(words)
	}
	if index < 0 || index >= len(words) {
		e.put(nil)
		return false
	}
	text := words[index]
	if function == "vi-yank-arg" {
		e.insertAt(e.pos + 1)
		text = " " + text
	}
	e.put(decode(text))
	return true
}

// recallWhere goes to the next entry in a direction that differs from the line
// and passes a test.
func (e *Editor) recallWhere(direction int, matches func(entry string) bool) bool {
	current := e.text()
	for back := e.history.at + direction; back > 0; back += direction {
		text, ok := e.entry(back)
		if !ok {
			break
		}
		if text != current && matches(text) {
			return e.recall(back)
		}
	}
	return false
}

// recallByStart looks for what stood before the cursor when the search began.
func (e *Editor) recallByStart(direction int, has func(entry, text string) bool) bool {
	if !strings.HasPrefix(e.previous, "history-s") {
		e.history.prefix = e.line[:e.pos]
	}
	prefix := encode(e.history.prefix)
	found := e.recallWhere(direction, func(entry string) bool { return has(entry, prefix) })
	if found && prefix != "" && strings.HasPrefix(e.text(), prefix) {
		e.moveTo(len(e.history.prefix))
	}
	return found
}

// askSearch reads what searchAgain is to look for. Enter alone keeps the last text.
func (e *Editor) askSearch(sign string) bool {
	text, entered := e.readWithPrompt(sign)
	if text != "" {
		e.memory.search = text
	}
	return entered
}

// searchAgain goes to the next entry with the text, or after ^ that starts with it.
func (e *Editor) searchAgain(direction int) bool {
	text, anchored := strings.CutPrefix(e.memory.search, "^")
	found := text != "" && e.recallWhere(direction, func(entry string) bool {
		return strings.HasPrefix(entry, text) || (!anchored && strings.Contains(entry, text))
	})
	if found {
		e.moveTo(0)
	}
	return found
}

// search is Ctrl-R and Ctrl-S. Any key that is not part of it ends it, and then
// does what it always does.
func (e *Editor) search(direction int) {
	start := e.buffer
	origin := e.history.at
	var query []rune
	found := true
	for e.err == nil {
		e.screen.setLead(searchPrompt(encode(query), direction, found))
		loneEscape := e.awaitKey() && e.keys.pending()[0] == escape && !e.awaitKeys(2, e.bindings.timeout())
		if loneEscape {
			e.keys.take(1)
			return
		}
		b, length := e.peekBinding()
		inserts := b.function == "self-insert" || b.function == "magic-space"
		printable := length == 1 && isPrintable(b.key)
		switch {
		case length == 0, inserts, e.commandMode && printable:
			query = append(query, e.readRune())
			found = e.seek(query, direction, 0)
			continue
		case b.function == "reverse-search-history", b.function == "forward-search-history":
			direction = 1
			if b.function == "forward-search-history" {
				direction = -1
			}
			if len(query) == 0 {
				query = decode(e.lastSearch)
			}
			found = len(query) == 0 || e.seek(query, direction, 1)
		case b.function == "backward-delete-char":
			query = query[:max(len(query)-1, 0)]
			found = e.seek(query, direction, 0)
		case b.function == "abort":
			e.keys.take(length)
			e.recall(origin)
			e.buffer = start
			return
		case b.key == '\n':
			e.keys.take(length)
			fallthrough
		default:
			e.lastSearch = encode(query)
			return
		}
		e.keys.take(length)
	}
}

func searchPrompt(query string, direction int, found bool) string {
	name := "i-search"
	if direction > 0 {
		name = "reverse-" + name
	}
	if !found {
		name = "failed " + name
	}
	return "(" + name + ")`" + visible(decode(query)) + "': "
}

// seek moves to the nearest match, starting skip characters from the cursor.
func (e *Editor) seek(query []rune, direction, skip int) bool {
	inLine := func(from int) bool {
		for at := from; at >= 0 && at <= len(e.line); at -= direction {
			if slices.Equal(e.line[at:min(at+len(query), len(e.line))], query) {
				e.moveTo(at)
				return true
			}
		}
		return false
	}
	if inLine(e.pos - direction*skip) {
		return true
	}
	text := encode(query)
	if !e.recallWhere(direction, func(entry string) bool { return strings.Contains(entry, text) }) {
		return false
	}
	return inLine(max(direction, 0) * len(e.line))
}
