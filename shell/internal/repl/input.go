package repl

import (
	"errors"
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
	"safesh/shell/internal/judge"
)

// errNotRun says that history expansion has failed, or was only to be shown.
var errNotRun = errors.New("the line is not to be run")

// An input is a command that has been read to its end.
type input struct {
	judge.Command
	form form
	// unbounded is set if the command is past a limit, and where it ends is unknown.
	unbounded bool
	// survivable is set if it ends in a syntax error after which bash reads on.
	survivable bool
}

// hugeLine is the size from which a line is held against the gate's limits before
// anything else parses it.
const hugeLine = 128 << 10

// readCommand reads lines until they make a command. With io.EOF it returns what
// there was of one.
func (s *session) readCommand() (input, error) {
	if s.state.again != "" {
		s.console.Say(s.state.again + "\n")
		s.pending = append(strings.Split(s.state.again, "\n"), s.pending...)
		s.state.again = ""
	}
	text, err := s.nextLine("")
	if err == nil && len(text) > hugeLine && intercept.Exceeds(text) != 0 {
		return input{Command: judge.Command{Typed: text, Seen: text}, unbounded: !looksClosed(text)}, nil
	}
	for err == nil {
		var gaveUp bool
		if text, gaveUp, err = s.withBufferedLines(text); err != nil {
			break
		}
		if gaveUp && intercept.Exceeds(text) != 0 {
			return input{Command: judge.Command{Typed: text, Seen: text}, unbounded: true}, nil
		}
		in := input{Command: s.state.Expand(text)}
		var delimiter string
		in.form, delimiter = s.grammar.judgeCommand(in.Command)
		switch {
		case in.form == malformed && !s.interactive:
			return s.upToError(in), nil
		case in.form == complete && !s.interactive:
			return s.withWait(in)
		case in.form != incomplete:
			return in, nil
		}
		text, err = s.continueText(text, delimiter)
	}
	return input{Command: s.state.Expand(text)}, err
}

// hasMore reports whether the next line has begun to arrive.
func (s *session) hasMore() bool { return len(s.pending) > 0 || s.console.HasInput() }

// withBufferedLines continues a command with the lines that have come already.
func (s *session) withBufferedLines(text string) (longer string, gaveUp bool, err error) {
	if !s.hasMore() { // which saves parsing a line that came alone
		return text, false, nil
	}
	longer, gaveUp = extend(text, func(sofar string) (line string, ok bool) {
		if !s.hasMore() {
			return "", false
		}
		line, err = s.nextLine(sofar)
		return line, err == nil
	})
	return longer, gaveUp, err
}

// upToError cuts a piped command short at an error that bash survives. The lines
// after it are new commands to bash, and so they must be to the gate.
func (s *session) upToError(in input) input {
	// An alias may hide where its lines end.
	if in.Seen != in.Typed || !strings.Contains(in.Typed, "=(") {
		return in
	}
	lines := strings.Split(in.Typed, "\n")
	n := s.grammar.survivable(lines)
	if n == 0 {
		return in
	}
	s.unread(lines[n:]...)
	return input{Command: s.state.Expand(strings.Join(lines[:n], "\n")), form: malformed, survivable: true}
}

// withWait joins a piped kill and the kills and waits that have come with it. Bash
// forgets a killed job between two lines, but is too quick for that to show unless
// safesh stands between them. Neither command reads the input, so looking ahead is safe.
func (s *session) withWait(in input) (input, error) {
	if !strings.Contains(in.Typed, "kill ") || !isJobControl(in.Typed) {
		return in, nil
	}
	text := in.Typed
	for s.hasMore() {
		line, err := s.nextLine("")
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return in, err
		}
		if !isJobControl(line) {
			s.unread(line)
			break
		}
		text += "\n" + line
		if strings.Contains(line, "wait") {
			break
		}
	}
	return input{Command: s.state.Expand(text), form: complete}, nil
}

// isJobControl reports whether a line only kills, waits and echoes, with nothing
// in its words that could run a command or fail to expand.
func isJobControl(line string) bool {
	if strings.ContainsAny(line, "`()[{<\\#*\n") {
		return false
	}
	file, err := judge.Parse(line)
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	plain := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			names := []string{"kill", "wait", "echo", "true", ":"}
			plain = plain && len(node.Args) > 0 && slices.Contains(names, node.Args[0].Lit())
		case *syntax.BinaryCmd:
		case syntax.Command:
			plain = false
		}
		return plain
	})
	return plain
}

// unread puts lines back, to be read again.
func (s *session) unread(lines ...string) {
	s.pending = slices.Concat(lines, s.pending)
	s.lineNumber -= len(lines)
}

// continueText adds one line, or all that an open heredoc takes.
func (s *session) continueText(text, delimiter string) (string, error) {
	var sofar strings.Builder
	sofar.WriteString(text)
	for {
		line, err := s.nextLine(sofar.String())
		if err != nil {
			return sofar.String(), err
		}
		sofar.WriteString("\n" + line)
		if strings.Contains(line, delimiter) {
			return sofar.String(), nil
		}
	}
}

// nextLine returns one line, after history expansion. sofar is the unfinished
// command that it continues.
func (s *session) nextLine(sofar string) (string, error) {
	if len(s.pending) == 0 {
		prompt, err := s.promptFor(sofar)
		if err != nil {
			return "", err
		}
		lines, err := s.console.readLine(prompt)
		if err != nil {
			return "", err
		}
		// Bash drops NUL, so the gate must not see a word split by one.
		s.pending = strings.Split(strings.ReplaceAll(lines, "\x00", ""), "\n")
	}
	line := s.pending[0]
	s.pending = s.pending[1:]
	s.lineNumber++
	return s.expandEntered(line, sofar)
}

func (s *session) promptFor(sofar string) (string, error) {
	switch {
	case !s.interactive:
		return "", nil
	case sofar != "":
		return s.askText("__safesh_second_prompt")
	case s.state.promptShown:
		// Its last line is written over, so that the editor knows where it is.
		return "\r" + s.state.prompt[strings.LastIndexByte(s.state.prompt, '\n')+1:], nil
	case s.inbox != nil:
		s.console.Say(s.inbox.newRequests(s.state.Dir))
	}
	return s.state.prompt, nil
}
