package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"safesh/internal/demo"
)

func runDemo(*call) error {
	// We outlive the shell whatever the signal, so as to clean up after it.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	status := 1
	sandbox, err := demo.Create()
	if err == nil {
		fmt.Print(demo.Tour)
		status, err = runShellIn(sandbox, signals)
	}
	if err = errors.Join(err, sandbox.Remove()); err != nil {
		return err
	}
	return exit{status: status}
}

func runShellIn(sandbox demo.Demo, signals <-chan os.Signal) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	shell := exec.Command(self)
	shell.Args[0] = "safesh"
	shell.Dir = sandbox.Project()
	shell.Env = sandbox.Env()
	shell.Stdin = os.Stdin
	shell.Stdout = os.Stdout
	shell.Stderr = os.Stderr
	if err := shell.Start(); err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGHUP || received == syscall.SIGTERM {
				_ = shell.Process.Signal(syscall.SIGHUP)
			}
		}
	}()
	_ = shell.Wait() // the status is all that matters
	if status := shell.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return shell.ProcessState.ExitCode(), nil
}
