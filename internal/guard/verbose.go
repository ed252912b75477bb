package guard

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An entry is one line of rm -v.
type entry struct {
	below string // "" for the root, or "/a/b"
	isDir bool
}

// printRemoved writes what rm -v would for entries below an operand. These are
// rm's words, not safesh's: scripts read them.
func printRemoved(operand string, entries []entry) {
	if len(entries) == 0 {
		return
	}
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	isUTF8 := strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
	stem := strings.TrimRight(operand, "/")
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for _, e := range entries {
		path := stem + e.below
		if e.below == "" && stem != operand {
			path += "/"
		}
		switch {
		case runtime.GOOS == "darwin":
			fmt.Fprintln(out, path)
		case e.isDir:
			fmt.Fprintln(out, "removed directory", quoteAsRm(path, isUTF8))
		default:
			fmt.Fprintln(out, "removed", quoteAsRm(path, isUTF8))
		}
	}
}

// quoteAsRm quotes a name the way GNU rm's messages do.
func quoteAsRm(name string, isUTF8 bool) string {
	var out strings.Builder
	escaping, fitsDoubleQuotes := false, true
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		char := name[i : i+size]
		isForeign := (r == utf8.RuneError && size == 1) || (size > 1 && !isUTF8)
		switch {
		case isForeign, unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp):
			if !escaping {
				out.WriteString(`'$'`)
			}
			escaping = true
			fitsDoubleQuotes = false
			for _, b := range []byte(char) {
				if b >= '\a' && b <= '\r' {
					out.WriteString(`\` + string("abtnvfr"[b-'\a']))
				} else {
					fmt.Fprintf(&out, `\%03o`, b)
				}
			}
		case r == '\'':
			out.WriteString(`'\''`)
			escaping = false
		default:
			if escaping {
				out.WriteString(`''`)
			}
			escaping = false
			isSpecial := strings.ContainsRune("!\"$&()*;<=>?[\\^`{|}", r)
			if isSpecial || (i > 0 && strings.ContainsRune("#~", r)) {
				fitsDoubleQuotes = false
			}
			out.WriteString(char)
		}
		i += size
	}
	if fitsDoubleQuotes && strings.Contains(name, "'") {
		return `"` + name + `"`
	}
	return "'" + out.String() + "'"
}
