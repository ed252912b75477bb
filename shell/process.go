package shell

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/state"
)

// errEnded says that bash has exited.
var errEnded = errors.New("bash has ended")

// passedOn are the signals that are meant for bash when they come to safesh.
var passedOn = [...]syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}

// A process is a live bash, with the link to it.
type process struct {
	pid  int
	link *link
	// signals has a byte to read for each signal that safesh has received.
	signals int
	// commandLine is how the system shows it, until it execs something else.
	commandLine string
	ended       bool
	status      syscall.WaitStatus
}

// catchSignals returns a descriptor that yields the number of each signal, so
// that one call can wait for everything.
func catchSignals(more ...os.Signal) (int, error) {
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return 0, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	caught := make(chan os.Signal, 64)
	notify(caught, more...)
	go func() {
		for sig := range caught {
			_, _ = unix.Write(ends[1], []byte{byte(sig.(syscall.Signal))})
		}
	}()
	return ends[0], nil
}

// notify leaves alone what the caller had us ignore, so that bash ignores it too.
func notify(caught chan<- os.Signal, more ...os.Signal) {
	for _, sig := range passedOn {
		if !signal.Ignored(sig) {
			more = append(more, sig)
		}
	}
	signal.Notify(caught, more...)
}

// takeSignals reads the signals that have come, and notes bash's end.
func (p *process) takeSignals() (others []syscall.Signal) {
	var numbers [64]byte
	n, _ := unix.Read(p.signals, numbers[:])
	for _, number := range numbers[:max(n, 0)] {
		if sig := syscall.Signal(number); sig != unix.SIGCHLD {
			others = append(others, sig)
		}
	}
	if pid, _ := syscall.Wait4(p.pid, &p.status, syscall.WNOHANG|syscall.WUNTRACED, nil); !p.ended && pid == p.pid {
		p.ended = !p.status.Stopped()
	}
	return others
}

func (p *process) signal(sig syscall.Signal) {
	if !p.ended {
		_ = unix.Kill(p.pid, sig)
	}
}

// wait blocks until a descriptor is ready, the link has moved or the timeout has
// passed. A negative timeout is none.
func (p *process) wait(ready *readiness, timeout time.Duration) {
	p.link.flush()
	ready.wantRead(p.signals)
	if !p.link.closed {
		ready.wantRead(p.link.fd)
		if len(p.link.outbox) > 0 {
			ready.wantWrite(p.link.fd)
		}
	}
	ready.await(timeout)
	if !p.link.closed && ready.readable(p.link.fd) {
		p.link.receive()
	}
}

// replacement reports whether bash has used exec to become another program, and
// whether that is a safesh.
func (p *process) replacement() (replaced, guarded bool) {
	now := commandLineOf(p.pid)
	replaced = now != "" && now != p.commandLine
	return replaced, replaced && state.IsSafesh(programOf(p.pid))
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return statusSignal + int(status.Signal())
	}
	return status.ExitStatus()
}

// endAs makes safesh end the way its child did, so that a caller can tell a
// signal from an exit status. It returns the status to exit with otherwise.
func endAs(status syscall.WaitStatus) int {
	if status.Signaled() {
		switch sig := status.Signal(); sig {
		case unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGKILL:
			signal.Reset(sig)
			_ = unix.Kill(os.Getpid(), sig)
			// Another thread may be the one that takes it.
			time.Sleep(100 * time.Millisecond)
		}
	}
	return exitStatus(status)
}
