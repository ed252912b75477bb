package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"safesh/internal/env/session"
)

// processes are those that have a world's environment. Without /proc there seem to be none.
type processes struct{ w *world }

func (w *world) processes() processes { return processes{w} }

// start has a shell run a line in a process group of its own. All processes end with the test.
func (p processes) start(shell, line string) *exec.Cmd {
	p.w.t.Helper()
	cmd := p.w.command(shell, "-c", line)
	cmd.SysProcAttr.Setpgid = true
	must(p.w.t, cmd.Start())
	p.w.t.Cleanup(p.killAll)
	return cmd
}

func (p processes) killAll() {
	for pid := range p.list() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// list returns the command line of each, by its ID.
func (p processes) list() map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if env, _ := os.ReadFile(folder + "/environ"); strings.Contains(string(env), "HOME="+p.w.home+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			argv, _ := os.ReadFile(folder + "/cmdline")
			found[pid] = strings.ReplaceAll(string(argv), "\x00", " ")
		}
	}
	return found
}

// await waits for a process whose command line starts so, and returns its ID. A child
// that it is just starting has the same command line for a moment, and does not count.
func (p processes) await(start string) (found int) {
	p.w.t.Helper()
	p.w.eventually(start, func() bool {
		all := p.list()
		for pid, argv := range all {
			if process, alive := session.Find(pid); alive && strings.HasPrefix(argv, start) && all[process.Parent] != argv {
				found = pid
			}
		}
		return found != 0
	})
	return found
}

// awaitOpen waits until one of them has a file open.
func (p processes) awaitOpen(name string) {
	p.w.t.Helper()
	isFile := func(link string) bool {
		target, _ := os.Readlink(link)
		return target == p.w.path(name)
	}
	p.w.eventually(name+" to be opened", func() bool {
		for pid := range p.list() {
			if links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)); slices.ContainsFunc(links, isFile) {
				return true
			}
		}
		return false
	})
}

func (p processes) awaitNone() {
	p.w.t.Helper()
	p.w.eventually("all processes to end", func() bool { return len(p.list()) == 0 })
}

// ending waits for a command, and says how it ended.
func ending(cmd *exec.Cmd) string {
	_ = cmd.Wait()
	return strings.TrimSuffix(cmd.ProcessState.String(), " (core dumped)")
}

// untilInHome returns a command, with its semicolon, that waits for a file of that name there.
func untilInHome(name string) string { return "until [ -e ~/" + name + " ]; do sleep .02; done; " }
