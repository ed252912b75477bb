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
	name := filepath.Base(args[0])
	dir := state.LiveDir()
	origin := places.Begin("", "", dir)
	who := string(session.Current(dir).Wrapped(places.NewID(), name))
	env, bash := wrapEnvironment(origin, who)
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // PATH has said so
		return cannotRun(args[0], err)
	}
	if args[0] == "bash" && bash != "" {
		path = bash
	}
	env.Set("_", path)
	env = append(env, setup.LocalVariables()...)
	if a := agents.Named(name); a != nil {
		args = withinReach(a, path, args, dir)
	}
	status, err := run.Wrap(parent.Program{Path: path, Argv: args, Env: env}, name, origin, who)
	if err != nil {
		return cannotRun(args[0], err)
	}
	return exit{status: status}
}

// wrapEnvironment makes safesh the shell of a wrapped program. bash is the link to it, or "".
func wrapEnvironment(origin state.Origin, who string) (env places.Environment, bash string) {
	env, guardDir := places.Carry(origin, who)
	bash, err := run.LinkIn(guardDir, "wrap", "bash")
	if err != nil {
		warn(report.Error(fmt.Errorf("safesh cannot stand in for bash, so no line will be gated: %w", err)))
		return env, ""
	}
	env.PutFirst(filepath.Dir(bash))
	env.PutFirst(guardDir)
	env.Set("SHELL", bash)
	for _, a := range agents.All() {
		if name := a.Shell.Variable; name != "" && env.Get(name) == "" {
			env.Set(name, bash)
		}
	}
	if err := env.HandOver(guardDir, bash); err != nil {
		warn(report.Error(fmt.Errorf("a line that is given to a shell by its path will not be gated: %w", err)))
	}
	return env, bash
}

// cannotRun ends with the status that a shell gives a program that does not start.
func cannotRun(program string, cause error) error {
	const statusCannotRun, statusNotFound = 126, 127
	if failure, ok := errors.AsType[*exec.Error](cause); ok {
		cause = failure.Err
	}
	status := statusCannotRun
	if errors.Is(cause, fs.ErrNotExist) || errors.Is(cause, exec.ErrNotFound) {
		status = statusNotFound
	}
	return exit{status, report.Error(fmt.Errorf("cannot run %s: %w", text.Show(program), cause))}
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
