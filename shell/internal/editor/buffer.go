package editor

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A buffer is the line and its cursor. The line is never changed in place, so a copy
// of a buffer is a revision to go back to.
type buffer struct {
	line []rune
	pos  int
}

func (b *buffer) text() string        { return encode(b.line) }
func (b *buffer) setText(text string) { b.replace(0, len(b.line), decode(text)) }
func (b *buffer) insert(text ...rune) { b.replace(b.pos, b.pos, text) }
func (b *buffer) moveTo(pos int)      { b.pos = max(min(pos, len(b.line)), 0) }

// ahead and behind are the positions on either side of the cursor.
func (b *buffer) ahead() int  { return step(b.line, b.pos, 1) }
func (b *buffer) behind() int { return step(b.line, b.pos, -1) }

// replace puts text between two positions, and the cursor after it. It returns what was there.
func (b *buffer) replace(from, to int, text []rune) (old []rune) {
	from = max(from, 0)
	to = min(to, len(b.line))
	old = slices.Clone(b.line[from:to])
	b.line = slices.Concat(b.line[:from], text, b.line[to:])
	b.pos = from + len(text)
	return old
}

// cut removes what lies between the cursor and a position, and returns it.
func (b *buffer) cut(to int) []rune { return b.replace(min(b.pos, to), max(b.pos, to), nil) }

// swap exchanges two parts of the line.
func (b *buffer) swap(first, firstEnd, second, secondEnd int) {
	b.replace(first, secondEnd, slices.Concat(b.line[second:secondEnd], b.line[firstEnd:second], b.line[first:firstEnd]))
}

// transpose drags the character before the cursor over the next, or swaps the last two.
func (b *buffer) transpose() bool {
	middle := min(b.pos, step(b.line, len(b.line), -1))
	if middle > 0 {
		b.swap(step(b.line, middle, -1), middle, middle, step(b.line, middle, 1))
	}
	return middle > 0
}

// find moves to the next or previous c, or just short of it.
func (b *buffer) find(c rune, short, backward bool) bool {
	direction := 1
	if backward {
		direction = -1
	}
	for at := b.pos + direction; at >= 0 && at < len(b.line); at += direction {
		if b.line[at] != c {
			continue
		}
		b.pos = at
		if short {
			b.pos = step(b.line, at, -direction)
		}
		return true
	}
	return false
}

// A byte that is not UTF-8 is held as a surrogate, which no valid text has.
const rawBase = 0xdc00

func isRaw(c rune) bool { return rawBase+0x80 <= c && c <= rawBase+0xff }

func decode(text string) []rune {
	line := make([]rune, 0, len(text))
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 {
			c = rawBase + rune(text[0])
		}
		line = append(line, c)
		text = text[size:]
	}
	return line
}

func encode(line []rune) string {
	text := make([]byte, 0, len(line))
	for _, c := range line {
		if isRaw(c) {
			text = append(text, byte(c-rawBase))
		} else {
			text = utf8.AppendRune(text, c)
		}
	}
	return string(text)
}

func isWord(c rune) bool { return unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mn) }

// skip returns the first position from pos, in a direction, whose character fails a test. That may be -1.
func skip(line []rune, pos, direction int, test func(rune) bool) int {
	for pos >= 0 && pos < len(line) && test(line[pos]) {
		pos += direction
	}
	return pos
}

// A wordClass tells the characters of one kind of word.
type wordClass func(rune) bool

var (
	letters   wordClass = isWord
	nonBlanks wordClass = func(c rune) bool { return !unicode.IsSpace(c) }
	fileName  wordClass = func(c rune) bool { return c != '/' && !unicode.IsSpace(c) }
)

func (in wordClass) lacks(c rune) bool { return !in(c) }

// start returns the start of the word before pos, and end the end of the word after it.
func (in wordClass) start(line []rune, pos int) int {
	return skip(line, skip(line, pos-1, -1, in.lacks), -1, in) + 1
}

func (in wordClass) end(line []rune, pos int) int {
	return skip(line, skip(line, pos, 1, in.lacks), 1, in)
}

// step moves by one character, with the marks that combine with it.
func step(line []rune, pos, direction int) int {
	pos += direction
	for pos > 0 && pos < len(line) && unicode.Is(unicode.Mn, line[pos]) {
		pos += direction
	}
	return max(min(pos, len(line)), 0)
}
