package envelope

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/intercept"
)

// An OwnCall is a call of safesh in a line.
type OwnCall struct {
	// Args start with the subcommand, which is "validate" for validate_rm.
	Args []string
	// Alone is set if the line has no other command.
	Alone bool
}

// OwnCalls finds the calls of safesh and validate_rm whose words are literal.
func OwnCalls(src string) (own []OwnCall) {
	if !strings.Contains(src, "validate_rm") && !strings.Contains(src, "safesh") {
		return nil
	}
	calls, _ := outermostCalls(intercept.Mask(src))
	for _, call := range calls {
		switch args := callWords(&syntax.Stmt{Cmd: call}); {
		case len(args) > 0 && path.Base(args[0]) == "validate_rm":
			args[0] = "validate"
			own = append(own, OwnCall{args, len(calls) == 1})
		case len(args) > 1 && path.Base(args[0]) == "safesh":
			own = append(own, OwnCall{args[1:], len(calls) == 1})
		}
	}
	return own
}
