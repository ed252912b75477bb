package parent

import (
	"errors"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/internal/tty"
)

// A Program is what would have been given to exec.
type Program struct {
	Path      string
	Argv, Env []string
	// Leads is set if, as a child, it is to have a process group of its own.
	Leads bool
}

// Options are what a Parent has to know of its child beforehand.
type Options struct {
	// SignalsAtOnce is set if it is likely to send or expect a signal as it starts.
	SignalsAtOnce bool
	// Leads is as for the Program.
	Leads bool
}

// Exec becomes the program. It returns only on failure.
func (p Program) Exec() error { return syscall.Exec(p.Path, p.Argv, p.Env) }

func (p Program) start(sys *syscall.SysProcAttr) (pid int, err error) {
	sys.Setpgid = p.Leads
	if p.Leads && tty.InForeground(unix.Stdout) {
		sys.Foreground = true
		sys.Ctty = unix.Stdout
	}
	return syscall.ForkExec(p.Path, p.Argv, &syscall.ProcAttr{Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: sys})
}

// A Parent stands in for one child.
type Parent struct {
	// OnChild is called on Linux when some child has ended or stopped.
	OnChild      func()
	childChanged chan struct{}

	options Options
	caught  chan os.Signal
	mu      sync.Mutex
	// over is set once the child's pid may belong to another process.
	over     bool
	sentinel sentinel
	// group is set if the child leads one in our place.
	group *group
}

// New prepares to be a parent.
func New(options Options) *Parent {
	p := &Parent{OnChild: func() {}, childChanged: make(chan struct{}, 1), options: options, caught: make(chan os.Signal, 64)}
	p.prepare()
	if options.Leads {
		signal.Notify(p.caught, unix.SIGCONT)
	}
	return p
}

// Wait stands in for the child until it has ended. Of the caller's descriptors it
// holds on to standard error only.
func (p *Parent) Wait(pid int) (status syscall.WaitStatus) {
	if p.options.Leads {
		p.group = newGroup(pid)
	} else if !childDiesWithUs {
		reaper, _ := StartHelper("reaper", nil, true, strconv.Itoa(pid))
		defer reaper.Dismiss()
	}
	go p.relay(pid)
	releaseDescriptors()
	for {
		_, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil)
		if err == nil && status.Stopped() {
			p.childStopped(pid, status.StopSignal())
		} else if !errors.Is(err, unix.EINTR) {
			break
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	if p.group != nil {
		p.group.end()
	}
	p.sentinel.end()
	return status
}

// EndAs makes safesh end the way its child did, so that a caller can tell a signal
// from an exit status. It returns the status to exit with otherwise.
func EndAs(status syscall.WaitStatus) int {
	const statusSignal = 128
	if !status.Signaled() {
		return status.ExitStatus()
	}
	dieOf(status.Signal())
	return statusSignal + int(status.Signal()) // process 1 is immune
}

// QuitQuietly has SIGQUIT end safesh as it ends any program, where the Go runtime would print
// its stacks. That holds until stop is called, which is when there is a child to pass it on to.
func QuitQuietly() (stop func()) {
	var stopped atomic.Bool
	go func() { // to catch a first signal takes a new thread, which the line need not wait for
		quit := make(chan os.Signal, 1)
		signal.Notify(quit, unix.SIGQUIT)
		<-quit
		if !stopped.Load() {
			os.Exit(EndAs(syscall.WaitStatus(unix.SIGQUIT)))
		}
	}()
	return func() { stopped.Store(true) }
}

// CatchCommon catches the signals that people and programs commonly send.
func CatchCommon(caught chan<- os.Signal) {
	catch(caught, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM)
}

// catchFaults catches those on which the Go runtime would print its stacks.
func catchFaults(caught chan<- os.Signal) {
	catch(caught, unix.SIGABRT, unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGTRAP, unix.SIGSYS)
}

// catch leaves alone what the caller had us ignore, so that a child ignores it too.
func catch(caught chan<- os.Signal, signals ...syscall.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
}
