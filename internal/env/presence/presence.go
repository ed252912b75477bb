// Package presence tells whether the prompt or the agent that raised a request is still
// there. A prompt holds a lock on a file beside its requests, which the kernel releases
// however it ends. An agent is known by its process. A session that has left neither
// is never taken to have ended.
package presence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

func path(dir, id string) string {
	return filepath.Join(dir, fmt.Sprintf("open-%.16x", sha256.Sum256([]byte(id))))
}

// Hold marks a session as open in a folder of requests, until the file is closed.
func Hold(dir, id string) (*os.File, error) {
	file, err := os.OpenFile(path(dir, id), os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH); err != nil {
		file.Close()
		return nil, err
	}
	// Files in that folder are cleared by their age.
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now())
	return file, nil
}

// Ended reports whether a session was held and no longer is, or its agent has exited.
func Ended(dir, id string) bool {
	file, err := os.OpenFile(path(dir, id), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return agentEnded(dir, id)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// agentRecord holds a version, the place where the pid counts, the pid, and its start.
const agentRecord = "1 %q %d %q\n"

// NoteAgent records which process is the agent of a session that has raised a request.
// In a sandbox that hides the agent, it takes back any earlier record.
func NoteAgent(dir, id string) {
	file := path(dir, id) + ".agent"
	if agent, found := session.AgentProcess(); found {
		_ = state.WriteFile(file, fmt.Appendf(nil, agentRecord, here(), agent.PID, agent.Started))
	} else {
		_ = os.Remove(file)
	}
}

func agentEnded(dir, id string) bool {
	var place, started string
	var pid int
	record := fsx.ReadSmall(fsx.Cwd, path(dir, id)+".agent")
	_, err := fmt.Sscanf(record, agentRecord, &place, &pid, &started)
	if err != nil || place != here() || pid <= 0 {
		return false
	}
	if p, found := session.Find(pid); found {
		return p.Started != started
	}
	return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// here names this machine and, on Linux, this PID namespace.
func here() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return host + " " + namespace
}
