package cli

import (
	"bufio"
	"errors"
	"fmt"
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
func runRm(argv []string) int {
	answers := bufio.NewReader(os.Stdin)
	host := guard.Host{
		Watch:  watch.Outer{},
		Join:   func(line places.Line) guard.Step { return run.Join(line, store.Line) },
		Unkept: func(cause error) { fmt.Fprint(os.Stderr, report.Unkept(cause)) },
		Confirm: func(root string) bool {
			fmt.Fprint(os.Stderr, report.ConfirmRoot(root))
			answer, _ := answers.ReadString('\n')
			return strings.HasPrefix(strings.ToLower(answer), "y")
		},
	}
	outcome, err := guard.Main(argv, host)
	if refused, ok := errors.AsType[guard.Refusal](err); ok && refused.Ask {
		if approved, asked := hooks.Review(newShellGate(), refused.Decision); approved {
			outcome, err = guard.Main(argv, host)
		} else if asked {
			return refused.Verdict.Status()
		}
	}
	if outcome.Reviewed {
		fmt.Fprint(os.Stderr, report.Kept(outcome.ID, outcome.Disk, outcome.Keep, outcome.ForAgent))
	}
	if err != nil {
		return rmFailed(err)
	}
	return outcome.Status
}

// rmFailed says why a call was not carried out, and returns its status.
func rmFailed(err error) int {
	if refused, ok := errors.AsType[guard.Refusal](err); ok {
		fmt.Fprint(os.Stderr, report.Decision(refused.Decision))
		return refused.Verdict.Status()
	}
	if stop, ok := errors.AsType[*guard.Stop](err); ok {
		fmt.Fprint(os.Stderr, report.Stopped(stop.Cause, stop.Keeping, stop.Stranded))
		return approval.Deny.Status()
	}
	if harm, ok := errors.AsType[*guard.InStoreError](err); ok {
		fmt.Fprint(os.Stderr, report.InStore(harm.Path))
		return approval.Deny.Status()
	}
	fmt.Fprint(os.Stderr, report.Error(err))
	return statusNoRm
}
