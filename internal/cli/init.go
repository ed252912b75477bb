package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"safesh/internal/text"
	"safesh/shell/hooks"
)

// runInit prints a shell's hook. That calls it again around each line, with --begin and --end.
func runInit(c *call) error {
	shell := hooks.Named(c.args[0])
	signal.Ignore(syscall.SIGQUIT) // as the shells do, which would go on to run the line
	switch {
	case shell == nil:
		return c.misuse("there is no hook for " + text.Show(c.args[0]))
	case c.end:
		warn(hooks.End())
	case c.begin != 0:
		typed, err := hooks.ReadTyped(os.Stdin)
		if err != nil {
			return err
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil) // in zsh the writer is our child, and a container may collect no orphans
		fmt.Print(shell.Begin(c.begin, typed))
	default:
		code, err := shell.Init()
		if err != nil {
			return fmt.Errorf("this shell is not guarded: %w", err)
		}
		return printResult(code)
	}
	return nil
}
