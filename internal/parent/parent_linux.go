//go:build !portable

package parent

import (
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const childDiesWithUs = true

// Start runs the program as a child that dies with the calling thread.
func (p Program) Start() (pid int, err error) {
	return p.start(&syscall.SysProcAttr{Pdeathsig: unix.SIGKILL})
}

// prepare leaves the preparations for a signal to run beside the program, unless that is
// likely to send or expect one at once. Most programs are over before any comes.
func (p *Parent) prepare() {
	if p.options.SignalsAtOnce || p.options.Leads {
		CatchCommon(p.caught)
		catchFaults(p.caught)
		p.sentinel.start()
		// Without a sentinel, a Ctrl-Z would be passed on as well, perhaps only after the job is continued.
		catch(p.caught, unix.SIGTSTP)
	}
}

func (p *Parent) catchAll() {
	const lastSignal = 64
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		if sig != unix.SIGURG && sig != unix.SIGPROF { // which the Go runtime sends itself
			signal.Notify(p.caught, sig)
		}
	}
}

func (p *Parent) childStopped(pid int, sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// SIGCONT will clear a stop from the sentinel, perhaps before the relay has looked.
	p.sentinel.seen |= p.sentinel.pending() & setOf(sig)
	stopWith(pid, sig)
}

func (p *Parent) relay(pid int) {
	CatchCommon(p.caught)
	for later := time.After(Brief); ; {
		select {
		case sig := <-p.caught:
			p.sentinel.taken++
			p.pass(pid, sig.(syscall.Signal))
		case <-later:
			go p.tellOfChildren()
			p.pass(pid, unix.SIGCHLD) // starts the sentinel
			p.catchAll()
			p.pass(pid, unix.SIGCHLD) // one may have gone unnoticed
		}
	}
}

// tellOfChildren runs by itself, as OnChild may have to wait and a signal must not.
func (p *Parent) tellOfChildren() {
	for range p.childChanged {
		p.OnChild()
	}
}

// pass sends a signal on, unless it was sent to a process group that has the child too.
func (p *Parent) pass(pid int, sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.over, isOwnDoing(sig):
	case sig == unix.SIGCHLD:
		if p.sentinel.pid == 0 {
			p.sentinel.start()
		}
		select {
		case p.childChanged <- struct{}{}:
		default:
		}
	default:
		toGroup := p.sentinel.got(sig, p.caught)
		if p.group != nil && (toGroup || sig == unix.SIGCONT) {
			p.group.signal(sig)
		} else if !toGroup || !inOurGroup(pid) {
			_ = unix.Kill(pid, sig)
		}
	}
}

// isOwnDoing reports whether a signal is one that the kernel sends safesh for its own calls: a write
// to a git that has ended or past a size limit, and a lease on a file that someone then opens.
func isOwnDoing(sig syscall.Signal) bool {
	return sig == unix.SIGPIPE || sig == unix.SIGXFSZ || sig == unix.SIGIO
}

func inOurGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}
