package shell

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/approval"
)

// runPiped reads commands from a standard input that is not a terminal.
func runPiped(in *invocation, gate *approval.Gate) int {
	if in.options["noexec"] && !in.interactive {
		return in.replace(in.argv(in.operands...), os.Environ())
	}
	if in.interactive {
		gate.Session = approval.NewSession()
	}
	bash, input, err := launch{in: in, session: gate.Session, interactive: in.interactive, input: 0, stdout: 1, stderr: 2}.start()
	if err != nil {
		return failToStart(in.bash, err)
	}
	_, err = unix.Seek(0, 0, io.SeekCurrent)
	pipe := &pipe{bash: bash, seekable: err == nil, prompts: in.interactive}
	s := newSession(in, gate, bash, pipe)
	s.interactive = in.interactive
	s.enter, s.conceal = fragment("piped_input", "@INPUT_FD@", input), " "+input+"<&-"
	s.lend = s.enter
	switch err := s.run(); {
	case errors.Is(err, errNoExec):
		_ = s.endInput()
		return s.checkRest(in.argv()[0])
	case !errors.Is(err, errEnded):
		bash.link.close()
		return fail(err, statusCannotRun)
	}
	return endAs(bash.status)
}

// checkRest stands in for a bash that `set -n` has left reading its input for
// syntax errors. The one that does so here was started that way, and runs nothing.
func (s *session) checkRest(name string) int {
	check := s.grammar.checker()
	check.Args[0], check.Env, check.Stderr = name, os.Environ(), os.Stderr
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
		return failToStart(check.Path, err)
	}
	go func() {
		_, _ = io.Copy(input, io.MultiReader(strings.NewReader(read), os.Stdin))
		input.Close()
	}()
	_ = check.Wait()
	return check.ProcessState.ExitCode()
}

// A pipe is the console of piped input. Commands share that input, so, like bash,
// it never reads past the end of a line.
type pipe struct {
	bash     *process
	seekable bool
	prompts  bool
	// unended is set once the input has ended in the middle of a line.
	unended bool
}

func (*pipe) say(message string) { fmt.Fprint(os.Stderr, message) }
func (*pipe) person() person     { return nil }
func (*pipe) offer(string)       {}
func (*pipe) lend()              {}
func (*pipe) reclaim()           {}
func (*pipe) follow(string)      {}
func (p *pipe) cutShort() bool   { return p.unended }

func (*pipe) hasInput() bool {
	var ready readiness
	ready.wantRead(0)
	ready.await(0)
	return ready.readable(0)
}

func (p *pipe) wait(timeout time.Duration) error {
	return p.waitFor(&readiness{}, timeout)
}

func (p *pipe) waitFor(ready *readiness, timeout time.Duration) error {
	p.bash.wait(ready, timeout)
	if ready.readable(p.bash.signals) {
		for _, sig := range p.bash.takeSignals() {
			p.bash.signal(sig)
		}
	}
	if p.bash.ended {
		return errEnded
	}
	return nil
}

func (p *pipe) readLine(prompt string) (string, error) {
	p.say(prompt)
	var line []byte
	for !bytes.HasSuffix(line, []byte("\n")) {
		var ready readiness
		ready.wantRead(0)
		if err := p.waitFor(&ready, forever); err != nil {
			return "", err
		}
		if !ready.readable(0) {
			continue
		}
		more, open := p.read()
		if line = append(line, more...); !open && len(line) == 0 {
			return "", io.EOF
		} else if !open {
			line, p.unended = append(line, '\n'), true
		}
	}
	if p.prompts {
		p.say(string(line))
	}
	return string(line[:len(line)-1]), nil
}

// read takes what is there, up to the end of a line.
func (p *pipe) read() (data []byte, open bool) {
	data = make([]byte, 4096)
	size, limit := 1, min(max(unreadBytes(0), 1), len(data))
	if p.seekable {
		size, limit = len(data), 1
	}
	for have := 0; ; {
		n, err := unix.Read(0, data[have:have+size])
		if n <= 0 {
			return data[:have], have > 0 || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)
		}
		if end := bytes.IndexByte(data[have:have+n], '\n'); end >= 0 {
			if end+1 < n {
				_, _ = unix.Seek(0, int64(end+1-n), io.SeekCurrent)
			}
			return data[:have+end+1], true
		}
		if have += n; have >= limit {
			return data[:have], true
		}
	}
}
