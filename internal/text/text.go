// Package text carries file names and commands, which may hold any byte,
// into terminals, shell programs and JSON without loss and without effect.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns s as one word that bash and dash read back exactly, in any
// locale. It is for programs; Show is for people.
func Quote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Show returns s as a bash word that is safe to print: bare where it can be,
// quoted where it must be, and with escapes for whatever a terminal would act
// on or hide.
func Show(s string) string {
	if s != "" && strings.IndexFunc(s, needsQuotes) < 0 {
		return s
	}
	if strings.IndexFunc(s, hidden) < 0 {
		return Quote(s)
	}
	return "$'" + Escape(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s)) + "'"
}

// ShowAll shows each word and joins them with spaces.
func ShowAll(words []string) string {
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = Show(word)
	}
	return strings.Join(shown, " ")
}

// Escape makes running text, such as a command or an error, safe to print on
// one line. It adds no quotes.
func Escape(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case hidden(r):
			for _, b := range []byte(s[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// Clip shortens valid UTF-8 to at most limit bytes by leaving out its middle.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := max(limit-len(ellipsis), 0) / 2
	return strings.ToValidUTF8(s[:half], "") + ellipsis + strings.ToValidUTF8(s[len(s)-half:], "")
}

func hidden(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@%+,=", r)
}
