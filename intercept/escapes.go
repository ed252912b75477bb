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
	var out strings.Builder
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return out.String() + text
		}
		out.WriteString(before)
		decoded, rest := firstEscape(after)
		if decoded != "\x00" {
			out.WriteString(decoded)
		} else if stopAtNul {
			return out.String()
		}
		text = rest
	}
}

// firstEscape decodes the start of a text that follows a backslash.
func firstEscape(text string) (decoded, rest string) {
	const letters, controls = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	letter, rest := text[0], text[1:]
	switch at := strings.IndexByte(letters, letter); {
	case at >= 0:
		return controls[at : at+1], rest
	case strings.HasPrefix(text, "c?"):
		return "\x7f", text[2:]
	case strings.HasPrefix(text, `c\\`):
		return "\x1c", text[3:]
	case letter == 'c' && rest != "":
		return string([]byte{rest[0] & 0x1f}), rest[1:]
	case strings.HasPrefix(text, "x{"):
		value, rest := cutNumber(text[2:], 16, 8)
		return string([]byte{byte(value)}), strings.TrimPrefix(rest, "}")
	}
	digits := text
	value, rest := cutNumber(digits, 8, 3)
	if at := strings.IndexByte("xuU", letter); at >= 0 {
		digits = text[1:]
		value, rest = cutNumber(digits, 16, [...]int{2, 4, 8}[at])
	}
	switch {
	case len(rest) == len(digits):
		return `\` + text[:1], text[1:]
	case letter == 'u' || letter == 'U':
		return string(rune(value)), rest
	}
	return string([]byte{byte(value)}), rest
}

// cutNumber takes as many digits as it may off the start of a text.
func cutNumber(text string, base, most int) (value uint64, rest string) {
	for end := min(most, len(text)); end > 0; end-- {
		if value, err := strconv.ParseUint(text[:end], base, 32); err == nil {
			return value, text[end:]
		}
	}
	return 0, text
}
