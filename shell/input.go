package shell

import (
	"errors"
	"strings"

	"safesh/intercept"
	"safesh/shell/internal/editor"
)

var (
	errInterrupted = editor.ErrInterrupted
	// errNotRun says that history expansion has failed, or was only to be shown.
	errNotRun = errors.New("the line is not to be run")
)

// An input is a command that has been read to its end.
type input struct {
	command
	form form
	// unbounded is set if the command is past a limit, and where it ends is unknown.
	unbounded bool
}

// hugeLine is the size from which a line is held against the gate's limits before
// anything else parses it.
const hugeLine = 128 << 10

// readCommand reads lines until they make a command. With io.EOF it returns what
// there was of one.
func (s *session) readCommand() (input, error) {
	if s.state.again != "" {
		s.console.say(s.state.again + "\n")
		s.pending = append(strings.Split(s.state.again, "\n"), s.pending...)
		s.state.again = ""
	}
	text, err := s.nextLine("")
	if err == nil && len(text) > hugeLine && intercept.Exceeds(text) != 0 {
		return input{command: command{typed: text, seen: text}, unbounded: !looksClosed(text)}, nil
	}
	for err == nil {
		text = extend(text, func(sofar string) (line string, ok bool) {
			if len(s.pending) == 0 && !s.console.hasInput() {
				return "", false
			}
			line, err = s.nextLine(sofar)
			return line, err == nil
		})
		if err != nil {
			break
		}
		in := input{command: s.state.expand(text)}
		var delimiter string
		if in.form, delimiter = s.grammar.judgeCommand(in.command); in.form != incomplete {
			return in, nil
		}
		text, err = s.continueText(text, delimiter)
	}
	return input{command: s.state.expand(text)}, err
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
	return s.expandHistory(line, sofar)
}

func (s *session) promptFor(sofar string) (string, error) {
	switch {
	case !s.interactive:
		return "", nil
	case sofar != "":
		reply, err := s.ask("__safesh_second_prompt")
		return strings.Join(reply, ""), err
	}
	if s.state.promptShown {
		// Its last line is written over, so that the editor knows where it is.
		return "\r" + s.state.prompt[strings.LastIndexByte(s.state.prompt, '\n')+1:], nil
	}
	return s.state.prompt, nil
}
