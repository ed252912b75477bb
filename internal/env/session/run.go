package session

import (
	"strings"

	"safesh/internal/agent/agents"
)

// wrapKind is the part that stands for one `safesh wrap`. It has the run's ID and the program's name.
const wrapKind = "wrap"

// Wrapped returns the session of a program that is wrapped as a run.
func (s ID) Wrapped(run, program string) ID {
	return s + ID("+"+wrapKind+":"+run+":"+strings.ReplaceAll(program, "+", "_"))
}

// Run returns the ID of the run that the session is part of, and whose that is. It is the
// innermost wrap, or else the outermost conversation. Both are "" if there is neither.
func (s ID) Run() (id, agent string) {
	const idLength = 8
	isAgent := false
	for part := range strings.SplitSeq(string(s), "+") {
		kind, value, _ := strings.Cut(part, ":")
		switch {
		case len(value) < idLength:
		case kind == wrapKind:
			id, agent, _ = strings.Cut(value, ":")
			isAgent = false
		case agents.Named(kind) != nil && !isAgent:
			if id == "" {
				id = value[:idLength]
			}
			agent = kind
			isAgent = true
		}
	}
	return id, agent
}

// Includes reports whether the steps of another session count as this one's: it is the
// same, or of the same run, or of a program that this one has wrapped.
func (s ID) Includes(other ID) bool {
	if s == other || strings.HasPrefix(string(other), string(s)+"+"+wrapKind+":") {
		return true
	}
	run, _ := s.Run()
	otherRun, _ := other.Run()
	return run != "" && run == otherRun
}
