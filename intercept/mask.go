package intercept

import (
	"strings"
	"unicode/utf8"
)

// The parser takes a carriage return for a blank, and rejects invalid UTF-8; to
// bash both are letters. So the parser reads a masked text, in which each such
// byte is a private-use letter, and everything taken from it is unmasked.
const maskBase = 0x10fe00

func isMask(r rune) bool { return r >= maskBase && r <= maskBase+0xff }

func maskByte(b byte) string { return string(rune(maskBase + int(b))) }

func needsMask(r rune) bool { return r == '\r' || r == 0 || r == utf8.RuneError || isMask(r) }

// Mask prepares text for the parser.
func Mask(s string) string {
	if !strings.ContainsFunc(s, needsMask) {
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

// Unmask is the inverse of Mask.
func Unmask(s string) string {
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
