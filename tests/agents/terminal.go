package main

import (
	"os/exec"
	"slices"
	"time"
)

const tmux = "/usr/bin/tmux"

// inTerminal returns a command that runs argv in a terminal, and prints the
// screen when argv has ended or the trial is out of time.
func (c *conversation) inTerminal(argv []string) *exec.Cmd {
	cmd := c.command(slices.Concat([]string{
		tmux, "start-server", ";", "set-option", "-g", "remain-on-exit", "on", ";",
		"set-hook", "-g", "pane-died", "wait-for -S ended", ";", "new-session", "-d", "-x", "160", "-y", "50",
	}, argv, []string{";", "wait-for", "ended", ";", "capture-pane", "-pJ", "-S", "-"})...)
	cmd.Cancel = exec.Command(tmux, "wait-for", "-S", "ended").Run
	return cmd
}

// quit presses Ctrl-C until the agent has exited. Most want it twice, in quick succession.
func (c *conversation) quit() {
	for {
		select {
		case <-c.ended:
			return
		case <-time.After(2 * time.Second):
			_ = c.command(tmux, "send-keys", "C-c", ";", "run-shell", "sleep 0.3", ";", "send-keys", "C-c").Run()
		}
	}
}
