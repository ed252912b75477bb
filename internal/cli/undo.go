package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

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
	flags := c.flags()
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
	}
	return u.locked(func() int {
		if len(operands) == 0 {
			return u.latest(c)
		}
		return u.named(c, operands)
	})
}

// locked calls work with the history up to date, while no other undo runs.
func (u *undoing) locked(work func() int) int {
	debug.SetGCPercent(400) // nearly all that is read of a step stays in use
	s := openStore()
	defer s.Release()
	unlock, err := s.LockUndo()
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return 1
	}
	defer unlock()
	u.history = catchUp(s)
	u.Dir = workDir(u.history)
	return work()
}

func (u *undoing) latest(c command) int {
	choice := u.history.Latest()
	if len(choice.Records) == 0 {
		return c.noLatest(u.history)
	}
	u.request.Records = choice.Records
	u.Passed = choice.Passed
	u.Operands = []string{choice.Records[0].ID}
	status := u.takeBack()
	if len(u.Done) == 0 && len(u.Missed) > 0 {
		fmt.Fprint(os.Stderr, report.MissedLatest)
	}
	return status
}

func (u *undoing) named(c command, operands []string) int {
	h := u.history
	t, ok := c.readTarget(h, operands)
	if !ok {
		return 1
	}
	u.Operands = operands
	u.request.Paths = t.paths
	if len(t.Records) == 0 {
		return u.newestAt(t)
	}
	for i, path := range t.paths {
		if len(h.Describe(t.Step, path).Groups) == 0 {
			return notKept(h, t.words[i])
		}
	}
	if u.request.Records = t.Records; !t.Undone {
		u.request.Records = slices.DeleteFunc(t.Records, h.IsUndone)
	} else if u.To == "" && len(h.Plan(u.request).Rounds) == 0 && !u.request.Force {
		fmt.Fprint(os.Stderr, report.AlreadyUndone(t.Records[0]))
		return 1
	}
	return u.takeBack()
}

// newestAt takes back the latest step at each path.
func (u *undoing) newestAt(t target) int {
	u.request.PathsOf = map[string][]string{}
	for i, path := range t.paths {
		records, hasOlder := u.history.NewestAt(path)
		if len(records) == 0 {
			return notKept(u.history, t.words[i])
		}
		id := records[0].ID
		if u.request.PathsOf[id] == nil {
			u.request.Records = append(u.request.Records, records...)
		}
		u.request.PathsOf[id] = append(u.request.PathsOf[id], path)
		if stat, _ := fsx.Lstat(path); hasOlder && stat.Mode.IsDir() {
			u.Older = path
		}
	}
	slices.SortFunc(u.request.Records, func(a, b *store.Record) int { return cmp.Compare(b.Name, a.Name) })
	return u.takeBack()
}

// takeBack plans the request, carries that out and tells of it. It returns the exit status.
func (u *undoing) takeBack() int {
	if u.To != "" {
		u.Outcome, u.Plan = u.history.Export(u.request, u.To, u.Preview)
		return u.tell(len(u.Done) > 0)
	}
	isPerson := tty.Is(os.Stdin, os.Stdout) && !session.UnderAgent()
	u.request.Wary = !u.yes && !isPerson
	u.Plan = u.history.Plan(u.request)
	if len(u.Paths) == 0 {
		u.Later = u.history.Since(u.Records)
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
	u.Outcome = run.TakeBack(u.history.Store, u.Plan, kind, progress)
	done()
	return u.tell(true)
}

func (u *undoing) mightSurprise() bool {
	if len(u.Rounds) == 0 {
		return false
	}
	hasLaterLines := slices.ContainsFunc(u.Later, func(r *store.Record) bool { return r.Kind != store.Outside })
	return hasLaterLines || u.IsDoubtful() || (history.CountSteps(u.Records) > 1 && u.PathsOf == nil)
}

func (u *undoing) confirm() bool {
	preview := u.Undo
	preview.Preview = true
	preview.Done = u.Actions()
	if fmt.Print(preview.Changes()); u.IsDoubtful() {
		fmt.Print(report.Doubt)
	}
	u.history.Store.Release()
	answer, _ := tty.Ask(os.Stdout, report.UndoQuestion)
	u.Passed = nil
	u.Later = nil
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

func (u *undoing) tell(found bool) int {
	fmt.Print(u.Changes())
	fmt.Fprint(os.Stderr, u.Obstacles())
	if len(u.Paths) == 0 { // or what was asked for has been found
		fmt.Fprint(os.Stderr, report.Unreachable(u.history.Store.Unreachable))
	}
	if !found || !u.IsComplete() || len(u.Failed) > 0 {
		return 1
	}
	return 0
}

// countProgress shows at a terminal how many entries some work has done.
func countProgress() (add func(entries int64), done func()) {
	show, done := run.Progress(report.Working)
	var total int64
	return func(entries int64) {
		if total += entries; show != nil {
			show(total)
		}
	}, done
}
