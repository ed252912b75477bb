// Package repl is the live shell: the prompt and piped input. One bash lives on, and
// reads its commands from a socket that only this package writes to, each after the
// gate has passed it. The user's keys reach the running command, never bash's parser.
//
// Typing accepted lines into the pty would let type-ahead through. Each is sent as a brace
// group whose input is the terminal, since eval would change $_ and PIPESTATUS. Between
// commands a hook in PROMPT_COMMAND reports the shell's state, and serves history, completion
// and key bindings.
package repl

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"safesh/approval"
	"safesh/internal/run"
	"safesh/internal/tty"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/editor"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/judge"
	"safesh/shell/internal/live"
)

// unrecorded opens each group that an interactive bash is sent. HISTIGNORE keeps
// lines that start so out of the history, where the typed line goes instead.
const unrecorded = "  {   "

// trapGuard starts a DEBUG trap that no longer fires on safesh's own commands.
const trapGuard = "case ${__safesh[ours]} in 0) "

// errRestarted says that bash came back to its prompt on its own, after a signal.
var errRestarted = errors.New("bash has dropped the line")

// A console is the user's side of a session: a terminal or a pipe.
type console interface {
	judge.User
	// readLine returns the next line, or several that were pasted together.
	readLine(prompt string) (string, error)
	// offer puts text up for editing as the next line, where that is possible.
	offer(text string)
	// HasInput reports whether more has been typed or piped already.
	HasInput() bool
	// WasInterrupted reports whether Ctrl-C has been typed since the last Wait, and drops the keys up to that.
	WasInterrupted() bool
	// CutShort reports whether the input has ended without a newline.
	CutShort() bool
	// Lend gives the input to a command that is about to start, and Reclaim takes
	// back what the command has left unread.
	Lend()
	Reclaim()
	// Follow is told bash's directory at each prompt, and "" now and then while a
	// command runs.
	Follow(dir string)
	// Wait moves input and output until something happens or the time is up.
	Wait(timeout time.Duration) error
}

// statusInterrupted is what Ctrl-C leaves in $?.
const statusInterrupted = invoke.StatusSignal + 2

// A session feeds one live bash with commands that the gate has passed.
type session struct {
	bash        *live.Bash
	gate        *approval.Gate
	runner      *run.Runner
	console     console
	grammar     grammar
	interactive bool
	state       shellState
	// userInput gives a group of the user's their input, and ownInput one of safesh's own.
	// closeInputCopy closes the input's spare copy.
	userInput, ownInput, closeInputCopy string
	// waiting is set while bash is in the hook, and asked while it owes a reply there.
	waiting, asked bool
	// pending holds lines that come before any new input.
	pending []string
	// lineNumber counts the lines of piped input, and blankLines those that bash
	// has yet to count.
	lineNumber, blankLines int
	// checkExec is set while the running command may be an exec.
	checkExec, replaced bool
	// rebound is set when key bindings may have changed.
	rebound bool
	// inbox is nil except at a terminal.
	inbox *inbox
	// endLine is set while a line of the store is running, and returns its notice.
	endLine func() string
	jobs    []job
	// warnedOfPanes is set once a line has named a terminal multiplexer.
	warnedOfPanes bool
}

// run serves commands until an error: live.ErrEnded when bash has exited.
func (s *session) run() error {
	s.console.Lend()
	if err := s.awaitPrompt(); err != nil {
		return err
	}
	if s.interactive {
		reply, err := s.ask("__safesh_describe")
		if err != nil || len(reply) != 3 {
			return errors.Join(errors.New("bash did not answer at its first prompt"), err)
		}
		s.userInput = reply[0]
		s.ownInput = reply[1]
		s.closeInputCopy = reply[2]
		if s.runner.Watches() {
			s.bash.Link.AddCall("__safesh_watched", hooksOrigin().String())
		}
	}
	for {
		if err := s.step(); err != nil && !errors.Is(err, errRestarted) {
			return err
		}
	}
}

// step reads one command and sees it through.
func (s *session) step() error {
	in, err := s.readCommand()
	switch {
	case errors.Is(err, editor.ErrInterrupted):
		s.pending = nil
		s.remember(in.Typed)
		return s.send(s.failure(statusInterrupted))
	case errors.Is(err, errNotRun):
		return s.send("\n")
	case errors.Is(err, io.EOF) && in.Typed == "":
		s.release()
		return s.feed("", true)
	case errors.Is(err, io.EOF):
		in.form = incomplete
	case err != nil:
		return err
	}
	if in.form == blank && !s.interactive {
		s.blankLines += strings.Count(in.Typed, "\n") + 1
		return nil
	}
	s.remember(in.Typed)
	if in.form == blank {
		s.console.Say(s.endJobs())
		return s.send("\n")
	}

	line := s.state.Line(in.Seen)
	if line.Env, err = s.variablesFor(in.Seen); err != nil {
		return err
	}
	verdict := in.Clear(s.gate, s.gate.Admit, line, s.console)
	if s.inbox != nil && verdict.Status == approval.Review.Status() {
		s.inbox.raised(s.state.Dir)
	}
	if in.unbounded {
		// What follows may be the rest of the command, such as a here-document.
		s.pending = nil
		if !s.interactive {
			s.release()
			return s.feed(s.failure(verdict.Status), true)
		}
	}
	if verdict.Status != 0 {
		return s.send(s.failure(verdict.Status))
	}
	return s.runAsStep(verdict, in, line)
}

// sendCommand has bash run a command of the user's.
func (s *session) sendCommand(c judge.Clearance, in input) error {
	text, isLast := s.wrap(c.Run, in)
	s.console.Lend()
	s.checkExec = strings.Contains(text, "exec")
	// The function that stands in for bind cannot tell of these.
	s.rebound = s.rebound || containsAny(text, "bind", "COMP_WORDBREAKS")
	s.releaseFor(c)
	return s.feed(text, isLast)
}

// wrap makes a command one group, which bash parses whole before it runs any.
func (s *session) wrap(body string, in input) (text string, isLast bool) {
	switch {
	case in.form != complete && !s.interactive:
		// Bash words the error, and exits if it would at this point of its input.
		if in.survivable || !s.console.CutShort() {
			body += "\n"
		}
		return body, !in.survivable
	case in.form != complete, s.state.Vars.Get("FUNCNEST") != "", strings.Contains(body, "FUNCNEST"):
		// When FUNCNEST is passed, bash leaves a group without undoing its redirection.
		body = bashcode.Fragment("confined", "@TEXT@", bashcode.Word(body))
	}
	text = s.group(body, s.userInput)
	if !s.interactive && len(s.state.pipeStatus) > 0 && strings.Contains(body, "PIPESTATUS") {
		text = bashcode.Fragment("set_status", "@EXITS@", exits(s.state.pipeStatus...)) + "; " + text
	}
	return text, false
}

// group puts body in braces, with one of the redirections of its input.
func (s *session) group(body, input string) string {
	conceal := s.closeInputCopy
	// Bash would put the copy aside on descriptor 10, and take that back later.
	if containsAny(body, "10>", "10<") {
		conceal = ""
	}
	opener := unrecorded
	if !s.interactive {
		opener = "{ "
		input = strings.Replace(input, "@LINE@", strconv.Itoa(s.lineNumber), 1)
	}
	return opener + body + "\n} " + input + conceal + "\n"
}

func exits(statuses ...string) string {
	commands := make([]string, len(statuses))
	for i, status := range statuses {
		commands[i] = bashcode.Fragment("one_exit", "@STATUS@", status)
	}
	return strings.Join(commands, " | ")
}

// failure stands in for a command that did not run. Piped input under `set -e`
// ends there, as after any failure.
func (s *session) failure(status int) string {
	name := "fail"
	if s.interactive {
		name = "set_status"
	}
	return s.group(bashcode.Fragment(name, "@EXITS@", exits(strconv.Itoa(status))), s.ownInput)
}

// release lets bash leave the hook, to read something of safesh's own.
func (s *session) release() {
	s.bash.Link.AddCall("__safesh_go", "")
	if s.interactive {
		s.bash.Link.AddCall("__safesh_blank", "0", "shown")
	}
	s.bash.Link.Request()
	s.waiting = false
}

// releaseFor is release for a command of the user's.
func (s *session) releaseFor(c judge.Clearance) {
	args := []string{c.Origin.String()}
	if c.Expanded {
		args = append(args, judge.AliasesIn(c.Run, s.state.Aliases)...)
	}
	s.bash.Link.AddCall("__safesh_go", args...)
	if s.announces() {
		s.bash.Link.AddCall("__safesh_blank", "1", "shown")
	} else if s.interactive {
		s.bash.Link.AddCall("__safesh_blank", "1")
	}
	s.bash.Link.Request()
	s.waiting = false
}

// send has bash read text of safesh's own.
func (s *session) send(text string) error {
	s.release()
	return s.feed(text, false)
}

// feed gives text to a bash that has been released, and returns when that is ready for the
// next command. The last text is followed by an end of file.
func (s *session) feed(text string, isLast bool) error {
	s.bash.Link.Write(strings.Repeat("\n", s.blankLines) + text)
	s.blankLines = 0
	switch {
	case isLast && s.interactive:
		s.bash.Link.WriteEnd()
	case isLast:
		return s.endInput()
	case !s.interactive:
		s.writeBetween()
	}
	if err := s.awaitPrompt(); err != nil {
		return err
	}
	if s.state.status == statusInterrupted {
		s.pending = nil
	}
	return nil
}

func (s *session) writeBetween() {
	s.bash.Link.Write(bashcode.Fragment("between", "@LINE@", strconv.Itoa(s.lineNumber)) + "\n")
}

// endInput closes the link once bash has been sent everything.
func (s *session) endInput() error {
	for {
		s.bash.Link.CloseOnceSent()
		if err := s.console.Wait(tty.Forever); err != nil {
			return err
		}
	}
}

// variablesFor adds the variables that a command names to those that bash always
// reports.
func (s *session) variablesFor(command string) ([]string, error) {
	const most = 100
	var names []string
	for _, rest := range strings.Split(command, "$")[1:] {
		rest = strings.TrimPrefix(rest, "{")
		name := rest[:strings.IndexFunc(rest+" ", func(c rune) bool { return !fitsInName(string(c)) })]
		// Reading RANDOM would change it, and $_ is the hook's own in there.
		readable := syntax.ValidName(name) && name != "_" && name != "RANDOM"
		if readable && len(names) < most && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return s.state.Vars, nil
	}
	values, err := s.ask("__safesh_values", names...)
	return append(values, s.state.Vars...), err
}

func fitsInName(text string) bool { return syntax.ValidName("_" + text) }
