package approval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"safesh/internal/state"
)

// SessionVar names the session, and carries it to a line's children.
const SessionVar = "SAFESH_SESSION"

// A Session is one conversation or one terminal. An approval never leaves it.
//
// It is a list of parts joined by "+": what was inherited, then one part for
// each agent's conversation. A part is added only once, so a process that
// inherits a session arrives at the same one, whichever ids it still sees.
type Session string

// An agentSign is what a coding agent puts in the environment of its commands.
type agentSign struct {
	agent string
	// idVar holds the conversation's id, if the agent gives one.
	idVar string
	// markVar only says that the agent is there.
	markVar string
}

var agentSigns = [...]agentSign{
	{"claude", "CLAUDE_CODE_SESSION_ID", "CLAUDECODE"},
	{"codex", "CODEX_THREAD_ID", "CODEX_SANDBOX"},
	{"cursor", "", "CURSOR_AGENT"},
	{"gemini", "", "GEMINI_CLI"},
	{"opencode", "OPENCODE_PID", "OPENCODE"},
	{"pi", "PI_SESSION_ID", "PI_CODING_AGENT"},
}

// callerKind is the part that stands for a caller that gives no id.
const callerKind = "caller"

// NewSession returns a session that no other process has.
func NewSession() Session {
	return Session(fmt.Sprintf("shell-%016x", rand.Uint64()))
}

// CurrentSession returns the session of this process, which works in dir.
func CurrentSession(dir string) Session {
	return HookSession(dir, "", "")
}

// HookSession is CurrentSession for a hook, to which the named agent has sent
// the id of its conversation.
func HookSession(dir, agent, conversation string) Session {
	inherited := Session(os.Getenv(SessionVar))
	session := inherited
	// A guess at the caller gives way to an agent's word. Codex would bring it
	// back, for some commands only, with its snapshot of the environment.
	if strings.HasPrefix(string(session), callerKind+":") {
		session = ""
	}
	for _, sign := range agentSigns {
		id := os.Getenv(sign.idVar)
		if sign.agent == agent && conversation != "" {
			id = conversation
		}
		if id != "" {
			session = session.with(sign.agent, id)
		} else if os.Getenv(sign.markVar) != "" && !session.Under(sign.agent) {
			session = session.with(sign.agent, caller(dir))
		}
	}
	if session = cmp.Or(session, inherited); session == "" {
		return session.with(callerKind, caller(dir))
	}
	return session
}

// Under reports whether the session is a conversation of the named agent.
func (s Session) Under(agent string) bool {
	return strings.Contains("+"+string(s), "+"+agent+":")
}

// with adds a part. Ids are digested, since they may hold any byte.
func (s Session) with(kind, id string) Session {
	sum := sha256.Sum256([]byte(id))
	part := kind + ":" + hex.EncodeToString(sum[:6])
	switch {
	case s == "":
		return Session(part)
	case strings.Contains("+"+string(s)+"+", "+"+part+"+"):
		return s
	}
	return s + "+" + Session(part)
}

// InsideAgent reports whether this process runs under a coding agent, and what
// shows it. Ancestors count too, so clearing the environment does not hide it.
func InsideAgent() (evidence string, ok bool) {
	if name, found := agentVariable(os.Environ()); found {
		return name + " is set", true
	}
	for p := range ancestors() {
		if name, found := agentVariable(p.environment()); found {
			return fmt.Sprintf("%s is set in process %d (%s), which started this one", name, p.pid, p.name), true
		}
	}
	return "", false
}

func agentVariable(env []string) (name string, found bool) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name == "" || value == "" {
			continue
		}
		for _, sign := range agentSigns {
			if name == sign.idVar || name == sign.markVar || name == SessionVar && Session(value).Under(sign.agent) {
				return name, true
			}
		}
	}
	return "", false
}

// Agent returns the name of the agent whose conversation was added last, or "".
func (s Session) Agent() string {
	last := string(s[strings.LastIndexByte(string(s), '+')+1:])
	for _, sign := range agentSigns {
		if strings.HasPrefix(last, sign.agent+":") {
			return sign.agent
		}
	}
	return ""
}

// Bypass names the program, if there is one, that was started by the line whose
// origin this process has inherited, and that now runs commands without safesh.
func Bypass() (program string, found bool) {
	origin := state.OriginVar + "=" + os.Getenv(state.OriginVar)
	for p := range ancestors() {
		if !slices.Contains(p.environment(), origin) {
			break
		}
		if !slices.Contains(relayNames[:], p.name) && (!slices.Contains(shellNames[:], p.name) || !p.runsLine()) {
			return p.name, true
		}
	}
	return "", false
}
