package guard

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/keep"
	"safesh/internal/report"
	_ "safesh/internal/stack" // for a quicker start
	"safesh/internal/tty"
)

// statusNoRm is the shell's status for a command that cannot be run.
const statusNoRm = 127

// A Watch is the one that this process may be under.
type Watch interface {
	// Line reports whether the watch keeps what this process's children take, and in
	// which line, if it knows.
	Line() (origin state.Origin, watched bool)
	// SawMade reports whether it has seen that line make the file or folder at path.
	SawMade(path string) bool
	// Unlink removes a file as the real rm would, unless the watch cannot keep it.
	Unlink(path string) error
}

// Main stands in for rm, and returns its exit status.
func Main(argv []string, watch Watch) int {
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	fromWatch, watched := watch.Line()
	if !watched {
		watch = nil
	}
	origin := originOf(fromWatch)
	if len(argv) > 1 && strings.HasPrefix(argv[1], approval.GrantFlag) {
		grant, err := approval.LoadGrant(strings.TrimPrefix(argv[1], approval.GrantFlag))
		if err != nil {
			return stopped(&Stop{Cause: err})
		}
		return redeem(Guard{Name: "rm", Call: intercept.ParseRm(argv[2:], posix), Watch: watch}, origin, grant)
	}
	g := Guard{Name: filepath.Base(argv[0]), Call: intercept.ParseRm(argv[1:], posix), Watch: watch}
	if g.Call.Inert || len(g.Call.Operands) == 0 {
		return asRealRm(argv)
	}
	if watched && fromWatch.ID != "" {
		if g.Call.Operands = g.unlinkPlainFiles(); len(g.Call.Operands) == 0 {
			return 0
		}
	}
	var inside bool
	if g.Line, inside = lineOf(origin); !inside {
		return asRealRm(argv)
	}
	return unapproved(g)
}

// unapproved carries out a call that comes without a grant.
func unapproved(g Guard) int {
	if g.Line.Review {
		g.Call.Operands = withoutOwnTemp(g.Call.Operands)
	}
	around := g.lookAround()
	var harmed string
	g.Call.Operands, harmed = around.withoutStore(g.Call.Operands)
	if harmed != "" && !g.mayRecurse() {
		fmt.Fprint(os.Stderr, report.InStore(harmed))
		return approval.Deny.Status()
	}
	if !g.mayRecurse() && !g.Call.Interactive {
		g.known = around
	}
	if g.mayRecurse() && len(g.Call.Operands) > 0 {
		decision := g.screen(false)
		if status, over := obey(g, decision); over {
			return status
		}
		g.terms.binding = decision.MustKeep
	}
	// The watch outside a sandbox can write to the store, and knows the line of a stray call.
	g.leftToWatch = g.Watch != nil && (g.Line.Began.IsZero() || !around.store.Writable())
	g.Unkept = func(cause error) {
		// What a script captures is rm's output and nothing else. The log has this too.
		if tty.Is(os.Stderr) && !errors.Is(cause, keep.ErrTurnedOff) {
			fmt.Fprint(os.Stderr, report.Unkept(cause))
		}
	}
	outcome, err := g.Remove()
	if stop, ok := errors.AsType[*Stop](err); ok && stop.Stranded == "" {
		if status, over := obey(g, g.screen(true)); over {
			return status
		}
		g.terms.binding = false // it needs no review
		outcome, err = g.Remove()
	}
	return exitStatus(outcome, err)
}

// obey ends a call that the gate has refused, or has given a grant.
func obey(g Guard, decision approval.Decision) (status int, over bool) {
	switch {
	case decision.Verdict != approval.Allow:
		return stopped(&Stop{Cause: refusal{decision}}), true
	case len(decision.Grants) > 0:
		return redeem(g, g.Line.Origin, decision.Grants[0]), true
	}
	return 0, false
}

// redeem carries out an approved call. The line may have emptied the
// environment, so the grant says where the state is.
func redeem(g Guard, origin state.Origin, grant approval.Grant) int {
	user := places.Inherited()
	user.StateDir = string(grant.DataDir)
	user.Home, user.Config = cmp.Or(string(grant.Terms.Home), user.Home), cmp.Or(string(grant.Terms.Config), user.Config)
	// Under a hook, a line that is running is the one that started the agent.
	// Under wrap it is the command itself.
	wrapped := g.Watch != nil && os.Getenv(state.WrapVar) != ""
	if origin.Dir == "" || !wrapped && origin.ID != string(grant.Request) && os.Getenv(session.Var) != string(grant.Session) {
		origin = state.Origin{ID: string(grant.Request), Dir: string(grant.Dir)}
	}
	g.Line = places.Resolve(user, origin, string(grant.Session))
	g.leftToWatch = g.Watch != nil && !keep.Open(g.Line).Writable()
	g.Unkept = func(cause error) {
		if grant.Keep > 0 {
			fmt.Fprint(os.Stderr, report.Unkept(cause))
		}
	}
	answers := bufio.NewReader(os.Stdin)
	g.Confirm = func(root string) bool {
		fmt.Fprint(os.Stderr, report.ConfirmRoot(root))
		answer, _ := answers.ReadString('\n')
		return strings.HasPrefix(strings.ToLower(answer), "y")
	}
	outcome, err := g.Redeem(grant)
	reviewed := slices.ContainsFunc(grant.Roots, func(root approval.GrantedRoot) bool { return root.Entries > 0 })
	if reviewed && grant.Undo && len(outcome.Roots) > 0 {
		forAgent := grant.Session.Agent() != nil
		fmt.Fprint(os.Stderr, report.Kept(outcome.ID, outcome.Disk, outcome.Keep, forAgent))
	}
	return exitStatus(outcome, err)
}

// stopped says why a call was not carried out, and returns its status.
func stopped(stop *Stop) int {
	if refused, ok := errors.AsType[refusal](stop.Cause); ok {
		fmt.Fprint(os.Stderr, report.Decision(refused.Decision))
		return refused.Verdict.Status()
	}
	fmt.Fprint(os.Stderr, report.Stopped(stop.Cause, stop.Keeping, stop.Stranded))
	return approval.Deny.Status()
}

func exitStatus(outcome Outcome, err error) int {
	if stop, ok := errors.AsType[*Stop](err); ok {
		return stopped(stop)
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return statusNoRm
	}
	return outcome.Status
}

func asRealRm(argv []string) int { return exitStatus(Outcome{}, BecomeRm(argv)) }
