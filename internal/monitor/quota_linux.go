package monitor

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// shares is how many parts a quota has. It also bounds the monitors, to a quarter of the usual 128 inotify instances.
const shares = 32

// A quota is the inotify watches that some monitors may have together. One holds a share by
// binding an abstract address, so that is free again however it ends.
type quota struct {
	name    string
	watches int
	// held has the sockets of this monitor's shares.
	held []int
}

// usersQuota leaves most of the user's watches to editors and the like.
func usersQuota() *quota {
	all, _ := strconv.Atoi(strings.TrimSpace(fsx.ReadSmall(fsx.Cwd, "/proc/sys/fs/inotify/max_user_watches")))
	return &quota{name: fmt.Sprint(Name, "-watches-", os.Geteuid()), watches: all / 4}
}

// allows takes as many shares as some watches need, and reports whether there were enough.
func (q *quota) allows(watches int) bool {
	isEnough := func() bool { return watches*shares <= len(q.held)*q.watches }
	for share := 0; share < shares && !isEnough(); share++ {
		if socket, err := claim(&unix.SockaddrUnix{Name: fmt.Sprint("@", q.name, "-", share)}); err == nil {
			q.held = append(q.held, socket)
		}
	}
	return isEnough()
}

func (q *quota) release() {
	for _, socket := range q.held {
		unix.Close(socket)
	}
	q.held = nil
}
