package guard

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// maxBatch bounds the bytes of the operands of one rm, well below ARG_MAX.
const maxBatch = 100_000

func findRm() (string, error) {
	path, found := state.Program("rm")
	if !found {
		return "", errors.New("the real rm was not found on PATH, in /usr/bin or in /bin")
	}
	return path, nil
}

// becomeRm replaces this process with the real rm. It returns only on failure.
func becomeRm(argv, env []string) error {
	path, err := findRm()
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, argv, env))
}

// isBusybox reports whether the real rm removes `link/` itself, where others
// empty the folder behind it.
func isBusybox() bool {
	path, _ := findRm()
	return filepath.Base(fsx.Physical(path)) == "busybox"
}

// isGNU reports whether the real rm is GNU's, which is known to remove nothing for
// an operand such as d/. or file/.
var isGNU = sync.OnceValue(func() bool {
	path, _ := findRm()
	version, _ := (&exec.Cmd{Path: path, Args: []string{"rm", "--version"}}).Output()
	return strings.HasPrefix(string(version), "rm (GNU coreutils)")
})

// execute runs a command as the real rm, and returns its status as a shell gives it.
func execute(rm *exec.Cmd) (status int, err error) {
	if rm.Path, err = findRm(); err != nil {
		return 0, err
	}
	rm.SysProcAttr = endWithParent()
	if err := rm.Run(); rm.ProcessState == nil {
		return 0, err
	}
	if wait, ok := rm.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return rm.ProcessState.ExitCode(), nil
}

// tryFlags has the real rm read flags with nothing to remove, and say what it does not
// take. The status is 0 if it takes them all.
func tryFlags(name string, flags []string) (status int, err error) {
	var complaint bytes.Buffer
	status, err = execute(&exec.Cmd{Args: slices.Concat([]string{name}, flags, []string{"-f", "--", ""}), Stderr: &complaint})
	if status != 0 {
		_, _ = complaint.WriteTo(os.Stderr)
	}
	return status, err
}

// runRm has the real rm remove operands, and returns its worst status. argv is what comes
// before them. If a signal ends it, the rest is not removed.
func runRm(argv, operands, env []string) (worst int, err error) {
	for len(operands) > 0 && err == nil && worst < 128 {
		n, size := 1, len(operands[0])
		for ; n < len(operands) && size+len(operands[n]) < maxBatch; n++ {
			size += len(operands[n]) + 9 // its NUL and its pointer
		}
		var status int
		status, err = execute(&exec.Cmd{
			Args: slices.Concat(argv, operands[:n]), Env: env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		})
		operands = operands[n:]
		worst = max(worst, status)
	}
	return worst, err
}

// handledEnv returns the environment for a real rm whose files the guard has seen to,
// so that the watch does not keep them again.
func handledEnv() []string { return append(os.Environ(), state.HandledVar+"=1") }
