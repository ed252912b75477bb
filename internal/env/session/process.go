package session

import (
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A Process is a running program, as it was when Find looked.
type Process struct {
	PID, Parent int
	// Name is the kernel's short name for it.
	Name string
	// Started tells it from a later process with the same pid.
	Started string

	leader  bool // of a process session
	stopped bool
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

// Ancestors yields the processes above this one, nearest first, short of pid 1.
func Ancestors() iter.Seq[Process] { return Lineage(os.Getppid()) }

// Lineage yields a process and then those above it, short of pid 1.
func Lineage(first int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		// The bound guards against a cycle of reused pids.
		for pid, depth := first, 0; pid > 1 && depth < 256; depth++ {
			p, ok := Find(pid)
			if !ok || !yield(p) {
				return
			}
			pid = p.Parent
		}
	}
}

// IsShell reports whether the process is a shell, or safesh.
func (p Process) IsShell() bool { return slices.Contains(shellNames[:], p.Name) }

// IsRelay reports whether the process only passes one command on, as timeout does.
func (p Process) IsRelay() bool { return slices.Contains(relayNames[:], p.Name) }

// transient reports whether the process may last for one command only. A shell
// lasts longer if it leads a terminal's session and prompts.
func (p Process) transient() bool {
	if !p.IsShell() {
		return p.IsRelay()
	}
	return !p.leader || !p.Prompts()
}

// runsLine reports whether a shell was given -c.
func (p Process) runsLine() bool {
	return slices.ContainsFunc(p.Arguments(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	})
}

// Prompts reports whether a shell was given neither a command nor a script.
func (p Process) Prompts() bool {
	args := p.Arguments()
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	return len(args) > 0 && !slices.ContainsFunc(args[1:], isOperand)
}

func (p Process) identity() string { return strconv.Itoa(p.PID) + " " + p.Started }
