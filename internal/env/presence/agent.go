package presence

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// agentRecord holds a version, the place where the pid counts, the pid, and its start.
const agentRecord = "1 %q %d %q\n"

// NoteAgent records which process is the agent of a session that has raised a request.
// In a sandbox that hides the agent, it takes back any earlier record.
func NoteAgent(store, id string) {
	file := path(store, id) + ".agent"
	if agent, found := session.AgentProcess(); found {
		_ = state.WriteFile(file, fmt.Appendf(nil, agentRecord, here(), agent.PID, agent.Started))
	} else {
		_ = os.Remove(file)
	}
}

func agentEnded(store, id string) bool {
	var place, started string
	var pid int
	record := fsx.ReadSmall(fsx.Cwd, path(store, id)+".agent")
	if _, err := fmt.Sscanf(record, agentRecord, &place, &pid, &started); err != nil || place != here() || pid <= 0 {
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
