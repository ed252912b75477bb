package parent

import (
	"embed"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

//go:embed *.sh
var scripts embed.FS

// script returns the code of one of the helpers, without its comments.
func script(name string) string {
	source, err := scripts.ReadFile(name + ".sh")
	if err != nil {
		panic(err)
	}
	lines := strings.Split(strings.TrimSpace(string(source)), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line[0] == '#' }), "\n")
}

// A Helper is a small shell that sleeps beside safesh. Its standard input ends
// when safesh does. It has every signal blocked where the system allows that, and none of the caller's descriptors.
type Helper struct{ pid, lifeline int }

// StartHelper starts the script of that name. It gets files as descriptors 3 and up.
// One that is apart has a session of its own, and so outlives a kill of our process group.
func StartHelper(name string, files []int, apart bool, args ...string) (Helper, error) {
	sh := "/bin/sh"
	if !fsx.Exists(sh) || state.IsSafesh(sh) {
		sh, _ = state.Bash()
	}
	null, err := unix.Open(os.DevNull, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Helper{}, os.NewSyscallError("open "+os.DevNull, err)
	}
	defer unix.Close(null)
	var ends [2]int
	if err := pipe(ends[:]); err != nil {
		return Helper{}, os.NewSyscallError("pipe", err)
	}
	defer unix.Close(ends[0])
	started.Lock()
	defer started.Unlock()
	argv := append([]string{"sh", "-c", script(name), "safesh"}, args...)
	pid, err := forkWithSignalsBlocked(sh, argv, &syscall.ProcAttr{
		Dir: "/", Env: withoutShellSettings(), Sys: &syscall.SysProcAttr{Setsid: apart},
		Files: only(append([]int{ends[0], null, null}, files...)),
	})
	if err != nil {
		unix.Close(ends[1])
		return Helper{}, err
	}
	started.pids = append(slices.DeleteFunc(started.pids, isAtRest), pid)
	return Helper{pid, ends[1]}, nil
}

// started has the helpers that may not have come to rest yet.
var started struct {
	sync.Mutex
	pids []int
}

// AwaitHelpers waits until none has a copy of what safesh had open when it was forked.
// Those copies keep a disk busy, and are let go only a moment after the exec.
func AwaitHelpers() {
	started.Lock()
	defer started.Unlock()
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		started.pids = slices.DeleteFunc(started.pids, isAtRest)
		if len(started.pids) == 0 {
			return
		}
	}
}

func isAtRest(pid int) bool {
	state := fsx.StatusField(fsx.Cwd, fsx.ProcFile(pid, "status"), "State")
	return state == "" || (state[0] != 'R' && state[0] != 'D')
}

// only returns the descriptors of a child that is to get some, and none that it would inherit.
func only(fds []int) (files []uintptr) {
	for _, fd := range fds {
		files = append(files, uintptr(fd))
	}
	const closed = ^uintptr(0)
	for _, fd := range inherited() {
		for len(files) <= fd {
			files = append(files, closed)
		}
	}
	return files
}

// withoutShellSettings leaves out what would steer an sh that is bash.
func withoutShellSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "BASH") || strings.HasPrefix(entry, "SHELLOPTS=") || strings.HasPrefix(entry, "TMOUT=")
	})
}

// PID is 0 for a helper that is not running.
func (c *Helper) PID() int { return c.pid }

// Alive reports whether the helper is running, and cleans up after one that was killed.
func (c *Helper) Alive() bool {
	if c.pid == 0 {
		return false
	}
	if pid, _ := syscall.Wait4(c.pid, nil, syscall.WNOHANG, nil); pid != 0 {
		unix.Close(c.lifeline)
		*c = Helper{}
	}
	return c.pid != 0
}

// Dismiss ends the helper, and leaves no zombie.
func (c *Helper) Dismiss() {
	if !c.Alive() {
		return
	}
	_ = unix.Kill(c.pid, unix.SIGKILL)
	_ = fsx.Retry(func() error {
		_, err := syscall.Wait4(c.pid, nil, 0, nil)
		return err
	})
	unix.Close(c.lifeline)
	*c = Helper{}
}
