package intercept

import (
	"cmp"
	"slices"
)

// Options are the shell options that bear on wildcards and on cd.
type Options uint16

// optionNames has a name for each bit of Options.
var optionNames = [...]string{"physical", "lastpipe", "cdable_vars", "dotglob", "globstar", "nocaseglob", "nullglob", "noglob"}

const (
	physical Options = 1 << iota
	lastpipe
	// unsure is set when the others depend on what the line does.
	unsure Options = 1 << len(optionNames)
)

func optionsOf(names ...string) (options Options) {
	for _, name := range names {
		if bit := slices.Index(optionNames[:], name); bit >= 0 {
			options |= 1 << bit
		}
	}
	return options
}

// Names lists the options that are on, as shopt and set -o call them.
func (o Options) Names() (names []string) {
	for bit, name := range optionNames {
		if o&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Has reports whether the option of a name is on.
func (o Options) Has(name string) bool { return o&optionsOf(name) != 0 }

// A flow is what is known of a shell at one point of the line.
type flow struct {
	dir, old string // $PWD and $OLDPWD; "" if unknown
	likely   string // the directory, if a variable is all that hides it
	stack    *pushed
	options  Options
	bound    *binding
	place    *place // all that dir may be, for the trace
	// unreachable is set if the line cannot get here. A call there is reviewed all the
	// same, but the flow has no say when it meets another.
	unreachable bool
}

// pushed is the directory stack, as far as the line built it.
type pushed struct {
	dir   string
	below *pushed
}

// An outcome is the flow after a command, for either status.
type outcome struct{ ok, failed flow }

// either is the outcome of a command whose status says nothing about the flow.
func either(f flow) outcome { return outcome{f, f} }

func (o outcome) merged() flow { return o.ok.merge(o.failed) }

// merge keeps what holds whichever way the line came.
func (f flow) merge(g flow) flow {
	switch {
	case g.unreachable:
		return f
	case f.unreachable:
		return g
	}
	f.dir = same(f.dir, g.dir)
	f.old = same(f.old, g.old)
	f.likely = same(f.likely, g.likely)
	f.stack = same(f.stack, g.stack)
	if f.options != g.options {
		f.options |= unsure
	}
	f.bound = f.bound.shared(g.bound)
	f.place = f.place.or(g.place)
	return f
}

func same[T comparable](a, b T) (common T) {
	if a == b {
		return a
	}
	return common
}

func (f flow) withUnknownDir() flow {
	f.dir = ""
	f.old = ""
	f.likely = ""
	f.stack = nil
	return f
}

// movedTo is the outcome of a cd that is sure to succeed.
func (f flow) movedTo(dir string) outcome {
	moved := f
	moved.old = f.dir
	moved.dir = dir
	moved.likely = ""
	return outcome{moved, f.unreached()}
}

func (f flow) unreached() flow {
	f.unreachable = true
	return f
}

// effects are what some code may have done to the current shell.
type effects struct {
	// moves is set if it may have changed the directory, and switches the options.
	moves, switches bool
	place           *place // where the latest cd led
}

// isolate runs follow, and returns the effects that it had instead of keeping them.
func (a *analyzer) isolate(follow func()) effects {
	outer := a.effects
	defer func() { a.effects = outer }()
	a.effects = effects{}
	follow()
	return a.effects
}

// applyEffects returns the flow after code with these effects ran any number of times.
func (a *analyzer) applyEffects(e effects, f flow) flow {
	if e.moves {
		a.effects.moves = true
		a.effects.place = cmp.Or(e.place, a.effects.place)
		f = f.withUnknownDir()
		f.place = f.place.or(e.place)
	}
	if e.switches {
		a.effects.switches = true
		f.options |= unsure
	}
	return f
}

// afterUnknownCode is the flow after the current shell ran code that is not in the line.
func (a *analyzer) afterUnknownCode(s scope, f flow) flow {
	return a.applyEffects(effects{moves: true}, s.vars.setAny(f))
}
