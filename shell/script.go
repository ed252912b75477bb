package shell

import (
	"os"
	"strings"

	"safesh/approval"
)

// runScript is `safesh FILE`. No gate reads the file: the rm guard sees its calls.
func runScript(in *invocation, gate *approval.Gate) int {
	env := newEnvironment(in, gate.Session)
	// Such a bash does not read BASH_ENV.
	if in.interactive || in.posix || !in.takesFunctions() {
		env.exportFunction(env.guardFunctions(), "validate_rm")
		return in.replace(in.argv(in.operands...), env.vars)
	}
	start := startup{carrier: "BASH_ENV", then: "BASH_ENV", profile: in.login && !in.noprofile}
	if !start.profile && os.Getenv("BASH_ENV") == "" && !mayCallValidate(in.operands[0]) {
		return in.replace(in.argv(in.operands...), env.vars)
	}
	if _, err := start.prepare(env); err != nil {
		return fail(err, statusCannotRun)
	}
	return in.replace(in.argvWith([]string{"--noprofile"}, nil, in.operands), env.vars)
}

// mayCallValidate spares other scripts the function. Only a regular file is
// read, since a pipe could not be read again.
func mayCallValidate(script string) bool {
	const largest = 1 << 20
	if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return true
	}
	code, _ := os.ReadFile(script)
	return strings.Contains(string(code), "validate_rm")
}
