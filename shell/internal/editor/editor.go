// Package editor is the line editor of the prompt. It takes its key bindings,
// history and completions from bash, and never takes a key beyond the end of the
// line, so that what follows is still there for the command.
//
// It lacks most functions that no key has by default, vi's @, horizontal-scroll-mode,
// mark-modified-lines, blink-matching-paren, and the highlight of the region.
package editor

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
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
	// Take removes the first n keys.
	Take(n int)
	// Await returns when something has happened, or after a timeout that is not negative.
	Await(timeout time.Duration) (resized bool, err error)
	Write(text string)
	Width() int
	Height() int
	Echoes() bool
	Type() string
}

// A Host is the shell that the line is for.
type Host interface {
	Bindings() (Listings, error)
	// History returns up to limit of the newest entries, oldest first, or all for 0.
	History(limit int) ([]string, error)
	Complete(Query) (Matches, error)
	// Stat describes a name and what it leads to, with fs.ModeIrregular for nothing.
	Stat(name string) (own, target fs.FileMode)
	// ExpandFolder returns a folder as the option direxpand writes it, and WholePath its absolute name.
	ExpandFolder(name string) string
	WholePath(name string) string
	// Run runs a command of `bind -x`, and returns the line after it.
	Run(command string, line Variables, argument string) (Variables, error)
	// These three are not ok if the line cannot be expanded, or may not be. They
	// may then return a message.
	ExpandAliases(line string) (expanded string, ok bool, err error)
	ExpandHistory(line string) (expanded string, ok bool, err error)
	ExpandWords(line string) (expanded string, ok bool, err error)
	// SetMode and ReadInputrc change what Bindings returns.
	SetMode(mode string)
	ReadInputrc()
	Version() (string, error)
	// Edit opens the line in a text editor.
	Edit(line string) (string, error)
}

// Variables are READLINE_LINE, READLINE_POINT and READLINE_MARK.
type Variables struct {
	Text        string
	Point, Mark int
}

// An Editor reads lines from one terminal.
type Editor struct {
	terminal Terminal
	host     Host
	bindings *bindings
	// rebound is set when the bindings are out of date.
	rebound bool
	keys    keyboard
	kills   killRing
	offered string
	// resume is how far back in the history the next line starts.
	resume int
	// lastSearch is what Ctrl-R twice looks for.
	lastSearch string
	memory     viMemory
	lineState
}

// A lineState lasts for one line.
type lineState struct {
	buffer
	screen  *screen
	history history
	undo    []buffer
	// previous is the function that the key before this one ran.
	previous string
	// argument is for the next function.
	argument argument
	mark     int
	// fetched says which word of the history was last put in, for the next to replace.
	fetched fetchedWord
	// completion is the latest, whose matches may take turns in the line.
	completion completion
	// listNext says that the last completion found matches, and added nothing.
	listNext  bool
	overwrite bool
	// commandMode is vi's. leftInsertMode is set once it has been on.
	commandMode, leftInsertMode bool
	done                        bool
	// err ends the line. It is set by whatever waits for a key or for bash.
	err error
}

const (
	ctrlC, ctrlD, ctrlG, ctrlZ, escape, rubout = 0x03, 0x04, 0x07, 0x1a, 0x1b, 0x7f

	pasteOn, pasteOff, pasteEnd = "\x1b[?2004h", "\x1b[?2004l\r", "\x1b[201~"
)

// New returns an editor.
func New(terminal Terminal, host Host) *Editor {
	memory := viMemory{marks: map[rune]int{}}
	return &Editor{terminal: terminal, host: host, keys: keyboard{terminal: terminal}, memory: memory, rebound: true}
}

// Rebind makes the editor ask for the key bindings again.
func (e *Editor) Rebind() { e.rebound = true }

func (e *Editor) refreshBindings() {
	listings, err := e.host.Bindings()
	e.err = err
	e.rebound = err != nil
	if err == nil {
		e.bindings = parseBindings(listings)
		e.commandMode = e.commandMode && e.vi()
	}
}

func (e *Editor) vi() bool { return e.bindings.variables["editing-mode"] == "vi" }

// modeSign returns what show-mode-in-prompt puts before the prompt.
func (e *Editor) modeSign() string {
	variable := "emacs-mode-string"
	switch {
	case !e.bindings.on("show-mode-in-prompt"):
		return ""
	case e.commandMode:
		variable = "vi-cmd-mode-string"
	case e.vi():
		variable = "vi-ins-mode-string"
	}
	return withoutMarks(e.bindings.variables[variable])
}

func (e *Editor) restorePrompt() { e.screen.setLead(e.modeSign() + e.screen.prompt) }

// Offer makes text the start of the next line.
func (e *Editor) Offer(text string) { e.offered = text }

// ReadLine shows the prompt and returns what is entered, which after a paste may
// be several lines. Ctrl-D gives io.EOF.
func (e *Editor) ReadLine(prompt string) (string, error) {
	e.lineState = lineState{argument: noArgument, history: history{edits: map[int]string{}}}
	if e.rebound {
		e.refreshBindings()
	}
	if e.err != nil {
		return "", e.err
	}
	e.screen = newScreen(e.terminal, prompt, e.modeSign())
	e.memory.change.open = false
	e.setText(e.offered)
	if e.resume > 0 {
		e.recall(e.resume)
	}
	e.offered = ""
	e.resume = 0

	e.screen.open(e.pasteMode(pasteOn))
	for !e.done && e.err == nil {
		e.keys.taken = nil
		if e.awaitKey() && !e.insertPlain() {
			e.dispatch(e.readBinding())
		}
	}
	switch {
	case e.err == nil:
		e.screen.close(e.line, "\n"+e.pasteMode(pasteOff))
		return e.text(), nil
	case errors.Is(e.err, ErrInterrupted):
		e.screen.close(e.line, "^C"+e.pasteMode(pasteOff)+"\n")
	case errors.Is(e.err, io.EOF):
		e.terminal.Write(e.pasteMode(pasteOff + "\n"))
	default:
		e.terminal.Write(e.pasteMode(pasteOff))
	}
	e.keys.abandon()
	return "", e.err
}

// ReadAnswer reads a short reply. No key recalls or completes anything here.
func (e *Editor) ReadAnswer(question string) (string, error) {
	// What is left of a macro was not typed in reply.
	e.keys.abandon()
	e.lineState = lineState{screen: newScreen(e.terminal, question, "")}
	e.screen.open("")
	answer, _ := e.readShort()
	e.screen.close(e.line, "\n")
	return answer, e.err
}

// readWithPrompt reads a short text in the line's place, after the prompt and a sign.
func (e *Editor) readWithPrompt(sign string) (text string, entered bool) {
	before := e.buffer
	e.setText("")
	e.screen.setLead(e.modeSign() + e.screen.prompt + sign)
	text, entered = e.readShort()
	e.restorePrompt()
	e.buffer = before
	return text, entered
}

// readShort reads up to Enter, with no editing but Backspace.
func (e *Editor) readShort() (text string, entered bool) {
	for {
		switch c := e.readRune(); {
		case e.err != nil, c == ctrlD, c == ctrlG:
			return "", false
		case c == '\r' || c == '\n':
			return e.text(), true
		case c == rubout || c == '\b':
			e.cut(e.pos - 1)
		default:
			e.insert(c)
		}
	}
}

func (e *Editor) pasteMode(sequence string) string {
	if e.screen.dumb || !e.bindings.on("enable-bracketed-paste") {
		return ""
	}
	return sequence
}

func (e *Editor) draw() { e.screen.draw(e.line, e.pos) }

// awaitKey draws the line only when it has to wait, so keys that come together
// are drawn once. It returns false if the line has ended.
func (e *Editor) awaitKey() bool {
	if len(e.keys.pending()) == 0 && e.err == nil {
		e.draw()
	}
	return e.awaitKeys(1, -1)
}

// awaitKeys reports whether n keys were there before the timeout.
func (e *Editor) awaitKeys(n int, timeout time.Duration) bool {
	deadline := time.Now().Add(timeout)
	for e.err == nil && len(e.keys.pending()) < n {
		if timeout >= 0 {
			timeout = time.Until(deadline)
			if timeout <= 0 {
				return false
			}
		}
		var resized bool
		resized, e.err = e.terminal.Await(timeout)
		if resized && e.err == nil {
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
	keys := e.keys.pending()
	for !utf8.FullRune(keys) && e.awaitKeys(len(keys)+1, e.bindings.timeout()) {
		keys = e.keys.pending()
	}
	_, size := utf8.DecodeRune(keys)
	c := decode(string(keys[:size]))[0]
	e.keys.take(size)
	if c == ctrlC {
		e.err = ErrInterrupted
	}
	return c
}

// insertPlain takes a whole run of ordinary characters in one step.
func (e *Editor) insertPlain() bool {
	if e.argument.given || e.commandMode {
		return false
	}
	keys := e.keys.pending()
	n := 0
	for utf8.FullRune(keys[n:]) {
		c, size := utf8.DecodeRune(keys[n:])
		if c < utf8.RuneSelf && !e.keymap().isPlain(c) {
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
	e.write(decode(string(keys[:n])))
	e.keys.take(n)
	e.previous = "self-insert"
	return true
}

func (e *Editor) checkpoint() { e.undo = append(e.undo, e.buffer) }

// paste takes everything up to the end of a bracketed paste as text.
func (e *Editor) paste() {
	var pasted []byte
	for !bytes.HasSuffix(pasted, []byte(pasteEnd)) {
		if !e.awaitKeys(1, -1) {
			return
		}
		// No further than the next byte that could be the last of the end mark.
		keys := e.keys.pending()
		n := cmp.Or(bytes.IndexByte(keys, '~')+1, len(keys))
		pasted = append(pasted, keys[:n]...)
		e.keys.take(n)
	}
	text := strings.TrimSuffix(string(pasted), pasteEnd)
	e.put(decode(strings.ReplaceAll(text, "\r", "\n")))
}

func (e *Editor) bell() {
	if e.bindings.variables["bell-style"] == "audible" {
		e.draw()
		e.terminal.Write("\a")
	}
}
