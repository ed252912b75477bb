package parent

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const ownDescriptors = "/dev/fd"

func pipe(ends []int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(ends); err != nil {
		return err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return nil
}

// forkWithSignalsBlocked cannot block signals here. So the only helper is one with a session of its own.
func forkWithSignalsBlocked(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(path, argv, attributes)
}
