//go:build !linux

package parent

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Possible says whether this system can take a child along with its parent.
const Possible = false

// A Parent is not to be had here.
type Parent struct{ OnChild func() }

// New returns one that can start nothing.
func New(Manner) *Parent { return &Parent{} }

// Start fails.
func (Program) Start() (int, error) { return 0, errors.ErrUnsupported }

// Wait has nothing to wait for.
func (*Parent) Wait(int) syscall.WaitStatus { return 0 }

// EndAs makes safesh end the way its child did, for the signals with which package
// signal allows that. It returns the status to exit with otherwise.
func EndAs(status syscall.WaitStatus) int {
	const statusSignal = 128
	if !status.Signaled() {
		return status.ExitStatus()
	}
	switch sig := status.Signal(); sig {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		signal.Reset(sig)
		_ = syscall.Kill(os.Getpid(), sig)
		time.Sleep(100 * time.Millisecond) // another thread may be the one that takes it
	}
	return statusSignal + int(status.Signal())
}

// MayHandOverGroup is false, as safesh is never a parent here.
func MayHandOverGroup() bool { return false }
