package repl

import (
	"os"
	"os/exec"
	"slices"
	"sort"
	"strings"

	"safesh/internal/bounded"
	"safesh/shell/internal/editor"
	"safesh/shell/internal/inherit"
	"safesh/shell/internal/judge"
)

// A form is what bash's grammar makes of the lines read so far.
type form int

const (
	complete form = iota
	blank         // or only a comment
	incomplete
	malformed
)

// extend adds the lines that the parser wants to finish a command, for as long
// as next has some. It is one pass, however many there are. Bash has the last
// word on the result, so the parser stops at any line that it might misread.
func extend(text string, next func(sofar string) (line string, ok bool)) (longer string, gaveUp bool) {
	var sofar strings.Builder
	sofar.WriteString(text)
	last := text
	gaveUp = bounded.Continue(text+"\n", func() string {
		if strings.Contains(last, "\r") || (editor.EndsInEscape(last) && strings.Contains(last, "#")) {
			return ""
		}
		line, ok := next(sofar.String())
		if !ok {
			return ""
		}
		last = line
		sofar.WriteString("\n" + line)
		return line + "\n"
	})
	return sofar.String(), gaveUp
}

// looksClosed tells by counting, for a line that is too much for any parser,
// whether it leaves nothing open for the next line to continue.
func looksClosed(line string) bool {
	open := 0
	for word := range judge.Words(line) {
		switch word {
		case "if", "case", "for", "while", "until", "select", "[[":
			open++
		case "fi", "esac", "done", "]]":
			open--
		}
	}
	count := func(s string) int { return strings.Count(line, s) }
	end := strings.TrimRight(line, " \t")
	balanced := open == 0 && count("(") == count(")") && count("{") == count("}")
	inQuotes := count("'")%2 == 1 || count(`"`)%2 == 1 || count("`")%2 == 1
	endsInOperator := strings.HasSuffix(end, "|") || strings.HasSuffix(end, "&&")
	continued := count("<<") > 0 || editor.EndsInEscape(line) || endsInOperator
	return balanced && !inQuotes && !continued
}

// A grammar judges text as one bash, with its options, would.
type grammar struct {
	bash  string
	state *judge.Scope
}

// judge also returns the line that has to come first, if a heredoc is open.
func (g grammar) judge(text string) (f form, delimiter string) {
	if g.isBlank(text) {
		return blank, ""
	}
	if editor.EndsInEscape(text) {
		// It continues the line unless it is in a comment, where a quote does no harm.
		if !strings.Contains(text[strings.LastIndexByte(text, '\n')+1:], "#") {
			return incomplete, ""
		}
		return g.askBash(text[:len(text)-1] + "'")
	}
	if isPlain(text) {
		if _, err := judge.Parse(text); err == nil {
			return complete, ""
		}
	}
	return g.askBash(text)
}

// judgeCommand allows for aliases that open or close a construct.
func (g grammar) judgeCommand(c judge.Command) (f form, delimiter string) {
	f, delimiter = g.judge(c.Certain)
	if f == malformed && c.Guessed {
		return g.judge(c.Seen)
	}
	return f, delimiter
}

func (g grammar) isBlank(text string) bool {
	text = strings.TrimLeft(strings.ReplaceAll(text+"\n", "\\\n\n", ""), " \t\n")
	isComment := strings.HasPrefix(text, "#") && g.state.Has("interactive_comments")
	return text == "" || (isComment && strings.Count(text, "\n") <= 1)
}

// isPlain reports whether text is one line with nothing that the parser and
// bash are known to disagree on.
func isPlain(text string) bool {
	return !containsAny(text, "\n", "<<", "?(", "*(", "+(", "@(", "!(")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// checker returns another bash, which reads its input without running it.
func (g grammar) checker() *exec.Cmd {
	check := exec.Command(g.bash, "--norc", "-n")
	if g.state.Has("extglob") {
		check.Args = append(check.Args, "-O", "extglob")
	}
	if g.state.Has("posix") {
		check.Args = append(check.Args, "-o", "posix")
	}
	check.Env = []string{"LC_ALL=C"}
	check.Dir = "/"
	return check
}

// complaints returns what the checker says about a text.
func (g grammar) complaints(text string) (string, error) {
	check := g.checker()
	check.Stdin = strings.NewReader(text + "\n")
	// Bash reads a pipe one byte at a time, and a file in blocks.
	if fd, err := inherit.Text(text + "\n"); err == nil {
		file := os.NewFile(uintptr(fd), "text")
		defer file.Close()
		check.Stdin = file
	}
	output, err := check.CombinedOutput()
	return string(output), err
}

// survivable looks for a syntax error after which bash reads on, as it does after
// one in an array's list. It returns how many lines bash takes to get to it, or 0.
func (g grammar) survivable(lines []string) int {
	const unexpected = "syntax error near unexpected token"
	upTo := func(n int, more string) string {
		output, _ := g.complaints(strings.Join(lines[:n], "\n") + more)
		return output
	}
	n := 1 + sort.Search(len(lines), func(i int) bool { return strings.Contains(upTo(i+1, ""), unexpected) })
	if n > len(lines) || strings.Count(upTo(n, "\n)"), unexpected) <= strings.Count(upTo(n, ""), unexpected) {
		return 0
	}
	return n
}

// askBash judges a text by the checker's complaints.
func (g grammar) askBash(text string) (f form, delimiter string) {
	output, err := g.complaints(text)
	for complaint := range strings.Lines(output) {
		// "bash: line 3: cause", where a cause in backquotes only repeats the text.
		parts := strings.SplitN(complaint, ": ", 3)
		cause := parts[len(parts)-1]
		if strings.HasPrefix(cause, "`") {
			continue
		}
		if _, wanted, ok := strings.Cut(cause, "end-of-file (wanted `"); ok {
			return incomplete, strings.TrimSuffix(wanted, "')\n")
		}
		if containsAny(cause, "unexpected EOF", "token `EOF' in cond", "unexpected end of file") {
			return incomplete, ""
		}
	}
	if err != nil || strings.Contains(output, "syntax error") {
		return malformed, ""
	}
	return complete, ""
}
