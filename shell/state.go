package shell

import (
	"slices"
	"strconv"
	"strings"

	"safesh/approval"
)

// A shellState is what a live bash says about itself between two commands.
type shellState struct {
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

	dir     string
	options []string
	aliases map[string]string
	args    []string
	vars    []string // NAME=value
}

// parseState reads the fields that __safesh_report sends.
func parseState(fields []string) (s shellState, ok bool) {
	r := fieldReader{rest: fields}
	s.turn, s.status = r.one(), r.number()
	s.pipeStatus = strings.FieldsFunc(r.one(), func(c rune) bool { return c < '0' || c > '9' })
	s.prompt, s.again = r.one(), r.one()
	s.stale, s.promptShown, s.rebound = r.one() != "", r.one() != "", r.one() != ""
	s.histchars, s.dir = r.one(), r.one()
	s.options = strings.Split(r.one(), ":")
	s.aliases = r.table()
	s.args = r.take(r.number())
	s.vars = r.rest
	return s, !r.short
}

func (s *shellState) has(option string) bool { return slices.Contains(s.options, option) }

func (s *shellState) variable(name string) (value string) {
	for _, entry := range s.vars {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// line is what the gate needs to know about a command in this state.
func (s *shellState) line(text string) approval.Line {
	return approval.Line{Text: text, Dir: s.dir, Env: s.vars, Options: s.options, Args: s.args}
}

// A fieldReader takes values off a list, and notes when it runs short.
type fieldReader struct {
	rest  []string
	short bool
}

func (r *fieldReader) take(n int) []string {
	if n < 0 || n > len(r.rest) {
		r.short = true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *fieldReader) one() string { return strings.Join(r.take(1), "") }

func (r *fieldReader) number() int {
	n, err := strconv.Atoi(r.one())
	r.short = r.short || err != nil
	return n
}

// table reads a count, that many keys, and their values.
func (r *fieldReader) table() map[string]string {
	n := r.number()
	keys, values := r.take(n), r.take(n)
	table := make(map[string]string, len(values))
	for i, value := range values {
		table[keys[i]] = value
	}
	return table
}
