package monitor

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// A monitor has a lock and a socket, named by a stem and these. The number is the protocol's.
const (
	lockSuffix   = ".monitor"
	socketSuffix = ".monitor-1"
)

// A question is the project's identity and a token. An answer is fields that end in NUL: a
// token, then the folders, each after a mark, and then one more mark.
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
	return fmt.Sprint(stat.Volume.Device, " ", stat.Volume.Mount, " ", stat.Inode, " ")
}

// withAddress calls use with that of a socket, whose path may be too long for one.
func withAddress(stem string, use func(*unix.SockaddrUnix) error) error {
	dir, err := fsx.OpenDir(fsx.Cwd, filepath.Dir(stem))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return use(&unix.SockaddrUnix{Name: "/proc/self/fd/" + strconv.Itoa(dir) + "/" + filepath.Base(stem) + socketSuffix})
}

// patient gives a socket its time limits. With those, any signal interrupts a call, which a File then repeats.
func patient(socket int) *os.File {
	limit := unix.NsecToTimeval(patience.Nanoseconds())
	_ = unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &limit)
	_ = unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &limit)
	return os.NewFile(uintptr(socket), Name)
}

// Ask puts the question to a project's monitor, if there is one.
func Ask(stem, project, token string) Answer {
	if !fsx.Exists(stem + socketSuffix) {
		return Answer{}
	}
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return Answer{}
	}
	connection := patient(socket)
	defer connection.Close()
	err = withAddress(stem, func(address *unix.SockaddrUnix) error { return unix.Connect(socket, address) })
	if err != nil || unix.Send(socket, []byte(identity(project)+token), unix.MSG_NOSIGNAL) != nil {
		return Answer{}
	}
	reply, _ := io.ReadAll(connection)
	return parseAnswer(string(reply))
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

// IsWanted reports whether a project has no monitor, and could have one. inotify does not
// hear of what another machine, or the server of a FUSE mount, changes.
func IsWanted(stem, project string) bool {
	lock, err := takeLock(stem)
	if err != nil {
		return false
	}
	unix.Close(lock)
	return !fsx.MountOfPath(project).MayStall()
}

func takeLock(stem string) (lock int, err error) {
	if lock, err = fsx.Open(fsx.Cwd, stem+lockSuffix, unix.O_RDWR|unix.O_CREAT, 0o600); err != nil {
		return -1, err
	}
	if err = fsx.LockWithin(lock, unix.LOCK_EX, 0); err != nil {
		unix.Close(lock)
	}
	return lock, err
}
