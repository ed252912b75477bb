//go:build !portable

package parent

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

func dieOf(sig syscall.Signal) {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // the core that matters is the child's
	raise(sig, func() bool { return false })
}

// stopWith stops safesh because its child has stopped, so that job control sees it.
func stopWith(pid int, sig syscall.Signal) {
	// What goes on running may be what is to continue the child, and may need us for that.
	if sig == unix.SIGSTOP && len(Children(pid)) > 0 {
		return
	}
	waker, err := StartHelper("waker", nil, true, strconv.Itoa(pid), strconv.Itoa(os.Getpid()))
	if err == nil {
		defer func() {
			_ = unix.Kill(-waker.pid, unix.SIGKILL) // with its sleep
			waker.Dismiss()
		}()
	}
	// The child's signal may stop us too, at any point, and the job then be continued.
	raise(sig, func() bool { return wasContinued(pid) })
}

func wasContinued(pid int) bool {
	state := fsx.StatusField(fsx.Cwd, fsx.ProcFile(pid, "status"), "State")
	return state != "" && state[0] != 'T' && state[0] != 't'
}

// raise takes a signal's default action, which package signal cannot bring back for all.
// needless is asked again once the signal is pending, from when a SIGCONT would clear it.
func raise(sig syscall.Signal, needless func() bool) {
	if needless() {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var byDefault, before action
	if byDefault.set(sig, &before) {
		defer before.set(sig, nil)
	}
	var only, mask unix.Sigset_t
	*(*signalSet)(unsafe.Pointer(&only)) = setOf(sig)
	if unix.PthreadSigmask(unix.SIG_BLOCK, &only, &mask) == nil {
		defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &mask, nil) }()
	}
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	if needless() {
		ignored := action{1} // SIG_IGN, which drops what is pending
		ignored.set(sig, nil)
	}
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &only, nil)
}

// An action is the kernel's struct sigaction. All zeros is the default one.
type action [4]uint64

func (a *action) set(sig syscall.Signal, before *action) bool {
	const maskSize = 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(sig), uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(before)), maskSize, 0, 0)
	return errno == 0
}
