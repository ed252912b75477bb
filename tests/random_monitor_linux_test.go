package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// monitors returns the processes that follow a project of the world's.
func monitors(w *world) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		var pid int
		if argv, _ := os.ReadFile(file); strings.HasPrefix(string(argv), "safesh-monitor\x00"+w.state+"/") {
			_, _ = fmt.Sscanf(file, "/proc/%d/", &pid)
			pids = append(pids, pid)
		}
	}
	return pids
}

func signalMonitors(w *world, signal syscall.Signal) {
	for _, pid := range monitors(w) {
		_ = syscall.Kill(pid, signal)
	}
}

// withMonitor gives the project a monitor that answers.
func withMonitor(w *world) *world {
	w = w.with("SAFESH_TEST_MONITOR=always")
	w.t.Cleanup(func() { signalMonitors(w, syscall.SIGKILL) })
	w.safesh("list").wantStatus(0)
	w.eventually("the monitor", func() bool {
		sockets, _ := filepath.Glob(w.state + "/store/history/checkpoints/*.monitor-1")
		return len(sockets) > 0
	})
	return w
}

// Before each line, something else changes the project, and the monitor may be killed or stopped.
func TestRandomLinesWithAMonitor(t *testing.T) {
	t.Parallel()
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w, lines := withMonitor(covers[cover](fileSystems["plain"](t))), newFileLines(t, seed)
				first := w.tree()
				for range 4 {
					signalMonitors(w, oneOf(lines.Rand, []syscall.Signal{0, 0, 0, syscall.SIGCONT, syscall.SIGSTOP, syscall.SIGKILL}))
					outside := lines.line()
					t.Log("outside:", outside, w.bash(outside).status)
					before := w.tree()
					if safeshLogged(w, "-c", lines.line()); lines.IntN(2) == 0 && w.tree().differences("", before) != "" {
						safeshLogged(w, "undo").wantStatus(0)
						w.wantTree("after undo", before)
					}
				}
				undoAllAndRedo(w, first)
			})
		})
	}
}

func TestMonitorIsNoPartOfALine(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a").with("SAFESH_TEST_MONITOR=always")
	t.Cleanup(func() { signalMonitors(w, syscall.SIGKILL) })
	// The line gets the caller's descriptors, and cat waits for all that hold them.
	w.bash(safeshBin + ` -c 'echo new >a; echo passed on >&7' 7>&1 | cat`).wantStatus(0).wantStdout("passed on")
	w.processes().awaitNone()
	var pids []int
	w.eventually("the monitor", func() bool {
		pids = monitors(w)
		return len(pids) == 1
	})
	own, _ := os.ReadFile("/proc/self/status")
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pids[0]))
	if filters := func(status []byte) string {
		_, rest, _ := strings.Cut(string(status), "Seccomp:")
		return strings.Join(strings.Fields(rest)[:3], " ")
	}; filters(status) != filters(own) {
		t.Errorf("it runs under the watch: %s", filters(status))
	}
	must(t, os.RemoveAll(w.state))
	w.eventually("the monitor to end with the store", func() bool { return len(monitors(w)) == 0 })
}
