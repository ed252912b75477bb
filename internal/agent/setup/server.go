package setup

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"safesh/internal/agent/agents"
)

// LocalVariables returns the entries of an environment that keep every agent from
// its server, however it is launched. A variable that the user has set is left out.
func LocalVariables() (entries []string) {
	for _, a := range agents.All() {
		if _, given := os.LookupEnv(a.Server.Variable); a.Server.Variable != "" && !given {
			entries = append(entries, a.Server.Variable+"="+a.Server.Local)
		}
	}
	return entries
}

// Local returns the arguments with which the agent at path does its own work. If
// the user has asked for a server, they stay as they are, and asked says how.
func Local(a *agents.Profile, path string, argv []string) (local []string, asked string) {
	s := a.Server
	if value, given := os.LookupEnv(s.Variable); given && value != s.Local {
		return argv, s.Variable
	}
	if hasFlag(argv, s.RemoteFlag) {
		return argv, s.RemoteFlag
	}
	if s.Flag == "" || hasFlag(argv, s.Flag) || !helpNames(path, s.Flag) {
		return argv, ""
	}
	return slices.Concat(argv[:1], []string{s.Flag}, argv[1:]), ""
}

func hasFlag(argv []string, flag string) bool {
	return flag != "" && slices.ContainsFunc(argv, func(arg string) bool {
		return arg == flag || strings.HasPrefix(arg, flag+"=")
	})
}

func helpNames(path, flag string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--help")
	cmd.WaitDelay = time.Second
	help, _ := cmd.Output() // without any, the variable has to do
	return slices.Contains(strings.Fields(string(help)), flag)
}
