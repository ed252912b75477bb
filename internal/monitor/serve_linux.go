package monitor

import (
	"fmt"
	"io"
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

// Serve is the monitor. It returns when nobody asks any more, it has lost events, or the project
// or the store has gone. One that cannot follow the project answers so, and stays all the same,
// or each line would start another.
func (m Monitor) Serve() error {
	listener, err := claim(m.address())
	if err != nil {
		return fmt.Errorf("take the monitor's address: %w", err)
	}
	defer unix.Close(listener)
	_ = os.WriteFile("/proc/self/comm", []byte(Name), 0) // for ps and pgrep
	t := newTree(m.Project, usersQuota())
	defer t.close()
	if err := unix.Listen(listener, unix.SOMAXCONN); err != nil {
		return fmt.Errorf("listen as the monitor: %w", err)
	}
	for asked := time.Now(); time.Since(asked) < idleLimit && t.isSound() && fsx.Exists(m.Store); {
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

// answer closes the client's socket.
func answer(client int, t *tree) {
	const longestQuestion = 16 << 20
	connection := patient(client)
	defer connection.Close()
	if _, isOwn := ownPeer(client); !isOwn {
		return
	}
	question, _ := io.ReadAll(io.LimitReader(connection, longestQuestion))
	token, linkedIn, _ := strings.Cut(string(question), "\x00")
	for dir := range strings.SplitSeq(linkedIn, "\x00") {
		if fsx.Within(dir, t.project) {
			t.noteLinks(dir)
		}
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
