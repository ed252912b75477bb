// Package editor is the line editor of the prompt. It takes its key bindings,
// history and completions from bash, and never takes a key beyond the end of the
// line, so that what follows is still there for the command.
package editor

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// ErrInterrupted is the result of Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// A Terminal is a queue of keys and a screen.
type Terminal interface {
	// Keys returns what has been typed and not yet taken.
	Keys() []byte
	// Replace takes the first n keys, and puts others in their place.
	Replace(n int, keys string)
	// Await returns when something has happened, or after a timeout that is not negative.
	Await(timeout time.Duration) (resized bool, err error)
	Write(text string)
	Width() int
	Echoes() bool
	Type() string
}

// A Host is the shell that the line is for.
type Host interface {
	Bindings() (Listings, error)
	// History returns up to limit of the newest entries, oldest first, or all for 0.
	History(limit int) ([]string, error)
	Complete(Query) (Matches, error)
	IsDir(name string) bool
	// Run runs a command of `bind -x`, and returns the line and cursor after it.
	Run(command, line string, point int) (string, int, error)
	// Edit opens the line in a text editor.
	Edit(line string) (string, error)
}

// An Editor reads lines from one terminal.
type Editor struct {
	terminal Terminal
	host     Host
	bindings *bindings
	kills    [][]rune
	offered  string
	// resume is how far back in the history the next line starts.
	resume int
	// lastSearch is what Ctrl-R twice looks for.
	lastSearch string
	vi         viMemory
	lineState
}

// A lineState lasts for one line.
type lineState struct {
	buffer  buffer
	screen  *screen
	history history
	undo    []revision
	// previous is the function that the key before this one ran.
	previous string
	// count is a numeric argument for the next function, or 0.
	count int
	// yank says what the last yank put in, for one that follows to replace.
	yank struct{ size, turn int }
	// menu is the last completion, and extended says that it added to the word.
	menu     completion
	extended bool
	// macroKeys counts the keys that macros have typed.
	macroKeys   int
	commandMode bool
	done        bool
	// err ends the line. It is set by whatever waits for a key or for bash.
	err error
}

type revision struct {
	line []rune
	pos  int
}

const (
	ctrlC, ctrlD, escape, rubout = 0x03, 0x04, 0x1b, 0x7f

	pasteOn, pasteOff, pasteEnd = "\x1b[?2004h", "\x1b[?2004l\r", "\x1b[201~"
)

// New returns an editor.
func New(terminal Terminal, host Host) *Editor {
	return &Editor{terminal: terminal, host: host}
}

// Rebind makes the editor ask for the key bindings again.
func (e *Editor) Rebind() { e.bindings = nil }

// Offer makes text the start of the next line.
func (e *Editor) Offer(text string) { e.offered = text }

// ReadLine shows the prompt and returns what is entered, which after a paste may
// be several lines. Ctrl-D gives io.EOF.
func (e *Editor) ReadLine(prompt string) (string, error) {
	e.lineState = lineState{buffer: newBuffer(), screen: newScreen(e.terminal, prompt)}
	if e.bindings == nil {
		listings, err := e.host.Bindings()
		if err != nil {
			return "", err
		}
		e.bindings = parseBindings(listings)
	}
	e.buffer.setText(e.offered)
	if e.resume > 0 {
		e.recall(e.resume)
	}
	e.offered, e.resume = "", 0

	e.screen.open(e.pasteMode(pasteOn))
	for !e.done && e.err == nil {
		if e.awaitKey() && !e.insertPlain() {
			e.dispatch(e.readBinding())
		}
	}
	switch {
	case e.err == nil:
		e.screen.close(e.buffer.runes(), "\n"+e.pasteMode(pasteOff))
		return e.buffer.text(), nil
	case errors.Is(e.err, ErrInterrupted):
		e.screen.close(e.buffer.runes(), "^C"+e.pasteMode(pasteOff)+"\n")
	case errors.Is(e.err, io.EOF):
		e.terminal.Write(e.pasteMode(pasteOff + "\n"))
	default:
		e.terminal.Write(e.pasteMode(pasteOff))
	}
	return "", e.err
}

// ReadAnswer reads a short reply. No key recalls or completes anything here.
func (e *Editor) ReadAnswer(question string) (string, error) {
	e.lineState = lineState{buffer: newBuffer(), screen: newScreen(e.terminal, question)}
	e.screen.open("")
	answer, _ := e.readShort()
	e.screen.close(e.buffer.runes(), "\n")
	return answer, e.err
}

// readShort reads up to Enter, with no editing but Backspace.
func (e *Editor) readShort() (text string, entered bool) {
	for {
		switch c := e.readRune(); {
		case e.err != nil, c == ctrlD:
			return "", false
		case c == '\r' || c == '\n':
			return e.buffer.text(), true
		case c == rubout || c == '\b':
			e.buffer.cut(e.buffer.pos()-1, e.buffer.pos())
		default:
			e.buffer.insert([]rune{c})
		}
	}
}

func (e *Editor) pasteMode(sequence string) string {
	if e.screen.dumb || !e.bindings.on("enable-bracketed-paste") {
		return ""
	}
	return sequence
}

func (e *Editor) draw() { e.screen.draw(e.buffer.runes(), e.buffer.pos()) }

// awaitKey draws the line only when it has to wait, so keys that come together
// are drawn once. It returns false if the line has ended.
func (e *Editor) awaitKey() bool {
	if len(e.terminal.Keys()) == 0 && e.err == nil {
		e.draw()
	}
	return e.awaitKeys(1, -1)
}

// awaitKeys reports whether n keys were there before the timeout.
func (e *Editor) awaitKeys(n int, timeout time.Duration) bool {
	deadline := time.Now().Add(timeout)
	for e.err == nil && len(e.terminal.Keys()) < n {
		if timeout >= 0 {
			if timeout = time.Until(deadline); timeout <= 0 {
				return false
			}
		}
		var resized bool
		if resized, e.err = e.terminal.Await(timeout); resized && e.err == nil {
			e.screen.resize()
			e.draw()
		}
	}
	return e.err == nil
}

// readRune takes one character. Ctrl-C ends the line.
func (e *Editor) readRune() rune {
	if !e.awaitKey() {
		return 0
	}
	for !utf8.FullRune(e.terminal.Keys()) && e.awaitKeys(len(e.terminal.Keys())+1, e.bindings.timeout()) {
	}
	keys := e.terminal.Keys()
	_, size := utf8.DecodeRune(keys)
	c := decode(string(keys[:size]))[0]
	if e.terminal.Replace(size, ""); c == ctrlC {
		e.err = ErrInterrupted
	}
	return c
}

// insertPlain takes a whole run of ordinary characters in one step.
func (e *Editor) insertPlain() bool {
	keys, keymap, n := e.terminal.Keys(), e.keymap(), 0
	for n < len(keys) && e.count == 0 {
		c, size := utf8.DecodeRune(keys[n:])
		if !utf8.FullRune(keys[n:]) || c < utf8.RuneSelf && !keymap.plain[c] || e.commandMode {
			break
		}
		n += size
	}
	if n == 0 {
		return false
	}
	if e.previous != "self-insert" {
		e.checkpoint()
	}
	e.buffer.insert(decode(string(keys[:n])))
	e.terminal.Replace(n, "")
	e.previous = "self-insert"
	return true
}

func (e *Editor) checkpoint() {
	e.undo = append(e.undo, revision{e.buffer.runes(), e.buffer.pos()})
}

// paste takes everything up to the end of a bracketed paste as text.
func (e *Editor) paste() {
	var pasted []byte
	for !strings.HasSuffix(string(pasted[max(len(pasted)-len(pasteEnd), 0):]), pasteEnd) {
		if !e.awaitKeys(1, -1) {
			return
		}
		// No further than the next byte that could be the last of the end mark.
		keys := e.terminal.Keys()
		n := bytes.IndexByte(keys, '~') + 1
		if n == 0 {
			n = len(keys)
		}
		pasted = append(pasted, keys[:n]...)
		e.terminal.Replace(n, "")
	}
	text := strings.TrimSuffix(string(pasted), pasteEnd)
	e.buffer.insert(decode(strings.ReplaceAll(text, "\r", "\n")))
}

func (e *Editor) bell() {
	if e.bindings.variables["bell-style"] == "audible" {
		e.draw()
		e.terminal.Write("\a")
	}
}
