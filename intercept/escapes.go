package intercept

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// unescape takes the backslashes out of unquoted or double-quoted text, and
// reports each run of it with whether it was escaped.
func unescape(text string, inQuotes bool, emit func(text string, escaped bool)) {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			emit(text, false)
			return
		}
		emit(before, false)
		_, size := utf8.DecodeRuneInString(after)
		switch {
		case after[0] == '\n':
		case inQuotes && !strings.Contains("$`\"\\", after[:1]):
			emit(`\`+after[:size], true)
		default:
			emit(after[:size], true)
		}
		text = after[size:]
	}
}

// decodeEscapes reads the inside of $'...', where a NUL ends the string.
func decodeEscapes(text string, stopAtNul bool) string {
	const letters, controls = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' || i+1 == len(text) {
			out = append(out, text[i])
			continue
		}
		i++
		letter := text[i]
		// digits reads at most n digits from offset from, and moves i past them.
		digits := func(from, n, base int) (value uint64, ok bool) {
			for end := from + 1; end <= min(from+n, len(text)); end++ {
				next, err := strconv.ParseUint(text[from:end], base, 32)
				if err != nil {
					break
				}
				value = next
				ok = true
				i = end - 1
			}
			return value, ok
		}
		var value uint64
		ok := false
		switch at := strings.IndexByte(letters, letter); {
		case at >= 0:
			value = uint64(controls[at])
			ok = true
		case letter == 'c' && i+1 < len(text):
			i++
			value = uint64(text[i] & 0x1f)
			ok = true
			if text[i] == '?' {
				value = 0x7f
			} else if strings.HasPrefix(text[i:], `\\`) {
				i++
			}
		case letter == 'x' && strings.HasPrefix(text[i+1:], "{"):
			i++
			value, _ = digits(i+1, 8, 16)
			if strings.HasPrefix(text[i+1:], "}") {
				i++
			}
			ok = true
		case letter == 'x':
			value, ok = digits(i+1, 2, 16)
		case letter == 'u':
			value, ok = digits(i+1, 4, 16)
		case letter == 'U':
			value, ok = digits(i+1, 8, 16)
		default:
			value, ok = digits(i, 3, 8)
		}
		switch {
		case !ok:
			out = append(out, '\\', letter)
		case (letter == 'u' || letter == 'U') && value != 0:
			out = utf8.AppendRune(out, rune(value))
		case byte(value) != 0:
			out = append(out, byte(value))
		case stopAtNul:
			return string(out)
		}
	}
	return string(out)
}
