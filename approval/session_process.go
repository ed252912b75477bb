package approval

import (
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"safesh/internal/state"
)

// A process is one of our ancestors.
type process struct {
	pid, parent int
	name        string
	started     string // tells it from a later process with the same pid
	leader      bool   // of a process session
}

var (
	shellNames = [...]string{"bash", "sh", "dash", "zsh", "ksh", "ash", "fish", "safesh"}
	// relayNames are started anew for each command, and only pass it on.
	relayNames = [...]string{
		"timeout", "env", "nice", "ionice", "nohup", "time", "stdbuf", "setsid", "flock", "xargs", "script",
		"sudo", "doas", "su", "runuser", "strace", "bwrap", "sandbox-exec", "sshd", "sshd-session",
		"rm", "validate_rm",
	}
)

// ancestors yields the processes above this one, nearest first, short of pid 1.
func ancestors() iter.Seq[process] {
	return func(yield func(process) bool) {
		// The bound guards against a cycle of reused pids.
		for pid, depth := os.Getppid(), 0; pid > 1 && depth < 256; depth++ {
			p, ok := findProcess(pid)
			if !ok || !yield(p) {
				return
			}
			pid = p.parent
		}
	}
}

// caller identifies the program that sends one command after another. In a
// sandbox that hides it, the user and the workspace stand for it.
func caller(dir string) string {
	for p := range ancestors() {
		if !p.transient() {
			return strconv.Itoa(p.pid) + " " + p.started
		}
	}
	return strconv.Itoa(os.Geteuid()) + " " + state.Workspace(dir)
}

// transient reports whether the process may last for one command only. A shell
// lasts longer if it leads a terminal's session and prompts.
func (p process) transient() bool {
	if !slices.Contains(shellNames[:], p.name) {
		return slices.Contains(relayNames[:], p.name)
	}
	return !p.leader || !p.prompts()
}

// runsLine reports whether a shell was given -c.
func (p process) runsLine() bool {
	return slices.ContainsFunc(p.arguments(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	})
}

// prompts reports whether a shell was given neither a command nor a script.
func (p process) prompts() bool {
	args := p.arguments()
	return len(args) > 0 && !slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
