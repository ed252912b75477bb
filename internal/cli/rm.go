package cli

import (
	"bufio"
	"errors"
	"os"
	"strings"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/internal/guard"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/watch"
	"safesh/shell/hooks"
)

// statusNoRm is the shell's status for a command that cannot be run.
const statusNoRm = 127

// runRm is safesh under the name rm.
func runRm(argv []string) error {
	answers := bufio.NewReader(os.Stdin)
	host := guard.Host{
		Watch:  watch.Outer{},
		Join:   func(line places.Line) guard.Step { return run.Join(line, store.Line) },
		Unkept: func(cause error) { warn(report.Unkept(cause)) },
		Confirm: func(root string) bool {
			warn(report.ConfirmRoot(root))
			answer, _ := answers.ReadString('\n')
			return strings.HasPrefix(strings.ToLower(answer), "y")
		},
	}
	outcome, err := guard.Main(argv, host)
	if refused, ok := errors.AsType[guard.Refusal](err); ok && refused.Ask {
		if approved, asked := hooks.Review(newShellGate(), refused.Decision); approved {
			outcome, err = guard.Main(argv, host)
		} else if asked {
			return exit{status: refused.Verdict.Status()}
		}
	}
	if outcome.Reviewed {
		warn(report.Kept(outcome.ID, outcome.Disk, outcome.Keep, outcome.ForAgent))
	}
	if refused, ok := errors.AsType[guard.Refusal](err); ok {
		return exit{refused.Verdict.Status(), report.Decision(refused.Decision)}
	}
	if stop, ok := errors.AsType[*guard.Stop](err); ok {
		return exit{approval.Deny.Status(), report.Stopped(stop.Cause, stop.Keeping, stop.Stranded)}
	}
	if harm, ok := errors.AsType[*guard.InStoreError](err); ok {
		return exit{approval.Deny.Status(), report.InStore(harm.Path)}
	}
	if err != nil {
		return exit{statusNoRm, report.Error(err)}
	}
	return exit{status: outcome.Status}
}
