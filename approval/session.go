package approval

import "safesh/internal/session"

// SessionVar names the session, and carries it to a line's children.
const SessionVar = session.Var

// A Session is one conversation or one terminal. An approval never leaves it.
type Session string

// NewSession returns a session that no other process has.
func NewSession() Session { return Session(session.New()) }

// CurrentSession returns the session of this process, which works in dir.
func CurrentSession(dir string) Session { return Session(session.Current(dir)) }

// HookSession is CurrentSession for a hook, to which the named agent has sent
// the id of its conversation.
func HookSession(dir, agent, conversation string) Session {
	return Session(session.OfHook(dir, agent, conversation))
}

// Under reports whether the session is a conversation of the named agent.
func (s Session) Under(agent string) bool { return session.ID(s).Under(agent) }

// Agent returns the name of the agent whose conversation was added last, or "".
func (s Session) Agent() string {
	if a := session.ID(s).Agent(); a != nil {
		return a.Name
	}
	return ""
}

// InsideAgent reports whether this process runs under a coding agent, and what
// shows it. Ancestors count too, so clearing the environment does not hide it.
func InsideAgent() (evidence string, ok bool) { return session.InsideAgent() }

// Bypass names the program, if there is one, that was started by the line whose
// origin this process has inherited, and that now runs commands without safesh.
func Bypass() (program string, found bool) { return session.Bypass() }
