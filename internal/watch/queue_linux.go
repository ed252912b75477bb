package watch

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A notification is struct seccomp_notif: one call that waits for an answer.
type notification struct {
	id       uint64
	tid      uint32
	_        uint32
	number   int32
	arch     uint32
	_        uint64
	argument [6]uint64
}

func (n *notification) arg(a arg) uint64 {
	if a == 0 {
		return 0
	}
	return n.argument[a-1]
}

// dir returns the descriptor that a path is relative to.
func (n *notification) dir(a arg) int {
	if a == 0 {
		return unix.AT_FDCWD
	}
	return int(int32(n.arg(a)))
}

// An answer is struct seccomp_notif_resp.
type answer struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// proceed lets a call go on as if it had not been stopped.
var proceed = answer{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

func failWith(errno unix.Errno) answer { return answer{errno: -int32(errno)} }

// A slot holds one notification from before it is received until it is answered.
type slot struct {
	notification
	// inherited is set once a successor has taken it up.
	inherited bool
}

// A sharedMemory is memory that outlives a listener. The kernel delivers each call straight
// into it, so a successor finds whatever was not answered. A successor is the same program
// file, even after an upgrade, so the layout needs no version.
type sharedMemory struct {
	slots [512]slot
	// handover is JSON, up to the first NUL.
	handover [64 << 10]byte
}

// A queue is where calls arrive and are answered.
type queue struct {
	listener, memoryFD int
	shared             *sharedMemory
	// free has the slots that hold no call.
	free chan *slot
}

func newQueue() (*queue, error) {
	memory, err := unix.MemfdCreate("safesh-watch", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	if err := unix.Ftruncate(memory, int64(unsafe.Sizeof(sharedMemory{}))); err != nil {
		unix.Close(memory)
		return nil, os.NewSyscallError("ftruncate", err)
	}
	q, err := openQueue(memory)
	if err != nil {
		return nil, err
	}
	for i := range q.shared.slots {
		q.free <- &q.shared.slots[i]
	}
	return q, nil
}

// openQueue maps the memory of a queue, and takes none of its slots to be free.
func openQueue(memory int) (*queue, error) {
	bytes, err := unix.Mmap(memory, 0, int(unsafe.Sizeof(sharedMemory{})), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	q := &queue{memoryFD: memory, shared: (*sharedMemory)(unsafe.Pointer(&bytes[0]))}
	q.free = make(chan *slot, len(q.shared.slots))
	return q, nil
}

// receive waits for a call. It returns nil when no watched process is left.
func (q *queue) receive() *slot {
	s := <-q.free
	for {
		*s = slot{}
		err := q.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&s.notification))
		if err == nil {
			return s
		}
		if errors.Is(err, unix.EBADF) || q.hasNoCallers(0) { // or else the caller was interrupted
			return nil
		}
	}
}

// reply answers a call, and frees its slot.
func (q *queue) reply(s *slot, a answer) {
	a.id = s.id
	_ = q.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a)) // the caller may have gone
	q.free <- s
}

// isWaiting reports whether a call still waits, so that its thread ID is still its own.
func (q *queue) isWaiting(n *notification) bool {
	// The number that Linux has taken since 5.0. It has a second one since 5.9.
	const idValid = 0x80082102
	return q.ioctl(idValid, unsafe.Pointer(&n.id)) == nil
}

// hasNoCallers waits so many milliseconds, or with -1 for ever, for the last watched
// process to be gone.
func (q *queue) hasNoCallers(timeout int) bool {
	wanted := []unix.PollFd{{Fd: int32(q.listener)}}
	_, _ = unix.Poll(wanted, timeout)
	return wanted[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0
}

// ioctl tries again when a signal interrupts it.
func (q *queue) ioctl(request uintptr, data unsafe.Pointer) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(q.listener), request, uintptr(data))
		if errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}
