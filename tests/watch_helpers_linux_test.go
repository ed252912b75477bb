package tests

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"safesh/internal/env/session"
)

// watchedWorld is a world in which every line is watched whole, whoever runs the tests.
func watchedWorld(t testing.TB, files ...string) *world {
	t.Helper()
	return newWorld(t, files...).with("SAFESH_WATCH=on")
}

// buildFileop puts a static program beside safesh, and its twin in Python.
var buildFileop = sync.OnceValues(func() (string, error) {
	program := filepath.Join(filepath.Dir(safeshBin), "fileop")
	if os.Getenv(builtVar) != "" {
		return program, nil
	}
	build := exec.Command("go", "build", "-o", program, "./testdata/fileop")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return program, exec.Command("install", "-m", "644", "testdata/fileop/fileop.py", program+".py").Run()
})

func fileop(t testing.TB) string {
	t.Helper()
	program, err := buildFileop()
	must(t, err)
	return program
}

// inBash runs a line without safesh.
func (w *world) inBash(line string) result {
	w.t.Helper()
	return w.finish(w.command("/bin/bash", "-c", line))
}

// projectStates describes all that is in the project, by relative path.
func (w *world) projectStates() fileStates {
	states := fileStates{}
	_ = filepath.WalkDir(w.app, func(path string, _ fs.DirEntry, _ error) error {
		one := fileStates{}
		one.add(path)
		states[strings.TrimPrefix(path, w.app+"/")] = one[path]
		return nil
	})
	delete(states, w.app)
	return states
}

// A shownLine is what show --json says.
type shownLine struct {
	ID, Command string
	Loss        bool
	Operations  []struct{ Op, Path, To string }
	Missed      []struct{ Path, Reason string }
}

// keptLines returns all that the store has, newest first.
func (w *world) keptLines() (lines []shownLine) {
	w.t.Helper()
	for row := range strings.Lines(w.safesh("list", "--all", "--json").wantStatus(0).stdout) {
		var line shownLine
		must(w.t, json.Unmarshal([]byte(row), &line))
		must(w.t, json.Unmarshal([]byte(w.safesh("show", "--json", line.ID).wantStatus(0).stdout), &line))
		lines = append(lines, line)
	}
	return lines
}

func (w *world) holds(name, content string) bool {
	data, err := os.ReadFile(w.path(name))
	return err == nil && string(data) == content
}

func (w *world) wantHeld(name, content string) {
	w.t.Helper()
	if data, err := os.ReadFile(w.path(name)); err != nil || string(data) != content {
		w.t.Fatalf("%s holds %q (%v), want %q", name, data, err, content)
	}
}

// eventually waits for something that another process is to bring about.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s; running: %v", what, w.inhabitants())
		}
	}
}

// pidIn waits for a line to write a process ID to a file.
func (w *world) pidIn(name string) (pid int) {
	w.t.Helper()
	w.eventually(name, func() bool {
		data, _ := os.ReadFile(w.path(name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 1
	})
	return pid
}

// inhabitants returns the command line of each process that has the world's environment.
func (w *world) inhabitants() map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if env, _ := os.ReadFile(folder + "/environ"); strings.Contains(string(env), "HOME="+w.home+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			argv, _ := os.ReadFile(folder + "/cmdline")
			found[pid] = strings.ReplaceAll(string(argv), "\x00", " ")
		}
	}
	return found
}

// inhabitant waits for a process whose command line starts so, and returns its ID. A child
// that it is just starting has the same command line for a moment, and does not count.
func (w *world) inhabitant(start string) (found int) {
	w.t.Helper()
	w.eventually(start, func() bool {
		all := w.inhabitants()
		for pid, argv := range all {
			if p, alive := session.Find(pid); alive && strings.HasPrefix(argv, start) && all[p.Parent] != argv {
				found = pid
			}
		}
		return found != 0
	})
	return found
}

func (w *world) awaitNobody() {
	w.t.Helper()
	w.eventually("all processes to end", func() bool { return len(w.inhabitants()) == 0 })
}

// launch starts a line in a process group of its own, which ends with the test.
func (w *world) launch(shell, line string) *exec.Cmd {
	w.t.Helper()
	cmd := w.command(shell, "-c", line)
	cmd.SysProcAttr.Setpgid = true
	must(w.t, cmd.Start())
	w.t.Cleanup(func() {
		for pid := range w.inhabitants() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return cmd
}

// ending waits for a command, and says how it ended.
func ending(cmd *exec.Cmd) string {
	_ = cmd.Wait()
	return strings.TrimSuffix(cmd.ProcessState.String(), " (core dumped)")
}
