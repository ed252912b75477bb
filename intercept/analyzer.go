package intercept

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

// An analyzer follows a line as bash would run it.
type analyzer struct {
	shell Shell
	rules []Rule
	trace *Trace

	calls      []Call
	matches    []Match
	exceeded   Limit
	loginShell bool
	// These are as in Analysis.
	matchedOutside, matchedIndirectly bool

	functions   map[string]*function
	aliases     map[string]string
	scratch     []scratchUse
	scannedFrom map[*program]int
	effects     effects
	sawChdir    bool
	commands    int // of all the programs
	operands    int // of all the calls, flags included
	// mayHaveWritten is set once the line has come past anything that may change a file.
	mayHaveWritten bool
	// repeated are the calls that may run after what follows them in the line.
	repeated []repeatedCall
	// parseBudget and guessBudget are what is left of two budgets, in bytes, that keep
	// the cost linear: for nested programs, and for the values of expansions.
	parseBudget, guessBudget int
}

// A scope is what surrounds a command.
type scope struct {
	program   *program
	vars      *variables
	args      []string // positional parameters
	exported  *export
	stdin     *input
	loop      *loop
	stmt      *syntax.Stmt // the innermost
	simplify  *simplification
	container *container
	obstacle  Obstacle
	bypass    string // see Call.Bypass
	// repeats is set in a loop, function or trap; needsContext where a call depends
	// on more than its own words.
	repeats, needsContext bool
	// postponed is set in a function or trap, which may run after any part of the line.
	postponed                       bool
	hiddenOperands, remote, offPath bool
	// afterStartup is set in a shell whose start-up files may have changed PATH.
	afterStartup bool
	// writingWrapper is the statement of the latest wrapper that may change files.
	writingWrapper     *syntax.Stmt
	otherHome, posixly bool
	inFunction, inJob  bool
	// function names the one whose definition is being read.
	function       string
	depth, guesses int
}

// A function is one that the line defines.
type function struct {
	body    *syntax.Stmt
	program *program
	effects effects
	running bool
}

// A loop is a for loop over literal items, with one command for its body.
type loop struct {
	clause *syntax.ForClause
	name   string
	items  []string
	item   string // while a call is spelled out for it
}

// withObstacle returns the scope of code that runs later, repeatedly or out of sight.
func (s scope) withObstacle(cause Cause, detail string) scope {
	s.needsContext = s.needsContext || s.obstacle.Cause != 0
	// A dynamic cause is the one to report.
	if !s.obstacle.Cause.Dynamic() {
		s.obstacle = Obstacle{cause, detail}
	}
	return s
}

// repeating returns the scope of code that may run more than once.
func (s scope) repeating(detail string) scope {
	s = s.withObstacle(Deferred, detail)
	s.repeats = true
	return s
}

// postponing returns the scope of code that may also run after any other part of the line.
func (s scope) postponing(detail string) scope {
	s = s.repeating(detail)
	s.postponed = true
	return s
}

// analyze follows a program, and adds to trace unless that is nil.
func analyze(top *program, shell Shell, rules []Rule, trace *Trace) *analyzer {
	if trace == nil {
		trace = &Trace{vars: &variables{}} // which takes no words
	}
	a := &analyzer{
		shell: shell, rules: rules, trace: trace, parseBudget: 4 * bounded.MaxBytes, guessBudget: 2 * bounded.MaxBytes,
		functions: map[string]*function{}, aliases: map[string]string{}, scannedFrom: map[*program]int{},
	}
	a.mayHaveWritten = shell.Getenv("BASH_ENV") != ""
	s := scope{vars: trace.vars, args: shell.Args, posixly: shell.Getenv("POSIXLY_CORRECT") != ""}
	a.program(top, s, flow{dir: shell.Dir, old: shell.Getenv("OLDPWD"), options: optionsOf(shell.Options...), place: lineStart})
	trace.Partial = trace.Partial || a.exceeded != 0
	a.confirmScratch()
	a.confirmRoutes(slices.DeleteFunc(a.repeated, func(r repeatedCall) bool { return !r.postponed }))
	return a
}

// spend charges for text that is read a second time.
func (a *analyzer) spend(bytes int) bool {
	a.parseBudget -= bytes
	if a.parseBudget < 0 && a.exceeded == 0 {
		a.exceeded = TooDeep
	}
	return a.exceeded == 0
}

// afford charges for a guess. Without the means, a value is just unknown.
func (a *analyzer) afford(bytes int) bool {
	if bytes > a.guessBudget {
		return false
	}
	a.guessBudget -= bytes
	return true
}

func (a *analyzer) program(p *program, s scope, f flow) outcome {
	if p.exceeded != 0 {
		a.exceeded = p.exceeded
	}
	s.program = p
	result := a.list(p.stmts, s, f)
	if p.unparsed != "" {
		a.scan(p.unparsed, Obstacle{Cause: Unparsed})
		return either(a.afterUnknownCode(s, result.merged()))
	}
	return result
}

// nested follows shell text that a command runs.
func (a *analyzer) nested(text string, s scope, f flow) outcome {
	return a.nestedFrom(source{}, text, s, f)
}

// nestedFrom is nested for text whose source is known.
func (a *analyzer) nestedFrom(from source, text string, s scope, f flow) outcome {
	if !a.descend(&s) || !a.spend(len(text)) {
		return either(f)
	}
	p := newProgram(text)
	p.source = from
	return a.program(p, s, f)
}

// descend counts one more level of nesting, and reports whether the analysis may go on.
func (a *analyzer) descend(s *scope) bool {
	s.depth++
	if s.depth > bounded.MaxDepth {
		a.exceeded = TooDeep
	}
	return a.exceeded == 0
}

// afterUnknownCode is the flow after the current shell ran code that is not in the line.
func (a *analyzer) afterUnknownCode(s scope, f flow) flow {
	s.vars.unknownCode++
	a.effects.moves++
	f.bound = nil
	return f.withUnknownDir()
}

// isolate runs follow, and returns the effects that it had instead of keeping them.
func (a *analyzer) isolate(follow func()) effects {
	start := a.effects
	follow()
	had := a.effects.since(start)
	a.effects = start
	return had
}
