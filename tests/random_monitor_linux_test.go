package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// isListening reports whether a process has a socket that takes connections.
func isListening(pid int) bool {
	const accepts = "00010000"
	sockets, _ := os.ReadFile("/proc/net/unix")
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor)
		inode, isSocket := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
		return isSocket && regexp.MustCompile(accepts+` \d+ \d+ +`+inode+" ").Match(sockets)
	})
}

// withMonitor gives the project a monitor that answers.
func withMonitor(w *world) *world {
	w = w.with("SAFESH_TEST_MONITOR=always")
	w.t.Cleanup(func() { signalMonitors(w, syscall.SIGKILL) })
	w.eventually("the monitor", func() bool {
		w.safesh("list").wantStatus(0)
		return slices.ContainsFunc(monitors(w), isListening)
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

func TestAMonitorMissesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, before, script, watch string }{
		"a tool's folder that gets work":  {"mkdir env; touch env/pyvenv.cfg", "echo mine >env/main.py", "find env -delete", "off"},
		"a link that goes again":          {"", "", "cp -al src stage; echo new >stage/f; find stage -delete", "off"},
		"a link in a tool's folder":       {"touch package.json; mkdir -p node_modules/p", "ln src/f node_modules/p/f", "echo new >node_modules/p/f", "on"},
		"a link that a line made outside": {"", safeshBin + " -c 'cp -al src ../copy'", "echo new >../copy/f", "off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "src/f").with("SAFESH_WATCH=" + c.watch)
			w.write("script", c.script)
			w.mustBash(c.setup)
			w = withMonitor(w)
			w.sh("sh -c :").wantStatus(0)
			w.mustBash(c.before)
			w.sh("sleep 0.02; sh -c :").wantStatus(0)
			want := w.mustBash("cat */f env/main.py || :").stdout
			w.sh("sh script").wantStatus(0)
			w.safesh("undo").wantStatus(0)
			w.mustBash("cat */f env/main.py || :").wantStdout(want)
		})
	}
}

func TestAStoppedMonitorIsReplaced(t *testing.T) {
	t.Parallel()
	w := withMonitor(newWorld(t, "a"))
	stopped := monitors(w)
	signalMonitors(w, syscall.SIGSTOP)
	w.eventually("another monitor", func() bool {
		w.sh("echo new >a").wantStatus(0)
		now := monitors(w)
		return len(now) == 1 && !slices.Contains(stopped, now[0])
	})
}

func TestAMonitorHoldsNoMount(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	w := newWorld(t, "a")
	mount(w, w.state, "tmpfs", "tmpfs", 0, "mode=700")
	withMonitor(w)
	w.eventually("the state folder to be free", func() bool { return syscall.Unmount(w.state, 0) == nil })
}
