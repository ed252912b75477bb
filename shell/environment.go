package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
)

// defaultPath stands in for bash's own default, which it applies only when
// PATH is not in the environment at all.
const defaultPath = "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin"

// An environment is the NAME=value list that bash starts with.
type environment struct {
	vars []string
	// guardDir holds the rm guard, or is "" if there is no place for it.
	guardDir string
}

// newEnvironment adds what the rm guard and validate_rm need to safesh's own.
func newEnvironment(in *invocation, session approval.Session) *environment {
	env := &environment{vars: os.Environ()}
	env.set(approval.SessionVar, string(session))
	env.set(state.OriginVar, places.Begin("", strings.Join(in.operands, " "), state.LiveDir()).String())
	env.set(places.StateVar, state.DataDir())
	if path, err := filepath.Abs(config.Path()); err == nil {
		env.set(config.LinePathVar, path)
		env.set(config.LineHomeVar, state.Home())
	}
	// The calling shell put our path here, and bash takes it for its first $_.
	if filepath.Base(os.Getenv("_")) == "safesh" {
		env.set("_", in.bash)
	}
	// Without the guard the gate still works, so this locks nobody out.
	if dir, err := state.GuardDir(); err == nil {
		path, ok := os.LookupEnv("PATH")
		if !ok {
			path = defaultPath
		}
		others := slices.DeleteFunc(strings.Split(path, ":"), func(entry string) bool { return entry == dir })
		env.set("PATH", strings.Join(slices.Insert(others, 0, dir), ":"))
		env.guardDir = dir
	}
	return env
}

// origin describes a line that the gate has allowed, and that begins now. A reviewed
// line has its request's ID.
func origin(typed, dir string, decision approval.Decision) state.Origin {
	id := decision.ID
	if len(decision.Grants) > 0 {
		id = decision.Grants[0].Request
	}
	o := places.Begin(string(id), typed, dir)
	o.Review = decision.Runtime
	return o
}

// peeled returns the model's own command, if an agent has wrapped it.
func peeled(text string) string {
	const deepest = 4
	for range deepest {
		envelope, ok := intercept.Peel(intercept.StripEchoes(text))
		if !ok {
			break
		}
		text = envelope.Command
	}
	return text
}

func (env *environment) set(name, value string) {
	env.unset(name)
	env.vars = append(env.vars, name+"="+value)
}

func (env *environment) unset(name string) {
	prefix := name + "="
	env.vars = slices.DeleteFunc(env.vars, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
}

// exportFunction hands bash one function of code the way `export -f` does.
func (env *environment) exportFunction(code, name string) {
	env.set("BASH_FUNC_"+name+"%%", "() { "+functionBody(code, name)+"\n}")
}

// guardFunctions returns guard.bash, ready to run.
func (env *environment) guardFunctions() string {
	return script("guard", "@SAFESH@", text.Quote(self()), "@GUARD@", text.Quote(env.guardDir))
}

// guardNestedLogin keeps the rm guard on PATH in a login shell that the line
// starts. A BASH_ENV of the user's is left alone.
func (env *environment) guardNestedLogin() {
	path := filepath.Join(env.guardDir, ".nested-login.bash")
	// Bash expands the value of BASH_ENV.
	if env.guardDir != "" && os.Getenv("BASH_ENV") == "" && !strings.ContainsAny(path, "$`\\") &&
		state.WriteFile(path, []byte(script("nested_login", "@GUARD@", text.Quote(env.guardDir)))) == nil {
		env.set("BASH_ENV", path)
	}
}

// self returns the path of this program.
func self() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return "safesh"
}
