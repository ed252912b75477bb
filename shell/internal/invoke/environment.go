package invoke

import (
	"os"
	"path/filepath"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/text"
	"safesh/shell/internal/bashcode"
)

// An Environment is what bash starts with.
type Environment struct {
	places.Environment
	// GuardDir holds the rm guard, or is "" if there is no place for it.
	GuardDir string
	Session  session.ID
	// Origin is the line that bash runs from the start. It has no command if there is none.
	Origin state.Origin
}

// NewEnvironment returns this process's own, with the guard and the line added.
func NewEnvironment(in *Invocation, session session.ID, origin state.Origin) *Environment {
	env := &Environment{Session: session, Origin: origin}
	env.Environment, env.GuardDir = places.Carry(origin, string(session))
	// The calling shell put our path here, and bash takes it for its first $_.
	if filepath.Base(os.Getenv("_")) == "safesh" {
		env.Set("_", in.Bash)
	}
	return env
}

// ExportFunction hands bash one function of code the way `export -f` does.
func (env *Environment) ExportFunction(code, name string) {
	env.Set("BASH_FUNC_"+name+"%%", "() { "+bashcode.FunctionBody(code, name)+"\n}")
}

// GuardFunctions returns guard.bash, ready to run.
func (env *Environment) GuardFunctions() string {
	return bashcode.Script("guard", "@SAFESH@", text.Quote(Self()), "@GUARD@", text.Quote(env.GuardDir))
}

// Self returns the path of this program.
func Self() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return "safesh"
}

// TakeVariable reads a variable that one safesh has set for another, and keeps
// it from any children.
func TakeVariable(name string) (value string, ok bool) {
	if value, ok = os.LookupEnv(name); ok {
		os.Unsetenv(name)
	}
	return value, ok
}
