package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"safesh/internal/env/session"
	"safesh/internal/fsx"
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
}

func runUndo(c command, args []string) int {
	var u undoing
	var from since
	flags := c.flags()
	from.declare(flags)
	flags.Func("to", "", func(dir string) (err error) {
		if dir == "" {
			return errors.New("it needs a folder")
		}
		u.To, err = filepath.Abs(dir)
		u.To = fsx.Physical(u.To)
		return err
	})
	flags.BoolVar(&u.request.Force, "force", false, "")
	flags.BoolVar(&u.request.Git, "git", false, "")
	flags.BoolVar(&u.request.NoGit, "no-git", false, "")
	flags.BoolVar(&u.yes, "yes", false, "")
	flags.BoolVar(&u.Preview, "dry-run", false, "")
	isInteractive := flags.Bool("i", false, "")
	operands, status, ok := c.parse(flags, args, 0, math.MaxInt)
	switch {
	case !ok:
		return status
	case slices.Contains(operands, ""):
		return c.misuse("an argument is empty")
	case u.request.Git && u.request.NoGit:
		return c.misuse("--git and --no-git exclude each other")
	case u.To != "" && openStore().Guards(u.To):
		return c.misuse("--to needs a folder outside the store")
	case *isInteractive && (from.word != "" || len(operands) > 0):
		return c.misuse("-i takes no ID, path or --since")
	case *isInteractive:
		from, operands, status = c.pick()
		if status != 0 {
			return status
		}
	}
	return u.locked(func() int {
		chosen, ok := c.choose(u.history, from, operands)
		if !ok {
			return 1
		}
		return u.undo(chosen)
	})
}

// locked calls work with the history up to date, while no other undo runs.
func (u *undoing) locked(work func() int) int {
	s := openStore()
	defer s.Release()
	unlock, err := s.LockUndo()
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return 1
	}
	defer unlock()
	u.history = catchUp(s)
	u.Dir = u.history.Store.RealDir()
	return work()
}

// undo takes back what is left of a choice.
func (u *undoing) undo(chosen choice) int {
	h := u.history
	u.Subject = chosen.Subject
	u.request.Paths = chosen.Paths
	u.request.PathsOf = chosen.PathsOf
	u.request.Records = h.Standing(chosen.Records)
	if len(u.request.Records) == 0 || chosen.PathsOf != nil {
		u.request.Records = chosen.Records
		isDone := chosen.PathsOf == nil && u.To == "" && !u.request.Force
		if isDone && (history.CountSteps(chosen.Records) > 1 || len(h.Plan(u.request).Rounds) == 0) {
			fmt.Fprint(os.Stderr, report.AlreadyUndone(chosen.Subject, chosen.Records))
			return 1
		}
	}
	status := u.takeBack()
	if u.IsLatest && len(u.Done) == 0 && len(u.Missed) > 0 {
		fmt.Fprint(os.Stderr, report.MissedLatest)
	}
	return status
}

// takeBack plans the request, carries that out and tells of it. It returns the exit status.
func (u *undoing) takeBack() int {
	if u.To != "" {
		u.Outcome, u.Plan = u.history.Export(u.request, u.To, u.Preview)
		return u.tell(len(u.Done) > 0)
	}
	isPerson := tty.Is(os.Stdin, os.Stdout) && !session.UnderAgent()
	u.request.Wary = !u.yes && !isPerson
	later, quiet := u.history.Since(u.request.Records), u.history.QuietSince(u.request.Records)
	mayHaveBuilt := len(later)+len(u.Passed) > 0 || quiet != nil
	u.request.RenewsDates = mayHaveBuilt && buildsByDates(u.history.Store.Project)
	u.Plan = u.history.Plan(u.request)
	if len(u.Paths) == 0 {
		u.Later = later
	}
	if u.IsLatest {
		u.Quiet = quiet
	}
	if slices.ContainsFunc(u.Actions(), isInGitFolder) {
		operations, _ := u.history.Changes(u.request)
		u.GitChanges = u.history.GitChanges(operations)
	}
	if u.Preview {
		u.Done = u.Actions()
		return u.tell(true)
	}
	if isPerson && !u.yes && u.mightSurprise() {
		if !u.confirm() {
			fmt.Fprint(os.Stderr, report.UndoDeclined)
			return 1
		}
		u.Plan = u.history.Plan(u.request) // the answer may have taken a while
	}
	kind := store.Undo
	if u.Redo {
		kind = store.Redo
	}
	progress, done := countProgress()
	u.Outcome = run.TakeBack(u.history.Store, u.Plan, kind, slices.Concat(u.Words, u.Operands), progress)
	done()
	return u.tell(true)
}

func isInGitFolder(a history.Action) bool {
	_, inside := history.GitFolderOf(a.Path)
	return inside
}

// buildsByDates reports whether a project's build would take a file with an old date for unchanged.
func buildsByDates(project string) bool {
	names := []string{"Makefile", "makefile", "GNUmakefile", "Cargo.toml", "CMakeLists.txt", "build.ninja", "meson.build"}
	return slices.ContainsFunc(names, func(name string) bool { return fsx.Exists(fsx.Join(project, name)) })
}

func (u *undoing) mightSurprise() bool {
	if len(u.Rounds) == 0 {
		return false
	}
	hasLaterLines := slices.ContainsFunc(u.Later, func(r *store.Record) bool { return r.Kind != store.Outside })
	mayConcernOthers := hasLaterLines || u.Quiet != nil || u.IsDoubtful()
	coversSeveral := history.CountSteps(u.Records) > 1 && u.PathsOf == nil
	return mayConcernOthers || coversSeveral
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
	answer, _ := tty.Ask(os.Stdout, report.UndoQuestion)
	u.Passed = nil
	u.Later = nil
	u.Quiet = nil
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

func (u *undoing) tell(found bool) int {
	fmt.Print(u.Changes())
	fmt.Fprint(os.Stderr, u.Obstacles())
	if len(u.Paths) == 0 { // or what was asked for has been found
		fmt.Fprint(os.Stderr, report.Unreachable(u.history.Store.Unreachable))
	}
	isAllLeft := len(u.Done) == 0 && len(u.Stays) > 0
	if !found || isAllLeft || !u.IsComplete() || len(u.Failed) > 0 {
		return 1
	}
	return 0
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
