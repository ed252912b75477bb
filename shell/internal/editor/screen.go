package editor

import (
	"fmt"
	"strings"
	"unicode"

	"safesh/internal/text"
)

// A screen shows a prompt and a line. It writes only what has changed, so a
// program that reads the output sees one prompt and one echo, as with bash.
type screen struct {
	terminal Terminal
	// upper is the prompt down to its last line, which is prompt.
	upper, prompt string
	// mode is the sign of the editing mode, with which prompt starts.
	mode string
	// lead is what stands before the line now: prompt, or that of a search.
	lead  string
	width int
	dumb  bool
	mute  bool

	shown  []rune
	cursor place
	out    strings.Builder
}

// A place is counted from the start of the prompt's last line.
type place struct{ row, column int }

// withoutMarks removes the two that enclose what takes no room. They are not for the terminal.
func withoutMarks(prompt string) string {
	return strings.ReplaceAll(strings.ReplaceAll(prompt, "\x01", ""), "\x02", "")
}

func newScreen(terminal Terminal, prompt, mode string) *screen {
	prompt = withoutMarks(prompt)
	mode = withoutMarks(mode)
	last := strings.LastIndexByte(prompt, '\n') + 1
	s := &screen{terminal: terminal, upper: prompt[:last], prompt: mode + prompt[last:], mode: mode}
	s.lead = s.prompt
	s.mute = !terminal.Echoes()
	s.dumb = terminal.Type() == "" || terminal.Type() == "dumb"
	s.measure()
	return s
}

func (s *screen) measure() {
	s.width = s.terminal.Width()
	if s.dumb {
		s.width = 1 << 30
	}
}

func (s *screen) flush() {
	s.terminal.Write(s.out.String())
	s.out.Reset()
}

// open prints the whole prompt, after a control sequence.
func (s *screen) open(before string) {
	s.out.WriteString(before + s.upper)
	s.writeLead()
	s.flush()
}

func (s *screen) writeLead() {
	s.out.WriteString(s.lead)
	s.shown = nil
	s.cursor = s.origin()
	s.wrapCursor()
}

// close finishes the line, and prints after at its end.
func (s *screen) close(line []rune, after string) {
	s.update(line, len(line))
	wrapped := s.cursor.column == 0 && s.cursor.row > 0
	endsInText := len(line) > 0 && line[len(line)-1] != '\n'
	// Without echo, bash ends the line only because pasteOff goes back to its start.
	if (s.mute && after == "\n") || (wrapped && endsInText) {
		after = strings.TrimPrefix(after, "\n")
	}
	s.out.WriteString(after)
	s.flush()
}

func (s *screen) draw(line []rune, pos int) {
	s.update(line, pos)
	s.flush()
}

// erase takes the line and the prompt's last line off the screen.
func (s *screen) erase() {
	if s.dumb {
		s.out.WriteString("\n")
	} else {
		s.moveTo(place{0, s.cursor.column})
		// Erasing from its top left corner would have tmux copy the screen to its history.
		s.out.WriteString("\r \x1b[J\r")
	}
	s.shown = nil
	s.cursor = place{}
	s.flush()
}

func (s *screen) redraw() {
	s.erase()
	s.writeLead()
}

func (s *screen) resize() {
	if before := s.width; s.terminal.Width() != before && !s.dumb {
		s.erase()
		s.measure()
		s.writeLead()
	}
}

func (s *screen) clear() {
	if s.dumb {
		s.open("\n")
	} else {
		s.open("\x1b[H\x1b[2J")
	}
}

// setPrompt shows another prompt, or for "" the real one again.
func (s *screen) setPrompt(lead string) {
	if lead == "" {
		lead = s.prompt
	}
	if lead != s.lead {
		s.lead = lead
		s.redraw()
	}
}

// setMode changes the sign of the editing mode.
func (s *screen) setMode(mode string) {
	mode = withoutMarks(mode)
	if mode != s.mode {
		s.prompt = mode + s.prompt[len(s.mode):]
		s.mode = mode
		s.setPrompt("")
	}
}

// origin returns where the line starts.
func (s *screen) origin() place {
	width := promptWidth(s.lead)
	return place{width / s.width, width % s.width}
}

// wrapCursor moves the cursor down when the last column has just been filled. A
// terminal would wait for the next character.
func (s *screen) wrapCursor() {
	if s.cursor.column == 0 && s.cursor.row > 0 {
		s.out.WriteString(" \r")
	}
}

func (s *screen) update(line []rune, pos int) {
	if s.mute {
		return
	}
	same := 0
	for same < len(line) && same < len(s.shown) && line[same] == s.shown[same] {
		same++
	}
	if same < len(line) || same < len(s.shown) {
		// A combining mark is drawn with the character before it.
		combines := func(line []rune) bool { return same < len(line) && text.RuneWidth(line[same]) == 0 }
		for same > 0 && (combines(line) || combines(s.shown)) {
			same--
		}
		oldEnd := s.advance(s.origin(), s.shown, nil)
		s.moveTo(s.advance(s.origin(), line[:same], nil))
		s.cursor = s.advance(s.cursor, line[same:], &s.out)
		if same < len(line) && line[len(line)-1] != '\n' {
			s.wrapCursor()
		}
		if spare := oldEnd.column - s.cursor.column; s.dumb && spare > 0 {
			s.out.WriteString(strings.Repeat(" ", spare))
			s.cursor.column += spare
		} else if !s.dumb && same < len(s.shown) {
			s.out.WriteString("\x1b[J")
		}
		s.shown = line
	}
	s.moveTo(s.advance(s.origin(), line[:pos], nil))
}

// advance returns where text that starts at a place ends, and draws it if out is
// not nil.
func (s *screen) advance(at place, line []rune, out *strings.Builder) place {
	put := func(c rune, size int) {
		if at.column+size > s.width {
			if out != nil {
				out.WriteByte(' ')
			}
			at = place{at.row + 1, 0}
		}
		if out != nil {
			out.WriteRune(c)
		}
		at.column += size
		if at.column == s.width {
			at = place{at.row + 1, 0}
		}
	}
	for _, c := range line {
		switch {
		case c == '\n' && !s.dumb:
			if out != nil && at.column == 0 {
				out.WriteString(" \r")
			}
			at = place{at.row + 1, 0}
			if out != nil {
				out.WriteString("\x1b[K\n")
			}
		case c == '\t':
			for range min(8-at.column%8, s.width-at.column) {
				put(' ', 1)
			}
		case isHidden(c):
			for _, shown := range visible([]rune{c}) {
				put(shown, 1)
			}
		default:
			put(c, text.RuneWidth(c))
		}
	}
	return at
}

// moveTo moves by steps, which stay right when the prompt did not start at the
// left edge.
func (s *screen) moveTo(to place) {
	down, right := to.row-s.cursor.row, to.column-s.cursor.column
	s.cursor = to
	if s.dumb {
		if right > 0 {
			s.out.WriteString("\r" + s.lead)
			end := s.advance(s.origin(), s.shown, &s.out)
			right = to.column - end.column
		}
		s.out.WriteString(strings.Repeat("\b", max(-right, 0)))
		return
	}
	for _, move := range [...]struct {
		steps int
		code  byte
	}{{-down, 'A'}, {down, 'B'}, {right, 'C'}, {-right, 'D'}} {
		if move.steps > 0 {
			fmt.Fprintf(&s.out, "\x1b[%d%c", move.steps, move.code)
		}
	}
}

func isHidden(c rune) bool {
	return isRaw(c) || unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)
}

// visible spells out the characters that a terminal would act on.
func visible(text []rune) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case c < ' ' || c == rubout:
			out.WriteString("^" + string(c^0x40))
		case isHidden(c):
			for _, b := range []byte(encode([]rune{c})) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

// promptWidth measures a prompt's last line. Bash has removed its \[ and \], so
// control sequences are told by their shape.
func promptWidth(prompt string) (width int) {
	saved := 0
	for rest := []rune(prompt); len(rest) > 0; {
		size := sequenceLength(rest)
		switch sequence := string(rest[:size]); {
		case sequence == "\r":
			width = 0
		case sequence == "\x1b7", sequence == "\x1b[s":
			saved = width
		case sequence == "\x1b8", sequence == "\x1b[u":
			width = saved
		case sequence == "\t":
			width += 8 - width%8
		case !isHidden(rest[0]):
			width += text.RuneWidth(rest[0])
		}
		rest = rest[size:]
	}
	return width
}

// sequenceLength returns the length of the control sequence that text starts
// with, or 1.
func sequenceLength(text []rune) int {
	if text[0] != escape || len(text) < 2 {
		return 1
	}
	for i := 2; i < len(text); i++ {
		switch kind, c := text[1], text[i]; {
		case kind == '[':
			if c >= '@' {
				return i + 1
			}
		case strings.ContainsRune("]Pk_^", kind):
			if c == '\a' || (c == '\\' && text[i-1] == escape) {
				return i + 1
			}
		case kind < '0':
			return 3
		default:
			return 2
		}
	}
	return len(text)
}
