//go:build !linux || portable

package live

import (
	"os"

	"golang.org/x/sys/unix"
)

const packetSocket = unix.SOCK_DGRAM

// A sendQueue tells whether the other end of a socket has yet to read something. On macOS
// what is sent lies at once at that end, so only a copy of it can be asked.
type sendQueue struct{ theirs int }

// newSendQueue also makes room for bash's reports. By default macOS refuses a datagram of
// over 2 KB, and any once 4 KB are waiting.
func newSendQueue(ours, theirs int) (sendQueue, error) {
	if err := unix.SetsockoptInt(theirs, unix.SOL_SOCKET, unix.SO_SNDBUF, largestPacket); err != nil {
		return sendQueue{}, os.NewSyscallError("setsockopt", err)
	}
	for _, end := range []int{ours, theirs} {
		if err := unix.SetsockoptInt(end, unix.SOL_SOCKET, unix.SO_RCVBUF, 4*largestPacket); err != nil {
			return sendQueue{}, os.NewSyscallError("setsockopt", err)
		}
	}
	copied, err := unix.FcntlInt(uintptr(theirs), unix.F_DUPFD_CLOEXEC, 0)
	return sendQueue{copied}, os.NewSyscallError("dup", err)
}

func (b sendQueue) isEmpty() bool { return unreadBytes(b.theirs) == 0 }

func (b sendQueue) close() { unix.Close(b.theirs) }
