//go:build !linux || portable

package parent

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start runs the program as a child.
func (p Program) Start() (pid int, err error) { return p.start(&syscall.SysProcAttr{}) }

// A Parent stands in for one child. It cannot tell a signal to its process group from one to
// itself, so the child may get such a signal twice, unless a key has sent it. It leaves the
// signals that stop a job alone, and so stops with its group.
type Parent struct {
	// OnChild is for the watch, and is never called.
	OnChild func()

	options Options
	caught  chan os.Signal
	mu      sync.Mutex
	// over is set once the child's pid may belong to another process.
	over bool
	// group is set if the child leads one in our place.
	group *group
}

// New prepares to be a parent.
func New(options Options) *Parent {
	p := &Parent{options: options, caught: make(chan os.Signal, 64)}
	p.catch(common[:])
	p.catch(faults[:])
	if options.Leads {
		signal.Notify(p.caught, unix.SIGCONT)
	}
	return p
}

// Wait stands in for the child until it has ended. Of the caller's descriptors it
// holds on to standard error only.
func (p *Parent) Wait(pid int) (status syscall.WaitStatus) {
	if p.options.Leads {
		p.group = leadBy(pid)
		defer p.group.end()
	} else if reaper, err := StartHelper(Script("reaper"), nil, true, strconv.Itoa(pid)); err == nil {
		defer reaper.Dismiss()
	}
	go p.relay(pid)
	releaseDescriptors()
	for {
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil || !status.Stopped():
			p.mu.Lock()
			defer p.mu.Unlock()
			p.over = true
			return status
		case p.group != nil: // which has stopped without us
			_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
		}
	}
}

func (p *Parent) relay(pid int) {
	for caught := range p.caught {
		sig := caught.(syscall.Signal)
		p.mu.Lock()
		switch {
		case p.over:
		case p.group != nil:
			p.group.signal(sig)
		case !isFromKey(sig):
			_ = unix.Kill(pid, sig)
		}
		p.mu.Unlock()
	}
}

// isFromKey guesses whether the terminal has sent a signal, and so has sent it to the child too.
func isFromKey(sig syscall.Signal) bool {
	if sig != unix.SIGINT && sig != unix.SIGQUIT {
		return false
	}
	terminal, err := openTerminal()
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	return inForeground(terminal)
}

// EndAs makes safesh end the way its child did, so that a caller can tell a signal
// from an exit status. It returns the status to exit with otherwise.
func EndAs(status syscall.WaitStatus) int {
	const statusSignal = 128
	if !status.Signaled() {
		return status.ExitStatus()
	}
	// Package signal cannot bring back the default action of every signal, but exec does.
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", Script("raiser"), "safesh", strconv.Itoa(int(status.Signal()))}, nil)
	return statusSignal + int(status.Signal())
}
