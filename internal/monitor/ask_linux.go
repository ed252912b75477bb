package monitor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
)

// A question and an answer are fields that end in NUL, and begin with a token. The question goes
// on with folders. The answer has each folder after a mark, and then one more mark.
const (
	markChanged   = "c"
	markUnwatched = "u"
	markKnown     = "k"
	markUnknown   = "?"
)

// patience is how long either side waits for the other, which may have been stopped.
const patience = 100 * time.Millisecond

// identity tells a project from another that a mount has put at its path.
func identity(project string) string {
	stat, _ := fsx.Lstat(project)
	return fmt.Sprint(stat.Volume.Device, " ", stat.Volume.Mount, " ", stat.Inode)
}

// address is an abstract one, which keeps no mount busy, and is free again when its monitor has
// gone. The number is the protocol's.
func (m Monitor) address() *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: "@" + Name + "-2-" + places.Digest(m.Store, m.Project) + places.Digest(identity(m.Project))}
}

// claim returns a socket that has an address.
func claim(address *unix.SockaddrUnix) (socket int, err error) {
	if socket, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
		return -1, err
	}
	if err = unix.Bind(socket, address); err != nil {
		unix.Close(socket)
	}
	return socket, err
}

// ownPeer returns the process at the other end of a socket, if that is one of this user's.
// Anyone may use an abstract address.
func ownPeer(socket int) (pid int, ok bool) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || int(peer.Uid) != os.Geteuid() {
		return 0, false
	}
	return int(peer.Pid), true
}

// patient gives a socket its time limits. With those, any signal interrupts a call, which a File then repeats.
func patient(socket int) *os.File {
	limit := unix.NsecToTimeval(patience.Nanoseconds())
	_ = unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &limit)
	_ = unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &limit)
	return os.NewFile(uintptr(socket), Name)
}

// Ask puts the question to the monitor, if there is one. It also tells of folders in which a
// file has been found to have a new name elsewhere. A monitor that does not answer in time is
// killed, so that no other line waits for it.
func (m Monitor) Ask(token string, linkedIn ...string) Answer {
	answer, silent := m.exchange(strings.Join(append([]string{token}, linkedIn...), "\x00"))
	if silent > 0 {
		_ = unix.Kill(silent, unix.SIGKILL)
	}
	return answer
}

// exchange returns the answer, or else the ID of a process that has given none in time, if it has one here.
func (m Monitor) exchange(question string) (a Answer, silent int) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return a, 0
	}
	connection := patient(socket)
	defer connection.Close()
	if unix.Connect(socket, m.address()) != nil {
		return a, 0
	}
	pid, isOwn := ownPeer(socket)
	if !isOwn || unix.Send(socket, []byte(question+"\x00"), unix.MSG_NOSIGNAL) != nil {
		return a, 0
	}
	_ = unix.Shutdown(socket, unix.SHUT_WR)
	reply, err := io.ReadAll(connection)
	if errors.Is(err, unix.EAGAIN) {
		return a, pid
	}
	return parseAnswer(string(reply)), 0
}

// parseAnswer takes one that was cut short for none.
func parseAnswer(reply string) (a Answer) {
	token, rest, _ := strings.Cut(reply, "\x00")
	for field := range strings.SplitSeq(rest, "\x00") {
		switch {
		case field == markKnown, field == markUnknown:
			a.Token = token
			a.IsKnown = field == markKnown
			return a
		case strings.HasPrefix(field, markChanged):
			a.Changed = append(a.Changed, field[len(markChanged):])
		case strings.HasPrefix(field, markUnwatched):
			a.Unwatched = append(a.Unwatched, field[len(markUnwatched):])
		}
	}
	return Answer{}
}

// IsWanted reports whether the project has no monitor, and could have one. inotify does not
// hear of what another machine, or the server of a FUSE mount, changes.
func (m Monitor) IsWanted() bool {
	socket, err := claim(m.address())
	if err != nil {
		return false
	}
	unix.Close(socket)
	return !fsx.MountOfPath(m.Project).MayStall()
}

// IsConfined reports whether this process is traced, or is in a sandbox or other namespaces than its
// parent. Those would last for as long as a monitor that it started, which no other line could reach.
func IsConfined() bool {
	for _, name := range []string{"ns/mnt", "ns/net"} {
		ours, _ := os.Readlink("/proc/self/" + name)
		if parents, err := os.Readlink(fsx.ProcFile(os.Getppid(), name)); err == nil && parents != ours {
			return true
		}
	}
	isSandboxed, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
	return isSandboxed == 1 || fsx.StatusField(fsx.Cwd, "/proc/self/status", "TracerPid") != "0"
}
