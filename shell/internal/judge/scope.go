package judge

import (
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/shell/internal/bashcode"
)

// A Scope is what gives a command its meaning in one bash.
type Scope struct {
	Dir     string
	Options []string
	Aliases map[string]string
	Args    []string
	Vars    places.Environment
}

// ReadScope takes the last fields of what a bash says about itself.
func ReadScope(dir string, fields *bashcode.Fields) Scope {
	s := Scope{Dir: dir, Options: strings.Split(fields.One(), ":")}
	s.Aliases = fields.Table()
	s.Args = fields.Take(fields.Number())
	s.Vars = fields.Rest
	return s
}

// Has reports whether an option of set or shopt is on.
func (s *Scope) Has(option string) bool { return slices.Contains(s.Options, option) }

// Line is what the gate needs to know about a command in this scope.
func (s *Scope) Line(text string) approval.Input {
	return approval.Input{Text: text, Dir: s.Dir, Env: s.Vars, Options: s.Options, Args: s.Args}
}
