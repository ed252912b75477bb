// Package git runs git for safesh's own purposes, and reads git's command line and files.
//
// safesh asks about repositories that the user has only unpacked or is about to delete,
// so a [Command] runs no program that a repository's settings name, and has a time limit.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"safesh/internal/env/state"
)

// DefaultTimeout is the time limit of a Command that sets none.
const DefaultTimeout = 10 * time.Second

var (
	// ErrNotInstalled means that there is no git on PATH or in the system's directories.
	ErrNotInstalled = errors.New("git is not installed")
	// ErrTimeout means that git was killed at its time limit.
	ErrTimeout = errors.New("git did not answer in time")
)

// An ExitError is a git that ran and failed.
type ExitError struct {
	Status int // -1 after a signal
	Stderr string
}

func (e *ExitError) Error() string {
	if first, _, _ := strings.Cut(e.Stderr, "\n"); first != "" {
		return "git said: " + first
	}
	return fmt.Sprintf("git ended with status %d", e.Status)
}

// A Command is one run of git. It reaches no remote, and does not refresh the index
// on the side. Files are read without their filters, so one that needs a filter
// may look modified.
type Command struct {
	// Dir is where git starts; "" is the working directory.
	Dir string
	// Args are git's own options, if any, and then a built-in command with its arguments.
	Args  []string
	Stdin io.Reader
	// Env holds NAME=value entries that are added to the environment, such as GIT_INDEX_FILE.
	Env []string
	// Inherit keeps GIT_DIR and the like from safesh's own environment. Without it,
	// only Dir, Args and Env choose the repository.
	Inherit bool
	// Timeout is DefaultTimeout if it is zero.
	Timeout time.Duration

	// files become the descriptors from 3 on.
	files []*os.File
}

// Output runs git and returns what it printed, also after an error.
func (c Command) Output() ([]byte, error) { return c.OutputContext(context.Background()) }

// OutputContext is Output for a caller that may give up early.
func (c Command) OutputContext(ctx context.Context) ([]byte, error) {
	program, found := state.Program("git")
	if !found {
		return nil, ErrNotInstalled
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, DefaultTimeout))
	defer cancel()
	args, err := c.safeArgs(ctx, program)
	if err != nil {
		return nil, err
	}
	return c.run(ctx, program, args, c.Stdin)
}

func (c Command) run(ctx context.Context, program string, args []string, stdin io.Reader) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.Dir
	cmd.Env = c.environment(cmd.Environ())
	cmd.Stdin = stdin
	cmd.ExtraFiles = c.files
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	// Ctrl-C has to reach git through ctx. If git died of it first, the caller would carry on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// git removes its lock files on SIGTERM. SIGKILL follows after WaitDelay.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = ErrTimeout
	case ctx.Err() != nil:
		err = fmt.Errorf("running git: %w", ctx.Err())
	case exited:
		err = &ExitError{Status: exit.ExitCode(), Stderr: stderr.String()}
	default:
		err = fmt.Errorf("running git: %w", err)
	}
	return stdout.Bytes(), err
}
