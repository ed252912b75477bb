package guard

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/fsx"
	"safesh/internal/keep"
	"safesh/internal/places"
	"safesh/internal/report"
	"safesh/internal/session"
	"safesh/internal/state"
	"safesh/internal/tty"
	"safesh/snapshot"
)

// statusNoRm is the shell's status for a command that cannot be run.
const statusNoRm = 127

// Main stands in for rm, and returns its exit status. watched says whether the watch
// sees this process's children.
func Main(argv []string, watched func() bool) int {
	_, posix := os.LookupEnv("POSIXLY_CORRECT")
	origin, inside := state.CurrentOrigin()
	if len(argv) > 1 && strings.HasPrefix(argv[1], approval.GrantFlag) {
		grant, err := approval.LoadGrant(strings.TrimPrefix(argv[1], approval.GrantFlag))
		if err != nil {
			fmt.Fprint(os.Stderr, report.Stopped(err, false, ""))
			return approval.Deny.Status()
		}
		return redeem(Guard{Name: "rm", Call: intercept.ParseRm(argv[2:], posix), Watched: watched()}, origin, grant)
	}
	call := intercept.ParseRm(argv[1:], posix)
	if !inside || call.Inert || len(call.Operands) == 0 {
		return asRealRm(argv)
	}
	user := places.Inherited()
	g := Guard{Line: places.Resolve(user, origin, string(session.Current(origin.Dir))), Name: argv[0], Call: call}
	store := keep.Open(g.Line)
	operands, harmed := withoutStore(store, call.Operands)
	if harmed != "" && !call.Recursive {
		fmt.Fprint(os.Stderr, report.InStore(harmed))
		return approval.Deny.Status()
	}
	args := argv[1:]
	if len(operands) < len(call.Operands) {
		g.Call.Operands, args = operands, slices.Concat(call.Flags, []string{"--"}, operands)
	}
	if call.Recursive && len(operands) > 0 {
		who := approval.Session(g.Line.Session)
		gate := &approval.Gate{Session: who, Keeper: Keeper{&user}, Recursive: session.ID(who).WritesRecursive()}
		switch decision := gate.Screen(args, os.Environ()); {
		case decision.Verdict != approval.Allow:
			fmt.Fprint(os.Stderr, report.Decision(decision))
			return decision.Verdict.Status()
		case len(decision.Grants) > 0:
			return redeem(g, origin, decision.Grants[0])
		}
	}
	if g.Watched = watched(); g.Watched && !store.Writable() && len(operands) > 0 {
		return asRealRm(append([]string{argv[0]}, args...)) // in a sandbox, the watch outside keeps
	}
	g.Unkept = func(cause error) {
		// What a script captures is rm's output and nothing else. The log has this too.
		if tty.Is(os.Stderr) && !errors.Is(cause, keep.ErrTurnedOff) {
			fmt.Fprint(os.Stderr, report.Unkept(cause))
		}
	}
	return exitStatus(g.Remove())
}

// withoutStore leaves out what a find has come across inside an area in the project:
// to the user, those files are deleted already. harmed is any other operand that
// is in the store.
func withoutStore(store *keep.Store, operands []string) (rest []string, harmed string) {
	var resolver snapshot.Resolver
	dir := workDir()
	for _, operand := range operands {
		root, _ := resolver.Resolve(dir, operand)
		area, site, found := store.AreaAround(root.Path)
		if found && (site == keep.InGitFolder || site != keep.InStateFolder && root.Path != area) {
			continue
		}
		if rest = append(rest, operand); found && fsx.Exists(root.Path) {
			harmed = root.Path
		}
	}
	return rest, harmed
}

// redeem carries out an approved call. The line may have emptied the
// environment, so the grant says where the state is.
func redeem(g Guard, origin state.Origin, grant approval.Grant) int {
	user := places.Inherited()
	user.StateDir = string(grant.DataDir)
	// Under a hook, a line that is running is the one that started the agent.
	if origin.Dir == "" || os.Getenv(session.Var) != string(grant.Session) {
		origin = state.Origin{ID: string(grant.Request), Dir: string(grant.Dir)}
	}
	g.Line = places.Resolve(user, origin, string(grant.Session))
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
	if stop, ok := errors.AsType[*Stop](err); ok {
		fmt.Fprint(os.Stderr, report.Stopped(stop.Cause, stop.Keeping, stop.Stranded))
		return approval.Deny.Status()
	}
	reviewed := slices.ContainsFunc(grant.Roots, func(root approval.GrantedRoot) bool { return root.Entries > 0 })
	if reviewed && len(outcome.Roots) > 0 {
		forAgent := session.ID(grant.Session).Agent() != nil
		fmt.Fprint(os.Stderr, report.Kept(outcome.ID, outcome.Disk, outcome.Keep, forAgent))
	}
	return exitStatus(outcome, err)
}

func exitStatus(outcome Outcome, err error) int {
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return statusNoRm
	}
	return outcome.Status
}

func asRealRm(argv []string) int { return exitStatus(Outcome{}, BecomeRm(argv)) }
