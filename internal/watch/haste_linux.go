package watch

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// askForShortSlices has the calling goroutine run as soon as it wakes, from Linux 6.12 on, which
// lets a thread ask for short turns on the processor. Until the listener has taken a
// call up, a signal can make that call fail.
func askForShortSlices() {
	runtime.LockOSThread()
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil && attributes.Policy == unix.SCHED_NORMAL {
		attributes.Runtime = uint64(100 * time.Microsecond)
		attributes.Flags |= unix.SCHED_FLAG_RESET_ON_FORK
		_ = unix.SchedSetAttr(0, attributes, 0) // without it, the listener is only later
	}
}
