package monitor

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

const (
	// idleLimit is how long a monitor stays after the last question.
	idleLimit = 10 * time.Minute
	// pause lets events gather, so that a busy program does not wake the monitor at each write.
	pause = 20 * time.Millisecond
)

// Serve is the monitor of a project. It returns when nobody asks any more, or the project or
// the store has gone. One that cannot follow the project answers so, and stays all the same,
// or each line would start another.
func Serve(stem, project string) error {
	lock, err := takeLock(stem)
	if err != nil {
		return fmt.Errorf("lock the monitor: %w", err)
	}
	defer unix.Close(lock)
	defer func() { _ = unix.Unlink(stem + lockSuffix) }()
	_ = unix.Unlink(stem + socketSuffix)
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // for ps and pgrep
	t := newTree(project, watchLimit())
	defer t.close()
	listener, err := listen(stem)
	if err != nil {
		return fmt.Errorf("listen as the monitor: %w", err)
	}
	defer unix.Close(listener)
	defer func() { _ = unix.Unlink(stem + socketSuffix) }()

	for asked := time.Now(); time.Since(asked) < idleLimit && t.isThere() && fsx.Exists(stem+socketSuffix); {
		const look = 2 * time.Second
		hadEvents := t.drain()
		waited := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(t.inotify), Events: unix.POLLIN}}
		if hadEvents {
			_, _ = unix.Poll(waited[:1], int(pause.Milliseconds()))
		} else {
			_, _ = unix.Poll(waited, int(look.Milliseconds()))
		}
		if client, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC); err == nil {
			asked = time.Now()
			answer(client, t)
		}
	}
	return nil
}

func listen(stem string) (listener int, err error) {
	if listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0); err != nil {
		return -1, err
	}
	if err = withAddress(stem, func(address *unix.SockaddrUnix) error { return unix.Bind(listener, address) }); err == nil {
		err = unix.Listen(listener, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(listener)
	}
	return listener, err
}

// answer closes the client's socket.
func answer(client int, t *tree) {
	connection := patient(client)
	defer connection.Close()
	var question [256]byte
	n, _ := connection.Read(question[:])
	token, isOurs := strings.CutPrefix(string(question[:n]), t.identity)
	if !isOurs {
		return
	}
	a := t.since(token)
	var reply strings.Builder
	reply.WriteString(a.Token + "\x00")
	for mark, dirs := range map[string][]string{markChanged: a.Changed, markUnwatched: a.Unwatched} {
		for _, dir := range dirs {
			reply.WriteString(mark + dir + "\x00")
		}
	}
	if a.IsKnown {
		reply.WriteString(markKnown)
	} else {
		reply.WriteString(markUnknown)
	}
	_, _ = connection.WriteString(reply.String()) // the client then scans all
}
