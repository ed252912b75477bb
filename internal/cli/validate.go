package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/tty"
)

func runValidate(c command, args []string) int {
	flags := c.flags()
	asJSON := flags.Bool("json", false, "")
	operands, status, ok := c.parse(flags, args, 0, 1)
	if !ok {
		return status
	}
	var summary approval.Summary
	tty.Watch(report.Progress, func(ctx context.Context, progress func(int64)) {
		summary = newGate().Validate(ctx, approval.ID(strings.Join(operands, "")), state.WorkDir(), progress)
	})
	switch {
	case *asJSON:
		fmt.Print(report.SummaryJSON(summary))
	case summary.Approvable():
		fmt.Print(report.Summary(summary, useColour()))
	default:
		fmt.Fprint(os.Stderr, report.Summary(summary, false))
	}
	if summary.State != approval.StateValidated {
		return 1
	}
	return 0
}
