package repl

import (
	"strings"

	"safesh/internal/bounded"
	"safesh/shell/internal/judge"
)

// ExpandAliases returns the line as bash will see it.
func (h editorHost) ExpandAliases(line string) (expanded string, ok bool, err error) {
	return h.state.Expand(line).Certain, true, nil
}

// ExpandWords does to a line what bash does to a word, short of matching file names.
// That runs its command substitutions, so it is done only if the gate would let
// them run as they are. Otherwise the line stays, to be judged when it is entered.
func (h editorHost) ExpandWords(line string) (expanded string, ok bool, err error) {
	word, ok := asOneWord(line)
	if !ok {
		return "", false, nil
	}
	judged := h.state.Line(h.state.Expand(": " + word).Seen)
	if judged.Env, err = h.variablesFor(judged.Text); err != nil {
		return "", false, err
	}
	if !h.gate.Ignores(judged) {
		return "", false, nil
	}
	h.relay.LendRaw(func() { expanded, ok, err = h.expandStart(word) })
	return expanded, ok, err
}

// asOneWord quotes whatever would end a word or make it several, and leaves the
// line's own quotes and expansions as they are.
func asOneWord(line string) (word string, ok bool) {
	var out strings.Builder
	var quote byte
	for line != "" {
		c, size := line[0], 1
		switch {
		case c == quote:
			quote = 0
		case quote == '\'':
		case c == '\\' && len(line) == 1:
			out.WriteByte('\\')
		case c == '\\':
			size = 2
		case c == '`', c == '$' && len(line) > 1 && strings.IndexByte("({[", line[1]) >= 0:
			size = expansionLength(line)
			if size == 0 {
				return "", false
			}
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '\n':
			out.WriteString("'\n'")
			line = line[1:]
			continue
		case strings.HasPrefix(line, "$'"), strings.IndexByte(" \t;&|<>(){}[", c) >= 0, c == '#' && out.Len() == 0:
			out.WriteByte('\\')
		}
		out.WriteString(line[:size])
		line = line[size:]
	}
	_, err := judge.Parse(": " + out.String())
	return out.String(), quote == 0 && err == nil
}

// expansionLength measures the expansion that text starts with, or returns 0.
func expansionLength(text string) int {
	word, err := bounded.Document(text)
	if err != nil || word == nil || len(word.Parts) == 0 {
		return 0
	}
	return min(int(word.Parts[0].End().Offset()), len(text))
}
