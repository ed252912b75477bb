package tests

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestLoad runs many shells at once on one state folder. SAFESH_TEST_LOAD=full
// gives it 50 shells and 100 cycles.
func TestLoad(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("counting processes and descriptors needs /proc")
	}
	shells, cycles := 8, 8
	if os.Getenv("SAFESH_TEST_LOAD") == "full" {
		shells, cycles = 50, 100
	}
	w := newWorld(t)
	// Under strict, a line whose target is gone is stopped too. So a line runs only on an approval.
	w.configure("strict = true")
	var group sync.WaitGroup
	for i := range shells {
		name := fmt.Sprintf("load%d", i)
		w.create(name+"/build/a.o", name+"/build/sub/b.o")
		group.Go(func() {
			if err := runLoadShell(w.with("SAFESH_SESSION="+name).in(name), name, cycles); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	group.Wait()
	// A line that finds the store locked leaves the tidying to a process in the background.
	w.eventually("all processes to end", func() bool { return len(processesWith("SAFESH_STATE_DIR="+w.state)) == 0 })
	w.history().wantNoArea()

	requests, _ := filepath.Glob(w.state + "/requests/*")
	if len(requests) < shells*cycles {
		t.Fatalf("only %d files of requests", len(requests))
	}
	longAgo := time.Now().Add(-48 * time.Hour)
	for _, path := range requests {
		_ = os.Chtimes(path, longAgo, longAgo)
	}
	w.stop("rm -rf load0/build")
	// Each shell may have one request that is still pending, with its links.
	if left, _ := filepath.Glob(w.state + "/requests/*"); len(left) > 3*shells+4 {
		t.Errorf("%d of %d files of requests are left", len(left), len(requests))
	}
}

// runLoadShell takes one long-lived shell through stop, validate, retry and
// undo. Each retry races with a second process of the same session.
func runLoadShell(w *world, name string, cycles int) error {
	const line = "echo >>ran; rm -rf build"
	before := w.inventory(name + "/build")
	sh, err := startLoadShell(w)
	if err != nil {
		return err
	}
	defer sh.end()
	var baseline int
	for cycle := range cycles {
		stopped := sh.run(line)
		id := requestPattern.FindStringSubmatch(stopped.stdout)
		if stopped.status != 75 || id == nil {
			return fmt.Errorf("cycle %d, stop: %s", cycle, stopped)
		}
		if r := sh.run("validate_rm " + id[1]); r.status != 0 {
			return fmt.Errorf("cycle %d, validate: %s", cycle, r)
		}
		rival := make(chan result)
		go func() { rival <- w.sh(line) }()
		first, second := sh.run(line), <-rival
		ran, _ := os.ReadFile(w.path(name + "/ran"))
		if (first.status == 0) == (second.status == 0) || len(ran) != 1 || w.exists(name+"/build") {
			return fmt.Errorf("cycle %d: the line has run %d times\n%s\n%s", cycle, len(ran), first, second)
		}
		if r := sh.run("safesh undo"); r.status != 0 || w.exists(name+"/ran") || !maps.Equal(w.inventory(name+"/build"), before) {
			return fmt.Errorf("cycle %d, undo: %s\nlist: %s", cycle, r, w.safesh("list", "--all"))
		}
		if cycle == 1 {
			baseline = descriptorsWith("SAFESH_SESSION="+name, w)
		}
	}
	// A shell may hold a pipe or two for a moment after a command. A leak grows with each cycle.
	if open := descriptorsWith("SAFESH_SESSION="+name, w); baseline == 0 || open > baseline+4 {
		return fmt.Errorf("%d descriptors were open at first, and %d at the end", baseline, open)
	}
	return nil
}

// A loadShell is a safesh that reads commands from a pipe.
type loadShell struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func startLoadShell(w *world) (*loadShell, error) {
	prepared := w.command(safeshBin)
	cmd := exec.CommandContext(w.t.Context(), safeshBin) // the full load outlasts the usual deadline
	cmd.Dir, cmd.Env = prepared.Dir, prepared.Env
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	return &loadShell{cmd, input, bufio.NewReader(output)}, cmd.Start()
}

// run returns a line's status, and both its outputs as stdout.
func (s *loadShell) run(line string) (r result) {
	fmt.Fprintf(s.input, "%s\necho \"status=$?\"\n", line)
	for {
		got, err := s.output.ReadString('\n')
		if status, ended := strings.CutPrefix(got, "status="); ended {
			r.status, _ = strconv.Atoi(strings.TrimSpace(status))
			return r
		}
		if r.stdout += got; err != nil {
			r.status = -1
			return r
		}
	}
}

func (s *loadShell) end() {
	s.input.Close()
	_ = s.cmd.Wait()
}

// processesWith lists the /proc folders of the processes that have all these variables.
func processesWith(variables ...string) (dirs []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		env, _ := os.ReadFile(dir + "/environ")
		has := true
		for _, variable := range variables {
			has = has && bytes.Contains(env, []byte(variable+"\x00"))
		}
		if has {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func descriptorsWith(variable string, w *world) (open int) {
	for _, dir := range processesWith(variable, "SAFESH_STATE_DIR="+w.state) {
		entries, _ := os.ReadDir(dir + "/fd")
		open += len(entries)
	}
	return open
}
