package cli

import (
	"context"
	"fmt"
	"strings"

	"safesh/approval"
	"safesh/internal/env/state"
	"safesh/internal/report"
	"safesh/internal/tty"
)

func runValidate(c *call) error {
	var summary approval.Summary
	tty.Watch(report.Progress, func(ctx context.Context, progress func(int64)) {
		summary = newGate().Validate(ctx, approval.ID(strings.Join(c.args, "")), state.WorkDir(), progress)
	})
	switch {
	case c.json:
		fmt.Print(report.SummaryJSON(summary))
	case summary.Approvable():
		fmt.Print(report.Summary(summary, useColour()))
	default:
		warn(report.Summary(summary, false))
	}
	if summary.State != approval.StateValidated {
		return errReported
	}
	return nil
}
