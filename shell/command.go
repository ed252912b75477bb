package shell

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/internal/state"
)

// runCommand is `safesh -c LINE`. An allowed line ends in exec, so that streams,
// descriptors, signals and the exit status are bash's own.
func runCommand(in *invocation, gate *approval.Gate) int {
	if in.interactive && in.takesFunctions() {
		return runInteractiveCommand(in, gate)
	}
	line := approval.Line{Text: in.operands[0], Dir: state.LiveDir(), Env: os.Environ(), Options: in.optionsOn()}
	if len(in.operands) > 2 {
		line.Args = in.operands[2:]
	}
	decision := admit(gate, gate.AdmitWrapped, line, standardStreams{})
	if decision.Verdict != approval.Allow {
		return decision.Verdict.Status()
	}
	env := newEnvironment(in, gate.Session)
	env.set(state.OriginVar, origin(peeled(line.Text), line.Dir, decision).String())
	if decision.LoginShell {
		env.guardNestedLogin()
	}
	return in.execLine(decision.Run, env)
}

// execLine replaces this process with a bash that runs line. It returns only on
// failure.
func (in *invocation) execLine(line string, env *environment) int {
	if strings.Contains(strings.Join(in.operands, " "), "validate_rm") {
		env.exportFunction(env.guardFunctions(), "validate_rm")
	}
	// The prelude shares the line's first line, to keep line numbers as they are.
	prelude := ""
	if env.guardDir != "" && in.takesFunctions() && in.readsStartupFiles() {
		env.exportFunction(env.guardFunctions(), "__safesh_guard_path")
		prelude = fragment("after_startup") + " "
	}
	exec := func(program string) error {
		return syscall.Exec(in.bash, in.argv(append([]string{prelude + program}, in.operands[1:]...)...), env.vars)
	}

	err := exec(line)
	if errors.Is(err, syscall.E2BIG) {
		// The newline keeps a broken last character from swallowing the NUL.
		var fd int
		if fd, err = inheritedText(line + "\n\x00"); err == nil {
			err = exec(fragment("long_line", "@FD@", strconv.Itoa(fd)))
		}
	}
	return failToStart(in.bash, err)
}

// takesFunctions reports whether bash will define the functions in its environment.
func (in *invocation) takesFunctions() bool {
	return !in.options["privileged"] && os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid()
}

// readsStartupFiles reports whether bash may run a file, which may reset PATH,
// before the line.
func (in *invocation) readsStartupFiles() bool {
	if in.login || in.interactive || os.Getenv("BASH_ENV") != "" {
		return true
	}
	// An outermost bash that seems to serve a remote user reads ~/.bashrc.
	if level, _ := strconv.Atoi(os.Getenv("SHLVL")); level > 0 || in.norc {
		return false
	}
	_, err := unix.Getpeername(0)
	return err == nil || os.Getenv("SSH_CLIENT") != "" || os.Getenv("SSH2_CLIENT") != ""
}

// replace turns this process into bash. It returns only on failure.
func (in *invocation) replace(argv, env []string) int {
	return failToStart(in.bash, syscall.Exec(in.bash, argv, env))
}
