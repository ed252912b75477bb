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
)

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
		p.group = leadBy(pid)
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
