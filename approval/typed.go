package approval

import (
	"os"
	"slices"
	"strconv"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
)

// A shell that has only safesh's hook exports these. No gate has read its line.
const (
	// shellVar has the shell's process ID.
	shellVar = "SAFESH_SHELL"
	// typedRmVar is 1 while it runs a line that has the word rm.
	typedRmVar = "SAFESH_TYPED_RM"
)

// IsHooked reports whether a line was typed at such a shell.
func IsHooked(line state.Origin) bool { return os.Getenv(shellVar) == strconv.Itoa(line.Owner) }

// IsTyped reports whether this process is an rm that was typed there, and so is to be
// reviewed. One in a script or a build is not, even if the same line starts that.
func IsTyped(line state.Origin) bool {
	if os.Getenv(typedRmVar) != "1" || !IsHooked(line) {
		return false
	}
	shell, _ := session.Find(line.Owner)
	parent := os.Getppid()
	for p := range session.Ancestors() {
		if p.PID == line.Owner || !runsTypedCommand(p, shell) {
			break
		}
		parent = p.Parent
	}
	return parent == line.Owner
}

// runsTypedCommand reports whether a process below the shell takes its commands from the line's text.
func runsTypedCommand(p, shell session.Process) bool {
	if p.IsRelay() || slices.Contains([]string{"find", "fd", "fdfind"}, p.Name) {
		return true
	}
	args := p.Arguments()
	isSubshell := p.Name == shell.Name && slices.Equal(args, shell.Arguments())
	return isSubshell || (p.IsShell() && slices.Contains(args, "-c"))
}
