package intercept

import (
	"slices"
	"strconv"
	"strings"
)

// A Trace lists what a line may do on this machine, in any branch. It is a by-product
// of the analysis, and no verdict rests on it.
type Trace struct {
	// Text is the line, and Dir is where it starts.
	Text, Dir string
	Shape     Shape
	// Commands has every simple command, and each command behind a wrapper, in eval
	// or in another shell.
	Commands []Command
	// Redirections are those that open a file for writing, other than /dev/null.
	Redirections []Redirection
	Assignments  []Assignment
	// Moves are the operands of cd and pushd.
	Moves []Value
	// Functions are those that the line defines.
	Functions []string
	Loops     bool
	// Partial is set if some of the line is missing, being too long or not understood.
	Partial bool
	// Evaluates is set if the line may run code that is not in its text: arithmetic, for
	// one, runs what a variable holds.
	Evaluates bool

	// opened and duplicated have a bit for each descriptor that the line redirects, and that it redirects output to.
	opened, duplicated uint64
	home               string
	vars               *variables
	// wordsLeft is how many more words may be traced, and guessBudget the budget for their values.
	wordsLeft, guessBudget int
}

// UsesOpenFile reports whether the line sends output to a descriptor that was open before it,
// other than a standard one.
func (t *Trace) UsesOpenFile() bool {
	const standard = 0b111
	return t.duplicated&^t.opened&^standard != 0
}

// descriptorBit is 0 for a word that is no descriptor, or a very high one.
func descriptorBit(word string) uint64 {
	number, err := strconv.ParseUint(word, 10, 8)
	if err != nil {
		return 0
	}
	return 1 << number
}

// Shape is the outline of a whole line.
type Shape uint8

// The zero Shape is any other.
const (
	Simple Shape = iota + 1 // one simple command
	AndOr                   // one list joined by && or ||
	Jobs                    // only commands that end in &
)

// A Command is one use of a program, builtin or function.
type Command struct {
	// Words has its likely name, and then its arguments. One that is not certain is "".
	Words []string
	// Operands are its arguments, less any command that they make up.
	Operands []Value
	// Documents are its here-documents and here-strings, but for very long ones.
	Documents []Value
	// Known is set if Words are exactly what it gets, and Literal if that takes no variable.
	Known, Literal bool
	// Own is set if the line's own shell looks it up, and Direct if it might then find a
	// function, as it does not behind `command`.
	Own, Direct bool
	InJob       bool
	// Fed is set if a program such as xargs adds to its arguments.
	Fed bool
	// Quiet is set if its output goes to /dev/null, Piped if to a pipe, and Substituted if it is in a substitution.
	Quiet, Piped, Substituted bool

	place *place
}

// Name returns the command's name as it is written, or "" if that is not known.
func (c Command) Name() string { return c.Words[0] }

// Args returns the words after the name.
func (c Command) Args() []string { return c.Words[1:] }

// A Redirection is a file that the shell opens for writing.
type Redirection struct {
	Target         Value
	Appends, InJob bool
	// After counts the Commands that come before it.
	After int
}

// An Assignment gives a variable a value, in a shell or for one command.
type Assignment struct {
	Name  string
	Value Value
}

// A Value is a word in its place in the line. An Expander says what it may stand for.
type Value struct {
	pieces  []piece
	place   *place
	options Options
}

// Text returns the likeliest text of the word, with its wildcards unmatched.
func (v Value) Text() string { return join(v.pieces) }

// IsComputed reports whether only running the line would tell a part of the word.
func (v Value) IsComputed() bool { return strings.Contains(v.Text(), unknown) }

// TraceOf traces a line that needs no verdict.
func TraceOf(line string, shell Shell) *Trace {
	shell.Chdir = nil
	return Analyze(line, shell, nil).Trace
}

// With returns the trace with those functions added that code defines. getenv has to
// know their variables too.
func (t *Trace) With(code string, getenv func(string) string) *Trace {
	more := *t
	more.Commands = slices.Clip(t.Commands)
	more.Redirections = slices.Clip(t.Redirections)
	more.Assignments = slices.Clip(t.Assignments)
	more.Moves = slices.Clip(t.Moves)
	more.Functions = slices.Clip(t.Functions)
	analyze(newProgram(code), Shell{Dir: t.Dir, Getenv: getenv}, nil, &more)
	return &more
}
