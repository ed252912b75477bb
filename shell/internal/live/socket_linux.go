//go:build !portable

package live

import "golang.org/x/sys/unix"

const packetSocket = unix.SOCK_SEQPACKET

// A sendQueue tells whether the other end of a socket has yet to read something.
type sendQueue struct{ ours int }

func newSendQueue(ours, _ int) (sendQueue, error) { return sendQueue{ours}, nil }

func (b sendQueue) isEmpty() bool {
	n, _ := unix.IoctlGetInt(b.ours, unix.SIOCOUTQ)
	return n == 0
}

func (sendQueue) close() {}
