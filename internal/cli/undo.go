package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"safesh/internal/env/session"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/run"
	"safesh/internal/store"
	"safesh/internal/tty"
)

// An undoing is one run of undo or redo.
type undoing struct {
	report.Undo
	history *history.History
	request history.Request
	yes     bool
	// unlock lets other undos run.
	unlock func()
}

func runUndo(c *call) error {
	switch {
	case c.git && c.noGit:
		return c.misuse("--git and --no-git exclude each other")
	case c.to != "" && openStore().Guards(c.to):
		return c.misuse("--to needs a folder outside the store")
	case c.interactive && (c.since.word != "" || len(c.args) > 0):
		return c.misuse("-i takes no ID, path or --since")
	case c.interactive:
		if err := c.pick(); err != nil {
			return err
		}
	}
	return c.locked(func(u *undoing) error {
		chosen, err := c.choose(u.history)
		if err != nil {
			return err
		}
		return u.undo(chosen)
	})
}

// locked calls work with the history up to date, while no other undo runs.
func (c *call) locked(work func(*undoing) error) error {
	s := openStore()
	defer s.Release()
	u := &undoing{
		request: history.Request{Force: c.force, Git: c.git, NoGit: c.noGit}, yes: c.yes,
		Undo: report.Undo{Preview: c.dryRun, To: c.to, Dir: s.RealDir()},
	}
	if err := u.lock(s, c.args...); err != nil {
		return err
	}
	defer func() { u.unlock() }()
	return work(u)
}

func (u *undoing) lock(s *store.Store, words ...string) error {
	unlock, err := s.LockUndo()
	if err == nil {
		u.unlock = sync.OnceFunc(unlock)
		u.history = catchUp(s, words)
	}
	return err
}

// undo takes back what is left of a choice.
func (u *undoing) undo(chosen choice) error {
	h := u.history
	u.Subject = chosen.Subject
	u.request.Paths = chosen.Paths
	u.request.PathsOf = chosen.PathsOf
	records := chosen.Records
	if len(chosen.Paths) == 0 && u.To == "" { // a part of an undo may be more than the same part of its step
		records = h.WithUndos(records)
	}
	u.request.Records = h.Standing(records)
	if len(u.request.Records) == 0 || chosen.PathsOf != nil {
		u.request.Records = chosen.Records
		if chosen.PathsOf == nil && !u.isWorthRepeating(records) {
			return refuse(report.AlreadyUndone(chosen.Subject, chosen.Records))
		}
	}
	err := u.takeBack()
	if u.IsLatest && len(u.Done) == 0 && len(u.Missed) > 0 {
		warn(report.MissedLatest)
	}
	return err
}

// isWorthRepeating reports whether to go ahead with steps that have all been taken back.
// withUndos are their records, with those of any undos that count.
func (u *undoing) isWorthRepeating(withUndos []*store.Record) bool {
	if u.To != "" || u.request.Force {
		return true
	}
	hasUndoWorked := slices.ContainsFunc(withUndos, func(r *store.Record) bool { return r.IsUndo() && r.Changes > 0 })
	hasNoUndo := len(withUndos) == len(u.request.Records)
	hasLeftSome := func(r *store.Record) bool { return r.LeftSome }
	mayNameWhatStayed := len(u.request.Paths) > 0 && slices.ContainsFunc(u.history.WithUndos(withUndos), hasLeftSome)
	if history.CountSteps(u.request.Records) > 1 && (hasUndoWorked || hasNoUndo) && !mayNameWhatStayed {
		return false
	}
	return len(u.history.Plan(u.request).Rounds) > 0
}

// takeBack plans the request, carries that out and tells of it.
func (u *undoing) takeBack() error {
	if u.To != "" {
		u.Outcome, u.Plan = u.history.Export(u.request, u.To, u.Preview)
		return u.tell()
	}
	isPerson := tty.Is(os.Stdin, os.Stdout) && !session.UnderAgent()
	u.request.Wary = !u.yes && !isPerson
	later, quiet := u.history.Since(u.request.Records), u.history.QuietSince(u.request.Records)
	u.plan()
	if len(u.Paths) == 0 {
		u.Later = later
		u.Beside = history.Beside(u.Plan, later)
	}
	if u.IsLatest {
		u.Quiet = quiet
		u.Run = u.largerRun()
	}
	if slices.ContainsFunc(u.Actions(), isInGitFolder) {
		operations, _ := u.history.Changes(u.request)
		u.GitChanges = u.history.GitChanges(operations)
	}
	if u.Preview {
		u.Done = u.Actions()
		return u.tell()
	}
	if isPerson && !u.yes && u.mightSurprise() {
		if !u.confirm() {
			return refuse(report.UndoDeclined)
		}
		if err := u.lock(u.history.Store); err != nil {
			return err
		}
		u.plan() // the answer may have taken a while
	}
	kind := store.Undo
	if u.Redo {
		kind = store.Redo
	}
	progress, done := countProgress()
	u.Outcome = run.TakeBack(u.history.Store, u.Plan, kind, u.Arguments(), progress)
	done()
	return u.tell()
}

// largerRun returns the ID of the run that the step is part of, if that has others. An agent is not told.
func (u *undoing) largerRun() string {
	id := u.request.Records[0].Run
	if id == "" || isAgent(u.history.Store) {
		return ""
	}
	if run, err := u.history.ByID(id); err != nil || history.CountSteps(u.history.Standing(run.Records)) < 2 {
		return ""
	}
	return id
}

// plan takes a while if there are many texts to merge.
func (u *undoing) plan() {
	_, done := countProgress()
	defer done()
	u.Plan = u.history.Plan(u.request)
}

func isInGitFolder(a history.Action) bool {
	_, inside := history.GitFolderOf(a.Path)
	return inside
}

func (u *undoing) mightSurprise() bool {
	if len(u.Rounds) == 0 {
		return false
	}
	hasLaterLines := slices.ContainsFunc(u.Later, func(r *store.Record) bool { return r.Kind != store.Outside })
	passesOver := len(u.Passed)+len(u.Elsewhere) > 0 || u.Quiet != nil
	mayConcernOthers := hasLaterLines || passesOver || u.IsDoubtful()
	coversSeveral := history.CountSteps(u.Records) > 1 && u.PathsOf == nil
	isElsewhere := u.Redo && !u.history.InProject(u.Records[0])
	return mayConcernOthers || coversSeveral || isElsewhere
}

func (u *undoing) confirm() bool {
	preview := u.Undo
	preview.Preview = true
	preview.Done = u.Actions()
	fmt.Print(preview.Changes())
	if u.IsDoubtful() {
		fmt.Print(report.Doubt)
	}
	u.history.Store.Release()
	u.unlock()
	answer, _ := tty.Ask(os.Stdout, u.Question())
	u.Passed = nil
	u.Later = nil
	u.Beside = nil
	u.Quiet = nil
	u.Elsewhere = nil
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

func (u *undoing) tell() error {
	fmt.Print(u.Changes())
	warn(u.Obstacles())
	if len(u.Paths) == 0 { // or what was asked for has been found
		warn(report.Unreachable(u.history.Store.Unreachable))
	}
	if u.IsPartlyExpired {
		warn(report.PartlyExpired)
	}
	isAllLeft := len(u.Done) == 0 && (len(u.Stays) > 0 || u.To != "")
	lacksRights := slices.ContainsFunc(u.Stays, func(o history.Obstacle) bool { return errors.Is(o.Cause, fs.ErrPermission) })
	isAllBack := u.IsComplete() && len(u.Failed) == 0 && !u.IsPartlyExpired
	if !isAllBack || isAllLeft || lacksRights {
		return errReported
	}
	return nil
}

// countProgress shows at a terminal how many entries some work has done.
func countProgress() (add func(entries int64), done func()) {
	show, done := run.Progress(report.Working)
	var total atomic.Int64
	return func(entries int64) {
		if show != nil {
			show(total.Add(entries))
		}
	}, done
}
