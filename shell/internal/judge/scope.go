package judge

import (
	"slices"
	"strings"

	"safesh/approval"
)

// A Scope is what gives a command its meaning in one bash.
type Scope struct {
	Dir     string
	Options []string
	Aliases map[string]string
	Args    []string
	Vars    []string // NAME=value
}

// Has reports whether an option of set or shopt is on.
func (s *Scope) Has(option string) bool { return slices.Contains(s.Options, option) }

// Variable returns "" for one that is not set, or not known.
func (s *Scope) Variable(name string) (value string) {
	for _, entry := range s.Vars {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// Line is what the gate needs to know about a command in this scope.
func (s *Scope) Line(text string) approval.Input {
	return approval.Input{Text: text, Dir: s.Dir, Env: s.Vars, Options: s.Options, Args: s.Args}
}
