//go:build !portable

package parent

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Start runs the program as a child that dies with the calling thread.
func (p Program) Start() (pid int, err error) {
	return p.start(&syscall.SysProcAttr{Pdeathsig: unix.SIGKILL})
}

// A Parent stands in for one child.
type Parent struct {
	// OnChild, if set, is called when some child has ended or stopped.
	OnChild func()

	options Options
	inbox
	mu sync.Mutex
	// over is set once the child's pid may belong to another process.
	over     bool
	sentinel sentinel
	// group is set if the child leads one in our place.
	group *group
}

// New prepares to be a parent. Most programs are over before any signal comes, so
// the preparations for one run beside the program, unless it is likely to send or
// expect a signal at once.
func New(options Options) *Parent {
	p := &Parent{options: options, inbox: inbox{caught: make(chan os.Signal, 64)}}
	if options.SignalsAtOnce || options.Leads {
		p.catch(common[:])
		p.catch(faults[:])
		p.sentinel.start()
		// Without a sentinel, a Ctrl-Z would be passed on as well, perhaps only after the job is continued.
		p.catch([]syscall.Signal{unix.SIGTSTP})
	}
	if options.Leads {
		signal.Notify(p.caught, unix.SIGCONT)
	}
	return p
}

func (p *Parent) catchAll() {
	const lastSignal = 64
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		if sig != unix.SIGURG && sig != unix.SIGPROF { // which the Go runtime sends itself
			signal.Notify(p.caught, sig)
		}
	}
}

// Wait stands in for the child until it has ended. Of the caller's descriptors it
// holds on to standard error only.
func (p *Parent) Wait(pid int) (status syscall.WaitStatus) {
	if p.options.Leads {
		p.group = leadBy(pid)
	}
	go p.relay(pid)
	releaseDescriptors()
	for {
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err == nil && status.Stopped():
			// SIGCONT will clear a stop from the sentinel, perhaps before the relay has looked.
			p.mu.Lock()
			p.sentinel.seen |= p.sentinel.pending() & setOf(status.StopSignal())
			stopWith(pid, status.StopSignal())
			p.mu.Unlock()
		default:
			p.mu.Lock()
			defer p.mu.Unlock()
			p.over = true
			if p.group != nil {
				p.group.end()
			}
			if p.sentinel.pid != 0 {
				p.sentinel.Dismiss()
				signal.Reset(unix.SIGTTOU) // or a message from the background would spin
			}
			return status
		}
	}
}

func (p *Parent) relay(pid int) {
	p.catch(common[:])
	for later := time.After(Brief); ; {
		var sig os.Signal
		select {
		case sig = <-p.caught:
			p.taken++
		case <-later:
			p.mu.Lock()
			p.pass(pid, unix.SIGCHLD) // starts the sentinel
			p.mu.Unlock()
			p.catchAll()
			sig = unix.SIGCHLD // one may have gone unnoticed
		}
		p.mu.Lock()
		p.pass(pid, sig.(syscall.Signal))
		p.mu.Unlock()
	}
}

// pass sends a signal on, unless it was sent to a process group that has the child too.
func (p *Parent) pass(pid int, sig syscall.Signal) {
	switch {
	case p.over:
	case sig == unix.SIGCHLD:
		if p.sentinel.pid == 0 {
			p.sentinel.start()
		}
		if p.OnChild != nil {
			p.OnChild()
		}
	default:
		toGroup := p.sentinel.got(sig, &p.inbox)
		if p.group != nil && (toGroup || sig == unix.SIGCONT) {
			p.group.signal(sig)
		} else if !toGroup || !inOurGroup(pid) {
			_ = unix.Kill(pid, sig)
		}
	}
}

func inOurGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}
