package intercept

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/text"
)

// unknown stands for text that only running the line would tell. No word of
// bash's can hold it.
const unknown = "\x00"

// origin says where a piece of a word comes from.
type origin uint8

const (
	written origin = iota
	certain        // an expansion whose value is known
	guessed        // an expansion; the text is what it may well be, or unknown
)

// A piece is a run of a word after quote removal.
type piece struct {
	text   string
	origin origin
	quoted bool
	// splits marks the place between two fields of an expansion.
	splits bool
	// unset names a variable that has no value; required is set for ${x:?}.
	unset    string
	required bool
	// sources is set for an expansion that can be more than text.
	sources *valueSources
}

// An arg is one argument of a command, as far as it can be told beforehand.
type arg struct {
	text            string
	pieces          []piece
	word            *syntax.Word // where it comes from, if anywhere
	braced, extglob bool
}

// argOf makes an argument that has no word behind it. Those of a command always have one.
func argOf(pieces ...piece) arg { return arg{text: join(pieces), pieces: pieces} }

func quotedArg(text string) arg { return argOf(piece{text: text, quoted: true}) }

// Literal returns the value of a word of masked text that has no expansion in it.
// Wildcards, braces and tildes are taken as they stand.
func Literal(word *syntax.Word) (string, bool) {
	plain := true
	pieces := readParts(nil, word.Parts, false, func([]piece, syntax.WordPart, bool) []piece {
		plain = false
		return nil
	})
	return join(pieces), plain
}

func allLiteral(words []*syntax.Word) bool {
	return !slices.ContainsFunc(words, func(word *syntax.Word) bool { _, plain := Literal(word); return !plain })
}

// readParts appends the pieces of a word. Expansions are left to expand.
func readParts(pieces []piece, parts []syntax.WordPart, quoted bool, expand func([]piece, syntax.WordPart, bool) []piece) []piece {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = slices.Grow(pieces, 2*strings.Count(part.Value, `\`)+1)
			unescape(part.Value, quoted, func(run string, escaped bool) {
				if run != "" {
					pieces = append(pieces, piece{text: Unmask(run), quoted: quoted || escaped})
				}
			})
		case *syntax.SglQuoted:
			value := Unmask(part.Value)
			if part.Dollar {
				value = decodeEscapes(value, true)
			}
			pieces = append(pieces, piece{text: value, quoted: true})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{quoted: true})
			}
			pieces = readParts(pieces, part.Parts, true, expand)
		default:
			pieces = expand(pieces, part, quoted)
		}
	}
	return pieces
}

func join(pieces []piece) string {
	if len(pieces) == 1 {
		return pieces[0].text
	}
	var out strings.Builder
	for _, p := range pieces {
		out.WriteString(p.text)
	}
	return out.String()
}

// fields turns words into arguments: braces first, then the splitting of
// expansions. Wildcards stay.
func (a *analyzer) fields(words []*syntax.Word, s scope, f flow) []arg {
	args := make([]arg, 0, len(words))
	for _, word := range words {
		extglob := slices.ContainsFunc(word.Parts, is[*syntax.ExtGlob])
		alternatives, braced := a.expandBraces(a.read(word, s, f))
		for _, pieces := range alternatives {
			for len(pieces) > 0 {
				n := slices.IndexFunc(pieces, func(p piece) bool { return p.splits })
				if n < 0 {
					n = len(pieces)
				}
				if n > 0 {
					args = append(args, arg{join(pieces[:n]), pieces[:n], word, braced, extglob})
				}
				pieces = pieces[min(n+1, len(pieces)):]
			}
		}
	}
	return args
}

func texts(args []arg) []string { return mapped(args, func(g arg) string { return g.text }) }

// mapped returns what convert makes of each item.
func mapped[From, To any](items []From, convert func(From) To) []To {
	list := make([]To, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// dynamic reports whether the argument holds an expansion, of this shell or of
// one that put this shell's program together.
func (g arg) dynamic() bool {
	return slices.ContainsFunc(g.pieces, func(p piece) bool { return p.origin != written }) || strings.Contains(g.text, unknown)
}

// isCertain reports whether the argument's text is sure to be right.
func (g arg) isCertain() bool {
	return !slices.ContainsFunc(g.pieces, func(p piece) bool { return p.origin == guessed }) && !strings.Contains(g.text, unknown)
}

// plain reports whether the argument is one whole word that bash passes as its text.
func (g arg) plain() bool { return !g.dynamic() && !g.braced && g.isExact() }

// isExact reports whether the argument's text is what bash passes.
func (g arg) isExact() bool {
	isPattern := g.glob() || g.extglob
	return g.isCertain() && !isPattern && !g.tilde()
}

// slice returns a part of the argument, by offsets into its text.
func (g arg) slice(from, to int) arg {
	part := g
	part.text = g.text[from:to]
	part.pieces = []piece{}
	for _, p := range g.pieces {
		size := len(p.text)
		if start, end := max(from, 0), min(to, size); start < end {
			p.text = p.text[start:end]
			part.pieces = append(part.pieces, p)
		}
		from -= size
		to -= size
	}
	return part
}

// isOption reports whether the argument is a dash with something after it.
func (g arg) isOption() bool { return len(g.text) > 1 && g.text[0] == '-' }

// knownText returns the text without the parts that are unknown.
func (g arg) knownText() string { return strings.ReplaceAll(g.text, unknown, "") }

// unquotedText returns the text with each quoted byte replaced by a letter.
func (g arg) unquotedText() string {
	if len(g.pieces) == 1 && !g.pieces[0].quoted {
		return g.text
	}
	out := make([]byte, 0, len(g.text))
	for _, p := range g.pieces {
		for _, c := range []byte(p.text) {
			if p.quoted && c != '/' && c != '.' {
				c = 'q'
			}
			out = append(out, c)
		}
	}
	return string(out)
}

func (g arg) glob() bool {
	if !strings.ContainsAny(g.text, "*?[") {
		return false
	}
	active := g.unquotedText()
	_, bracketed, _ := strings.Cut(active, "[")
	return strings.ContainsAny(active, "*?") || strings.Contains(bracketed, "]")
}

// tilde reports whether bash may expand a tilde: at the start, or after the =
// or a colon of a word that looks like an assignment.
func (g arg) tilde() bool {
	if !strings.Contains(g.text, "~") || g.pieces[0].origin != written {
		return false
	}
	active := g.unquotedText()
	afterColon := strings.Contains(active, "=") && strings.Contains(active, ":~")
	return active[0] == '~' || strings.Contains(active, "=~") || afterColon
}

// bareWildcard reports whether the last name is *, .*, .[!.]* or the like.
func (g arg) bareWildcard() bool {
	active := strings.TrimRight(g.unquotedText(), "/")
	name := active[strings.LastIndexByte(active, '/')+1:]
	name = strings.ReplaceAll(strings.ReplaceAll(name, "[!.]", "?"), "[^.]", "?")
	return strings.Contains(name, "*") && strings.Trim(name, "*?.") == ""
}

// pattern writes the argument for bash again. Whatever the parser made of the
// word, nothing here is unquoted but wildcards, tildes and harmless letters.
func (g arg) pattern() string {
	var out strings.Builder
	for _, p := range g.pieces {
		if p.quoted {
			out.WriteString(quote(p.text, false))
			continue
		}
		for i := 0; i < len(p.text); i++ {
			c := p.text[i]
			isTilde := c == '~' && p.origin == written
			if isTilde || isNameByte(c) || strings.IndexByte("*?[]!^-:=./+,@%", c) >= 0 {
				out.WriteByte(c)
				continue
			}
			start := i
			for i+1 < len(p.text) && p.text[i+1] >= utf8.RuneSelf {
				i++
			}
			out.WriteString(quote(p.text[start:i+1], false))
		}
	}
	return out.String()
}

// spelled writes the argument without expansions, for advice.
func (g arg) spelled() string {
	switch {
	case !g.isCertain() || g.extglob:
		return ""
	case g.glob() || g.tilde():
		return g.pattern()
	}
	return text.Show(g.text)
}

// quote makes one word of s. Single quotes are exact in every shell, but only
// $'...' keeps control characters and stray bytes out of the program's text.
func quote(s string, posix bool) string {
	if shown := text.Show(s); !posix && strings.HasPrefix(shown, "$'") {
		return shown
	}
	return text.Quote(s)
}

// isNameStart reports whether the name of a variable can start with c.
func isNameStart(c byte) bool { return c == '_' || (c|0x20 >= 'a' && c|0x20 <= 'z') }

func isNameByte(c byte) bool { return isNameStart(c) || (c >= '0' && c <= '9') }

func isNameRune(r rune) bool { return r < utf8.RuneSelf && isNameByte(byte(r)) }
