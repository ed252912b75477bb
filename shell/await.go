package shell

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"safesh/internal/report"
	"safesh/internal/text"
)

var (
	errNoHook = errors.New("bash no longer answers: its __safesh functions have been removed")
	// errNoExec says that bash reads commands without running them, after `set -n`.
	errNoExec = errors.New("bash runs no more commands")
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
		s.console.follow(s.state.dir)
	}
	return err
}

func (s *session) writeRepair() {
	s.bash.link.spell(unrecorded + fragment("repair") + "; }\n")
}

// awaitState also looks after a bash that does not report: a command may have
// removed the hook, or replaced bash. A quick command pays for neither check.
func (s *session) awaitState() error {
	const firstCheck, lastCheck = 20 * time.Millisecond, 250 * time.Millisecond
	interval, silences := firstCheck, 0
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
			s.console.follow("")
			if !s.replaced && !s.bash.link.closed && s.bash.link.consumed() {
				silences++
				if err := s.rouse(silences); err != nil {
					return err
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

// rouse deals with a bash that has read all it was sent, and has not reported.
func (s *session) rouse(silences int) error {
	const maxRepairs, mark = 20, "safesh-probe"
	switch {
	case s.interactive && silences > maxRepairs:
		return errNoHook
	case s.interactive:
		s.writeRepair()
	case silences == 1:
		s.bash.link.write(fragment("probe", "@MARK@", mark) + "\n")
	default:
		// It has read past the probe, so whatever it had to say has been sent.
		s.bash.link.receive()
		switch {
		case s.bash.link.hasMessage():
		case bytes.Contains(s.bash.link.inbox, []byte(mark)):
			return errNoHook
		default:
			return errNoExec
		}
	}
	return nil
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
			s.asked = false
			return &m, nil
		case "state":
			state, ok := parseState(m.fields)
			if !ok {
				return nil, errors.New("bash sent a report that cannot be read: " + text.Clip(text.ShowAll(m.fields), 200))
			}
			s.rebound = s.rebound || state.rebound
			s.state, s.waiting, s.asked = state, true, false
			s.guardTrap(m.preface)
			s.bash.link.turn, s.bash.link.posix = state.turn, state.has("posix")
			return &m, nil
		}
	}
}

// guardTrap is given what `trap -p DEBUG` printed before a report.
func (s *session) guardTrap(listing string) {
	const start = "trap -- '"
	if strings.HasPrefix(listing, start) && !strings.HasPrefix(listing, start+trapGuard) {
		s.bash.link.postpone(call("__safesh_guard_trap", listing))
	}
}

// ask calls a function in the hook and returns its reply.
func (s *session) ask(function string, args ...string) ([]string, error) {
	s.bash.link.request(call(function, args...))
	s.asked = true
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
