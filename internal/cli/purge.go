package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"safesh/approval"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/history"
	"safesh/internal/oldformat"
	"safesh/internal/report"
	"safesh/internal/store"
)

func runPurge(c *call) error {
	if c.all && len(c.args) > 0 {
		return c.misuse("give an ID or a path, or --all, not both")
	}
	h := openHistory()
	defer h.Store.Release()
	isNarrowed := c.routine || c.olderThan >= 0
	erasesWork := !isNarrowed && !isAgent(h.Store)
	if erasesWork {
		if done, err := c.purgeUnimported(h); done {
			return err
		}
	}
	isNamed := !c.all && !isNarrowed
	choose := c.named
	if isNamed && len(c.args) == 0 {
		choose = c.latest
	}
	chosen, err := choose(h)
	scope := store.Scope{Routine: c.routine, Path: strings.Join(chosen.Paths, "")}
	switch {
	case err != nil:
		return err
	case len(chosen.Paths) > 1:
		return c.misuse("give one path at a time")
	case len(chosen.Words) == 0: // no step is named
		chosen.Records = recordsAt(h, scope.Path)
		scope.Checkpoints = !isNarrowed
	case scope.Path != "" && len(chosen.Records) > 0 && !h.ChangedBy(chosen.Records, scope.Path)[scope.Path]:
		return notKept(h, chosen.Operands[0])
	case !chosen.Selection.IsStep():
		chosen.Records = h.AllOfRun(chosen.Selection.ID, chosen.Selection.First.Began)
	}
	if isNamed && len(c.args) == 0 {
		fmt.Print(report.Purging(chosen.Records))
	}
	var otherCopies string
	if erasesWork && scope.Checkpoints && scope.Path != "" {
		otherCopies = report.StillKeptAs(h.Store.CopiesOf(scope.Path), h.Store.RealDir()) + gitsCopies(h, scope.Path)
	}
	scope.IsDatabase = scope.Path != "" && h.MayBeDatabase(chosen.Records, scope.Path)
	isTooNew := func(r *store.Record) bool { return c.olderThan >= 0 && time.Since(r.Began) <= c.olderThan }
	found, err := purge(h.Store, slices.DeleteFunc(chosen.Records, isTooNew), scope, isNamed)
	if scope.Path != "" && !found && c.olderThan < 0 {
		return notKept(h, chosen.Operands[0])
	}
	warn(otherCopies)
	if err == nil && c.all && erasesWork {
		return purgeRequests(h.Store.Dir)
	}
	return err
}

// gitsCopies warns if steps have changed the objects of a path's repository, among which its content may be.
func gitsCopies(h *history.History, path string) string {
	top := cmp.Or(places.Repository(fsx.Parent(path)), h.Store.Project)
	_, folder := git.Folders(top)
	folder = cmp.Or(folder, fsx.Join(top, ".git"))
	isInWorkTree := fsx.Within(fsx.Parent(path), top) && !fsx.Within(path, folder)
	if !isInWorkTree || !h.Touches(folder+"/objects") {
		return ""
	}
	return report.StillKeptByGit(folder, h.Store.RealDir())
}

func purgeRequests(dir string) error {
	live, failures := approval.Purge(dir)
	if len(failures) > 0 {
		return refuse(report.PurgeFailures(failures...))
	}
	if live > 0 {
		fmt.Print(report.PurgedRequests(live))
	}
	return nil
}

// recordsAt returns every record that may hold something at or below a path, or with "" anywhere.
func recordsAt(h *history.History, path string) (records []*store.Record) {
	if path == "" {
		return slices.Collect(h.Records())
	}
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
func purge(s *store.Store, records []*store.Record, scope store.Scope, isNamed bool) (found bool, err error) {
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
		return true, refuse(report.PurgeFailures(purged.Failures...))
	}
	if isNamed && scope == (store.Scope{}) { // one that only made files has gone too
		purged.Steps = max(purged.Steps, history.CountSteps(records))
	}
	found = len(records) > 0 || purged.Copies > 0
	if found || !isNamed {
		fmt.Print(report.Purge(purged, s.Usage(), forAgent))
		if purged.Copies > 0 && scope.Path != "" {
			fmt.Print(report.PurgedCopies(purged.Copies))
		}
		warn(report.Unreachable(s.Unreachable))
	}
	if isRefused {
		return found, refuse(report.NotForAgents)
	}
	return found, nil
}

// purgeUnimported erases what an earlier release kept and the history could not take in,
// if it is named by its whole ID or by --all. If done is set, the command has no more to do.
func (c *call) purgeUnimported(h *history.History) (done bool, err error) {
	id := strings.Join(c.args, " ")
	if !c.all && !places.IsID(id) {
		return false, nil
	}
	erased, err := oldformat.Purge(h.Store, id)
	if err != nil {
		return true, refuse(report.PurgeFailures(err))
	}
	if erased == 0 {
		return false, nil
	}
	fmt.Println("purged what was not imported from an earlier release")
	_, err = h.ByID(id)
	return !c.all && err != nil, nil
}
