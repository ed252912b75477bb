package intercept

import (
	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

// An analyzer follows a line as bash would run it.
type analyzer struct {
	// Analysis is the result so far.
	Analysis
	rules []Rule

	functions   map[string]*function
	aliases     map[string]string
	scannedFrom map[*program]int
	effects     effects
	sawChdir    bool
	commands    int // of all the programs
	operands    int // of all the calls, flags included
	// mayHaveWritten is set once the line has come past anything that may change a file.
	mayHaveWritten bool
	// atEnd are the checks that have to wait until all of the line has been read.
	atEnd []func()
	// parseBudget and guessBudget are what is left of two budgets, in bytes, that keep
	// the cost linear: for nested programs, and for the values of expansions.
	parseBudget, guessBudget int
}

// A scope is what surrounds a command.
type scope struct {
	site
	vars      *variables
	args      []string // positional parameters
	exported  *export
	stdin     *input
	loop      *loop // set if nothing else hides the commands here
	simplify  *simplification
	container *container
	obstacle  Obstacle
	bypass    string // see Call.Bypass
	// repeats is set in a loop, function or trap. postponed is set in the last two,
	// which may run after any part of the line.
	repeats, postponed              bool
	hiddenOperands, remote, offPath bool
	// afterStartup is set in a shell whose start-up files may have changed PATH.
	afterStartup bool
	// writingWrapper is the statement of the latest wrapper that may change files.
	writingWrapper     *syntax.Stmt
	otherHome, posixly bool
	inFunction, inJob  bool
	// piped and substituted say where output goes.
	piped, substituted bool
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
	s.loop = nil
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
		trace = &Trace{vars: newVariables(nil)} // which takes no words
	}
	a := &analyzer{
		Analysis: Analysis{Trace: trace, top: top, shell: shell}, rules: rules,
		parseBudget: 4 * bounded.MaxBytes, guessBudget: 2 * bounded.MaxBytes,
		functions: map[string]*function{}, aliases: map[string]string{}, scannedFrom: map[*program]int{},
	}
	a.mayHaveWritten = shell.Getenv("BASH_ENV") != ""
	s := scope{vars: trace.vars, args: shell.Args, posixly: shell.Getenv("POSIXLY_CORRECT") != ""}
	a.program(top, s, flow{dir: shell.Dir, old: shell.Getenv("OLDPWD"), options: optionsOf(shell.Options...), place: lineStart})
	trace.Partial = trace.Partial || a.Exceeded != 0
	for _, check := range a.atEnd {
		check()
	}
	return a
}

// spend charges for text that is read a second time.
func (a *analyzer) spend(bytes int) bool {
	a.parseBudget -= bytes
	if a.parseBudget < 0 && a.Exceeded == 0 {
		a.Exceeded = TooDeep
	}
	return a.Exceeded == 0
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
		a.Exceeded = p.exceeded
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
func (a *analyzer) nested(from nesting, text string, s scope, f flow) outcome {
	if !a.descend(&s) || !a.spend(len(text)) {
		return either(f)
	}
	p := newProgram(text)
	p.nesting = from
	return a.program(p, s, f)
}

// descend counts one more level of nesting, and reports whether the analysis may go on.
func (a *analyzer) descend(s *scope) bool {
	s.depth++
	if s.depth > bounded.MaxDepth {
		a.Exceeded = TooDeep
	}
	return a.Exceeded == 0
}
