//go:build !linux || portable

package parent

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/internal/tty"
)

const childDiesWithUs = false

// Start runs the program as a child.
func (p Program) Start() (pid int, err error) { return p.start(&syscall.SysProcAttr{}) }

// There is no sentinel here to tell a signal to our process group from one to us alone, so
// the child may get such a signal twice, unless a key has sent it.
type sentinel struct{}

func (sentinel) end() {}

// prepare leaves the signals that stop a job alone, so that safesh stops with its group.
func (p *Parent) prepare() {
	CatchCommon(p.caught)
	catchFaults(p.caught)
}

func (p *Parent) childStopped(int, syscall.Signal) {
	if p.group != nil { // which has stopped without us
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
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
	return tty.InForeground(terminal)
}

// dieOf has a shell do that: package signal cannot bring back the default action of every signal, but exec does.
func dieOf(sig syscall.Signal) {
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script("raiser"), "safesh", strconv.Itoa(int(sig))}, nil)
}
