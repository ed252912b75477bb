package parent

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// Possible says whether this system can take a child along with its parent.
const Possible = true

// Brief is how long a program runs before it is worth a companion.
const Brief = 10 * time.Millisecond

// Start runs the program as a child that dies with the calling thread.
func (p Program) Start() (pid int, err error) {
	sys := &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL, Setpgid: p.Leads}
	if p.Leads && inForeground(unix.Stdout) {
		sys.Foreground, sys.Ctty = true, unix.Stdout
	}
	return syscall.ForkExec(p.Path, p.Argv, &syscall.ProcAttr{Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: sys})
}

// A Parent stands in for one child.
type Parent struct {
	// OnChild, if set, is called when some child has ended or stopped.
	OnChild func()

	manner Manner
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
func New(manner Manner) *Parent {
	p := &Parent{manner: manner, inbox: inbox{caught: make(chan os.Signal, 64)}}
	if manner.SignalsAtOnce || manner.Leads {
		p.catch(common[:])
		p.catch(faults[:])
		p.sentinel.start()
		p.catch([]syscall.Signal{unix.SIGTSTP})
	}
	if manner.Leads {
		signal.Notify(p.caught, unix.SIGCONT)
	}
	return p
}

// common are the signals that are caught first. SIGTSTP waits for the sentinel: without
// one, a Ctrl-Z would be passed on as well, perhaps only after the job is continued.
var common = [...]syscall.Signal{
	unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
}

// faults are those on which the Go runtime would print its stacks.
var faults = [...]syscall.Signal{unix.SIGABRT, unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGTRAP, unix.SIGSYS}

// catch leaves alone what the caller had us ignore, so that a child ignores it too.
func (p *Parent) catch(signals []syscall.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(p.caught, sig)
		}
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

// Wait stands in for the child until it has ended. Of the caller's descriptors it
// holds on to standard error only.
func (p *Parent) Wait(pid int) (status syscall.WaitStatus) {
	if p.manner.Leads {
		p.group = leadBy(pid)
	}
	go p.relay(pid)
	letGo()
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

// letGo closes what only the child should hold, so that a pipe ends when the child
// closes it, and a disk can be unmounted when the child has left it.
func letGo() {
	// A terminal multiplexer takes the directory for its next pane from us.
	if _, err := unix.IoctlGetTermios(0, unix.TCGETS); err != nil {
		_ = unix.Chdir("/")
	}
	CloseInherited(3)
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_, _, _ = unix.Dup3(null, 0, 0), unix.Dup3(null, 1, 0), unix.Close(null)
	}
}

// CloseInherited closes the caller's descriptors from a number on.
func CloseInherited(from int) {
	for _, fd := range inherited() {
		if fd >= from {
			unix.Close(fd)
		}
	}
}

// inherited lists the descriptors that a child would get.
func inherited() (fds []int) {
	names, _ := fsx.List(fsx.Cwd, "/proc/self/fd")
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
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
