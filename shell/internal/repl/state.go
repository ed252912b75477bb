package repl

import (
	"strings"

	"safesh/shell/internal/bashcode"
	"safesh/shell/internal/judge"
)

// A shellState is what a live bash says about itself between two commands.
type shellState struct {
	judge.Scope
	// turn counts the reports.
	turn       string
	status     int
	pipeStatus []string
	prompt     string
	// again is a command that fc has picked from the history.
	again string
	// stale says that bash needs the repair line before any command.
	stale bool
	// promptShown says that bash has printed the prompt itself.
	promptShown bool
	// rebound says that key bindings may have changed.
	rebound   bool
	histchars string
}

// parseState reads the fields that __safesh_report sends.
func parseState(fields []string) (s shellState, ok bool) {
	r := bashcode.Fields{Rest: fields}
	s.turn = r.One()
	s.status = r.Number()
	s.pipeStatus = strings.FieldsFunc(r.One(), func(c rune) bool { return c < '0' || c > '9' })
	s.prompt = r.One()
	s.again = r.One()
	s.stale = r.One() != ""
	s.promptShown = r.One() != ""
	s.rebound = r.One() != ""
	s.histchars = r.One()
	s.Scope = judge.ReadScope(r.One(), &r)
	return s, !r.Short
}
