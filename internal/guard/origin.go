package guard

import (
	"cmp"
	"os"

	"safesh/approval"
	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/store"
)

// originOf returns the origin of the running line, as the watch has it or else the
// environment. It is the zero Origin if neither does.
func originOf(fromWatch state.Origin) state.Origin {
	own, ok := state.CurrentOrigin()
	if !ok {
		return fromWatch
	}
	own.Review = own.Review || approval.IsTyped(own)
	if fromWatch.ID == "" {
		return own
	}
	fromWatch.Review = fromWatch.Review || own.Review
	return fromWatch
}

// lineOf returns the line that a call belongs to, unless it runs outside safesh. If a
// program has cleared the environment, as env -i does, the guard's place on PATH still
// shows that it runs under safesh, and for whom.
func lineOf(origin state.Origin) (line places.Line, inside bool) {
	user, inside := places.Inherited(), origin != state.Origin{}
	// A hooked shell empties the variable between lines, when its own hooks and widgets run.
	if value, isSet := os.LookupEnv(state.OriginVar); isSet && value == "" && !inside {
		return line, false
	}
	if cleared := os.Getenv(config.LinePathVar) == ""; cleared || !inside {
		owner, onPath := state.GuardOnPath()
		if cleared && owner != (state.Owner{}) && os.Getenv(state.OriginVar) == "" {
			user.Home = owner.Home
			user.Config = owner.Config
			user.StateDir = owner.DataDir
		}
		if !inside && !onPath {
			return line, false
		}
	}
	if !inside {
		origin = state.Origin{ID: places.NewID(), Dir: state.WorkDir()}
	}
	return places.Resolve(user, origin, sessionOf(origin.Dir)), true
}

// inAgentsStep is for a call below an agent that a line has started, and whose commands safesh
// does not run. It belongs to the latest step that the agent's hook has begun, if one is open.
func inAgentsStep(line places.Line) places.Line {
	if inherited := os.Getenv(session.Var); inherited == "" || inherited == line.Session {
		return line
	}
	origin := line.Origin
	for _, j := range store.Open(line).Journals() {
		isHooked := j.Kind == store.Line && j.Process != ""
		if isHooked && j.Session == line.Session && j.Began.After(origin.Began) {
			origin = state.Origin{Began: j.Began, Dir: string(j.Dir), ID: j.ID, Command: string(j.Command)}
		}
	}
	if origin == line.Origin {
		return line
	}
	return places.Resolve(line.User, origin, line.Session)
}

// sessionOf returns this process's session, or that of the nearest one that still names it.
func sessionOf(dir string) string {
	if os.Getenv(session.Var) == "" && !session.UnderAgent() {
		for p := range session.Ancestors() {
			if id := session.Lookup(p.Environment())(session.Var); id != "" {
				return id
			}
		}
	}
	return string(session.Current(dir))
}

// lineFor returns the line of a call that has a grant. The line may have emptied the
// environment, so the grant says where the state is.
func (g guard) lineFor(origin state.Origin, grant approval.Grant) places.Line {
	user := places.Inherited()
	user.StateDir = string(grant.DataDir)
	user.Home = cmp.Or(string(grant.Terms.Home), user.Home)
	user.Config = cmp.Or(string(grant.Terms.Config), user.Config)
	// Under a hook, a line that is running is the one that started the agent.
	// Under wrap it is the command itself.
	wrapped := g.Watch != nil && os.Getenv(state.WrapVar) != ""
	isOwnLine := wrapped || origin.ID == string(grant.Request) || os.Getenv(session.Var) == string(grant.Session)
	if origin.Dir == "" || !isOwnLine {
		origin = state.Origin{ID: string(grant.Request), Dir: string(grant.Dir)}
	}
	line := places.Resolve(user, origin, string(grant.Session))
	line.Settings.Keep = grant.Keep
	line.Settings.KeepMax = grant.KeepMax
	return line
}
