package intercept

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// The gate goes by one guess for each expansion, and one directory. A trace needs all
// that they may be, which can depend on the disk. So the analysis notes where they
// come from, and an Expander works them out for whoever asks.

// valueSources lists the sources of an expansion's value.
type valueSources struct {
	texts []string
	// assigned are the words that the line has assigned to the variable, or looped over.
	assigned []Value
	// function is set for one of its arguments. position is 0 for all of them.
	function string
	position int
	// dir is set for $PWD.
	dir *place
	// op is that of ${name%operand} and the like.
	op      syntax.ParExpOperator
	operand Value
}

// sourcesOf returns the sources of an expansion that the gate takes to be guess.
// It returns nil if there is no more to it than that.
func (a *analyzer) sourcesOf(part *syntax.ParamExp, guess []string, s scope, f flow) *valueSources {
	if a.Trace.wordsLeft <= 0 {
		return nil
	}
	if !isPlainParam(part) {
		return &valueSources{}
	}
	name := part.Param.Value
	position, _ := strconv.Atoi(name)
	isArgument := position > 0 || name == "@" || name == "*"
	var sources valueSources
	switch v := s.vars.find(name); {
	case s.function != "" && isArgument:
		sources = valueSources{function: s.function, position: position}
	case v != nil && len(v.assigned) > 0:
		sources.assigned = slices.Clip(v.assigned)
		if inherited := a.shell.Getenv(name); inherited != "" && f.bound.find(name) == nil {
			sources.texts = []string{inherited}
		}
	case name == "PWD":
		sources.dir = f.place
	case part.Exp == nil:
		return nil
	default:
		sources.texts = guess
	}
	if part.Exp != nil && part.Exp.Word != nil {
		sources.op = part.Exp.Op
		a.forTrace(func() { sources.operand = f.value(a.read(part.Exp.Word, s, f)) })
	}
	return &sources
}

// A place is where a shell may be. Of its fields, one is set.
type place struct {
	move   *Value
	either []*place
	// function stands for wherever that is called.
	function string
}

// lineStart is the line's own directory.
var lineStart = &place{}

func (p *place) or(other *place) *place {
	if p == other || other == nil {
		return p
	}
	return &place{either: []*place{p, other}}
}
