//go:build !portable

package live

import "golang.org/x/sys/unix"

const packetSocket = unix.SOCK_SEQPACKET

// A backlog tells whether the other end of a socket has yet to read something.
type backlog struct{ ours int }

func newBacklog(ours, _ int) (backlog, error) { return backlog{ours}, nil }

func (b backlog) isEmpty() bool {
	n, _ := unix.IoctlGetInt(b.ours, unix.SIOCOUTQ)
	return n == 0
}

func (backlog) close() {}
