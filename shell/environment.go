package shell

import (
	"os"
	"path/filepath"

	"safesh/approval"
	"safesh/internal/places"
	"safesh/internal/state"
	"safesh/internal/text"
)

// An environment is what bash starts with.
type environment struct {
	places.Environment
	// guardDir holds the rm guard, or is "" if there is no place for it.
	guardDir string
	session  approval.Session
	// origin is the line that bash runs from the start. It has no command if there is none.
	origin state.Origin
}

func newEnvironment(in *invocation, session approval.Session, origin state.Origin) *environment {
	env := &environment{session: session, origin: origin}
	env.Environment, env.guardDir = places.Carry(origin, string(session))
	// The calling shell put our path here, and bash takes it for its first $_.
	if filepath.Base(os.Getenv("_")) == "safesh" {
		env.Set("_", in.bash)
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

// exportFunction hands bash one function of code the way `export -f` does.
func (env *environment) exportFunction(code, name string) {
	env.Set("BASH_FUNC_"+name+"%%", "() { "+functionBody(code, name)+"\n}")
}

// guardFunctions returns guard.bash, ready to run.
func (env *environment) guardFunctions() string {
	return script("guard", "@SAFESH@", text.Quote(self()), "@GUARD@", text.Quote(env.guardDir))
}

// self returns the path of this program.
func self() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return "safesh"
}
