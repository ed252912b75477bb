package repl

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"safesh/internal/report"
	"safesh/internal/text"
	"safesh/internal/tty"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/live"
)

var (
	errNoHook = errors.New("bash no longer answers: its __safesh functions have been removed")
	// errNoExec says that bash reads commands without running them, after `set -n`.
	errNoExec = errors.New("bash runs no more commands")
)

// awaitPrompt waits for bash to finish a command. If the command has left bash
// in a state that is not safe to send another to, it has that repaired first.
func (s *session) awaitPrompt() error {
	err := s.awaitState()
	if err == nil && s.state.stale {
		again := s.state.again
		s.release()
		s.writeRepair()
		err = s.awaitState()
		s.state.again = again
	}
	if err == nil {
		s.console.Reclaim()
		s.console.Follow(s.state.Dir)
	}
	return err
}

func (s *session) writeRepair() {
	s.bash.Link.WriteBytewise(unrecorded + bashcode.Fragment("repair") + "; }\n")
}

// awaitState also looks after a bash that does not report: a command may have
// removed the hook, or replaced bash. A quick command pays for neither check.
func (s *session) awaitState() error {
	const firstCheck, lastCheck = 20 * time.Millisecond, 250 * time.Millisecond
	interval := firstCheck
	silences := 0
	due := time.Now().Add(interval)
	for {
		if _, err := s.takeMessages(); s.waiting || err != nil {
			return err
		}
		if s.checkExec || s.bash.Link.Closed {
			s.noticeExec()
		}
		if time.Now().After(due) {
			s.noticeExec()
			s.console.Follow("")
			if !s.replaced && !s.bash.Link.Closed && s.bash.Link.Consumed() {
				silences++
				if err := s.probeSilentBash(silences); err != nil {
					return err
				}
			}
			interval = min(2*interval, lastCheck)
			s.checkExec = s.checkExec && interval < lastCheck
			due = time.Now().Add(interval)
		}
		timeout := max(time.Until(due), 0)
		if s.replaced {
			timeout = tty.Forever
		}
		if err := s.console.Wait(timeout); err != nil {
			// Bash may have said why before it went.
			s.bash.Link.Receive()
			_, cause := s.takeMessages()
			return cmp.Or(cause, err)
		}
	}
}

// probeSilentBash deals with a bash that has read all it was sent, and has not reported.
func (s *session) probeSilentBash(silences int) error {
	const maxRepairs, mark = 20, "safesh-probe"
	switch {
	case s.interactive && silences > maxRepairs:
		return errNoHook
	case s.interactive:
		s.writeRepair()
	case silences == 1:
		s.bash.Link.Write(bashcode.Fragment("probe", "@MARK@", mark) + "\n")
	default:
		// It has read past the probe, so whatever it had to say has been sent.
		s.bash.Link.Receive()
		switch {
		case s.bash.Link.HasMessage():
		case s.bash.Link.Holds(mark):
			return errNoHook
		default:
			return errNoExec
		}
	}
	return nil
}

func (s *session) noticeExec() {
	if s.replaced || !s.bash.IsReplaced() {
		return
	}
	s.replaced = true
	if !s.bash.IsSafesh() && (s.interactive || s.bash.IsShell()) {
		s.console.Say(report.Replaced)
	}
}

// takeMessages acts on what bash has sent, up to a reply or a new state.
func (s *session) takeMessages() (reply *live.Message, err error) {
	for {
		m, ok := s.bash.Link.Next()
		if !ok {
			return nil, nil
		}
		switch m.Kind {
		case "reply":
			s.asked = false
			return &m, nil
		case "over":
			if s.endLine != nil {
				s.endLine()
			}
			s.bash.Link.AddCall("__safesh_go", "")
			s.bash.Link.Request()
		case "state":
			state, ok := parseState(m.Fields)
			if !ok {
				return nil, errors.New("bash sent a report that cannot be read: " + text.Clip(text.ShowAll(m.Fields), 200))
			}
			s.rebound = s.rebound || state.rebound
			s.state = state
			s.waiting = true
			s.asked = false
			s.guardTrap(m.Preface)
			s.bash.Link.Turn = state.turn
			s.bash.Link.Posix = state.Has("posix")
			return &m, nil
		}
	}
}

// guardTrap is given what `trap -p DEBUG` printed before a report.
func (s *session) guardTrap(listing string) {
	const start = "trap -- '"
	if strings.HasPrefix(listing, start) && !strings.HasPrefix(listing, start+trapGuard) {
		s.bash.Link.AddCall("__safesh_guard_trap", listing)
	}
}

// ask calls a function in the hook and returns its reply.
func (s *session) ask(function string, args ...string) ([]string, error) {
	s.bash.Link.AddCall(function, args...)
	s.bash.Link.Request()
	s.asked = true
	for {
		m, err := s.takeMessages()
		switch {
		case err != nil:
			return nil, err
		case m != nil && m.Kind == "reply":
			return m.Fields, nil
		case m != nil:
			return nil, errRestarted
		}
		if err := s.console.Wait(tty.Forever); err != nil {
			return nil, err
		}
	}
}

// askText is ask for a reply that is one text.
func (s *session) askText(function string, args ...string) (string, error) {
	reply, err := s.ask(function, args...)
	return strings.Join(reply, ""), err
}
