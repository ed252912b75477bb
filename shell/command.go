package shell

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"safesh/approval"
	"safesh/internal/aside"
	"safesh/internal/cover"
	"safesh/internal/state"
	"safesh/internal/text"
)

// runCommand is `safesh -c LINE`.
func runCommand(in *invocation, gate *approval.Gate) int {
	if in.interactive && in.takesFunctions() {
		return runInteractiveCommand(in, gate)
	}
	line := approval.Line{Text: in.operands[0], Dir: state.LiveDir(), Env: os.Environ(), Options: in.optionsOn()}
	if len(in.operands) > 2 {
		line.Args = in.operands[2:]
	}
	reading := sync.OnceValue(func() *cover.Reading { return cover.Read(line.Text, line.Dir, line.Args, os.Getenv) })
	aside.Of(gate).Watched = func(string) bool { return cover.WouldWatch(reading(), line.Dir) }
	aside.Of(gate).WatchesTool = func(_, tool string) bool {
		// A start-up file or an agent's wrapper may put a function in the way.
		plain := !in.restricted && !in.readsStartupFiles() && !reading().Enveloped
		return plain && cover.WouldWatchTool(reading(), line.Dir, tool)
	}
	decision := admit(gate, gate.AdmitWrapped, line, standardStreams{})
	if decision.Verdict != approval.Allow {
		return decision.Verdict.Status()
	}
	env := newEnvironment(in, gate.Session, origin(reading().Command, line.Dir, decision))
	if decision.LoginShell {
		env.GuardLogins(env.guardDir)
	}
	return in.runLine(decision.Run, env, reading(), len(decision.Grants) > 0)
}

// runLine has a bash run line. deletes is set if the gate has found a deletion in it.
func (in *invocation) runLine(line string, env *environment, reading *cover.Reading, deletes bool) int {
	if strings.Contains(strings.Join(in.operands, " "), "validate_rm") {
		env.exportFunction(env.guardFunctions(), "validate_rm")
	}
	// The prelude shares the line's first line, to keep line numbers as they are.
	prelude := ""
	if env.guardDir != "" && in.takesFunctions() && in.readsStartupFiles() {
		env.exportFunction(env.guardFunctions(), "__safesh_guard_path")
		prelude = fragment("after_startup") + " "
	}
	harmless := reading.WritesNothing() && !in.readsStartupFiles()
	return in.run(env, reading, harmless, deletes, func(start starter, standIns []string) (pid int, err error) {
		prelude := prelude + in.standIn(standIns, reading)
		with := func(code string) (int, error) {
			return start(in.argv(append([]string{prelude + code}, in.operands[1:]...)...))
		}
		if pid, err = with(line); !errors.Is(err, syscall.E2BIG) {
			return pid, err
		}
		// The newline keeps a broken last character from swallowing the NUL.
		fd, err := inheritedText(line + "\n\x00")
		if err != nil {
			return 0, err
		}
		return with(fragment("long_line", "@FD@", strconv.Itoa(fd)))
	})
}

// standIn returns code that has bash run each link in place of the tool of its name.
// An agent's wrapper sets PATH, which makes bash forget that, so it gets functions.
func (in *invocation) standIn(links []string, reading *cover.Reading) (code string) {
	if in.restricted {
		return ""
	}
	for _, link := range links {
		tool := filepath.Base(link)
		fill := []string{"@TOOL@", tool, "@LINK@", text.Quote(link)}
		if !reading.Enveloped {
			code += fragment("stand_in", fill...) + " "
		}
		if reading.Enveloped || reading.NeedsFunction(tool, true) {
			code += fragment("stand_in_function", fill...) + " "
		}
	}
	return code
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
