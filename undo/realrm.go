package undo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"safesh/internal/state"
	"safesh/snapshot"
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

// BecomeRm replaces this process with the real rm. It returns only on failure.
func BecomeRm(argv []string) error {
	path, err := findRm()
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}

// isBusybox reports whether the real rm removes `link/` itself, where others
// empty the folder behind it.
func isBusybox() bool {
	path, _ := findRm()
	return filepath.Base(snapshot.Physical(path)) == "busybox"
}

// runRm has the real rm remove operands, and returns its worst status. If a
// signal ends it, the rest is not removed.
func runRm(name string, flags, operands []string) (status int, err error) {
	path, err := findRm()
	for len(operands) > 0 && err == nil && status < 128 {
		n, size := 1, len(operands[0])
		for ; n < len(operands) && size+len(operands[n]) < maxBatch; n++ {
			size += len(operands[n]) + 9 // its NUL and its pointer
		}
		rm := exec.Cmd{Path: path, Args: slices.Concat([]string{name}, flags, []string{"--"}, operands[:n]),
			Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: endWithParent()}
		operands = operands[n:]
		if err = rm.Run(); rm.ProcessState == nil {
			break
		}
		err, status = nil, max(status, rm.ProcessState.ExitCode())
		if wait, ok := rm.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
			status = 128 + int(wait.Signal())
		}
	}
	return status, err
}
