package editor

import (
	"slices"
	"strings"
)

// A word is a piece of a line, split as bash splits for completion.
type word struct {
	text  string
	start int
	// quote is the quote that is still open at its end, or 0.
	quote byte
}

const (
	blanks     = " \t\n"
	separators = ";|&(`\n"
)

// isSeparator reports whether a word ends a command.
func (w word) isSeparator() bool { return w.text != "" && strings.Trim(w.text, separators) == "" }

// splitWords splits at blanks, and makes each run of break characters a word of
// its own. The last word is the one that more typing would add to, and may be empty.
func splitWords(line, breaks string) []word {
	words := []word{{}}
	for i := 0; i < len(line); i++ {
		last, c := &words[len(words)-1], line[i]
		switch {
		case c == '\\' && last.quote != '\'':
			i = min(i+1, len(line)-1)
		case last.quote != 0:
			if c == last.quote {
				last.quote = 0
			}
		case c == '\'' || c == '"':
			last.quote = c
		case strings.IndexByte(blanks, c) >= 0 || strings.IndexByte(breaks, c) >= 0:
			if last.text == "" {
				words = words[:len(words)-1]
			}
			switch n := len(words) - 1; {
			case c == ' ' || c == '\t':
			case n >= 0 && words[n].start+len(words[n].text) == i && words[n].text[0] == c:
				words[n].text += string(c)
			default:
				words = append(words, word{text: string(c), start: i})
			}
			words = append(words, word{start: i + 1})
			continue
		}
		last.text = line[last.start : i+1]
	}
	return words
}

// lastCommand returns the words of the command that the line ends in, from its
// name on.
func lastCommand(line, breaks string) []word {
	start := 0
	for _, w := range splitWords(line, separators) {
		name, _, assigns := strings.Cut(w.text, "=")
		end := w.start + len(w.text)
		switch {
		case w.isSeparator() && !strings.HasSuffix(line[:w.start], ">"):
			start = end
		case end == len(line) || strings.Trim(line[start:w.start], blanks) != "":
		case assigns && isName(name), slices.Contains(keywords, w.text):
			start = end
		}
	}
	words := splitWords(line[start:], breaks)
	for i := range words {
		words[i].start += start
	}
	return words
}

// keywords are those that a command follows.
var keywords = []string{"{", "!", "if", "then", "elif", "else", "while", "until", "do"}

func isName(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c != '_' && !isWord(c) })
}

// unquote returns the text that a word stands for.
func unquote(text string) string {
	var out []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && i+1 == len(text):
		case c == '\\' && (quote == 0 || needsEscapeIn(quote, text[i+1])):
			i++
			out = append(out, text[i])
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

// needsEscapeIn reports whether c keeps a special meaning inside an open quote.
func needsEscapeIn(quote, c byte) bool { return quote == '"' && strings.IndexByte("$`\"\\", c) >= 0 }

// quoteIn writes a file name so that it stays one literal word, inside the given
// open quote or none.
func quoteIn(quote byte, name string) string {
	var out strings.Builder
	for i := range len(name) {
		switch c := name[i]; {
		case quote == '\'' && c == '\'':
			out.WriteString(`'\''`)
		case quote == '"' && c == '!':
			out.WriteString(`"\!"`)
		case quote == 0 && c == '\n':
			out.WriteString("'\n'")
		case needsEscapeIn(quote, c),
			quote == 0 && strings.IndexByte(" \t\\\"'@<>=;|&()#$`?*[]!:{}^,", c) >= 0:
			out.WriteString(`\` + name[i:i+1])
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// operators end a word of the shell's, and are words themselves to the history.
const operators = ";&|()<>"

// historyTokens splits an entry as history references count it.
func historyTokens(entry string) (tokens []string) {
	depth, start := 0, 0
	for _, w := range splitWords(entry, operators) {
		// A substitution is one word, with all that is in it.
		opens := strings.HasPrefix(w.text, "(") && w.start > 0 && strings.IndexByte("$<>", entry[w.start-1]) >= 0
		switch {
		case depth > 0 || opens:
			depth += strings.Count(w.text, "(") - strings.Count(w.text, ")")
			tokens[len(tokens)-1] = entry[start : w.start+len(w.text)]
		case strings.Trim(w.text, blanks) != "":
			tokens = append(tokens, w.text)
			start = w.start
		}
	}
	return tokens
}

// shellWords returns where each word starts and ends, in characters. Quotes hold a
// word together, and operators are not words.
func shellWords(line []rune) (spans [][2]int) {
	text := encode(line)
	offset, count := 0, 0
	for _, w := range splitWords(text, operators) {
		if strings.Trim(w.text, operators+blanks) != "" {
			start := count + len(decode(text[offset:w.start]))
			offset = w.start + len(w.text)
			count = start + len(decode(w.text))
			spans = append(spans, [2]int{start, count})
		}
	}
	return spans
}

// shellWordStart and shellWordEnd are a wordClass's start and end, for the shell's words.
func shellWordStart(line []rune, pos int) (start int) {
	for _, span := range shellWords(line) {
		if span[0] < pos {
			start = span[0]
		}
	}
	return start
}

func shellWordEnd(line []rune, pos int) int {
	for _, span := range shellWords(line) {
		if span[1] > pos {
			return span[1]
		}
	}
	return len(line)
}
