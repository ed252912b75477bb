package places

import (
	"os"
	"slices"
	"strings"

	"safesh/internal/config"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
)

// defaultPath stands in for bash's own default, which it applies only when
// PATH is not in the environment at all.
const defaultPath = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin"

// An Environment is a list of NAME=value.
type Environment []string

// Carry returns this process's environment, with what the rm guard and validate_rm need
// below it. guardDir holds them, or is "" if there is no place for it.
func Carry(origin state.Origin, who string) (env Environment, guardDir string) {
	env, user := os.Environ(), Own()
	env.Set(session.Var, who)
	env.Set(state.OriginVar, origin.String())
	env.Set(StateVar, user.StateDir)
	if user.Config != "" {
		env.Set(config.LinePathVar, user.Config)
		env.Set(config.LineHomeVar, user.Home)
	}
	// Without the guard the gate still works, so this locks nobody out.
	guardDir, err := state.GuardDir()
	if err == nil {
		env.PutFirst(guardDir)
	}
	return env, guardDir
}

// Get returns "" for a variable that is not set.
func (env Environment) Get(name string) string { return session.Lookup(env)(name) }

// Set replaces a variable.
func (env *Environment) Set(name, value string) {
	env.Unset(name)
	*env = append(*env, name+"="+value)
}

// Unset removes a variable, and reports whether it was there.
func (env *Environment) Unset(name string) bool {
	prefix, before := name+"=", len(*env)
	*env = slices.DeleteFunc(*env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	return len(*env) < before
}

// PutFirst moves or adds a folder to the front of PATH.
func (env *Environment) PutFirst(dir string) {
	path := env.Get("PATH")
	if !env.Unset("PATH") {
		path = defaultPath
	}
	others := slices.DeleteFunc(strings.Split(path, ":"), func(entry string) bool { return entry == dir })
	env.Set("PATH", strings.Join(slices.Insert(others, 0, dir), ":"))
}
