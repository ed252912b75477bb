package cli

import (
	"os"

	"safesh/internal/run"
	"safesh/internal/tty"
	"safesh/shell"
)

func runShell(argv []string) int {
	status := shell.Main(argv, newShellGate())
	// With no daemon, leaving the prompt is a chance to release what has expired.
	if tty.Is(os.Stdin) {
		run.Tidy(openStore())
	}
	return status
}
