package repl

import (
	"errors"
	"io"
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/parent"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/judge"
	"safesh/shell/internal/live"
)

// Piped reads commands from a standard input that is not a terminal.
func Piped(in *invoke.Invocation, gate *approval.Gate) int {
	if in.Options["noexec"] && !in.Interactive {
		return in.Replace()
	}
	s, err := launch{in: in, gate: gate, interactive: in.Interactive, input: 0, stdout: 1, stderr: 2}.start()
	if err != nil {
		return invoke.FailToStart(in.Bash, err)
	}
	s.console = pipe{live.NewPipe(s.bash), judge.Standard(), in.Interactive}
	switch err := s.run(); {
	case errors.Is(err, errNoExec):
		_ = s.endInput()
		s.runner.Close()
		return s.checkRest(in.Argv()[0])
	case !errors.Is(err, live.ErrEnded):
		s.bash.Link.Close()
		return invoke.Fail(err, invoke.StatusCannotRun)
	}
	s.runner.Close()
	return parent.EndAs(s.bash.Status)
}

// checkRest stands in for a bash that `set -n` has left reading its input for
// syntax errors. The one that does so here was started that way, and runs nothing.
func (s *session) checkRest(name string) int {
	check := s.grammar.checker()
	check.Args[0] = name
	check.Env = os.Environ()
	check.Stderr = os.Stderr
	read := strings.Repeat("\n", s.lineNumber)
	for _, line := range s.pending {
		read += line + "\n"
	}
	// An error ends bash, whether or not more input is to come.
	input, err := check.StdinPipe()
	if err == nil {
		err = check.Start()
	}
	if err != nil {
		return invoke.FailToStart(check.Path, err)
	}
	go func() {
		_, _ = io.Copy(input, io.MultiReader(strings.NewReader(read), os.Stdin))
		input.Close()
	}()
	_ = check.Wait()
	return check.ProcessState.ExitCode()
}

// A pipe is the console of piped input.
type pipe struct {
	*live.Pipe
	judge.Streams
	prompts bool
}

func (pipe) offer(string)         {}
func (pipe) Lend()                {}
func (pipe) Reclaim()             {}
func (pipe) Follow(string)        {}
func (pipe) WasInterrupted() bool { return false }

func (p pipe) readLine(prompt string) (string, error) {
	p.Say(prompt)
	line, err := p.ReadLine()
	if p.prompts && err == nil {
		p.Say(line + "\n")
	}
	return line, err
}
