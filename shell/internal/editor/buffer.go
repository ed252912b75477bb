package editor

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A buffer is the line and its cursor.
type buffer struct {
	line   []rune
	cursor int
}

func (b *buffer) runes() []rune { return slices.Clone(b.line) }
func (b *buffer) text() string  { return encode(b.line) }
func (b *buffer) pos() int      { return b.cursor }
func (b *buffer) size() int     { return len(b.line) }

func (b *buffer) set(line []rune, pos int) {
	b.line = slices.Clone(line)
	b.moveTo(pos)
}

func (b *buffer) setText(text string) {
	b.line = decode(text)
	b.cursor = len(b.line)
}

func (b *buffer) moveTo(pos int) { b.cursor = max(min(pos, len(b.line)), 0) }

func (b *buffer) insert(runes []rune) {
	b.line = slices.Insert(b.line, b.cursor, runes...)
	b.cursor += len(runes)
}

// transpose drags the character before the cursor over the next, or swaps the last two.
func (b *buffer) transpose() {
	middle := min(b.cursor, step(b.line, len(b.line), -1))
	if middle == 0 {
		return
	}
	start, end := step(b.line, middle, -1), step(b.line, middle, 1)
	copy(b.line[start:], slices.Concat(b.line[middle:end], b.line[start:middle]))
	b.cursor = end
}

// find moves to the next or previous c, or just short of it.
func (b *buffer) find(c rune, short, backward bool) bool {
	direction := 1
	if backward {
		direction = -1
	}
	for at := b.cursor + direction; at >= 0 && at < len(b.line); at += direction {
		if b.line[at] != c {
			continue
		}
		b.cursor = at
		if short {
			b.cursor = step(b.line, at, -direction)
		}
		return true
	}
	return false
}

// cut removes what lies between two positions, in either order, and returns it.
func (b *buffer) cut(from, to int) []rune {
	line := b.runes()
	from, to = max(min(from, to), 0), min(max(from, to), len(line))
	removed := slices.Clone(line[from:to])
	b.set(slices.Delete(line, from, to), from)
	return removed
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

func isWord(c rune) bool     { return unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mn) }
func isNotBlank(c rune) bool { return !unicode.IsSpace(c) }

// wordStart returns the start of the word before pos, and wordEnd the end of the
// word after it.
func wordStart(line []rune, pos int, inWord func(rune) bool) int {
	for pos > 0 && !inWord(line[pos-1]) {
		pos--
	}
	for pos > 0 && inWord(line[pos-1]) {
		pos--
	}
	return pos
}

func wordEnd(line []rune, pos int, inWord func(rune) bool) int {
	for pos < len(line) && !inWord(line[pos]) {
		pos++
	}
	for pos < len(line) && inWord(line[pos]) {
		pos++
	}
	return pos
}

// step moves by one character, with the marks that combine with it.
func step(line []rune, pos, direction int) int {
	pos += direction
	for pos > 0 && pos < len(line) && unicode.Is(unicode.Mn, line[pos]) {
		pos += direction
	}
	return max(min(pos, len(line)), 0)
}
