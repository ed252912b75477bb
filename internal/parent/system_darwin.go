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

// forkDeaf cannot block signals here. So the only companion is one with a session of its own.
func forkDeaf(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(path, argv, attributes)
}
