package cli

import (
	"fmt"
	"io"
	"os"

	"safesh/approval"
	"safesh/internal/report"
)

// maxInput is past the gate's limit on a line, so that the gate names that limit.
const maxInput = 4<<20 + 1

func runCheck(c *call) error {
	line := c.args[0]
	if line == "-" {
		input, err := io.ReadAll(io.LimitReader(os.Stdin, maxInput))
		if err != nil {
			return c.misuse(err.Error())
		}
		line = string(input)
	}
	decision := newShellGate().Check(lineHere(line))
	switch {
	case c.json:
		fmt.Print(report.DecisionJSON(decision))
	case decision.Verdict == approval.Allow:
		fmt.Print(report.Verdict(decision), report.Decision(decision))
	default:
		fmt.Print(report.Verdict(decision))
		warn(report.Decision(decision))
	}
	return exit{status: decision.Verdict.Status()}
}
