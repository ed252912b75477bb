package intercept

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// The parser takes a carriage return for a blank, and rejects invalid UTF-8; to
// bash both are letters. So the parser reads a masked text, in which each such
// byte is a private-use letter, and everything taken from it is unmasked.
const maskBase = 0x10fe00

func isMask(r rune) bool { return r >= maskBase && r <= maskBase+0xff }

func maskByte(b byte) string { return string(rune(maskBase + int(b))) }

func needsMask(r rune) bool { return r == '\r' || r == 0 || r == utf8.RuneError || isMask(r) }

func mask(s string) string {
	if strings.IndexFunc(s, needsMask) < 0 {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if needsMask(r) {
			for i := range size {
				out.WriteRune(maskBase + rune(s[i]))
			}
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func unmask(s string) string {
	if !strings.Contains(s, maskByte(0)[:2]) {
		return s
	}
	out := make([]byte, 0, len(s))
	for _, r := range s {
		if isMask(r) {
			out = append(out, byte(r-maskBase))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// Mask prepares text for a package that parses it by itself.
func Mask(text string) string { return mask(text) }

// Unmask is the inverse of Mask.
func Unmask(text string) string { return unmask(text) }

// Literal returns the value of a word of masked text, if it has no expansion in it.
func Literal(word *syntax.Word) (value string, ok bool) { return literal(word) }
