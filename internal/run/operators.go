package run

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// longestWorked bounds a word or a value that braces and operators are worked out for.
const longestWorked = 512

// withBraces returns a copy of a word in which braces are parts of their own.
func withBraces(word *syntax.Word) *syntax.Word {
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if word.End().Offset()-word.Pos().Offset() <= longestWorked {
		syntax.SplitBraces(split)
	}
	return split
}

// choices returns what {a,b} or {1..9} stands for.
func (r *Reading) choices(braces *syntax.BraceExp) (all []string) {
	if !braces.Sequence {
		for _, choice := range braces.Elems {
			all = append(all, r.values(choice)...)
		}
		return all
	}
	from, fromErr := strconv.Atoi(braces.Elems[0].Lit())
	to, toErr := strconv.Atoi(braces.Elems[1].Lit())
	for n := min(from, to); fromErr == nil && toErr == nil && n <= max(from, to) && len(all) < mostValues; n++ {
		all = append(all, strconv.Itoa(n))
	}
	return all
}

// operate returns what ${name:-default}, ${name%end} or ${name#start} may be.
func (r *Reading) operate(p *syntax.ParamExp) (all []string) {
	if p.Param == nil || p.Exp == nil || p.Exp.Word == nil || p.Index != nil || p.Excl {
		return nil
	}
	values, operands := r.variable(p.Param.Value), r.values(p.Exp.Word)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		return slices.Concat(values, operands)
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		for _, name := range r.namesFor(values) {
			if len(operands) == 1 && len(name) <= longestWorked {
				all = append(all, trimmed(name, operands[0], p.Exp.Op))
			}
		}
	}
	return all
}

// namesFor replaces the patterns among some values by the names that they match.
func (r *Reading) namesFor(values []string) (names []string) {
	for _, value := range values {
		if !isPattern(value) {
			names = append(names, value)
			continue
		}
		for _, place := range r.places(value) {
			if len(names) < mostValues {
				_, found := glob(place, value)
				names = append(names, found...)
			}
		}
	}
	return names
}

// trimmed takes off one end of a value, if a pattern matches there.
func trimmed(value, pattern string, op syntax.ParExpOperator) string {
	ofStart := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	largest := op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix
	// Here a wildcard matches a slash too.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	for size := range len(value) + 1 {
		if largest {
			size = len(value) - size
		}
		taken, left := value[len(value)-size:], value[:len(value)-size]
		if ofStart {
			taken, left = value[:size], value[size:]
		}
		if matches, _ := path.Match(flat(pattern), flat(taken)); matches {
			return left
		}
	}
	return value
}
