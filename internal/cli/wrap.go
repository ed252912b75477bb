package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/parent"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/text"
)

func runWrap(c *call) error {
	args := c.args
	// Whatever follows the program's name is the program's.
	switch {
	case len(args) > 0 && args[0] == "--":
		args = args[1:]
	case len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-':
		return c.parse() // it has no flags, so this fails or gives the help
	}
	if len(args) == 0 {
		return c.misuse("name the program to run")
	}
	dir := state.LiveDir()
	origin := places.Begin("", "", dir)
	who := string(session.Current(dir).Wrapped(places.NewID(), filepath.Base(args[0])))
	env, guardDir := places.Carry(origin, who)
	path, err := exec.LookPath(args[0])
	if errors.Is(err, exec.ErrDot) { // PATH has said so
		err = nil
	}
	if bash, linkErr := run.LinkIn(guardDir, "wrap", "bash"); linkErr == nil {
		env.PutFirst(filepath.Dir(bash))
		env.PutFirst(guardDir)
		env.Set("SHELL", bash)
		for _, a := range agents.All() {
			if name := a.Shell.Variable; name != "" && env.Get(name) == "" {
				env.Set(name, bash)
			}
		}
		if args[0] == "bash" {
			path = bash
		}
		if err := env.HandOver(guardDir, bash); err != nil {
			warn(report.Error(fmt.Errorf("a line that is given to a shell by its path will not be gated: %w", err)))
		}
	} else {
		warn(report.Error(fmt.Errorf("safesh cannot stand in for bash, so no line will be gated: %w", linkErr)))
	}
	env.Set("_", path)
	status := 0
	if err == nil {
		env = append(env, setup.LocalVariables()...)
		if a := agents.Named(filepath.Base(args[0])); a != nil {
			args = withinReach(a, path, args, dir)
		}
		status, err = run.Wrap(parent.Program{Path: path, Argv: args, Env: env}, filepath.Base(args[0]), origin, who)
	}
	if err == nil {
		return exit{status: status}
	}
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		err = failure.Err
	}
	const statusCannotRun, statusNotFound = 126, 127
	status = statusCannotRun
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		status = statusNotFound
	}
	return exit{status, report.Error(fmt.Errorf("cannot run %s: %w", text.Show(args[0]), err))}
}

// withinReach returns the arguments that keep an agent's work below wrap. It names
// each choice of the user's that moves the work out of the watch's reach.
func withinReach(a *agents.Profile, path string, args []string, dir string) []string {
	for _, o := range setup.Obstacles(a, setup.Ways{}, dir) {
		if o.Effect == agents.Container {
			warn(report.WrapObstacle(a, o))
		}
	}
	args, asked := setup.Local(a, path, args)
	if asked != "" {
		warn(report.WrapServer(a, asked))
	}
	return args
}
