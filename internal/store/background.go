package store

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"safesh/internal/config"
	"safesh/internal/fsx"
)

const (
	// SweepName is the program name under which safesh calls Sweep. Its arguments are the
	// state folder and the working directory.
	SweepName = "safesh-sweep"
	// ProbeName is the program name under which safesh calls Probe.
	ProbeName = "safesh-probe"
	// probeLimit is how long a mount has to answer.
	probeLimit = time.Second
)

// SweepInBackground starts Sweep in a process of its own. If that fails, the next tidying carries on.
func (s *Store) SweepInBackground() {
	StartApart(append(os.Environ(), config.PathVar+"="+s.Config, "HOME="+s.Home), SweepName, s.StateDir, s.Dir)
}

// StartApart starts a safesh under another name, and does not wait for it.
func StartApart(env []string, argv ...string) {
	if cmd := detached(argv...); cmd != nil {
		cmd.Env = env
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }()
		}
	}
}

// detached prepares a safesh that holds none of the caller's descriptors, so that
// nobody waits for it.
func detached(argv ...string) *exec.Cmd {
	self, err := os.Executable()
	inherited, listErr := fsx.List(fsx.Cwd, fsx.Physical("/dev/fd"))
	if err != nil || listErr != nil {
		return nil
	}
	const standard = 3
	closed := 0
	for _, name := range inherited {
		fd, _ := strconv.Atoi(name)
		closed = max(closed, fd+1-standard)
	}
	return &exec.Cmd{Path: self, Args: argv, Dir: "/", ExtraFiles: make([]*os.File, closed), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// answers reports whether a mount answers in time. Another process asks, because
// one that is waiting for a server may be unable to end.
func answers(point string) bool {
	probe := detached(ProbeName, point)
	if probe == nil || probe.Start() != nil {
		return false
	}
	done := make(chan error, 1)
	go func() { done <- probe.Wait() }()
	select {
	case err := <-done:
		return err == nil
	case <-time.After(probeLimit):
		_ = probe.Process.Kill()
		return false
	}
}

// Probe asks a mount a question that no cache answers.
func Probe(point string) error {
	_, err := fsx.SpaceAt(point)
	return err
}
