package cli

import (
	"fmt"
	"os"
	"slices"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/store"
)

func runPurge(c command, args []string) int {
	var scope store.Scope
	age := time.Duration(-1)
	flags := c.flags()
	all := flags.Bool("all", false, "")
	flags.BoolVar(&scope.Routine, "routine", false, "")
	flags.Func("older-than", "", func(value string) (err error) {
		age, err = config.ParseDuration(value)
		return err
	})
	operands, status, ok := c.parse(flags, args, 0, 2)
	switch {
	case !ok:
		return status
	case slices.Contains(operands, ""):
		return c.misuse("an argument is empty")
	case *all && len(operands) > 0:
		return c.misuse("give an ID or a path, or --all, not both")
	}
	h := openHistory()
	defer h.Store.Release()
	isNarrowed := scope.Routine || age >= 0
	if !isNarrowed && !isAgent(h.Store) {
		if status, done := purgeUnimported(h, operands, *all); done {
			return status
		}
	}
	t, ok := c.readTarget(h, operands)
	if !ok {
		return 1
	}
	if len(t.paths) > 1 {
		return c.misuse("give one path at a time")
	}
	records := t.Records
	switch {
	case len(t.paths) == 1:
		scope.Path = t.paths[0]
		if t.ID == "" {
			records = recordsAt(h, scope.Path)
			scope.Checkpoints = !isNarrowed
		}
	case t.ID != "":
	case *all || isNarrowed:
		records = slices.Collect(h.Records())
		scope.Checkpoints = !isNarrowed
	default:
		records = h.Latest().Records
		if len(records) == 0 {
			return c.noLatest(h)
		}
	}
	if len(t.paths) == 1 && len(t.Records) > 0 && !t.touches(h, scope.Path) {
		return notKept(h, t.words[0])
	}
	records = slices.DeleteFunc(records, func(r *store.Record) bool { return age >= 0 && time.Since(r.Began) <= age })
	status, found := purge(h.Store, records, scope, !*all && !isNarrowed)
	if len(t.paths) == 1 && !found && age < 0 {
		return notKept(h, t.words[0])
	}
	return status
}

// recordsAt returns every record that may hold something at or below a path.
func recordsAt(h *history.History, path string) (records []*store.Record) {
	for r := range h.Records() {
		if !history.MayTouch(r, path) {
			continue
		}
		if batches, _ := h.Read([]*store.Record{r}, []string{path}); len(batches) > 0 {
			records = append(records, r)
		}
	}
	return records
}

// isAgent is true too for whatever runs under wrap.
func isAgent(s *store.Store) bool {
	run, _ := session.ID(s.Session).Run()
	return run != "" || session.UnderAgent()
}

// purge erases and tells of it. An agent that has named work is refused that part.
func purge(s *store.Store, records []*store.Record, scope store.Scope, isNamed bool) (status int, found bool) {
	forAgent := isAgent(s)
	if forAgent {
		scope.Routine = true
		scope.Checkpoints = false
	}
	isRefused := forAgent && isNamed && slices.ContainsFunc(records, func(r *store.Record) bool { return r.Loss })
	progress, done := countProgress()
	purged := s.Purge(slices.Values(records), scope, func() bool {
		progress(1)
		return true
	})
	done()
	if len(purged.Failures) > 0 {
		fmt.Fprint(os.Stderr, report.PurgeFailures(purged))
		return 1, true
	}
	found = len(records) > 0 || purged.Copies > 0
	if found || !isNamed {
		fmt.Print(report.Purge(purged, s.Usage(), forAgent))
		if purged.Copies > 0 && scope.Path != "" {
			fmt.Print(report.PurgedCopies(purged.Copies))
		}
		fmt.Fprint(os.Stderr, report.Unreachable(s.Unreachable))
	}
	if isRefused {
		fmt.Fprint(os.Stderr, report.NotForAgents)
		return 1, found
	}
	return 0, found
}

// runSweep is the background process that tidies the store.
func runSweep(argv []string) int {
	if len(argv) < 3 {
		return statusUsage
	}
	user := places.Own()
	user.StateDir = argv[1]
	run.Sweep(store.Open(places.Resolve(user, state.Origin{Dir: argv[2]}, "")))
	return 0
}

// runProbe is the process that finds out whether a mount answers.
func runProbe(argv []string) int {
	if len(argv) != 2 || store.Probe(argv[1]) != nil {
		return 1
	}
	return 0
}
