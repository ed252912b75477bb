package editor

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chzyer/readline"
)

// A buffer is the line and its cursor. This file is the one adapter to
// chzyer/readline. Its terminal loop is not used: that reads ahead of the line,
// repaints the prompt at every key, and cannot take bindings from bash.
type buffer struct{ held *readline.RuneBuffer }

func newBuffer() buffer {
	silent := &readline.Config{FuncIsTerminal: func() bool { return false }}
	return buffer{readline.NewRuneBuffer(io.Discard, "", silent, 0)}
}

func (b buffer) runes() []rune { return b.held.Runes() }
func (b buffer) text() string  { return encode(b.runes()) }
func (b buffer) pos() int      { return b.held.Pos() }
func (b buffer) size() int     { return b.held.Len() }

func (b buffer) set(line []rune, pos int) {
	b.held.SetWithIdx(max(min(pos, len(line)), 0), slices.Clone(line))
}

func (b buffer) setText(text string) {
	line := decode(text)
	b.set(line, len(line))
}

func (b buffer) moveTo(pos int)      { b.set(b.runes(), pos) }
func (b buffer) insert(runes []rune) { b.held.WriteRunes(slices.Clone(runes)) }
func (b buffer) transpose()          { b.held.Transpose() }

// find moves to the next or previous c, or just short of it.
func (b buffer) find(c rune, short, backward bool) bool { return b.held.MoveTo(c, short, backward) }

// cut removes what lies between two positions, in either order, and returns it.
func (b buffer) cut(from, to int) []rune {
	line := b.runes()
	from, to = max(min(from, to), 0), min(max(from, to), len(line))
	removed := slices.Clone(line[from:to])
	b.set(slices.Delete(line, from, to), from)
	return removed
}

// columns returns how wide a printable character is.
func columns(c rune) int {
	switch {
	case c < 0x300:
		return 1
	case 0xff61 <= c && c <= 0xffdc: // half-width kana and hangul
		return 1
	case 0x1f300 <= c && c <= 0x1f64f, 0x1f680 <= c && c <= 0x1f6ff, 0x1f7e0 <= c && c <= 0x1f7f0, 0x1f90c <= c && c <= 0x1faff,
		0x3000 <= c && c <= 0x3029, 0x30fb <= c && c <= 0x30fc, 0xff01 <= c && c <= 0xff60, 0xffe0 <= c && c <= 0xffe6,
		strings.ContainsRune("⌚⌛⏩⏰⏳☔☕⚡⚪⚫⚽⛔✅✊✋✨❌❎❓❔❕❗➕➖➗⬛⬜⭐⭕", c):
		return 2
	}
	return readline.Runes{}.Width(c)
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
		line, text = append(line, c), text[size:]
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

func isWord(c rune) bool     { return unicode.IsLetter(c) || unicode.IsDigit(c) }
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
