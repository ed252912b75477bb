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
func (w *world) monitors() (pids []int) {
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

func (w *world) signalMonitors(signal syscall.Signal) {
	for _, pid := range w.monitors() {
		_ = syscall.Kill(pid, signal)
	}
}

// monitored gives the project a monitor that answers.
func (w *world) monitored() *world {
	w = w.with("SAFESH_TEST_MONITOR=always")
	w.t.Cleanup(func() { w.signalMonitors(syscall.SIGKILL) })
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
				w, lines := covers[cover](fileSystems["plain"](t)).monitored(), newFileLines(t, seed)
				first := w.wholeTree()
				for range 4 {
					w.signalMonitors(oneOf(lines.Rand, []syscall.Signal{0, 0, 0, syscall.SIGCONT, syscall.SIGSTOP, syscall.SIGKILL}))
					outside := lines.line()
					t.Log("outside:", outside, w.inBash(outside).status)
					before := w.wholeTree()
					if w.traced("-c", lines.line()); lines.IntN(2) == 0 && w.wholeTree().differences("", before) != "" {
						w.traced("undo").wantStatus(0)
						w.wantTree("after undo", before)
					}
				}
				w.undoAllAndRedo(first)
			})
		})
	}
}

func TestMonitorIsNoPartOfALine(t *testing.T) {
	t.Parallel()
	w := watchedWorld(t, "a").with("SAFESH_TEST_MONITOR=always")
	t.Cleanup(func() { w.signalMonitors(syscall.SIGKILL) })
	// The line gets the caller's descriptors, and cat waits for all that hold them.
	w.inBash(safeshBin + ` -c 'echo new >a; echo passed on >&7' 7>&1 | cat`).wantStatus(0).wantStdout("passed on")
	w.awaitNobody()
	w.eventually("the monitor", func() bool { return len(w.monitors()) == 1 })
	own, _ := os.ReadFile("/proc/self/status")
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.monitors()[0]))
	if filters := func(status []byte) string {
		_, rest, _ := strings.Cut(string(status), "Seccomp:")
		return strings.Join(strings.Fields(rest)[:3], " ")
	}; filters(status) != filters(own) {
		t.Errorf("it runs under the watch: %s", filters(status))
	}
	must(t, os.RemoveAll(w.state))
	w.eventually("the monitor to end with the store", func() bool { return len(w.monitors()) == 0 })
}
