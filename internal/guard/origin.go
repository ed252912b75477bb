package guard

import (
	"os"

	"safesh/internal/config"
	"safesh/internal/places"
	"safesh/internal/session"
	"safesh/internal/state"
)

// strayLine returns the line of a call whose origin a program has cleared, as env -i
// does. That the guard is still on PATH shows that it runs under safesh, and for whom.
func strayLine() (line places.Line, found bool) {
	owner, found := state.GuardOnPath()
	if !found {
		return line, false
	}
	user := places.Inherited()
	if os.Getenv(config.LinePathVar) == "" && owner != (state.Owner{}) {
		user.Home, user.Config, user.StateDir = owner.Home, owner.Config, owner.DataDir
	}
	origin := state.Origin{ID: places.NewID(), Dir: state.WorkDir()}
	return places.Resolve(user, origin, straySession(origin.Dir)), true
}

// straySession returns the session of the nearest process that still names one.
func straySession(dir string) string {
	if os.Getenv(session.Var) == "" {
		for p := range session.Ancestors() {
			if id := session.Lookup(p.Environment())(session.Var); id != "" {
				return id
			}
		}
	}
	return string(session.Current(dir))
}
