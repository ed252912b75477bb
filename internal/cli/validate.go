package cli

import (
	"context"
	"fmt"
	"os"

	"safesh/approval"
	"safesh/internal/report"
	"safesh/internal/state"
)

func init() {
	validate := command{"validate", "[--json] ID", "Show what a stopped line would delete, and allow one retry. Also named validate_rm.", runValidate}
	commands = append(commands, validate)
	roles["validate_rm"] = func(argv []string) int { return runValidate(validate, argv[1:]) }
}

func runValidate(c command, args []string) int {
	flags := c.flags()
	asJSON := flags.Bool("json", false, "")
	operands, status, ok := c.parse(flags, args, 1, 1)
	if !ok {
		return status
	}
	summary := walking(func(ctx context.Context, progress func(int64)) approval.Summary {
		return newGate().Validate(ctx, approval.ID(operands[0]), state.WorkDir(), progress)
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
