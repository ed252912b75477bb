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

	functions map[string]*function
	aliases   map[string]string
	scratch   []scratchUse
	doubted   map[*program]int
	effects   effects
	sawChdir  bool
	commands  int // of all the programs
	operands  int // of all the calls, flags included
	// acted is set once the line has come past anything that may change a file.
	acted bool
	// repeated are the calls that may run after what follows them in the line.
	repeated []repeatedCall
	// work and guesswork are what is left of two budgets, in bytes, that keep
	// the cost linear: for nested programs, and for the values of expansions.
	work, guesswork int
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
	unfold    *unfolding
	container *container
	obstacle  Obstacle
	bypass    string // see Call.Bypass
	// repeats is set in a loop, function or trap; detached where a call depends
	// on more than its own words.
	repeats, detached bool
	// postponed is set in a function or trap, which may run after any part of the line.
	postponed            bool
	fed, remote, offPath bool
	// afterStartup is set in a shell whose start-up files may have changed PATH.
	afterStartup bool
	// worker is the statement of the latest wrapper that may change files.
	worker             *syntax.Stmt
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

// under returns the scope of code that runs later, repeatedly or out of sight.
func (s scope) under(cause Cause, detail string) scope {
	s.detached = s.detached || s.obstacle.Cause != 0
	// A dynamic cause is the one to report.
	if !s.obstacle.Cause.Dynamic() {
		s.obstacle = Obstacle{cause, detail}
	}
	return s
}

func (s scope) later(detail string) scope {
	s = s.under(Deferred, detail)
	s.repeats = true
	return s
}

func (s scope) anyTime(detail string) scope {
	s = s.later(detail)
	s.postponed = true
	return s
}

// analyze follows a program, and adds to trace unless that is nil.
func analyze(top *program, shell Shell, rules []Rule, trace *Trace) *analyzer {
	if trace == nil {
		trace = &Trace{vars: &variables{}} // which has no room
	}
	a := &analyzer{
		shell: shell, rules: rules, trace: trace, work: 4 * bounded.MaxBytes, guesswork: 2 * bounded.MaxBytes,
		functions: map[string]*function{}, aliases: map[string]string{}, doubted: map[*program]int{},
	}
	a.acted = shell.Getenv("BASH_ENV") != ""
	s := scope{vars: trace.vars, args: shell.Args, posixly: shell.Getenv("POSIXLY_CORRECT") != ""}
	a.program(top, s, flow{dir: shell.Dir, old: shell.Getenv("OLDPWD"), options: optionsOf(shell.Options...), place: lineStart})
	trace.Partial = trace.Partial || a.exceeded != 0
	a.confirmScratch()
	a.confirmRoutes(slices.DeleteFunc(a.repeated, func(r repeatedCall) bool { return !r.postponed }))
	return a
}

// spend charges for text that is read a second time.
func (a *analyzer) spend(bytes int) bool {
	a.work -= bytes
	if a.work < 0 && a.exceeded == 0 {
		a.exceeded = TooDeep
	}
	return a.exceeded == 0
}

// afford charges for a guess. Without the means, a value is just unknown.
func (a *analyzer) afford(bytes int) bool {
	if bytes > a.guesswork {
		return false
	}
	a.guesswork -= bytes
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
		return either(a.unseen(s, result.any()))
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

func (a *analyzer) descend(s *scope) bool {
	s.depth++
	if s.depth > bounded.MaxDepth {
		a.exceeded = TooDeep
	}
	return a.exceeded == 0
}

// unseen is the flow after the current shell ran code that is not in the line.
func (a *analyzer) unseen(s scope, f flow) flow {
	s.vars.unseen++
	a.effects.moves++
	f.bound = nil
	return f.lost()
}

// apart runs follow, and returns the effects that it had instead of keeping them.
func (a *analyzer) apart(follow func()) effects {
	start := a.effects
	follow()
	had := a.effects.since(start)
	a.effects = start
	return had
}
