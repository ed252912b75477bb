package repl

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/internal/parent"
	"safesh/internal/report"
	"safesh/internal/tty"
	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/editor"
	"safesh/shell/internal/invoke"
	"safesh/shell/internal/live"
)

// Prompt is the interactive shell.
func Prompt(in *invoke.Invocation, gate *approval.Gate, argv []string) int {
	value, supervised := invoke.TakeVariable(live.FrontEndVar)
	if !supervised {
		status, err := live.Supervise(invoke.Self(), argv)
		if err != nil {
			return invoke.Fail(err, invoke.StatusCannotRun)
		}
		return status
	}
	h, err := live.ParseHandoff(value)
	if err != nil {
		return invoke.Fail(err, invoke.StatusUsage)
	}
	r, restore, err := live.NewRelay(h)
	if err != nil {
		return invoke.Fail(err, invoke.StatusCannotRun)
	}
	s, err := launch{
		in: in, gate: gate, interactive: true, ownTerminal: true,
		input: h.Slave, stdout: h.StreamFor(1), stderr: h.StreamFor(2),
	}.start()
	if err != nil {
		restore()
		return invoke.FailToStart(in.Bash, err)
	}

	r.Bash = s.bash
	t := &terminal{Relay: r, session: s}
	t.editor = editor.New(t, editorHost{s, r})
	s.console = t
	s.inbox = newInbox(gate)
	err = s.run()
	if !errors.Is(err, live.ErrEnded) {
		t.hangUp()
	}
	restore()
	s.runner.Close()
	if errors.Is(err, live.ErrEnded) {
		return parent.EndAs(s.bash.Status)
	}
	if cause, ok := errors.AsType[live.HangUp](err); ok {
		return parent.EndAs(syscall.WaitStatus(cause.Signal))
	}
	return invoke.Fail(err, invoke.StatusCannotRun)
}

// A terminal is the console of the prompt, and the editor's view of it.
type terminal struct {
	*live.Relay
	session *session
	editor  *editor.Editor
	// failure is an error that came while the gate was asking.
	failure error
}

// hangUp ends bash and its jobs as a closed terminal does, and lets it save its
// history.
func (t *terminal) hangUp() {
	t.DropKeys()
	s := t.session
	tries := 1
	if s.asked {
		// A widget or a completion has the terminal. It is asked to end first, because
		// a bash that is hung up on in there does not save its history.
		t.SignalForeground(unix.SIGINT)
		t.waitBriefly(func() bool { return !s.asked })
		// The interrupt may yet cut the first try short.
		tries++
	}
	switch {
	case s.asked:
		t.SignalForeground(unix.SIGHUP)
		fallthrough
	case !s.waiting:
		t.Bash.Signal(unix.SIGHUP)
		tries = 0
	}
	t.waitBriefly(func() bool {
		if s.waiting && tries > 0 {
			tries--
			s.release()
			t.Bash.Link.Write(s.group(bashcode.Fragment("hang_up"), s.ownInput))
		}
		return false
	})
}

// waitBriefly gives bash two seconds at most, until it has ended or done says so.
func (t *terminal) waitBriefly(done func() bool) {
	deadline := time.Now().Add(2 * time.Second)
	for !t.Bash.Ended && !done() && time.Now().Before(deadline) {
		if !t.Bash.Link.HasMessage() {
			_ = t.Relay.Wait(max(time.Until(deadline), 0))
		}
		_, _ = t.session.takeMessages()
	}
}

func (t *terminal) Wait(timeout time.Duration) error {
	if t.failure != nil {
		return t.failure
	}
	return t.Relay.Wait(timeout)
}

func (t *terminal) Say(message string) { t.Write(message) }
func (t *terminal) AtTerminal() bool   { return true }
func (t *terminal) offer(text string)  { t.editor.Offer(text) }
func (t *terminal) HasInput() bool     { return len(t.Keys()) > 0 }
func (t *terminal) CutShort() bool     { return false }
func (t *terminal) Colour() bool       { return tty.WantsColour(t.Type()) }

func (t *terminal) readLine(prompt string) (string, error) {
	if t.session.rebound {
		t.editor.Rebind()
		t.session.rebound = false
	}
	return t.editor.ReadLine(prompt)
}

func (t *terminal) Watch(work func(context.Context, func(int64))) {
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
		if t.failure = t.Wait(step); t.failure != nil {
			cancel()
			time.Sleep(step)
		} else if t.TakeInterrupt() {
			cancel()
		} else if n := entries.Load(); n != counted {
			shown = report.Progress(n)
			counted = n
			t.Write("\r" + shown)
		}
	}
	if shown != "" {
		t.Write("\r" + strings.Repeat(" ", len(shown)) + "\r")
	}
}

// Answer sets aside all that was typed before the question, for the prompt after.
func (t *terminal) Answer(question string) string {
	for seen := -1; seen != len(t.Keys()) && t.failure == nil; {
		seen = len(t.Keys())
		t.failure = t.Wait(0)
	}
	restore := t.SetKeysAside()
	line, err := t.editor.ReadAnswer(question)
	restore()
	if err != nil && !errors.Is(err, editor.ErrInterrupted) && !errors.Is(err, errRestarted) {
		t.failure = err
	}
	return line
}

// Await returns when something has happened, or at the timeout.
func (t *terminal) Await(timeout time.Duration) (resized bool, err error) {
	if !t.Bash.Link.HasMessage() {
		err = t.Wait(timeout)
	}
	if err == nil {
		var m *live.Message
		m, err = t.session.takeMessages()
		if m != nil && m.Kind == "state" {
			t.Drain()
			err = errRestarted
		}
	}
	return t.Resized(), err
}

// Type returns $TERM.
func (t *terminal) Type() string { return t.session.state.Vars.Get("TERM") }
