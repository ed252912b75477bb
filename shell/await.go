package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/internal/report"
	"safesh/internal/text"
)

// awaitPrompt waits for bash to finish a command. If the command has left bash
// in a state that is not safe to send another to, it has that mended first.
func (s *session) awaitPrompt() error {
	err := s.awaitState()
	if err == nil && s.state.stale {
		again := s.state.again
		s.release(nil)
		s.writeRepair()
		err = s.awaitState()
		s.state.again = again
	}
	if err == nil {
		s.console.reclaim()
	}
	return err
}

func (s *session) writeRepair() {
	s.bash.link.spell(unrecorded + fragment("repair") + "; }\n")
}

// awaitState also looks after a bash that does not report: a command may have
// removed the hook, or replaced bash. A quick command pays for neither check.
func (s *session) awaitState() error {
	const firstCheck, lastCheck, maxRepairs = 20 * time.Millisecond, 250 * time.Millisecond, 20
	interval, repairs := firstCheck, 0
	due := time.Now().Add(interval)
	for {
		if _, err := s.takeMessages(); s.waiting || err != nil {
			return err
		}
		if s.checkExec || s.bash.link.closed {
			s.noticeExec()
		}
		if time.Now().After(due) {
			s.noticeExec()
			if !s.replaced && !s.bash.link.closed && s.bash.link.consumed() {
				if repairs++; repairs > maxRepairs {
					return errors.New("bash no longer answers: its __safesh functions have been removed")
				}
				if s.interactive {
					s.writeRepair()
				}
			}
			interval = min(2*interval, lastCheck)
			s.checkExec = s.checkExec && interval < lastCheck
			due = time.Now().Add(interval)
		}
		timeout := max(time.Until(due), 0)
		if s.replaced {
			timeout = forever
		}
		if err := s.console.wait(timeout); err != nil {
			// Bash may have said why before it went.
			s.bash.link.receive()
			_, cause := s.takeMessages()
			return cmp.Or(cause, err)
		}
	}
}

func (s *session) noticeExec() {
	if s.replaced {
		return
	}
	var guarded bool
	if s.replaced, guarded = s.bash.replacement(); s.replaced && !guarded && (s.interactive || isShell(s.bash.pid)) {
		s.console.say(report.Replaced)
	}
}

// isShell reports whether a process is a shell that reads its standard input.
func isShell(pid int) bool {
	argv := strings.Split(strings.TrimSuffix(commandLineOf(pid), "\x00"), "\x00")
	return strings.HasSuffix(argv[0], "sh") && !slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// takeMessages acts on what bash has sent, up to a reply or a new state.
func (s *session) takeMessages() (reply *message, err error) {
	for {
		m, ok := s.bash.link.next()
		if !ok {
			return nil, nil
		}
		switch m.kind {
		case "reply":
			return &m, nil
		case "old":
			return nil, fmt.Errorf("the prompt needs bash 5.1 or later, and this is %s: name a newer one in SAFESH_BASH", strings.Join(m.fields, ""))
		case "state":
			state, ok := parseState(m.fields)
			if !ok {
				return nil, errors.New("bash sent a report that cannot be read: " + text.Clip(text.ShowAll(m.fields), 200))
			}
			s.rebound = s.rebound || state.rebound
			s.state, s.waiting = state, true
			s.bash.link.turn, s.bash.link.posix = state.turn, state.has("posix")
			return &m, nil
		}
	}
}

// ask calls a function in the hook and returns its reply.
func (s *session) ask(function string, args ...string) ([]string, error) {
	s.bash.link.request(call(function, args...))
	for {
		m, err := s.takeMessages()
		switch {
		case err != nil:
			return nil, err
		case m != nil && m.kind == "reply":
			return m.fields, nil
		case m != nil:
			return nil, errRestarted
		}
		if err := s.console.wait(forever); err != nil {
			return nil, err
		}
	}
}
