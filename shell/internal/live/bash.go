// Package live is one running bash and what joins it to the user: the link that it
// reads commands from, the relay between two terminals or the pipe, and the
// supervisor. It moves bytes and signals, and knows neither the gate nor what a
// command says. Keys reach the running command, and never the link.
package live

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/parent"
	"safesh/internal/tty"
)

// ErrEnded says that bash has exited.
var ErrEnded = errors.New("bash has ended")

// A Bash is one that is running, with the link to it.
type Bash struct {
	PID  int
	Link *Link
	// Ended is set once it has exited, and Status then says how.
	Ended  bool
	Status syscall.WaitStatus
	// signals has a byte to read for each signal that safesh has received.
	signals int
	reap    func()
	// commandLine is how the system shows it, until it execs something else.
	commandLine string
}

// Start has fork run a bash, among whose files is the other end of link. reap is
// called when some other child of safesh's has ended.
func Start(argv []string, link *Link, fork func() (pid int, err error), reap func()) (*Bash, error) {
	signals, err := catchSignals()
	if err != nil {
		return nil, err
	}
	pid, err := fork()
	if err != nil {
		return nil, err
	}
	return &Bash{PID: pid, Link: link, signals: signals, reap: reap, commandLine: strings.Join(argv, "\x00")}, nil
}

// catchSignals returns a descriptor that yields the number of each signal, so
// that one call can wait for everything.
func catchSignals() (int, error) {
	ends, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return 0, err
	}
	caught := make(chan os.Signal, 64)
	parent.CatchCommon(caught) // which are meant for bash
	signal.Notify(caught, unix.SIGCHLD, unix.SIGWINCH)
	go func() {
		for sig := range caught {
			_, _ = unix.Write(ends[1], []byte{byte(sig.(syscall.Signal))})
		}
	}()
	return ends[0], nil
}

// takeSignals reads the signals that have come, and notes bash's end.
func (p *Bash) takeSignals() (others []syscall.Signal) {
	var numbers [64]byte
	n, _ := unix.Read(p.signals, numbers[:])
	for _, number := range numbers[:max(n, 0)] {
		if sig := syscall.Signal(number); sig != unix.SIGCHLD {
			others = append(others, sig)
		} else {
			p.reap()
		}
	}
	if pid, _ := syscall.Wait4(p.PID, &p.Status, syscall.WNOHANG|syscall.WUNTRACED, nil); !p.Ended && pid == p.PID {
		p.Ended = !p.Status.Stopped()
	}
	return others
}

// Signal sends one to bash, unless it has ended.
func (p *Bash) Signal(sig syscall.Signal) {
	if !p.Ended {
		_ = unix.Kill(p.PID, sig)
	}
}

// wait blocks until one of inputs can be read, the link has moved, a signal has come
// or the timeout has passed.
func (p *Bash) wait(timeout time.Duration, inputs ...int) (readable []int, signals []syscall.Signal) {
	p.Link.Flush()
	var outputs []int
	if !p.Link.Closed {
		inputs = append(inputs, p.Link.fd)
		if len(p.Link.outbox) > 0 {
			outputs = []int{p.Link.fd}
		}
	}
	readable = tty.Await(timeout, append(inputs, p.signals), outputs...)
	if slices.Contains(readable, p.Link.fd) {
		p.Link.Receive()
	}
	if slices.Contains(readable, p.signals) {
		signals = p.takeSignals()
	}
	return readable, signals
}

// IsReplaced reports whether bash has used exec to become another program.
func (p *Bash) IsReplaced() bool {
	now := strings.Join(session.Process{PID: p.PID}.Arguments(), "\x00")
	return now != "" && now != p.commandLine
}

// IsSafesh reports whether the process is now a safesh.
func (p *Bash) IsSafesh() bool { return state.IsSafesh(session.Process{PID: p.PID}.Program()) }

// IsShell reports whether the process is now a shell that reads its standard input.
func (p *Bash) IsShell() bool {
	process := session.Process{PID: p.PID}
	argv := process.Arguments()
	return len(argv) > 0 && strings.HasSuffix(argv[0], "sh") && process.Prompts()
}
