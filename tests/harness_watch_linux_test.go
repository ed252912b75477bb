package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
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

// awaitPIDFile waits for a line to write a process ID to a file.
func awaitPIDFile(w *world, name string) (pid int) {
	w.t.Helper()
	w.eventually(name, func() bool {
		data, _ := os.ReadFile(w.path(name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 1
	})
	return pid
}
