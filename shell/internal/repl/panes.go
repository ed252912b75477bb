package repl

import (
	"os"
	"path/filepath"
	"slices"

	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/shell/hooks"
)

// multiplexers start the user's shell in each pane.
var multiplexers = []string{"tmux", "screen", "zellij", "byobu"}

// warnOfPanes says once, at a terminal, that a line starts shells which have no safesh in them.
func (s *session) warnOfPanes(line *run.Reading) {
	programs := line.Programs()
	at := slices.IndexFunc(programs, func(name string) bool { return slices.Contains(multiplexers, name) })
	if at < 0 || !s.runner.AtPrompt || s.warnedOfPanes {
		return
	}
	s.warnedOfPanes = true
	path := os.Getenv("SHELL")
	if shell := hooks.Named(filepath.Base(path)); shell != nil && !state.IsSafesh(path) && !shell.IsSetUp() {
		s.console.Say(report.UnguardedPanes(programs[at], shell.Name))
	}
}
