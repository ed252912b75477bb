package shell

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/tty"
	"safesh/shell/internal/editor"
)

// runPrompt is the interactive shell.
func runPrompt(in *invocation, gate *approval.Gate, argv []string) int {
	value, supervised := takeVariable(frontEndVar)
	if !supervised {
		return supervise(argv)
	}
	h, err := parseHandoff(value)
	if err != nil {
		return fail(err, statusUsage)
	}
	r, restore, err := newRelay(h)
	if err != nil {
		return fail(err, statusCannotRun)
	}
	gate.Session = approval.NewSession()
	r.bash, _, err = launch{
		in: in, session: gate.Session, interactive: true, ownTerminal: true,
		input: h.slave, stdout: h.standsIn(1), stderr: h.standsIn(2),
	}.start()
	if err != nil {
		restore()
		return failToStart(in.bash, err)
	}

	t := &terminal{relay: r}
	t.session = newSession(in, gate, r.bash, t)
	t.session.interactive, t.session.inbox = true, newInbox(gate)
	t.editor = editor.New(t, editorHost{t.session, r})
	err = t.session.run()
	if !errors.Is(err, errEnded) {
		t.hangUp()
	}
	restore()
	var cause hangUp
	switch {
	case errors.Is(err, errEnded):
		return endAs(r.bash.status)
	case errors.As(err, &cause):
		return endAs(syscall.WaitStatus(cause.signal))
	}
	return fail(err, statusCannotRun)
}

// standsIn returns the pseudo-terminal for a stream that goes to the user's
// terminal, and any other stream as it is.
func (h handoff) standsIn(fd int) int {
	if term.IsTerminal(fd) {
		return h.slave
	}
	return fd
}

// A terminal is the console of the prompt, and the editor's view of it.
type terminal struct {
	*relay
	session *session
	editor  *editor.Editor
	// failure is an error that came while the gate was asking.
	failure error
}

// hangUp ends bash and its jobs as a closed terminal does, and lets it save its
// history.
func (t *terminal) hangUp() {
	t.keys, t.lent = nil, false
	s := t.session
	if s.asked {
		// A widget or a completion has the terminal. It is asked to end first, because
		// a bash that is hung up on in there does not save its history.
		t.signalForeground(unix.SIGINT)
		t.linger(func() bool { return !s.asked })
	}
	switch {
	case s.asked:
		t.signalForeground(unix.SIGHUP)
		t.bash.signal(unix.SIGHUP)
	case !s.waiting:
		t.bash.signal(unix.SIGHUP)
	}
	t.linger(func() bool {
		if s.waiting {
			s.release(nil)
			t.bash.link.write(s.group(fragment("hang_up"), s.lend))
		}
		return false
	})
}

// linger gives bash two seconds at most, until it has ended or done says so.
func (t *terminal) linger(done func() bool) {
	deadline := time.Now().Add(2 * time.Second)
	for !t.bash.ended && !done() && time.Now().Before(deadline) {
		if !t.bash.link.hasMessage() {
			_ = t.relay.wait(max(time.Until(deadline), 0))
		}
		_, _ = t.session.takeMessages()
	}
}

func (t *terminal) wait(timeout time.Duration) error {
	if t.failure != nil {
		return t.failure
	}
	return t.relay.wait(timeout)
}

func (t *terminal) say(message string) { t.Write(message) }
func (t *terminal) person() person     { return t }
func (t *terminal) offer(text string)  { t.editor.Offer(text) }
func (t *terminal) hasInput() bool     { return len(t.keys) > 0 }
func (t *terminal) cutShort() bool     { return false }
func (t *terminal) colour() bool       { return tty.WantsColour(t.Type()) }

func (t *terminal) readLine(prompt string) (string, error) {
	if t.session.rebound {
		t.editor.Rebind()
		t.session.rebound = false
	}
	return t.editor.ReadLine(prompt)
}

func (t *terminal) watch(work func(context.Context, func(int64))) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var done atomic.Bool
	var entries atomic.Int64
	go func() {
		defer done.Store(true)
		work(ctx, entries.Store)
	}()
	const step = 5 * time.Millisecond
	shown, counted := "", int64(0)
	for !done.Load() {
		if t.failure = t.wait(step); t.failure != nil {
			cancel()
			time.Sleep(step)
		} else if at := t.signalKey(t.keys); at >= 0 {
			t.keys = t.keys[at+1:]
			cancel()
		} else if n := entries.Load(); n != counted {
			shown, counted = report.Progress(n), n
			t.Write("\r" + shown)
		}
	}
	if shown != "" {
		t.Write("\r" + strings.Repeat(" ", len(shown)) + "\r")
	}
}

// answer sets aside all that was typed before the question, for the prompt after.
func (t *terminal) answer(question string) string {
	for seen := -1; seen != len(t.keys) && t.failure == nil; {
		seen, t.failure = len(t.keys), t.wait(0)
	}
	earlier := t.keys
	t.keys = nil
	line, err := t.editor.ReadAnswer(question)
	t.keys = slices.Concat(earlier, t.keys)
	if err != nil && !errors.Is(err, errInterrupted) && !errors.Is(err, errRestarted) {
		t.failure = err
	}
	return line
}

// Keys returns what has been typed and not yet taken.
func (t *terminal) Keys() []byte { return t.keys }

// Take removes the first n keys.
func (t *terminal) Take(n int) { t.keys = t.keys[n:] }

// Await returns when something has happened, or at the timeout.
func (t *terminal) Await(timeout time.Duration) (resized bool, err error) {
	if !t.bash.link.hasMessage() {
		err = t.wait(timeout)
	}
	if err == nil {
		var m *message
		if m, err = t.session.takeMessages(); m != nil && m.kind == "state" {
			t.drain()
			err = errRestarted
		}
	}
	resized, t.resized = t.resized, false
	return resized, err
}

// Write prints text, with a carriage return before each newline.
func (t *terminal) Write(text string) {
	t.write([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
}

// Width returns the number of columns.
func (t *terminal) Width() int {
	if size, err := unix.IoctlGetWinsize(t.slave, unix.TIOCGWINSZ); err == nil && size.Col > 1 {
		return int(size.Col)
	}
	return 80
}

// Height returns the number of rows.
func (t *terminal) Height() int {
	if size, err := unix.IoctlGetWinsize(t.slave, unix.TIOCGWINSZ); err == nil && size.Row > 1 {
		return int(size.Row)
	}
	return 24
}

// Echoes is false after `stty -echo`.
func (t *terminal) Echoes() bool { return t.modes().Lflag&unix.ECHO != 0 }

// Type returns $TERM.
func (t *terminal) Type() string { return t.session.state.variable("TERM") }
