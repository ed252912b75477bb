package repl

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/report"
	"safesh/shell/internal/editor"
	"safesh/shell/internal/judge"
)

func (s *session) keepsHistory() bool { return s.interactive && s.state.Has("history") }

// remember adds a command to bash's history, subject to HISTCONTROL and HISTIGNORE.
func (s *session) remember(typed string) {
	if !s.keepsHistory() || typed == "" {
		return
	}
	if !s.state.Has("lithist") {
		typed = oneLine(typed)
	}
	s.bash.Link.AddCall("__safesh_remember", typed)
}

// oneLine joins the lines of a command as bash does for its history, so that it
// is still one command when HISTFILE is read back. If that would change what the
// command means, it stays as it is.
func oneLine(typed string) string {
	if !strings.Contains(typed, "\n") || strings.Contains(typed, "<<") {
		return typed
	}
	lines := strings.Split(typed, "\n")
	var joined strings.Builder
	for i, line := range lines {
		last := strings.TrimRight(line, " \t")
		word := last[strings.LastIndexAny(last, " \t;")+1:]
		needsNoSemicolon := last == "" || strings.ContainsAny(last[len(last)-1:], "{(|&;") || strings.HasSuffix(last, "()")
		switch {
		case i == len(lines)-1:
			joined.WriteString(line)
		case editor.EndsInEscape(line):
			joined.WriteString(line[:len(line)-1])
		case needsNoSemicolon, slices.Contains([]string{"do", "then", "else", "in"}, word):
			joined.WriteString(line + " ")
		default:
			joined.WriteString(line + "; ")
		}
	}
	before := canonical(typed)
	cannotTell := before == "" && strings.ContainsAny(typed, "'\"`#")
	if cannotTell || before != canonical(joined.String()) {
		return typed
	}
	return joined.String()
}

// canonical prints a command in one fixed layout, or returns "" if it cannot.
func canonical(text string) string {
	file, err := judge.Parse(text)
	var out strings.Builder
	if err != nil || syntax.NewPrinter(syntax.SingleLine(true)).Print(&out, file) != nil {
		return ""
	}
	return out.String()
}

func (s *session) mayReferToHistory(line string) bool {
	if !s.keepsHistory() || s.state.histchars == "" {
		return false
	}
	bang := s.state.histchars[:1]
	quick := s.state.histchars[1:min(2, len(s.state.histchars))]
	return strings.Contains(line, bang) || (quick != "" && strings.HasPrefix(line, quick))
}

// ExpandHistory has bash replace `!!` and its kin. If it cannot, it returns a message.
func (s *session) ExpandHistory(line string) (expanded string, ok bool, err error) {
	if !s.mayReferToHistory(line) {
		return line, true, nil
	}
	reply, err := s.askText("__safesh_expand_history", line)
	expanded, ok = strings.CutSuffix(reply, "\n")
	if !ok && err == nil {
		expanded = report.HistoryMiss(event(line, s.state.histchars[:1]))
	}
	return expanded, ok, err
}

// expandEntered expands a line that has been entered. sofar is the command that it continues.
func (s *session) expandEntered(line, sofar string) (string, error) {
	if !s.state.Has("histexpand") || !s.mayReferToHistory(line) {
		return line, nil
	}
	// Bash expands nothing in a heredoc or in single quotes.
	if strings.Contains(sofar, "<<") || strings.Count(sofar, "'")%2 == 1 {
		return line, nil
	}
	expanded, ok, err := s.ExpandHistory(line)
	switch {
	case err != nil:
		return "", err
	case !ok:
		s.console.Say(expanded)
		return "", errNotRun
	case expanded == line:
		return line, nil
	case s.printsOnly(line, expanded):
		s.console.Say(expanded + "\n")
		s.remember(expanded)
		return "", errNotRun
	case s.state.Has("histverify"):
		s.console.offer(expanded)
		return "", errNotRun
	}
	s.console.Say(expanded + "\n")
	return expanded, nil
}

// event returns the first history reference in a line.
func event(line, bang string) string {
	// Nothing in single quotes is one.
	parts := strings.Split(line, "'")
	for i := 1; i < len(parts)-1; i += 2 {
		parts[i] = ""
	}
	_, rest, found := strings.Cut(strings.Join(parts, "'"), bang)
	if !found {
		return line
	}
	if end := strings.IndexAny(rest, " \t:;&|()<>\"'"); end >= 0 {
		rest = rest[:end]
	}
	return bang + rest
}

// printsOnly reports whether a reference has the modifier :p, which `history -p` does not tell.
// To repeat a modifier changes nothing, and to repeat any other text does.
func (s *session) printsOnly(line, expanded string) bool {
	for i := range line {
		if !strings.HasPrefix(line[i:], ":p") {
			continue
		}
		if again, _, _ := s.ExpandHistory(line[:i] + ":p" + line[i:]); again == expanded {
			return true
		}
	}
	return false
}

// History returns up to limit of the newest entries, oldest first, or all for 0.
func (h editorHost) History(limit int) ([]string, error) {
	var args []string
	if limit > 0 {
		args = []string{strconv.Itoa(limit)}
	}
	listing, err := h.askText("__safesh_history", args...)
	return parseHistory(listing), err
}

// parseHistory reads what `history` prints. An entry starts with its number, and
// then the mark, or "??" if it has no time.
func parseHistory(listing string) (entries []string) {
	for line := range strings.Lines(listing) {
		line = strings.TrimSuffix(line, "\n")
		rest := strings.TrimLeft(strings.TrimLeft(line, " "), "0123456789")
		if len(rest) >= 2 && len(rest) < len(line) {
			entry, marked := strings.CutPrefix(rest[2:], "\x1d")
			if !marked {
				entry, marked = strings.CutPrefix(rest[2:], "??")
			}
			if marked {
				entries = append(entries, entry)
				continue
			}
		}
		if len(entries) > 0 {
			entries[len(entries)-1] += "\n" + line
		}
	}
	return entries
}
