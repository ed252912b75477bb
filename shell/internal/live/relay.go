package live

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"safesh/internal/config"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/tty"
)

// A HangUp is the error that ends a session from outside.
type HangUp struct{ Signal syscall.Signal }

func (h HangUp) Error() string { return h.Signal.String() }

// A Relay joins the user's terminal, which stays raw, to bash's pseudo-terminal.
// It runs on one goroutine, so keys and output keep their order.
type Relay struct {
	Handoff
	// Bash is set once it has been started on the pseudo-terminal.
	Bash *Bash
	// out is the user's terminal; its input is descriptor 0.
	out    int
	buffer []byte
	// keys have been typed, and taken by neither the editor nor a command.
	keys []byte
	// forCommand have been typed while a command was being prepared, and follow those once it has the terminal.
	forCommand []byte
	// lent is set while keys belong to a command, and passed once it got any.
	lent, passed bool
	// full is set while keys wait behind a full pseudo-terminal.
	full    bool
	resized bool
	// dir is where the supervisor was last told to be.
	dir string
	// gone is set when the user's terminal is, and orphaned once that, or the end of
	// the supervisor, has been reported.
	gone, orphaned bool
}

// NewRelay gives the pseudo-terminal the modes and size of the user's terminal,
// and makes that raw until restore is called.
func NewRelay(h Handoff) (r *Relay, restore func(), err error) {
	r = &Relay{Handoff: h, out: terminalOutput(), buffer: make([]byte, 32<<10)}
	r.copySize()
	before, err := term.MakeRaw(0)
	if err == nil {
		err = errors.Join(term.Restore(h.Slave, before), unix.SetNonblock(h.master, true))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("setting up the terminal: %w", err)
	}
	return r, func() { _ = term.Restore(0, before) }, nil
}

// inputRoom is a little less than a terminal's input queue holds.
const inputRoom = 1000

func terminalOutput() int {
	if term.IsTerminal(2) {
		return 2
	}
	return 0
}

// write sends bytes to the user's terminal as they are.
func (r *Relay) write(data []byte) {
	for len(data) > 0 && !r.gone {
		n, err := unix.Write(r.out, data)
		switch {
		case errors.Is(err, unix.EAGAIN):
			tty.Await(tty.Forever, nil, r.out)
		case errors.Is(err, unix.EINTR):
		case err != nil:
			r.gone = true
		default:
			data = data[n:]
		}
	}
}

// Wait moves input and output until something happens or the time is up.
func (r *Relay) Wait(timeout time.Duration) error {
	inputs := []int{r.master}
	if !r.gone {
		inputs = append(inputs, 0)
	}
	if !r.orphaned {
		inputs = append(inputs, r.lifeline)
	}
	if r.lent && len(r.keys) > 0 && !r.forward() {
		const retry = 2 * time.Millisecond
		if timeout < 0 || timeout > retry {
			timeout = retry
		}
	}
	readable, signals := r.Bash.wait(timeout, inputs...)

	if slices.Contains(readable, r.master) {
		r.copyOutput(len(r.buffer))
	}
	if slices.Contains(readable, 0) {
		r.readKeys()
	}
	if err := r.obey(signals); err != nil {
		return err
	}
	switch {
	case r.Bash.Ended:
		r.Drain()
		return ErrEnded
	case r.gone && !r.orphaned, slices.Contains(readable, r.lifeline):
		r.orphaned = true
		return HangUp{unix.SIGHUP}
	}
	return nil
}

func (r *Relay) obey(signals []syscall.Signal) (err error) {
	for _, sig := range signals {
		switch sig {
		case unix.SIGWINCH:
			r.copySize()
			r.resized = true
		case unix.SIGHUP, unix.SIGTERM:
			err = HangUp{sig}
		default:
			r.Bash.Signal(sig)
		}
	}
	// No shell outside can see this bash stop, to bring it back.
	if r.Bash.Status.Stopped() {
		r.Bash.Status = 0
		r.Bash.Signal(unix.SIGCONT)
	}
	return err
}

func (r *Relay) copySize() {
	if size, err := unix.IoctlGetWinsize(0, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(r.master, unix.TIOCSWINSZ, size)
	}
}

// copyOutput passes on output until there is none, or about limit bytes have gone.
// Writing each piece at once, with no wait between, is the fastest way measured.
func (r *Relay) copyOutput(limit int) {
	for limit > 0 {
		n, _ := unix.Read(r.master, r.buffer)
		if n <= 0 {
			return
		}
		r.write(r.buffer[:n])
		limit -= n
	}
}

// Drain passes on all that was written so far. A background job may never stop
// writing, so it stops at more than a pseudo-terminal can hold.
func (r *Relay) Drain() { r.copyOutput(256 << 10) }

func (r *Relay) readKeys() {
	n, err := unix.Read(0, r.buffer)
	if n <= 0 {
		r.gone = r.gone || (!errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR))
		return
	}
	typed := r.buffer[:n]
	// Ctrl-C overtakes keys that wait, and empties the queue, as in any terminal.
	if at := r.signalKey(typed); at >= 0 && r.lent && r.full {
		r.keys = nil
		r.full = false
		typed = typed[at:]
	}
	r.keys = append(r.keys, typed...)
}

// signalKey returns the position of the first key that raises a signal, or -1.
func (r *Relay) signalKey(keys []byte) int {
	modes := r.modes()
	if modes.Lflag&unix.ISIG == 0 {
		return -1
	}
	return indexOfKey(keys, modes.Cc[unix.VINTR], modes.Cc[unix.VQUIT], modes.Cc[unix.VSUSP])
}

func indexOfKey(keys []byte, wanted ...byte) int {
	return slices.IndexFunc(keys, func(key byte) bool { return key != 0 && slices.Contains(wanted, key) })
}

// forward gives keys to the running command, and reports whether it took all.
func (r *Relay) forward() bool {
	// Ctrl-C while bash is reading a command would have it parse the rest on its own.
	started := r.Bash.Link.taken || r.Bash.Link.Consumed()
	r.full = r.full && unreadBytes(r.Slave) > 0
	if r.full || !started {
		return false
	}
	if n, _ := unix.Write(r.master, r.keys); n > 0 {
		r.keys = r.keys[n:]
		r.passed = true
	}
	return len(r.keys) == 0
}

func (r *Relay) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(r.Slave, getModes)
	if err != nil {
		return unix.Termios{}
	}
	return *modes
}

// quiet returns modes in which a terminal neither echoes nor waits for whole lines,
// as while bash's own editor reads.
func quiet(modes unix.Termios) *unix.Termios {
	modes.Lflag &^= unix.ICANON | unix.ECHO | unix.ECHONL | unix.IEXTEN
	modes.Iflag &^= unix.IXON
	modes.Cc[unix.VMIN] = 0
	modes.Cc[unix.VTIME] = 0
	return &modes
}

func (r *Relay) setModes(modes *unix.Termios) error {
	return unix.IoctlSetTermios(r.Slave, setModes, modes)
}

// quietly runs work while the pseudo-terminal is quiet.
func (r *Relay) quietly(work func(before unix.Termios)) {
	if before := r.modes(); r.setModes(quiet(before)) == nil {
		work(before)
		_ = r.setModes(&before)
	}
}

// Lend puts keys that were typed ahead where the command can read them. They are
// not echoed now, because the editor echoes those that come back.
func (r *Relay) Lend() {
	r.lent = true
	if len(r.keys) > 0 {
		r.passTypedAhead()
	}
	r.keys = append(r.keys, r.forCommand...)
	r.forCommand = nil
}

func (r *Relay) passTypedAhead() {
	r.quietly(func(before unix.Termios) {
		ahead := r.keys[:min(len(r.keys), inputRoom)]
		special := indexOfKey(ahead, before.Cc[unix.VINTR], before.Cc[unix.VQUIT], before.Cc[unix.VSUSP], before.Cc[unix.VEOF])
		if special >= 0 {
			ahead = ahead[:special]
		}
		n, _ := unix.Write(r.master, ahead)
		if n <= 0 {
			return
		}
		r.keys = r.keys[n:]
		r.passed = true
		r.full = special < 0 && len(r.keys) > 0
		// The kernel takes them in a moment later, under the modes of that moment.
		for deadline := time.Now().Add(time.Second); unreadBytes(r.Slave) < n && time.Now().Before(deadline); {
			tty.Readable(r.Slave, time.Millisecond)
			if before.Iflag&unix.IGNCR != 0 {
				break
			}
		}
	})
}

// LendRaw lends the terminal for as long as work runs, in the modes that bash's
// own editor leaves a completion function: keys come singly, and unechoed.
func (r *Relay) LendRaw(work func()) {
	before := r.modes()
	raw := quiet(before)
	raw.Iflag &^= unix.ICRNL | unix.INLCR
	raw.Cc[unix.VMIN] = 1
	_ = r.setModes(raw)
	r.Lend()
	work()
	r.Reclaim()
	_ = r.setModes(&before)
}

// SignalForeground sends a signal to whatever has the pseudo-terminal.
func (r *Relay) SignalForeground(sig syscall.Signal) {
	if group := tty.ForegroundGroup(r.master); group > 1 {
		_ = unix.Kill(-group, sig)
	}
}

// Follow moves the supervisor to where bash is, or for "" to where the running
// command is. It is the user's terminal's foreground process, whose directory tmux
// and others take for the shell's.
func (r *Relay) Follow(dir string) {
	if dir == "" {
		dir = session.Process{PID: tty.ForegroundGroup(r.master)}.Dir()
	}
	if dir != "" && dir != r.dir {
		r.dir = dir
		_, _ = unix.Write(r.lifeline, []byte(dir+"\x00"))
		// This process goes along, unless that would move its settings or its state.
		if filepath.IsAbs(config.Path()) && filepath.IsAbs(cmp.Or(os.Getenv(state.DirVar), os.TempDir())) {
			_ = unix.Chdir(dir)
		}
	}
}

// Reclaim takes back the keys that the command has not read. Left there, they
// would go to the next command.
func (r *Relay) Reclaim() {
	r.lent = false
	r.full = false
	if r.passed {
		r.passed = false
		r.quietly(func(before unix.Termios) {
			var unread []byte
			// A read with nothing there would wait behind any process that is blocked in its own.
			for tty.Readable(r.Slave, 0) {
				n, _ := unix.Read(r.Slave, r.buffer)
				if n <= 0 {
					break
				}
				unread = append(unread, r.buffer[:n]...)
			}
			// A terminal that waits for lines stores Ctrl-D as NUL.
			if before.Lflag&unix.ICANON != 0 {
				unread = bytes.ReplaceAll(unread, []byte{0}, []byte{before.Cc[unix.VEOF]})
			}
			r.keys = append(unread, r.keys...)
		})
	}
	r.Drain()
}
