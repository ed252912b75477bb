package shell

import (
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/run"
	"safesh/internal/text"
	"safesh/shell/internal/invoke"
)

// runScript is `safesh FILE`. No gate reads the file: the rm guard sees its calls.
func runScript(in *invoke.Invocation, gate *approval.Gate) int {
	dir := state.LiveDir()
	env := invoke.NewEnvironment(in, gate.Session, places.Begin("", strings.Join(in.Operands, " "), dir))
	code, known := readScript(in.Operands[0])
	start := invoke.Startup{Carrier: "BASH_ENV", Then: "BASH_ENV", Profile: in.ReadsProfile()}
	argv := in.Argv(in.Operands...)
	readsStartupFile := start.Profile || os.Getenv("BASH_ENV") != ""
	mayValidate := !known || strings.Contains(code, "validate_rm")
	switch {
	case in.Interactive || in.Posix || !in.TakesFunctions(): // such a bash does not read BASH_ENV
		env.ExportFunction(env.GuardFunctions(), "validate_rm")
	case readsStartupFile || mayValidate:
		if _, err := start.Prepare(env); err != nil {
			return invoke.Fail(err, invoke.StatusCannotRun)
		}
		argv = in.ArgvWith([]string{"--noprofile"}, nil, in.Operands)
	}
	reading := run.ReadScript(code, "safesh "+text.ShowAll(in.Operands), dir, in.Operands[1:])
	return runBash(in, env, reading, in.Options["noexec"], func(start starter, _ []run.StandIn) (int, error) { return start(argv) })
}

// runUnread leaves the standard input to a bash that is too old to be given it line by line.
// All of it is then one step, under the rm guard, as a script is.
func runUnread(in *invoke.Invocation, gate *approval.Gate) int {
	const command = "bash (from its input)"
	dir := state.LiveDir()
	env := invoke.NewEnvironment(in, gate.Session, places.Begin("", command, dir))
	env.GuardLogins(env.GuardDir)
	argv := in.Argv(in.Operands...)
	reading := run.ReadScript("", command, dir, in.Operands)
	return runBash(in, env, reading, in.Options["noexec"], func(start starter, _ []run.StandIn) (int, error) { return start(argv) })
}

// readScript reads only a regular file, since a pipe could not be read again.
func readScript(path string) (code string, known bool) {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return "", false
	}
	bytes, _ := os.ReadFile(path)
	return string(bytes), true
}
