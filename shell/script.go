package shell

import (
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/cover"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
)

// runScript is `safesh FILE`. No gate reads the file: the rm guard sees its calls.
func runScript(in *invocation, gate *approval.Gate) int {
	dir := state.LiveDir()
	env := newEnvironment(in, gate.Session, places.Begin("", strings.Join(in.operands, " "), dir))
	code, known := readScript(in.operands[0])
	start := startup{carrier: "BASH_ENV", then: "BASH_ENV", profile: in.login && !in.noprofile}
	argv := in.argv(in.operands...)
	switch {
	case in.interactive || in.posix || !in.takesFunctions(): // such a bash does not read BASH_ENV
		env.exportFunction(env.guardFunctions(), "validate_rm")
	case start.profile || os.Getenv("BASH_ENV") != "" || !known || strings.Contains(code, "validate_rm"):
		if _, err := start.prepare(env); err != nil {
			return fail(err, statusCannotRun)
		}
		argv = in.argvWith([]string{"--noprofile"}, nil, in.operands)
	}
	reading := cover.ReadScript(code, "safesh "+text.ShowAll(in.operands), dir)
	return in.run(env, reading, in.options["noexec"], false, func(start starter, _ []string) (int, error) { return start(argv) })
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
