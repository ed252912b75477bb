package intercept

import "safesh/internal/text"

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
