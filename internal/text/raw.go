package text

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Raw is a string that survives JSON byte for byte. A byte that is not UTF-8
// is written as a lone surrogate, \udc80 to \udcff, as in Python's
// "surrogateescape".
type Raw string

const strayBase = 0xdc00

// Raws converts a list. The result is never nil, so it encodes as [].
func Raws(list []string) []Raw {
	raws := make([]Raw, len(list))
	for i, s := range list {
		raws[i] = Raw(s)
	}
	return raws
}

// Strings is the inverse of Raws.
func Strings(raws []Raw) []string {
	list := make([]string, len(raws))
	for i, raw := range raws {
		list[i] = string(raw)
	}
	return list
}

// MarshalJSON implements json.Marshaler.
func (raw Raw) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, len(raw)+2), '"')
	for s := string(raw); len(s) > 0; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\u%04x`, strayBase+int(s[0]))
		case r == '"' || r == '\\':
			out = append(out, '\\', s[0])
		case r == '\n':
			out = append(out, `\n`...)
		case r <= 0xffff && !unicode.IsPrint(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return append(out, '"'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (raw *Raw) UnmarshalJSON(data []byte) error {
	var plain string
	if err := json.Unmarshal(data, &plain); err != nil {
		return err
	}
	if !strings.ContainsRune(plain, utf8.RuneError) {
		*raw = Raw(plain)
		return nil
	}
	// encoding/json has replaced the stray bytes, so decode around them.
	body := string(data[1 : len(data)-1])
	var out []byte
	start := 0
	flush := func(end int) error {
		err := json.Unmarshal([]byte(`"`+body[start:end]+`"`), &plain)
		out = append(out, plain...)
		return err
	}
	const width = len(`\u0000`)
	for i := 0; i < len(body); i++ {
		if body[i] != '\\' {
			continue
		}
		switch unit := codeUnit(body[i:]); {
		case utf16.IsSurrogate(unit) && utf16.DecodeRune(unit, codeUnit(body[i+width:])) != utf8.RuneError:
			i += 2*width - 1
		case unit >= strayBase+0x80 && unit <= strayBase+0xff:
			if err := flush(i); err != nil {
				return err
			}
			out = append(out, byte(unit-strayBase))
			start = i + width
			i = start - 1
		default:
			i++
		}
	}
	err := flush(len(body))
	*raw = Raw(out)
	return err
}

// codeUnit reads a leading \uXXXX, or returns 0.
func codeUnit(s string) rune {
	if len(s) < 6 || s[:2] != `\u` {
		return 0
	}
	unit, _ := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit)
}
