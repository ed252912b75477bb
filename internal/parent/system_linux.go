package parent

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const ownDescriptors = "/proc/self/fd"

func pipe(ends []int) error { return unix.Pipe2(ends, unix.O_CLOEXEC) }

// forkWithSignalsBlocked starts a program with every signal blocked.
func forkWithSignalsBlocked(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	// A child gets the mask of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return 0, os.NewSyscallError("sigprocmask", err)
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	return syscall.ForkExec(path, argv, attributes)
}

// Children lists those of a process's first thread, which is also the one that
// adopts orphans.
func Children(pid int) (children []int) {
	for field := range strings.FieldsSeq(fsx.ReadSmall(fsx.Cwd, ChildrenFile(pid))) {
		child, _ := strconv.Atoi(field)
		children = append(children, child)
	}
	return children
}

// ChildrenFile is where Children looks. A kernel may be built without it.
func ChildrenFile(pid int) string {
	number := strconv.Itoa(pid)
	return "/proc/" + number + "/task/" + number + "/children"
}
