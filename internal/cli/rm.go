package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/report"
	"safesh/internal/state"
	"safesh/internal/tty"
	"safesh/undo"
)

// statusNoRm is the shell's status for a command that cannot be run.
const statusNoRm = 127

// guardRm stands in for rm.
func guardRm(argv []string) int {
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	origin, inside := state.CurrentOrigin()
	if len(argv) > 1 && strings.HasPrefix(argv[1], approval.GrantFlag) {
		grant, err := approval.LoadGrant(strings.TrimPrefix(argv[1], approval.GrantFlag))
		if err != nil {
			fmt.Fprint(os.Stderr, report.Stopped(&undo.Stop{Cause: err}))
			return approval.Deny.Status()
		}
		return redeem(undo.Guard{Origin: origin, Name: "rm", Call: intercept.ParseRm(argv[2:], posix)}, grant)
	}
	call := intercept.ParseRm(argv[1:], posix)
	if !inside || !call.Recursive || call.Inert || len(call.Operands) == 0 {
		return becomeRm(argv)
	}
	env := os.Environ()
	followLineState()
	gate := newGate()
	decision := gate.Screen(argv[1:], env)
	guard := undo.Guard{Origin: origin, Name: argv[0], Call: call}
	switch {
	case decision.Verdict != approval.Allow:
		fmt.Fprint(os.Stderr, report.Decision(decision))
		return decision.Verdict.Status()
	case len(decision.Grants) > 0:
		return redeem(guard, decision.Grants[0])
	case call.Interactive:
		return becomeRm(argv)
	}
	guard.Store = undo.Store{DataDir: state.DataDir(), WorkDir: origin.Dir, Session: string(gate.Session)}
	guard.Settings = config.Load(origin.Dir)
	guard.Unkept = func(cause error) {
		// What a script captures is rm's output and nothing else. The log has this too.
		if tty.Is(os.Stderr) && !errors.Is(cause, undo.ErrTurnedOff) {
			fmt.Fprint(os.Stderr, report.Unkept(cause))
		}
	}
	outcome, err := guard.Remove()
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return statusNoRm
	}
	return outcome.Status
}

// followLineState makes the settings and the state folder those of the safesh
// which put this guard on PATH. A script may have changed HOME, where there is no
// protect list and where undo would not look.
func followLineState() {
	if path := os.Getenv(config.LinePathVar); path != "" {
		_ = os.Setenv(config.PathVar, path)
		_ = os.Setenv("HOME", os.Getenv(config.LineHomeVar))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if state.IsSafesh(filepath.Join(dir, "rm")) {
			if base, ok := strings.CutSuffix(dir, "/safesh/bin"); ok {
				_ = os.Setenv("XDG_STATE_HOME", base)
			}
			return
		}
	}
}

// redeem carries out an approved call. The line may have emptied the
// environment, so the grant says where the state is.
func redeem(guard undo.Guard, grant approval.Grant) int {
	guard.Store = undo.Store{DataDir: string(grant.DataDir), WorkDir: string(grant.Dir), Session: string(grant.Session)}
	guard.Settings = config.Load(string(grant.Dir))
	guard.Unkept = func(cause error) {
		if grant.Keep > 0 {
			fmt.Fprint(os.Stderr, report.Unkept(cause))
		}
	}
	answers := bufio.NewReader(os.Stdin)
	guard.Confirm = func(root string) bool {
		fmt.Fprint(os.Stderr, report.ConfirmRoot(root))
		answer, _ := answers.ReadString('\n')
		return strings.HasPrefix(strings.ToLower(answer), "y")
	}
	outcome, err := guard.Redeem(grant)
	if stop, ok := errors.AsType[*undo.Stop](err); ok {
		fmt.Fprint(os.Stderr, report.Stopped(stop))
		return approval.Deny.Status()
	}
	reviewed := slices.ContainsFunc(grant.Roots, func(root approval.GrantedRoot) bool { return root.Entries > 0 })
	if reviewed && len(outcome.Kept.Roots) > 0 {
		fmt.Fprint(os.Stderr, report.Kept(outcome.Kept, grant.Keep))
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return statusNoRm
	}
	return outcome.Status
}

func becomeRm(argv []string) int {
	fmt.Fprint(os.Stderr, report.Error(undo.BecomeRm(argv)))
	return statusNoRm
}
