// Package intercept reads a line of bash and finds every rm that it would run. The
// same pass leaves a Trace of all that the line may do. It touches no file and runs nothing.
//
// Each piece of text that looks like a deletion is accounted for in one of
// three ways: as a call that can be rewritten in place, as a call with an
// Obstacle, or as data. Where the parser's reading cannot be trusted to be
// bash's, a plain token scan stands in for it.
package intercept

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
	"safesh/internal/text"
)

// A Shell is the state of the shell that would run a line.
type Shell struct {
	Dir string
	// Getenv returns a variable's value, or "". A function shows as it does in
	// the environment, as BASH_FUNC_name%%.
	Getenv func(name string) string
	// Args are the positional parameters.
	Args []string
	// Options are the names of those that are on.
	Options []string
	// Chdir says where a cd would lead, if it would succeed now. It is asked
	// only about lines that call rm.
	Chdir func(Move) (dir string, ok bool)
	// Argv, if it is set, holds the arguments of an rm that has been started. The
	// line's text is then not read.
	Argv []string
}

// A Move is one cd or pushd.
type Move struct {
	From    string // "" if unknown
	Target  Word
	Options Options
	CDPath  string
}

// An Analysis is what a line would do.
type Analysis struct {
	// Calls are all the line's rm calls, recursive or not.
	Calls []Call
	// Matches has each rule that matched, once.
	Matches []Match
	// LoginShell is set if the line starts a login shell on this machine.
	LoginShell bool
	// MatchedOutside is set if a rule may have matched a command that runs on another
	// machine, or through a program such as sudo.
	MatchedOutside bool
	// MatchedIndirectly is set if the line's own shell may not be the one that finds
	// such a command on its PATH.
	MatchedIndirectly bool
	// Exceeded is set if the line is past a limit. Nothing else is then, but Trace.
	Exceeded Limit
	// Trace is nil for a Shell with Argv.
	Trace *Trace

	top   *program
	shell Shell
}

// A Match is a rule, and the command that it matched.
type Match struct {
	Rule Rule
	Text string
}

// A Call is one use of rm.
type Call struct {
	// Text is the command as written.
	Text string
	// Rm reads the arguments before wildcards are expanded.
	Rm       Rm
	Operands []Word
	// Dir is where the call runs, or "" if that depends on what the line does.
	Dir string
	// LikelyDir stands in for an unknown Dir in advice.
	LikelyDir string
	Options   Options
	// Obstacle is what keeps the call as a whole from being reviewed.
	Obstacle Obstacle
	// HiddenOperands is set when the call gets operands that are not in the line.
	HiddenOperands bool
	// Remote is set when it runs on another machine or in a container.
	Remote bool
	// Bypass names what keeps the rm guard from standing in for it, such as
	// sudo. It is "" if nothing does.
	Bypass string
	// OnPath is set when the call would reach the rm guard as it is written.
	OnPath bool
	// Preceded is set if a part of the line that may change files runs first.
	Preceded bool
	// WrapperMayWrite is set if such a part is a wrapper in the call's own command, as
	// uv run is. No check can stand between the two.
	WrapperMayWrite bool
	// Reroutable is OnPath, except that the line may have added to PATH or run code
	// unseen. Such a call reaches the guard if it names it by its path.
	Reroutable bool
	// Sourced is set if a file of variables is read first. Few of those change which rm
	// PATH leads to, so OnPath holds, but the guard's path is surer.
	Sourced bool
	// Mounted is set for a container's call that reaches local files through a
	// bind mount. Its operands are the local paths, which are not in the line.
	Mounted bool
	// Prose is set if the call stands in what is probably meant as text.
	Prose bool
	// Simplifiable is set if the construct around the call can be written more
	// plainly, whatever the operands are.
	Simplifiable bool

	site
	// vars are those of its shell.
	vars     *variables
	name     span
	args     []span
	simplify *simplification
	// loop is one that does nothing but this call, and that one call can replace.
	loop *syntax.ForClause
	// prefix goes with loop. It is the command up to its first argument.
	prefix string
}

// A site is the innermost statement around a command.
type site struct {
	program *program
	stmt    *syntax.Stmt
}

// A Word is one operand.
type Word struct {
	// Source is the word as written, and Text the word without its quotes.
	Source, Text string
	// Pattern is set if the word has wildcards or a tilde. It is an equivalent
	// word that bash can expand without side effects.
	Pattern string
	// Glob is set for wildcards; Bare if its last name is a wildcard that
	// matches nearly anything; MayBeFlag if rm would take a match for an option.
	Glob, Bare, MayBeFlag bool
	// Scratch is set if the word provably names what mktemp made in this line.
	Scratch  bool
	Obstacle Obstacle
	// Spelled is shell text for the same names without variables or braces, or
	// "" if that cannot be worked out.
	Spelled string
	// Verbatim is the start of the word up to the end of the name that has its
	// first expansion or braces, as if they were plain text. Quoted is the whole
	// word with that start in quotes, or "" if more expansions follow.
	Verbatim, Quoted string
	// Unquoted is set if only quotes are missing to make the word Scratch.
	Unquoted bool
}

// An Obstacle is why the targets of a call cannot be shown beforehand.
type Obstacle struct {
	Cause Cause
	// Detail names the construct: "xargs", "a loop", a variable.
	Detail string
}

// Cause is the kind of an Obstacle. The zero Cause is none.
type Cause uint8

// These causes hide the targets until the line runs.
const (
	Expansion  Cause = iota + 1 // a variable or substitution in an argument
	Unset                       // a variable that is empty or not set
	Deferred                    // it runs later, repeatedly, or with arguments from elsewhere
	Computed                    // the command's name, or the shell program, is put together at run time
	Directory                   // a relative operand, in a directory that is not certain
	ShellState                  // the line changes what a wildcard or tilde means
)

// These causes are syntax that is not rewritten.
const (
	Braces Cause = iota + ShellState + 1
	Extglob
	Embedded // in backquotes, a here-document or a shell's input
	Unparsed // found by the token scan
)

// Dynamic reports whether the cause hides the targets until the line runs.
func (c Cause) Dynamic() bool { return c >= Expansion && c <= ShellState }

// Analyze finds the rm calls of a line, and the rules that its commands match.
func Analyze(line string, shell Shell, rules []Rule) Analysis {
	if shell.Argv != nil {
		return analyzeArgv(shell.Argv, line, shell, rules)
	}
	if shell.Getenv == nil {
		shell.Getenv = func(string) string { return "" }
	}
	trace := newTrace(line, shell)
	if len(line) > bounded.MaxBytes {
		trace.Partial = true
		return Analysis{Exceeded: TooLong, Trace: trace}
	}
	top := newProgram(strings.ReplaceAll(line, unknown, "")) // bash skips NUL bytes
	// Following a cd takes a look at the file system, which only an rm is worth.
	withoutChdir := shell
	withoutChdir.Chdir = nil
	trace.Shape = top.shape()
	a := analyze(top, withoutChdir, rules, trace)
	if a.sawChdir && len(a.Calls) > 0 && shell.Chdir != nil {
		a = analyze(top, shell, rules, nil)
	}
	if a.Exceeded != 0 {
		return Analysis{Exceeded: a.Exceeded, Trace: trace}
	}
	a.Trace = trace
	a.shell = withoutChdir
	return a.Analysis
}

// analyzeArgv describes one call of rm from the arguments that it was started with.
// Nothing in them is shell syntax, and the result cannot be rewritten.
func analyzeArgv(argv []string, line string, shell Shell, rules []Rule) Analysis {
	call := Call{Text: line, Rm: ParseRm(argv, false), Dir: shell.Dir, OnPath: true}
	for _, operand := range call.Rm.Operands {
		call.Operands = append(call.Operands, Word{Source: text.Show(operand), Text: operand})
	}
	a := analyzer{rules: rules}
	a.matchRules("rm", mapped(argv, quotedArg), line)
	return Analysis{Calls: []Call{call}, Matches: a.Matches}
}
