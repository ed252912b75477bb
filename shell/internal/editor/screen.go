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
	// lead is what stands before the line now: the sign of the mode and prompt, or that of a search.
	lead  string
	width int
	dumb  bool
	mute  bool

	shown []rune
	// cursor, like every place on the screen, counts cells from the start of lead, row after row.
	cursor int
	out    strings.Builder
}

// endless is the width of a screen that does not wrap.
const endless = 1 << 30

// withoutMarks removes the two that enclose what takes no room. They are not for the terminal.
func withoutMarks(prompt string) string {
	return strings.ReplaceAll(strings.ReplaceAll(prompt, "\x01", ""), "\x02", "")
}

func newScreen(terminal Terminal, prompt, mode string) *screen {
	prompt = withoutMarks(prompt)
	last := strings.LastIndexByte(prompt, '\n') + 1
	s := &screen{terminal: terminal, upper: prompt[:last], prompt: prompt[last:], lead: mode + prompt[last:]}
	s.mute = !terminal.Echoes()
	s.dumb = terminal.Type() == "" || terminal.Type() == "dumb"
	s.measure()
	return s
}

func (s *screen) measure() {
	s.width = s.terminal.Width()
	if s.dumb {
		s.width = endless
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
	s.cursor = s.endOf(nil)
	s.wrapCursor()
}

// close finishes the line, and prints after at its end.
func (s *screen) close(line []rune, after string) {
	s.update(line, len(line))
	endsInText := len(line) > 0 && line[len(line)-1] != '\n'
	// Without echo, bash ends the line only because pasteOff goes back to its start.
	if (s.mute && after == "\n") || (s.hasWrapped() && endsInText) {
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
		s.moveTo(s.cursor % s.width)
		// Erasing from its top left corner would have tmux copy the screen to its history.
		s.out.WriteString("\r \x1b[J\r")
	}
	s.shown = nil
	s.cursor = 0
	s.flush()
}

func (s *screen) redraw() {
	s.erase()
	s.writeLead()
}

func (s *screen) resize() {
	if s.terminal.Width() != s.width && !s.dumb {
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

func (s *screen) setLead(lead string) {
	if lead != s.lead {
		s.lead = lead
		s.redraw()
	}
}

func (s *screen) hasWrapped() bool { return s.cursor > 0 && s.cursor%s.width == 0 }

// wrapCursor moves the cursor down when the last column has just been filled. A
// terminal would wait for the next character.
func (s *screen) wrapCursor() {
	if s.hasWrapped() {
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
		oldEnd := s.endOf(s.shown)
		s.moveTo(s.endOf(line[:same]))
		s.print(line[same:])
		if same < len(line) && line[len(line)-1] != '\n' {
			s.wrapCursor()
		}
		if spare := oldEnd - s.cursor; s.dumb && spare > 0 {
			s.out.WriteString(strings.Repeat(" ", spare))
			s.cursor = oldEnd
		} else if !s.dumb && same < len(s.shown) {
			s.out.WriteString("\x1b[J")
		}
		s.shown = line
	}
	at := s.endOf(line[:pos])
	if pos < len(line) {
		at += gapBefore(line[pos], at, s.width)
	}
	s.moveTo(at)
}

// gapBefore is 1 for a wide character at the last column, which goes to the next row.
func gapBefore(c rune, at, width int) int {
	if at%width == width-1 && text.RuneWidth(c) == 2 {
		return 1
	}
	return 0
}

// render returns what draws a character of the line at a place, and how many cells that takes.
func (s *screen) render(c rune, at int) (drawn string, cells int) {
	column := at % s.width
	switch {
	case c == '\n' && !s.dumb:
		if column == 0 {
			drawn = " \r"
		}
		return drawn + "\x1b[K\n", s.width - column
	case c == '\t':
		drawn = strings.Repeat(" ", min(8-column%8, s.width-column))
	case isHidden(c):
		drawn = visible([]rune{c})
	default:
		drawn = strings.Repeat(" ", gapBefore(c, at, s.width)) + string(c)
	}
	return drawn, text.Width(drawn)
}

// endOf returns the place after the first part of a line.
func (s *screen) endOf(part []rune) int {
	at := promptEnd(s.lead, s.width)
	for _, c := range part {
		_, cells := s.render(c, at)
		at += cells
	}
	return at
}

func (s *screen) print(part []rune) {
	for _, c := range part {
		drawn, cells := s.render(c, s.cursor)
		s.out.WriteString(drawn)
		s.cursor += cells
	}
}

// moveTo moves by steps, which stay right when the prompt did not start at the
// left edge.
func (s *screen) moveTo(to int) {
	if s.dumb && to > s.cursor {
		s.out.WriteString("\r" + s.lead)
		s.cursor = s.endOf(nil)
		s.print(s.shown)
	}
	if s.dumb {
		s.out.WriteString(strings.Repeat("\b", max(s.cursor-to, 0)))
	} else {
		s.moveBy(to/s.width-s.cursor/s.width, 'B', 'A')
		s.moveBy(to%s.width-s.cursor%s.width, 'C', 'D')
	}
	s.cursor = to
}

func (s *screen) moveBy(steps int, forward, back byte) {
	if steps > 0 {
		fmt.Fprintf(&s.out, "\x1b[%d%c", steps, forward)
	} else if steps < 0 {
		fmt.Fprintf(&s.out, "\x1b[%d%c", -steps, back)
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

// promptEnd returns the place after a prompt's last line. Bash has removed its \[ and \], so
// control sequences are told by their shape.
func promptEnd(prompt string, width int) (at int) {
	saved := 0
	for rest := []rune(prompt); len(rest) > 0; {
		size := sequenceLength(rest)
		switch sequence := string(rest[:size]); {
		case sequence == "\r":
			at = 0
		case sequence == "\x1b7", sequence == "\x1b[s":
			saved = at
		case sequence == "\x1b8", sequence == "\x1b[u":
			at = saved
		case sequence == "\t":
			at += 8 - at%8
		case !isHidden(rest[0]):
			at += gapBefore(rest[0], at, width) + text.RuneWidth(rest[0])
		}
		rest = rest[size:]
	}
	return at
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
