// Package parent lets safesh stay behind as a program's parent where it would
// otherwise have become that program. To the caller the two are one process: a
// signal reaches the program once, safesh stops when it stops, ends as it ends, and
// takes it along when killed.
//
// Only Linux allows all of that. The build tag portable has it use the code for other
// systems, so that this can be tested there.
package parent

import (
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Brief is how long a program runs before it is worth a helper.
const Brief = 10 * time.Millisecond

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
	if p.Leads && inForeground(unix.Stdout) {
		sys.Foreground = true
		sys.Ctty = unix.Stdout
	}
	return syscall.ForkExec(p.Path, p.Argv, &syscall.ProcAttr{Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: sys})
}

// common are the signals that are caught first.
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
